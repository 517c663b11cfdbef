//! Values for a path's placeholders, from examples and from the lists that an API has returned.

use std::collections::{BTreeMap, BTreeSet};

use qarail_checks::Step;
use serde_json::{Map, Value};

use super::Inputs;
use crate::model::{Direction, Operation, Parameter, Place, Spec};

/// The first item of each list that has been seen.
#[derive(Debug, Default)]
pub struct Ids {
    /// By the outline of the list's path.
    lists: BTreeMap<String, Seen>,
    /// For the normalised name of a field, the outlines of the lists whose item has had it.
    holders: BTreeMap<String, BTreeSet<String>>,
}

#[derive(Debug)]
struct Seen {
    /// The values in the path that the list was asked for by.
    path: Vec<Value>,
    item: Value,
}

impl Ids {
    /// Remembers the first item that `body` lists. It is the answer to `step`, which called
    /// `operation` with `inputs`.
    pub fn remember(&mut self, operation: &Operation, inputs: &Inputs, step: &Step, body: &Value) {
        // The list is where the document says, or else the first property that holds a list of
        // objects, or else the body itself.
        let declared = step.expect.iter().flat_map(|expected| &expected.content);
        let mut lists = declared.filter_map(|content| body.pointer(content.collection.as_ref()?));
        let members = || body.as_object()?.values().find(|member| member[0].is_object());
        let Some(item) = lists.next().or_else(members).unwrap_or(body).get(0) else { return };
        let value = |name| inputs.path_params.get(name).or(inputs.guessed_path_params.get(name));
        let path = operation.placeholders().filter_map(value).cloned().collect();
        self.insert(outline(&operation.path), Seen { path, item: item.clone() });
    }

    /// Remembers all that `others` does too.
    pub fn add(&mut self, others: Self) {
        for (list, seen) in others.lists {
            self.insert(list, seen);
        }
    }

    fn insert(&mut self, list: String, seen: Seen) {
        for name in seen.item.as_object().into_iter().flat_map(Map::keys) {
            self.holders.entry(normalised(name)).or_default().insert(list.clone());
        }
        self.lists.insert(list, seen);
    }

    /// The sets of values that are worth trying for `operation`, best first: the document's
    /// examples, then what lists gave. There is at least one, though it may be incomplete.
    pub fn candidates(&self, operation: &Operation) -> Vec<Map<String, Value>> {
        let examples: Map<_, _> = path_parameters(operation)
            .filter_map(|parameter| Some((parameter.name.clone(), parameter.example.clone()?)))
            .collect();
        let mut listed = examples.clone();
        let names: Vec<_> = operation.placeholders().collect();
        for (index, (name, list)) in names.iter().zip(list_outlines(operation)).enumerate() {
            if let Some(seen) = self.lists.get(&list)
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
        if has_both { vec![examples, listed] } else { vec![listed] }
    }

    /// The best of the [`candidates`](Self::candidates). For a read, it is completed with values
    /// made from schemas.
    pub fn best_guess(&self, spec: &Spec, operation: &Operation) -> Map<String, Value> {
        let mut values = self.candidates(operation).swap_remove(0);
        if !matches!(operation.method.as_str(), "GET" | "HEAD") {
            return values;
        }
        for parameter in path_parameters(operation) {
            // The simplest values, 0 and the empty string, are the least likely to be an id.
            let sample = match spec.sample(parameter.schema, Direction::Request) {
                Some(sample) if sample != 0 && sample != "" && !sample.is_null() => sample,
                _ => 1.into(),
            };
            values.entry(&parameter.name).or_insert(sample);
        }
        values
    }

    /// A value from any list, under a name that is specific enough, such as `order_id`.
    fn mentioned(&self, name: &str) -> Option<&Value> {
        let wanted = normalised(name);
        let is_specific = wanted.len() > 2 && wanted.ends_with("id") && name != "uuid";
        if !is_specific {
            return None;
        }
        let mut lists = self.holders.get(&wanted)?.iter();
        lists.find_map(|list| field(&self.lists.get(list)?.item, |key| key == wanted))
    }
}

/// The GET operations that list what the placeholders of `operation` stand for, outermost first.
pub fn lists_above<'a>(spec: &'a Spec, operation: &Operation) -> Vec<&'a Operation> {
    let gets = || spec.operations().iter().filter(|other| other.method == "GET");
    let lists = list_outlines(operation).into_iter();
    lists.filter_map(|list| gets().find(|get| outline(&get.path) == list)).collect()
}

fn path_parameters(operation: &Operation) -> impl Iterator<Item = &Parameter> {
    operation.parameters.iter().filter(|parameter| parameter.place == Place::Path)
}

/// For each placeholder, the outline of the path before it.
fn list_outlines(operation: &Operation) -> Vec<String> {
    operation.path.match_indices('{').map(|(at, _)| outline(&operation.path[..at])).collect()
}

/// A path without the names of its placeholders, or a final slash.
fn outline(path: &str) -> String {
    let segments = path.trim_end_matches('/').split('/');
    let segments = segments.map(|segment| if segment.contains('{') { "{}" } else { segment });
    segments.collect::<Vec<_>>().join("/")
}

/// The value in `item` that belongs in the placeholder `name`.
fn id_of<'a>(item: &'a Value, name: &str) -> Option<&'a Value> {
    if is_scalar(item) {
        return Some(item);
    }
    let name = normalised(name);
    let is_id = |key: &str| ["id", "uuid", "slug", "key"].contains(&key);
    field(item, |key| key == name)
        .or_else(|| field(item, |key| key.len() > 1 && name.ends_with(key)))
        .or_else(|| field(item, is_id))
}

fn field(item: &Value, is_wanted: impl Fn(&str) -> bool) -> Option<&Value> {
    let mut members = item.as_object()?.iter();
    let (_, value) =
        members.find(|(key, value)| is_scalar(value) && is_wanted(&normalised(key)))?;
    Some(value)
}

fn is_scalar(value: &Value) -> bool {
    value.is_string() || value.is_number()
}

/// `order_id`, `orderId` and `order-id` are one name.
fn normalised(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], "")
}
