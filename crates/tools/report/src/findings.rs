//! The section on findings, each with its evidence and its proof.

use std::collections::HashMap;

use qarail_config::Thresholds;
use qarail_envelope::{Envelope, Fraction, Severity};
use qarail_store::{Reader, StoreError};
use qarail_tracker::Ticket;

use crate::activity::{Activity, filed_as};
use crate::line::{Line, Tone};
use crate::page::{Block, Card};
use crate::verdicts::Standings;
use crate::words::{day_and_minute, status_tone};
use crate::{evidence, proof};

/// A card for each finding, the gravest first.
pub(crate) async fn cards(
    activity: &Activity,
    standings: &Standings,
    reader: &mut Reader,
    thresholds: &Thresholds,
) -> Result<Vec<Card>, StoreError> {
    // A repeat is not filed itself, so only the ledger says which ticket it repeats.
    let mut ticket_by_finding = HashMap::new();
    for entry in &activity.entries {
        if let Some(id) = &entry.subject.finding
            && let Some(key) = &entry.subject.ticket
        {
            ticket_by_finding.insert(id, key);
        }
    }

    let mut findings = Vec::from_iter(&activity.findings);
    findings.sort_by_key(|finding| (rank(finding.severity), finding.discovered_at));

    let mut cards = Vec::new();
    for finding in findings {
        let own_key = filed_as(finding);
        let key = own_key.as_ref().or(ticket_by_finding.get(&finding.id).copied());
        let ticket = key.and_then(|key| activity.tickets.get(key)?.as_ref());
        cards.push(card(finding, ticket, standings, reader, thresholds).await?);
    }
    Ok(cards)
}

fn rank(severity: Severity) -> u8 {
    match severity {
        Severity::Blocker => 0,
        Severity::Critical => 1,
        Severity::Major => 2,
        Severity::Minor => 3,
        _ => 4,
    }
}

fn severity_tone(severity: Severity) -> Tone {
    match severity {
        Severity::Blocker | Severity::Critical => Tone::Bad,
        Severity::Major => Tone::Warning,
        _ => Tone::Plain,
    }
}

/// `ticket` is the one that the finding became, or that it repeats.
async fn card(
    finding: &Envelope,
    ticket: Option<&Ticket>,
    standings: &Standings,
    reader: &mut Reader,
    thresholds: &Thresholds,
) -> Result<Card, StoreError> {
    let replays = reader.replays(&finding.id).await?;
    let standing = ticket.and_then(|ticket| standings.get(&ticket.key));

    let tone = severity_tone(finding.severity);
    let mut tags = Line::new().badge(tone, finding.severity);
    if finding.is_restricted() || ticket.is_some_and(|ticket| ticket.restricted) {
        tags = tags.badge(Tone::Bad, "restricted");
    }
    if let Some(mark) = proof::mark(&replays, standing, ticket) {
        tags = tags.badge(mark.tone(), mark.label());
    }

    let mut blocks = vec![
        Block::Paragraph(Line::prose(finding.summary.as_str())),
        facts(finding, ticket, thresholds),
    ];
    let steps = &finding.reproduction.steps;
    if !steps.is_empty() {
        blocks.push(Block::Label("Steps".to_owned()));
        blocks.push(Block::List(steps.iter().map(|step| Line::prose(step)).collect()));
    }
    if !finding.evidence.is_empty() {
        blocks.push(Block::Label("Evidence".to_owned()));
        for cited in &finding.evidence {
            blocks.push(evidence::block(cited, reader).await?);
        }
    }
    if !replays.is_empty() {
        blocks.push(Block::Label("Proof".to_owned()));
        blocks.push(Block::Steps(proof::steps(&replays)));
    }

    Ok(Card { anchor: finding.id.clone(), tone, title: Line::of(&finding.title), tags, blocks })
}

fn facts(finding: &Envelope, ticket: Option<&Ticket>, thresholds: &Thresholds) -> Block {
    let location = &finding.location;
    let places = Line::new()
        .codes(&location.service)
        .codes(&location.endpoint)
        .codes(&location.ui_route)
        .codes(&location.paths);
    let found = format!(
        "by {} on {} ({}, {}, confidence {})",
        finding.discovered_by,
        day_and_minute(finding.discovered_at),
        finding.domain,
        finding.class,
        finding.confidence,
    );
    let ticket = match ticket {
        Some(ticket) => known_ticket(finding, ticket),
        None => missing_ticket(finding, thresholds.min_confidence_to_file),
    };

    Block::facts([
        ("Where", places),
        ("Found", Line::of(found)),
        ("Ticket", ticket),
        ("Failing test", Line::new().codes(&finding.reproduction.failing_test)),
    ])
}

fn known_ticket(finding: &Envelope, ticket: &Ticket) -> Line {
    let is_its_own = ticket.envelope_id.as_ref() == Some(&finding.id);
    let start = if is_its_own { Line::new() } else { Line::of("a repeat of") };
    start.jump(&ticket.key, &ticket.key).badge(status_tone(ticket.status), ticket.status)
}

/// The key of a ticket that the store does not have, or else what keeps `finding` from being filed.
fn missing_ticket(finding: &Envelope, min_confidence: Fraction) -> Line {
    if let Some(key) = &finding.filing.key {
        return Line::of(key);
    }
    let lacks: Vec<_> = finding.lacks(min_confidence).iter().map(ToString::to_string).collect();
    if lacks.is_empty() {
        Line::of("none")
    } else {
        Line::of(format_args!("none: {}", lacks.join(", and ")))
    }
}
