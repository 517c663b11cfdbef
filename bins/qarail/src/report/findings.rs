//! A finding, with its evidence and its proof.

use qarail_config::Thresholds;
use qarail_context::ToolError;
use qarail_envelope::{Envelope, Fraction, Severity};
use qarail_store::Reader;
use qarail_tracker::Ticket;

use super::page::{Block, Line, Style, Tone};
use super::words::{moment, status_tone};
use super::{evidence, proof};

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
    thresholds: &Thresholds,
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
            ("Where", Line::codes(places.chain(&location.paths))),
            ("Found", Line::of(found)),
            ("Ticket", filing(finding, ticket, thresholds.min_confidence_to_file)),
            ("Failing test", Line::codes(&reproduction.failing_test)),
        ]),
    ];
    if !reproduction.steps.is_empty() {
        let steps = reproduction.steps.iter().map(|step| Line::prose(step)).collect();
        blocks.extend([Block::Label("Steps".to_owned()), Block::List(steps)]);
    }
    if !finding.evidence.is_empty() {
        blocks.push(Block::Label("Evidence".to_owned()));
    }
    for cited in &finding.evidence {
        blocks.push(evidence::block(cited, reader).await?);
    }
    let replays = reader.replays(&finding.id).await?;
    if let Some(((tone, verdict), proof)) = proof::of(&replays, ticket, thresholds.flake_runs) {
        tags = tags.badge(tone, verdict);
        blocks.extend(proof);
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
