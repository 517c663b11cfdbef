//! Comparing who may call an operation.

use qarail_rules::Kind;

use super::finding::Finding;
use crate::model::{Credential, Direction, Operation, Scheme};

/// `direction` is the way that the credentials travel: a webhook's come from the API.
pub(super) fn compare(operations: [&Operation; 2], direction: Direction) -> Option<Finding> {
    let [old, new] = operations;
    let (sender, receiver) = if direction == Direction::Request { (old, new) } else { (new, old) };
    let kind = match (admits(receiver, sender), admits(sender, receiver)) {
        (true, true) => return None,
        (false, _) if direction == Direction::Request && !old.is_protected() => Kind::SecurityAdded,
        (false, _) => Kind::SecurityNarrowed,
        (true, false) if !new.is_protected() => Kind::SecurityRemoved,
        (true, false) => Kind::SecurityWidened,
    };
    let text = format!("now takes {}, where it took {}", describe(new), describe(old));
    Some(Finding::new(kind, text, operations.map(|operation| Some(operation.security_origin))))
}

/// Whether `gate` lets in every caller that `other` does.
fn admits(gate: &Operation, other: &Operation) -> bool {
    other.security.iter().all(|held| {
        let is_met = |needed: &Credential| held.iter().any(|held| suffices(held, needed));
        gate.security.iter().any(|needed| needed.iter().all(is_met))
    })
}

fn suffices(held: &Credential, needed: &Credential) -> bool {
    if !held.scopes.is_superset(&needed.scopes) {
        return false;
    }
    match (&held.scheme, &needed.scheme) {
        (Scheme::OAuth2(used), Scheme::OAuth2(offered)) => used.is_subset(offered),
        (held, needed) => held == needed,
    }
}

fn describe(operation: &Operation) -> String {
    if !operation.is_protected() {
        return "calls without credentials".into();
    }
    let sorted = |mut texts: Vec<String>, between: &str| {
        texts.sort();
        texts.join(between)
    };
    let all =
        |set: &Vec<Credential>| sorted(set.iter().map(Credential::to_string).collect(), " and ");
    sorted(operation.security.iter().map(all).collect(), " or ")
}
