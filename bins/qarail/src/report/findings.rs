//! A finding, with its evidence.

use qarail_context::{ToolError, page};
use qarail_envelope::{Envelope, Evidence, Fraction, Severity};
use qarail_proof::{Outcome, RecordedCheck};
use qarail_store::{Artifact, Reader, Source};
use qarail_tracker::Ticket;

use super::entries::short;
use super::page::{Block, Line, Style, Tone};
use super::sections::{moment, status_tone};

/// The most characters that are shown of one artifact.
const EXCERPT: usize = 2000;

/// Gravest first.
pub(super) fn rank(severity: Severity) -> (u8, Tone) {
    match severity {
        Severity::Blocker => (0, Tone::Bad),
        Severity::Critical => (1, Tone::Bad),
        Severity::Major => (2, Tone::Warning),
        Severity::Minor => (3, Tone::Plain),
        _ => (4, Tone::Plain),
    }
}

/// `ticket` is the one that the finding became, or that it repeats.
pub(super) async fn card(
    finding: &Envelope,
    ticket: Option<&Ticket>,
    min_confidence: Fraction,
    reader: &mut Reader,
) -> Result<Block, ToolError> {
    let Envelope { location, reproduction, .. } = finding;
    let (_, tone) = rank(finding.severity);
    let mut tags = Line::default().badge(tone, finding.severity);
    if finding.is_restricted() || ticket.is_some_and(|ticket| ticket.restricted) {
        tags = tags.badge(Tone::Bad, "restricted");
    }

    let places = [&location.service, &location.endpoint, &location.ui_route].into_iter().flatten();
    let found = format!(
        "by {} on {} ({}, {}, confidence {})",
        finding.discovered_by,
        moment(&finding.discovered_at.to_string()),
        finding.domain,
        finding.class,
        finding.confidence,
    );
    let mut blocks = vec![
        Block::Paragraph(Line::prose(finding.summary.as_str())),
        Block::facts([
            ("Where", places.chain(&location.paths).fold(Line::default(), Line::code)),
            ("Found", Line::of(found)),
            ("Ticket", filing(finding, ticket, min_confidence)),
            ("Failing test", reproduction.failing_test.iter().fold(Line::default(), Line::code)),
        ]),
    ];
    if !reproduction.steps.is_empty() {
        let steps = reproduction.steps.iter().map(|step| Line::prose(step)).collect();
        blocks.extend([Block::Label("Steps".to_owned()), Block::List(steps)]);
    }
    if !finding.evidence.is_empty() {
        blocks.push(Block::Label("Evidence".to_owned()));
    }
    for evidence in &finding.evidence {
        let artifact = match evidence.uri.as_str().parse() {
            Ok(uri) => reader.artifact(&uri).await?,
            Err(_) => None,
        };
        blocks.push(exhibit(evidence, artifact));
    }
    let title = Line::of(&finding.title);
    Ok(Block::Card { anchor: finding.id.clone(), tone, title, tags, blocks })
}

fn filing(finding: &Envelope, ticket: Option<&Ticket>, min_confidence: Fraction) -> Line {
    if let Some(Ticket { key, status, envelope_id, .. }) = ticket {
        let lead = if envelope_id.as_ref() == Some(&finding.id) { "" } else { "a repeat of" };
        let line = Line::of(lead).then(Style::Jump(key.to_string()), key);
        return line.badge(status_tone(*status), status);
    }
    let lacks: Vec<_> = finding.lacks(min_confidence).iter().map(ToString::to_string).collect();
    match &finding.filing.key {
        Some(key) => Line::of(key),
        None if lacks.is_empty() => Line::of("none"),
        None => Line::of(format_args!("none: {}", lacks.join(", and "))),
    }
}

/// Only what a server stored as a check is shown as one.
fn exhibit(evidence: &Evidence, artifact: Option<Artifact>) -> Block {
    let (uri, kind) = (evidence.uri.as_str(), evidence.kind);
    let Some(Artifact { source, content, .. }) = artifact else {
        let line = Line::default().badge(Tone::Plain, kind).code(uri);
        let gone = if uri.starts_with("artifact://") { "(not in the store)" } else { "" };
        return Block::Paragraph(line.text(gone).then_prose(&evidence.note));
    };
    let recorded = serde_json::from_slice(&content).ok().filter(|_| source == Source::Check);
    let (summary, mut blocks) = match recorded {
        Some(recorded) => check(&recorded),
        None => {
            let by = if source == Source::Agent { "from an agent" } else { "from a server" };
            let name = uri.rsplit('/').next().unwrap_or(uri);
            (Line::default().badge(Tone::Plain, kind).code(name).text(by), vec![excerpt(&content)])
        }
    };
    blocks.push(Block::facts([("Address", Line::default().code(uri))]));
    Block::Fold(summary.then_prose(&evidence.note), blocks)
}

fn check(recorded: &RecordedCheck) -> (Line, Vec<Block>) {
    let RecordedCheck { check, conditions, outcome, observed, .. } = recorded;
    let summary = match *outcome == Outcome::Passes {
        false => Line::default().badge(Tone::Bad, "check failed"),
        true => Line::default().badge(Tone::Good, "check passed"),
    };
    let mut blocks = Vec::new();
    for (step, observed) in check.steps.iter().zip(observed) {
        let request = format!("{} {}", step.request.method(), step.request.path_and_query());
        let role = step.role.as_deref().unwrap_or(qarail_proof::ANONYMOUS);
        let sent = Line::default().code(request).text(format!("as {role} got {}", observed.status));
        let more = observed.violation_count.saturating_sub(observed.violations.len());
        let violations = (observed.violations.iter().map(|it| Line::prose(&it.message)))
            .chain((more > 0).then(|| Line::of(format_args!("and {more} more"))));
        blocks.extend([Block::Paragraph(sent), Block::List(violations.collect())]);
    }
    let flags = conditions.flags.iter().map(|(name, value)| format!("{name}={value}"));
    blocks.push(Block::facts([
        (
            "Commit",
            conditions.commit.as_deref().map(short).into_iter().fold(Line::default(), Line::code),
        ),
        ("Fixture", conditions.fixture.iter().fold(Line::default(), Line::code)),
        ("Flags", flags.fold(Line::default(), Line::code)),
        ("Clock", conditions.clock.iter().fold(Line::default(), Line::code)),
    ]));
    (summary.code(&check.title), blocks)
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
