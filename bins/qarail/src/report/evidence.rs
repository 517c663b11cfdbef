//! What a finding cites.

use qarail_checks::ANONYMOUS;
use qarail_context::{ToolError, page};
use qarail_envelope::Evidence;
use qarail_proof::{RecordedCheck, RecordedTests, StoredCheck};
use qarail_store::{Artifact, Reader, Source};

use super::page::{Block, Line, Tone};
use super::words::{outcome_tone, short};

/// The most characters that are shown of one artifact.
const EXCERPT: usize = 2000;

pub(super) async fn block(evidence: &Evidence, reader: &mut Reader) -> Result<Block, ToolError> {
    let (uri, kind) = (evidence.uri.as_str(), Line::default().badge(Tone::Plain, evidence.kind));
    let artifact = match uri.parse() {
        Ok(uri) => reader.artifact(&uri).await?,
        Err(_) => None,
    };
    let Some(Artifact { source, content, .. }) = artifact else {
        let gone = if uri.starts_with("artifact://") { "(not in the store)" } else { "" };
        return Ok(Block::Paragraph(kind.code(uri).text(gone).saying(&evidence.note)));
    };
    // An upload is not shown as a check, whatever it holds.
    let stored = (source == Source::Check).then(|| serde_json::from_slice(&content).ok());
    let (summary, mut blocks) = match stored.flatten() {
        Some(stored) => check(&stored),
        None => {
            let by = if source == Source::Agent { "from an agent" } else { "from a server" };
            (kind.code(uri.rsplit('/').next().unwrap_or(uri)).text(by), vec![excerpt(&content)])
        }
    };
    blocks.push(Block::facts([("Address", Line::codes([uri]))]));
    Ok(Block::Fold(summary.saying(&evidence.note), blocks))
}

fn check(stored: &StoredCheck) -> (Line, Vec<Block>) {
    let mut blocks = match stored {
        StoredCheck::Requests(record) => requests(record),
        StoredCheck::Tests(record) => tests(record),
    };
    let (conditions, outcome) = (stored.conditions(), stored.outcome());
    let flags = conditions.flags.iter().map(|(name, value)| format!("{name}={value}"));
    blocks.push(Block::facts([
        ("Commit", Line::codes(conditions.commit.as_deref().map(short))),
        ("Fixture", Line::codes(&conditions.fixture)),
        ("Flags", Line::codes(flags)),
        ("Clock", Line::codes(&conditions.clock)),
    ]));
    let summary = Line::default().badge(outcome_tone(outcome), format_args!("check {outcome}"));
    (summary.code(stored.title()), blocks)
}

fn requests(record: &RecordedCheck) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (step, observed) in record.check.steps.iter().zip(&record.observed) {
        let request = format!("{} {}", step.request.method(), step.request.path_and_query());
        let role = step.role.as_deref().unwrap_or(ANONYMOUS);
        let sent = Line::codes([request]).text(format_args!("as {role} got {}", observed.status));
        let more = observed.violation_count.saturating_sub(observed.violations.len());
        let violations = (observed.violations.iter().map(|it| Line::prose(&it.message)))
            .chain((more > 0).then(|| Line::of(format_args!("and {more} more"))));
        blocks.extend([Block::Paragraph(sent), Block::List(violations.collect())]);
    }
    blocks
}

fn tests(record: &RecordedTests) -> Vec<Block> {
    let failed = record.failed.iter().map(|(test, message)| Line::codes([test]).saying(message));
    vec![Block::List(failed.collect()), excerpt(record.output.as_bytes())]
}

fn excerpt(content: &[u8]) -> Block {
    let bytes = content.len();
    let Ok(text) = str::from_utf8(content) else {
        return Block::Paragraph(Line::of(format_args!("{bytes} bytes that are not text.")));
    };
    Block::Verbatim(match page::head(text, EXCERPT) {
        head if head.len() < bytes => format!("{head}\n… ({bytes} bytes in all)"),
        whole => whole.to_owned(),
    })
}
