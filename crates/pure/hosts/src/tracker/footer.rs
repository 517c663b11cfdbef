//! The lines that qarail adds below a ticket's body.

use qarail_envelope::Evidence;
use qarail_tracker::{Filing, one_line, tags};

/// Lists the evidence, if the body still `fits` with it, and says who filed the ticket.
pub(crate) fn footer(filing: &Filing, fits: impl Fn(&str) -> bool) -> String {
    let marker = tags::marker(filing);
    let signature = format!("---\n\nFiled by agent {} through qarail: `{marker}`", filing.agent);
    if filing.draft.evidence.is_empty() {
        return signature;
    }
    let items: Vec<_> = filing.draft.evidence.iter().map(list_item).collect();
    let evidence = format!("### Evidence\n\n{}\n\n", items.join("\n"));
    if fits(&format!("{}\n\n{evidence}", filing.draft.body)) {
        evidence + &signature
    } else {
        signature
    }
}

fn list_item(evidence: &Evidence) -> String {
    let address = evidence.uri.as_str().replace('`', "");
    one_line(&format!("- {} `{address}` {}", evidence.kind, evidence.note))
}
