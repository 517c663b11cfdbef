//! The labels that carry qarail's own facts on a hosted tracker, which has no fields for them.

use crate::{Filing, Query, Ticket};

const SEVERITY: &str = "severity-";
const ENVELOPE: &str = "qaas-envelope-";
const FINGERPRINT: &str = "qaas-fp-";
const MARKER: &str = "qarail-filing-";
pub(crate) const STATUS: &str = "qarail-status-";

/// Whether an agent could use `label` to pass a ticket off as another, or as moved.
pub(crate) fn is_reserved(label: &str) -> bool {
    // On GitHub a comma becomes a hyphen.
    let label = label.to_ascii_lowercase().replace(',', "-");
    [ENVELOPE, FINGERPRINT, MARKER, STATUS].iter().any(|prefix| label.starts_with(prefix))
}

/// The tag by which the ticket of `filing` can be found if the tracker's reply is lost.
pub(crate) fn marker(filing: &Filing) -> String {
    format!("{MARKER}{}", filing.id)
}

/// The tags that say what `filing` is about.
pub(crate) fn for_filing(filing: &Filing) -> Vec<String> {
    let draft = &filing.draft;
    let mut tags = Vec::new();
    if let Some(severity) = draft.severity {
        tags.push(format!("{SEVERITY}{severity}"));
    }
    if let Some(id) = &draft.envelope_id {
        tags.push(envelope_tag(id));
    }
    if let Some(fingerprint) = &draft.fingerprint {
        tags.push(fingerprint_tag(fingerprint));
    }
    tags
}

/// The labels that a ticket needs to match `query`.
pub(crate) fn for_query(query: &Query) -> Vec<String> {
    let mut labels = Vec::new();
    if let Some(label) = &query.label {
        labels.push(label.clone());
    }
    if let Some(id) = &query.envelope_id {
        labels.push(envelope_tag(id));
    }
    if let Some(fingerprint) = &query.fingerprint {
        labels.push(fingerprint_tag(fingerprint));
    }
    labels
}

fn envelope_tag(id: &str) -> String {
    format!("{ENVELOPE}{id}")
}

fn fingerprint_tag(fingerprint: &str) -> String {
    format!("{FINGERPRINT}{}", fingerprint.trim_start_matches("sha256:"))
}

/// Fills in what `tags` say about `ticket`. Anyone may have written them, so a malformed one is
/// ignored.
pub(crate) fn read(tags: &[String], ticket: &mut Ticket) {
    let values = |prefix| tags.iter().filter_map(move |tag| tag.strip_prefix(prefix));
    ticket.severity = values(SEVERITY).find_map(|name| serde_json::from_value(name.into()).ok());
    ticket.envelope_id = values(ENVELOPE).find(|id| is_id(id)).map(str::to_owned);
    let digest = values(FINGERPRINT).find(|digest| digest.len() == 64 && is_id(digest));
    ticket.fingerprint = digest.map(|digest| format!("sha256:{digest}"));
}

fn is_id(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
