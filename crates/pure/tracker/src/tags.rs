//! The words that carry qarail's own facts on a hosted tracker, which has no fields for them.

use qarail_envelope::Severity;

use crate::{Draft, Filing, Query, Ticket};

pub(crate) const AGENT_FOUND: &str = "agent-found";
const SEVERITY: &str = "severity-";
const ENVELOPE: &str = "qaas-envelope-";
const FINGERPRINT: &str = "qaas-fp-";
const MARKER: &str = "qarail-filing-";
/// Starts the label that says a status.
pub const STATUS: &str = "qarail-status-";

/// Whether an agent could use `label` to pass a ticket off as another, or as moved.
pub(crate) fn is_reserved(label: &str) -> bool {
    // On GitHub a comma becomes a hyphen.
    let label = label.to_ascii_lowercase().replace(',', "-");
    [ENVELOPE, FINGERPRINT, MARKER, STATUS].iter().any(|prefix| label.starts_with(prefix))
}

/// The tag by which the ticket of `filing` can be found if the tracker's reply is lost.
pub fn marker(filing: &Filing) -> String {
    format!("{MARKER}{}", filing.id)
}

/// The tags that say what `filing` is about.
pub fn for_filing(filing: &Filing) -> Vec<String> {
    let mut tags = Vec::from_iter(filing.draft.severity.map(severity));
    tags.extend(of_finding(&filing.draft));
    tags
}

/// The tags by which the ticket of a finding is searched for.
pub fn of_finding(draft: &Draft) -> Vec<String> {
    let mut tags = Vec::from_iter(draft.envelope_id.as_deref().map(envelope_tag));
    tags.extend(draft.fingerprint.as_deref().map(fingerprint));
    tags
}

/// A tag that a ticket needs to match `query`.
pub fn for_query(query: &Query) -> Option<String> {
    let by_envelope = query.envelope_id.as_deref().map(envelope_tag);
    by_envelope.or_else(|| query.fingerprint.as_deref().map(fingerprint))
}

/// The tag for a `severity`.
pub fn severity(severity: Severity) -> String {
    format!("{SEVERITY}{severity}")
}

fn envelope_tag(id: &str) -> String {
    format!("{ENVELOPE}{id}")
}

/// The tag for a `fingerprint`.
pub fn fingerprint(fingerprint: &str) -> String {
    format!("{FINGERPRINT}{}", fingerprint.trim_start_matches("sha256:"))
}

/// Fills in what `tags` say about `ticket`. Anyone may have written them, so a malformed one is
/// ignored.
pub fn read(tags: &[String], ticket: &mut Ticket) {
    let values = |prefix| tags.iter().filter_map(move |tag| tag.strip_prefix(prefix));
    ticket.severity = values(SEVERITY).find_map(|name| serde_json::from_value(name.into()).ok());
    ticket.envelope_id = values(ENVELOPE).find(|id| is_id(id)).map(str::to_owned);
    let digest = values(FINGERPRINT).find(|digest| digest.len() == 64 && is_id(digest));
    ticket.fingerprint = digest.map(|digest| format!("sha256:{digest}"));
}

/// Whether `ticket` has a label that qarail gives. Anyone can copy tags into an issue of their own,
/// but only a member can label it.
pub fn are_vouched_for(ticket: &Ticket) -> bool {
    let is_ours = |label: &String| {
        label == AGENT_FOUND || label.starts_with(SEVERITY) || label.starts_with(FINGERPRINT)
    };
    ticket.labels.iter().any(is_ours)
}

fn is_id(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
