//! Values for a path's placeholders, from examples and from the lists that an API has returned.

use std::collections::BTreeMap;

use qarail_proof::Step;
use serde_json::{Map, Value};

use super::Inputs;
use crate::model::{Direction, Operation, Place, Spec};

/// The first item of each list that has been seen.
#[derive(Debug, Default)]
pub struct Ids(BTreeMap<String, Seen>);

#[derive(Debug)]
struct Seen {
    /// The values in the path that the list was asked for by.
    path: Vec<Value>,
    item: Value,
}

impl Ids {
    /// Takes note of `body`, the answer to `step`, which called `operation` with `inputs`.
    pub fn note(&mut self, operation: &Operation, inputs: &Inputs, step: &Step, body: &Value) {
        let declared = step.expect.iter().flat_map(|it| &it.content);
        let mut lists = declared.filter_map(|content| body.pointer(content.collection.as_ref()?));
        let members = || body.as_object()?.values().find(|member| member[0].is_object());
        let Some(item) = lists.next().or_else(members).unwrap_or(body).get(0) else { return };
        let value = |name| inputs.path_params.get(name).or(inputs.guessed_path_params.get(name));
        let path = operation.placeholders().filter_map(value).cloned().collect();
        self.0.insert(outline(&operation.path), Seen { path, item: item.clone() });
    }

    /// The sets of values that are worth trying for `operation`, best first: the document's
    /// examples, then what lists gave. There is at least one, though it may be incomplete.
    pub fn candidates(&self, operation: &Operation) -> Vec<Map<String, Value>> {
        let parameters = operation.parameters.iter().filter(|it| it.place == Place::Path);
        let examples: Map<_, _> =
            parameters.filter_map(|it| Some((it.name.clone(), it.example.clone()?))).collect();
        let mut listed = examples.clone();
        let names: Vec<_> = operation.placeholders().collect();
        for (index, (name, list)) in names.iter().zip(list_outlines(operation)).enumerate() {
            if let Some(seen) = self.0.get(&list)
                && let Some(id) = id_of(&seen.item, name)
            {
                // An item exists only under the parents that it was listed for.
                let parents = names[..index].iter().zip(&seen.path);
                listed.extend(parents.map(|(name, value)| ((*name).to_owned(), value.clone())));
                listed.insert((*name).to_owned(), id.clone());
            } else if let Some(id) = self.mentioned(name) {
                listed.insert((*name).to_owned(), id.clone());
            }
        }
        let has_both = examples.len() == names.len() && examples != listed;
        has_both.then_some(examples).into_iter().chain([listed]).collect()
    }

    /// The best of the [`candidates`](Self::candidates). For a read, it is completed with values
    /// made from schemas.
    pub fn best_guess(&self, spec: &Spec, operation: &Operation) -> Map<String, Value> {
        let mut values = self.candidates(operation).swap_remove(0);
        let is_read = matches!(operation.method.as_str(), "GET" | "HEAD");
        for parameter in operation.parameters.iter().filter(|it| is_read && it.place == Place::Path)
        {
            // The simplest values, 0 and the empty string, are the least likely to be an id.
            let sample = match spec.sample(parameter.schema, Direction::Request) {
                Some(sample) if sample != 0 && sample != "" && !sample.is_null() => sample,
                _ => 1.into(),
            };
            values.entry(&parameter.name).or_insert(sample);
        }
        values
    }

    /// A value under a telling name, such as `order_id`, in any list.
    fn mentioned(&self, name: &str) -> Option<&Value> {
        let is_telling = plain(name).len() > 2 && plain(name).ends_with("id") && name != "uuid";
        self.0
            .values()
            .filter(|_| is_telling)
            .find_map(|seen| field(&seen.item, |it| it == plain(name)))
    }
}

/// The GET operations that list what the placeholders of `operation` stand for, outermost first.
pub fn lists_above<'a>(spec: &'a Spec, operation: &Operation) -> Vec<&'a Operation> {
    let gets = || spec.operations().iter().filter(|it| it.method == "GET");
    let lists = list_outlines(operation).into_iter();
    lists.filter_map(|list| gets().find(|it| outline(&it.path) == list)).collect()
}

/// For each placeholder, the outline of the path before it.
fn list_outlines(operation: &Operation) -> Vec<String> {
    operation.path.match_indices('{').map(|(at, _)| outline(&operation.path[..at])).collect()
}

/// A path without the names of its placeholders, or a final slash.
fn outline(path: &str) -> String {
    let segments = path.trim_end_matches('/').split('/');
    segments.map(|it| if it.contains('{') { "{}" } else { it }).collect::<Vec<_>>().join("/")
}

/// What `item` would be asked for by, in the placeholder `name`.
fn id_of<'a>(item: &'a Value, name: &str) -> Option<&'a Value> {
    let name = plain(name);
    let is_id = |key: &str| ["id", "uuid", "slug", "key"].contains(&key);
    (field(item, |key| key == name))
        .or_else(|| field(item, |key| key.len() > 1 && name.ends_with(key)))
        .or_else(|| field(item, is_id))
        .or(Some(item).filter(|item| is_scalar(item)))
}

fn field(item: &Value, is_wanted: impl Fn(&str) -> bool) -> Option<&Value> {
    let mut members = item.as_object()?.iter();
    members.find(|(key, value)| is_scalar(value) && is_wanted(&plain(key))).map(|(_, value)| value)
}

fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

/// `order_id`, `orderId` and `order-id` are one name.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}
