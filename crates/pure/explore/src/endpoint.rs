//! An operation, read once into what the explorer needs to know of it.

use std::collections::HashSet;
use std::sync::Arc;

use qarail_checks::{Method, TokenPlace, names_credential};
use qarail_contract::Spec;
use qarail_contract::evidence::{Wire, token_place};
use qarail_contract::model::{Operation, Place};
use qarail_contract::outline::{Member, Outline, Outliner};
use serde_json::{Map, Value};

use crate::{Settings, words};

/// Last segments of a path that say what is done, and not what it is done to.
const VERBS: &[&str] =
    &["add", "all", "create", "filter", "find", "list", "new", "paginate", "query", "search"];

/// First words that make a segment such as `set_states` an action, and no collection.
const ACTIONS: &[&str] =
    &["apply", "bulk", "cancel", "get", "mark", "move", "send", "set", "sync", "update"];

/// An endpoint's place in the list of them all.
pub(crate) type EndpointId = usize;

#[derive(Debug)]
pub(crate) struct Endpoint<'a> {
    pub(crate) id: EndpointId,
    pub(crate) operation: &'a Operation,
    pub(crate) wire: Wire<'a>,
    pub(crate) token_place: TokenPlace,
    pub(crate) purpose: Purpose,
    /// Its path without the names of the placeholders, such as `/orders/{}`.
    pub(crate) shape: String,
    /// The kinds of object that it is about.
    pub(crate) nouns: Vec<String>,
    pub(crate) placeholders: Vec<Placeholder>,
    pub(crate) query: Vec<Member>,
    pub(crate) headers: Vec<Member>,
    pub(crate) body: Option<Arc<Outline>>,
    /// The description's examples, by the name of their parameter or field.
    pub(crate) examples: Map<String, Value>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    Read,
    /// A POST that adds to a collection.
    Create,
    /// A PUT or a PATCH.
    Update,
    /// Any other POST.
    Act,
    Delete,
}

#[derive(Debug)]
pub(crate) struct Placeholder {
    pub(crate) member: Member,
    /// The shape of the path up to and with it.
    pub(crate) shape: String,
    /// The kinds of object that the segment before it names.
    pub(crate) nouns: Vec<String>,
    /// Whether the next segment is a placeholder too, so that the two name one object.
    pub(crate) is_part_of_next: bool,
    /// Whether some operation makes such an object, so that no write has to use one that is there.
    pub(crate) can_be_made: bool,
}

impl<'a> Endpoint<'a> {
    /// The endpoints of `operations`, in the order in which each may need those before it.
    pub(crate) fn all(
        spec: &'a Spec,
        operations: &[&'a Operation],
        settings: &Settings,
    ) -> Vec<Self> {
        let mut outliner = Outliner::new(spec);
        let collections = collections(spec);
        let mut endpoints = Vec::new();
        for operation in operations {
            let purpose = purpose(operation, &collections);
            endpoints.push(Self::new(spec, operation, purpose, settings, &mut outliner));
        }
        endpoints.sort_by_key(|endpoint| {
            (endpoint.placeholders.len(), endpoint.purpose, endpoint.shape.matches('/').count())
        });
        let mut makeable = HashSet::new();
        // An operation that is excluded counts too, or an exclusion would allow more.
        for operation in spec.operations() {
            let puts_one = operation.method == "PUT" && operation.template().ends_with('}');
            if puts_one || purpose(operation, &collections) == Purpose::Create {
                makeable.extend(last_nouns(operation.template()));
            }
        }
        for (id, endpoint) in endpoints.iter_mut().enumerate() {
            endpoint.id = id;
            for placeholder in &mut endpoint.placeholders {
                placeholder.can_be_made =
                    placeholder.nouns.iter().any(|noun| makeable.contains(noun));
            }
        }
        endpoints
    }

    fn new(
        spec: &'a Spec,
        operation: &'a Operation,
        purpose: Purpose,
        settings: &Settings,
        outliner: &mut Outliner<'_>,
    ) -> Self {
        let wire = Wire::new(spec, operation, &settings.base_path);
        let mut examples = Map::new();
        let mut path = Vec::new();
        let mut query = Vec::new();
        let mut headers = Vec::new();
        for parameter in &operation.parameters {
            let name = parameter.name.clone();
            examples.extend(parameter.example.clone().map(|example| (name.clone(), example)));
            let outline = outliner.outline(parameter.schema);
            let member = Member { name, is_required: parameter.required, outline };
            match parameter.place {
                Place::Path => path.push(member),
                _ if is_not_ours_to_send(&member.name) => {}
                Place::Query => query.push(member),
                Place::Header => headers.push(member),
                _ => {}
            }
        }
        if let Some(Value::Object(fields)) = wire.form().and_then(|form| form.example.as_ref()) {
            examples.extend(fields.clone());
        }
        Self {
            id: 0,
            operation,
            token_place: settings.token_place.clone().unwrap_or_else(|| token_place(operation)),
            purpose,
            shape: shape(operation.template().trim_end_matches('/')),
            nouns: last_nouns(operation.template()),
            placeholders: placeholders(operation, &path),
            query,
            headers,
            body: wire.form().map(|form| outliner.outline(form.schema)),
            examples,
            wire,
        }
    }

    /// Such as `GET /orders/{id}`.
    pub(crate) fn name(&self) -> String {
        format!("{} {}", self.operation.method, self.operation.path)
    }

    pub(crate) fn is(&self, method: Method) -> bool {
        self.operation.method == method.to_string()
    }

    /// Whether it is a read, or a POST whose name says that it only searches.
    pub(crate) fn only_reads(&self) -> bool {
        let last = self.shape.rsplit('/').find(|segment| *segment != "{}").unwrap_or_default();
        let searches = words::has_any(
            last,
            &["count", "filter", "find", "list", "paginate", "query", "search"],
        );
        self.purpose == Purpose::Read || (self.purpose == Purpose::Act && searches)
    }

    /// Whether its path ends in a placeholder, and so names one object.
    pub(crate) fn names_one(&self) -> bool {
        self.shape.ends_with('}')
    }

    /// The field of its body that holds all the others, as in `{"data": {…}}` or `{"order": {…}}`.
    pub(crate) fn wrapper(&self) -> Option<&Member> {
        let is_wrapper = |field: &&Member| field.name == "data" || self.fields().len() == 1;
        self.fields().iter().filter(is_wrapper).find(|field| !field.outline.members().is_empty())
    }

    /// The fields of its body.
    pub(crate) fn fields(&self) -> &[Member] {
        self.body.as_deref().map(Outline::members).unwrap_or_default()
    }
}

/// Whether a parameter could make a request another's, or change its method.
fn is_not_ours_to_send(name: &str) -> bool {
    names_credential(name)
        || words::has_any(name, &["sudo", "impersonate", "override"])
        || name == "_method"
}

/// The shapes of the paths that another goes on from with a placeholder.
fn collections(spec: &Spec) -> HashSet<String> {
    let mut collections = HashSet::new();
    for operation in spec.operations() {
        let shape = shape(&operation.path);
        collections.extend(shape.match_indices("/{}").map(|(end, _)| shape[..end].to_owned()));
    }
    collections
}

fn purpose(operation: &Operation, collections: &HashSet<String>) -> Purpose {
    match operation.method.as_str() {
        "GET" | "HEAD" | "OPTIONS" => Purpose::Read,
        "PUT" | "PATCH" => Purpose::Update,
        "DELETE" => Purpose::Delete,
        _ if adds_to_collection(operation, collections) => Purpose::Create,
        _ => Purpose::Act,
    }
}

fn adds_to_collection(operation: &Operation, collections: &HashSet<String>) -> bool {
    let path = operation.template().trim_end_matches('/');
    let last = path.rsplit('/').next().unwrap_or_default();
    let has_items = collections.contains(&shape(path));
    let says_created = operation.responses.iter().any(|response| response.status == "201");
    if last.contains('{') {
        return says_created;
    }
    let is_action =
        words::split(last).first().is_some_and(|first| ACTIONS.contains(&first.as_str()));
    if is_action && !has_items && words::split(last).len() > 1 {
        return false;
    }
    words::is_plural(last)
        || words::has_any(last, &["add", "create", "new"])
        || has_items
        || (says_created && !path.contains('{'))
}

fn placeholders(operation: &Operation, members: &[Member]) -> Vec<Placeholder> {
    let template = operation.template();
    let mut placeholders = Vec::new();
    for (name, (end, _)) in operation.placeholders().zip(template.match_indices('}')) {
        let Some(member) = members.iter().find(|member| member.name == name) else { continue };
        let (before, after) = template.split_at(end + 1);
        placeholders.push(Placeholder {
            member: member.clone(),
            shape: shape(before),
            nouns: last_nouns(before),
            can_be_made: false,
            is_part_of_next: after.starts_with("/{"),
        });
    }
    placeholders
}

/// The nouns of the last segment of `path` that names a kind of object.
fn last_nouns(path: &str) -> Vec<String> {
    for segment in path.rsplit('/') {
        // In `/flows/name/{name}` and `/flows/by-tag/{tag}`, a segment only says which key follows.
        let names_key =
            path.contains(&format!("/{segment}/{{{segment}}}")) && path.matches('/').count() > 2;
        let is_skipped = names_key
            || segment.contains('{')
            || VERBS.contains(&segment)
            || words::has_any(segment, &["by"]);
        let nouns = words::nouns(segment);
        if !is_skipped && !nouns.is_empty() {
            return nouns;
        }
    }
    Vec::new()
}

/// `path` without the names of its placeholders.
pub(crate) fn shape(path: &str) -> String {
    let mut pieces = path.split('{');
    let mut shape = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        shape += "{}";
        shape += piece.split_once('}').map_or("", |(_, rest)| rest);
    }
    shape
}
