//! The fake Jira's statuses, and the transitions between them.

use serde_json::{Value, json};

use super::bad_field;
use crate::trackers::Issue;
use crate::trackers::fake::{Answer, Request};

pub(super) const DONE: &str = "Done";

/// A resolution's id is its index here.
const RESOLUTIONS: [&str; 3] = ["Duplicate", "Won't Do", "Done"];

struct Transition {
    name: &'static str,
    from: &'static [&'static str],
    to: &'static str,
}

/// A transition's id is its index here. The names mislead on purpose: a client has to choose by
/// the destination.
const TRANSITIONS: [Transition; 5] = [
    Transition { name: "In Review", from: &["To Do", "In Progress", "Peer Check"], to: DONE },
    Transition { name: "Hold", from: &["To Do"], to: "Blocked" },
    Transition { name: "Go", from: &["To Do"], to: "In Progress" },
    Transition { name: "Hand over", from: &["In Progress"], to: "Peer Check" },
    Transition { name: "Back", from: &["In Progress", DONE], to: "To Do" },
];

impl Transition {
    fn is_offered_for(&self, issue: &Issue) -> bool {
        self.from.contains(&issue.status.as_str())
    }

    fn needs_resolution(&self) -> bool {
        self.to == DONE
    }
}

pub(super) fn list_transitions(issue: &Issue, request: &Request<'_>) -> Answer {
    let mut offered = Vec::new();
    for (id, transition) in TRANSITIONS.iter().enumerate() {
        if !transition.is_offered_for(issue) {
            continue;
        }
        let mut fields = json!({});
        if transition.needs_resolution() && request.query.contains_key("expand") {
            fields["resolution"] = resolution_field();
        }
        offered.push(json!({
            "id": id.to_string(), "name": transition.name,
            "to": render_status(transition.to), "fields": fields,
        }));
    }
    Answer::new(200, json!({"transitions": offered}))
}

pub(super) fn apply_transition(issue: &mut Issue, request: &Request<'_>) -> Answer {
    let transition = id(&request.json["transition"]).and_then(|id| TRANSITIONS.get(id));
    let resolution = id(&request.json["fields"]["resolution"]).map(|id| RESOLUTIONS[id]);
    if let Some(transition) = transition
        && transition.is_offered_for(issue)
        && transition.needs_resolution() == resolution.is_some()
    {
        issue.status = transition.to.to_owned();
        issue.resolution = resolution.map(str::to_owned);
        return Answer::new(204, Value::Null);
    }
    bad_field("resolution", "required, or not on the screen")
}

pub(super) fn render_status(name: &str) -> Value {
    let category = match name {
        "To Do" => "new",
        DONE => "done",
        _ => "indeterminate",
    };
    json!({"name": name, "statusCategory": {"key": category}})
}

fn resolution_field() -> Value {
    let mut values = Vec::new();
    for (id, name) in RESOLUTIONS.iter().enumerate() {
        values.push(json!({"id": id.to_string(), "name": name}));
    }
    json!({
        "key": "resolution", "name": "Resolution", "required": true, "operations": ["set"],
        "schema": {"type": "resolution"}, "allowedValues": values,
    })
}

fn id(object: &Value) -> Option<usize> {
    object["id"].as_str()?.parse().ok()
}
