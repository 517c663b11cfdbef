//! Which tickets and findings are restricted, and which of their words would give them away.

use std::collections::HashSet;

use qarail_envelope::Envelope;
use qarail_tracker::TicketKey;

use crate::activity::{Activity, filed_as};

/// A summary with fewer words could stand in any text, and so gives nothing away.
const MIN_TELLING_WORDS: usize = 5;

/// The tickets that are marked as restricted anywhere, or that are in the `security_project`.
pub(super) fn restricted_keys(activity: &Activity, security_project: &str) -> HashSet<TicketKey> {
    let mut restricted = HashSet::new();
    let mut mentioned: Vec<&TicketKey> = activity.tickets.keys().collect();

    for ticket in activity.tickets.values().flatten() {
        mentioned.extend(ticket.links.iter().map(|link| &link.to));
        if ticket.restricted {
            restricted.insert(ticket.key.clone());
        }
    }
    for entry in &activity.entries {
        mentioned.extend(&entry.subject.linked_ticket);
        if entry.subject.is_restricted {
            restricted.extend(entry.subject.ticket.clone());
        }
    }
    for finding in &activity.findings {
        if finding.is_restricted() {
            restricted.extend(filed_as(finding));
        }
    }
    for key in mentioned {
        if key.project().as_str().eq_ignore_ascii_case(security_project) {
            restricted.insert(key.clone());
        }
    }
    restricted
}

/// Takes the findings that are marked as restricted, those that went to one of the restricted
/// `keys`, and the unfiled repeats of either.
pub(super) fn take_restricted(activity: &mut Activity, keys: &HashSet<TicketKey>) -> Vec<Envelope> {
    let mut ids = HashSet::new();
    for entry in &activity.entries {
        let subject = &entry.subject;
        if subject.is_restricted || subject.ticket.as_ref().is_some_and(|key| keys.contains(key)) {
            ids.extend(&subject.finding);
        }
    }
    let is_restricted = |finding: &mut Envelope| {
        finding.is_restricted()
            || ids.contains(&finding.id)
            || filed_as(finding).is_some_and(|key| keys.contains(&key))
    };
    let mut taken: Vec<_> = activity.findings.extract_if(.., is_restricted).collect();

    let fingerprints: HashSet<_> = taken.iter().map(Envelope::fingerprint).collect();
    let is_unfiled_repeat = |finding: &mut Envelope| {
        finding.filing.key.is_none() && fingerprints.contains(&finding.fingerprint())
    };
    taken.extend(activity.findings.extract_if(.., is_unfiled_repeat));
    taken
}

/// The ids and titles of the `restricted` findings, and the contents that no `public` one shares.
pub(super) fn telling_text(restricted: &[Envelope], public: &[Envelope]) -> Vec<String> {
    let shown: HashSet<_> = public.iter().flat_map(contents).collect();
    let mut telling: Vec<_> = restricted.iter().flat_map(contents).collect();
    telling.retain(|text| !shown.contains(text));

    for finding in restricted {
        telling.push(finding.id.clone());
        telling.push(finding.title.to_string());
    }
    telling
}

/// The routes and files where a `restricted` finding is, and no `public` one.
pub(super) fn telling_places(restricted: &[Envelope], public: &[Envelope]) -> Vec<String> {
    let shown: HashSet<_> = public.iter().flat_map(places).collect();
    let mut telling: Vec<_> = restricted.iter().flat_map(places).collect();
    telling.retain(|place| !shown.contains(place));
    telling
}

fn contents(finding: &Envelope) -> Vec<String> {
    let mut contents: Vec<_> = finding.evidence.iter().map(|cited| cited.uri.to_string()).collect();
    if finding.summary.as_str().split(' ').count() >= MIN_TELLING_WORDS {
        contents.push(finding.summary.to_string());
    }
    contents.extend(finding.reproduction.failing_test.clone());
    contents
}

/// `GET /orders/{id}` gives `/orders/`, and `api/orders.py:12` gives `api/orders.py`.
fn places(finding: &Envelope) -> Vec<String> {
    let location = &finding.location;
    let mut places = Vec::new();
    if let Some(endpoint) = &location.endpoint
        && let Some(path) = endpoint.split_whitespace().next_back()
    {
        places.push(before('{', path));
    }
    if let Some(route) = &location.ui_route {
        places.push(before('{', route));
    }
    for path in &location.paths {
        places.push(before(':', path));
    }
    places
}

fn before(separator: char, text: &str) -> String {
    text.split(separator).next().unwrap_or(text).to_owned()
}
