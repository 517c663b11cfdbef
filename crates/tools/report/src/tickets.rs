//! The section on tickets.

use qarail_prover::gate::Standing;
use qarail_tracker::{Ticket, TicketKey};

use crate::activity::{Activity, Titles};
use crate::line::{Line, Tone};
use crate::page::{Block, Card, Step};
use crate::proof::Mark;
use crate::verdicts::Standings;
use crate::words::{day_and_minute, status_tone};

pub(crate) fn cards(activity: &Activity, standings: &Standings) -> Vec<Card> {
    let mut tickets = Vec::from_iter(&activity.tickets);
    tickets.sort_by_key(|(key, _)| (key.number(), key.project().as_str()));

    let titles = activity.titles();
    let mut cards = Vec::new();
    for (key, ticket) in tickets {
        match ticket {
            Some(ticket) => cards.push(card(ticket, standings.get(key), &titles)),
            None => cards.push(filed_elsewhere(key)),
        }
    }
    cards
}

fn filed_elsewhere(key: &TicketKey) -> Card {
    Card {
        anchor: key.to_string(),
        tone: Tone::Plain,
        title: Line::of(key),
        tags: Line::of("filed elsewhere"),
        blocks: Vec::new(),
    }
}

fn card(ticket: &Ticket, standing: Option<&Standing>, titles: &Titles) -> Card {
    let tone = status_tone(ticket.status);
    let mut tags = Line::new().code(&ticket.key).badge(tone, ticket.status);
    if ticket.restricted {
        tags = tags.badge(Tone::Bad, "restricted");
    }
    if let Some(mark) = standing.map(Mark::of_standing) {
        tags = tags.badge(mark.tone(), mark.label());
    }
    Card {
        anchor: ticket.key.to_string(),
        tone,
        title: Line::of(&ticket.title),
        tags,
        blocks: vec![facts(ticket, titles), description_and_history(ticket)],
    }
}

fn facts(ticket: &Ticket, titles: &Titles) -> Block {
    let mut finding = Line::new();
    if let Some(id) = &ticket.envelope_id
        && let Some(title) = titles.get(id.as_str())
    {
        finding = finding.jump(id, title);
    }
    let links: Vec<_> =
        ticket.links.iter().map(|link| format!("{} {}", link.kind, link.to)).collect();

    Block::facts([
        ("Finding", finding),
        ("Labels", Line::of(ticket.labels.join(", "))),
        ("Links", Line::of(links.join(", "))),
    ])
}

fn description_and_history(ticket: &Ticket) -> Block {
    let mut blocks = Vec::new();
    if !ticket.body.trim().is_empty() {
        blocks.push(Block::Verbatim(ticket.body.clone()));
    }
    let mut steps = Vec::new();
    for event in &ticket.history {
        // A comment of several lines, such as a verdict, cannot be read as one sentence.
        if event.comment.contains('\n') {
            steps.push(step(event, ""));
            blocks.push(Block::Steps(std::mem::take(&mut steps)));
            blocks.push(Block::Verbatim(event.comment.clone()));
        } else {
            steps.push(step(event, &event.comment));
        }
    }
    if !steps.is_empty() {
        blocks.push(Block::Steps(steps));
    }
    Block::Fold { summary: Line::of("Description and history"), blocks }
}

fn step(event: &qarail_tracker::Event, sentence: &str) -> Step {
    let tone = event.status.map_or(Tone::Plain, status_tone);
    let mut what = Line::of(event.by.as_deref().unwrap_or("Someone"));
    if let Some(status) = event.status {
        what = what.badge(tone, status);
    }
    Step { when: day_and_minute(event.at), tone, what: what.saying(sentence) }
}
