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

/// The one word by which the ticket of `filing` is found when the reply was lost.
pub(crate) fn marker(filing: &Filing) -> String {
    format!("{MARKER}{}", filing.id)
}

/// The tags that say what `filing` is about.
pub(crate) fn of(filing: &Filing) -> Vec<String> {
    let draft = &filing.draft;
    let severity = draft.severity.map(|severity| format!("{SEVERITY}{severity}"));
    severity.into_iter().chain(finding(&draft.envelope_id, &draft.fingerprint)).collect()
}

/// The labels that a ticket needs to match `query`.
pub(crate) fn wanted(query: &Query) -> Vec<String> {
    query.label.iter().cloned().chain(finding(&query.envelope_id, &query.fingerprint)).collect()
}

fn finding(envelope: &Option<String>, fingerprint: &Option<String>) -> Vec<String> {
    let digest = fingerprint.iter().map(|it| it.trim_start_matches("sha256:"));
    let envelope = envelope.iter().map(|id| format!("{ENVELOPE}{id}"));
    envelope.chain(digest.map(|digest| format!("{FINGERPRINT}{digest}"))).collect()
}

/// Fills in what `tags` say about `ticket`. Anyone may have written them.
pub(crate) fn read(tags: &[String], ticket: &mut Ticket) {
    let after = |prefix| tags.iter().filter_map(move |tag| tag.strip_prefix(prefix));
    let is_id = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    ticket.severity = after(SEVERITY).find_map(|name| serde_json::from_value(name.into()).ok());
    ticket.envelope_id = after(ENVELOPE).find(is_id).map(str::to_owned);
    let digest = after(FINGERPRINT).filter(is_id).find(|digest| digest.len() == 64);
    ticket.fingerprint = digest.map(|digest| format!("sha256:{digest}"));
}
