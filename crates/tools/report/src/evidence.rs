//! What a finding cites.

use qarail_checks::ANONYMOUS;
use qarail_context::page::head;
use qarail_envelope::Evidence;
use qarail_proof::{RecordedCheck, RecordedTests, StoredCheck};
use qarail_store::{Artifact, Reader, Source, StoreError};

use crate::line::{Line, Tone};
use crate::page::Block;
use crate::words::{outcome_tone, short_commit};

/// The most characters that are shown of one artifact.
const MAX_EXCERPT: usize = 2000;

pub(crate) async fn block(evidence: &Evidence, reader: &mut Reader) -> Result<Block, StoreError> {
    let uri = evidence.uri.as_str();
    let artifact = match uri.parse() {
        Ok(uri) => reader.artifact(&uri).await?,
        Err(_) => None,
    };
    let Some(artifact) = artifact else { return Ok(address_only(evidence)) };

    let (summary, mut blocks) = match stored_check(&artifact) {
        Some(check) => (check_summary(&check), check_details(&check)),
        None => (file_summary(evidence, artifact.source), vec![excerpt(&artifact.content)]),
    };
    blocks.push(Block::facts([("Address", Line::new().code(uri))]));
    Ok(Block::Fold { summary: summary.saying(&evidence.note), blocks })
}

/// Evidence whose content the store does not have.
fn address_only(evidence: &Evidence) -> Block {
    let uri = evidence.uri.as_str();
    let mut line = Line::new().badge(Tone::Plain, evidence.kind).code(uri);
    if uri.starts_with("artifact://") {
        line = line.text("(not in the store)");
    }
    Block::Paragraph(line.saying(&evidence.note))
}

fn stored_check(artifact: &Artifact) -> Option<StoredCheck> {
    // An upload is not shown as a check, whatever it holds.
    if artifact.source != Source::Check {
        return None;
    }
    serde_json::from_slice(&artifact.content).ok()
}

fn file_summary(evidence: &Evidence, source: Source) -> Line {
    let uri = evidence.uri.as_str();
    let name = uri.rsplit('/').next().unwrap_or(uri);
    let origin = if source == Source::Agent { "from an agent" } else { "from a server" };
    Line::new().badge(Tone::Plain, evidence.kind).code(name).text(origin)
}

fn check_summary(check: &StoredCheck) -> Line {
    let outcome = check.outcome();
    Line::new().badge(outcome_tone(outcome), format_args!("check {outcome}")).code(check.title())
}

fn check_details(check: &StoredCheck) -> Vec<Block> {
    let mut blocks = match check {
        StoredCheck::Requests(record) => requests(record),
        StoredCheck::Tests(record) => tests(record),
    };

    let conditions = check.conditions();
    let flags = conditions.flags.iter().map(|(name, value)| format!("{name}={value}"));
    blocks.push(Block::facts([
        ("Commit", Line::new().codes(conditions.commit.as_deref().map(short_commit))),
        ("Fixture", Line::new().codes(&conditions.fixture)),
        ("Flags", Line::new().codes(flags)),
        ("Clock", Line::new().codes(&conditions.clock)),
    ]));
    blocks
}

fn requests(record: &RecordedCheck) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (step, observed) in record.check.steps.iter().zip(&record.observed) {
        let request = format!("{} {}", step.request.method(), step.request.path_and_query());
        let role = step.role.as_deref().unwrap_or(ANONYMOUS);
        let reply = format!("as {role} got {}", observed.status);
        blocks.push(Block::Paragraph(Line::new().code(request).text(reply)));

        let mut violations = Vec::new();
        for violation in &observed.violations {
            violations.push(Line::prose(&violation.message));
        }
        let not_stored = observed.violation_count.saturating_sub(violations.len());
        if not_stored > 0 {
            violations.push(Line::of(format_args!("and {not_stored} more")));
        }
        blocks.push(Block::List(violations));
    }
    blocks
}

fn tests(record: &RecordedTests) -> Vec<Block> {
    let mut failures = Vec::new();
    for (test, message) in &record.failed {
        failures.push(Line::new().code(test).saying(message));
    }
    vec![Block::List(failures), excerpt(record.output.as_bytes())]
}

fn excerpt(content: &[u8]) -> Block {
    let bytes = content.len();
    let Ok(text) = str::from_utf8(content) else {
        return Block::Paragraph(Line::of(format_args!("{bytes} bytes that are not text.")));
    };

    let mut shown = head(text, MAX_EXCERPT).to_owned();
    if shown.len() < bytes {
        shown += &format!("\n… ({bytes} bytes in all)");
    }
    Block::Verbatim(shown)
}
