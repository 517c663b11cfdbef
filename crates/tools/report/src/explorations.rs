//! The section on explorations.

use qarail_store::event::{Event, Exploration, Sighting};

use crate::activity::Activity;
use crate::line::{Line, Tone};
use crate::page::{Block, Card};
use crate::words::day_and_minute;

/// A card for each exploration, the latest first.
pub(crate) fn cards(activity: &Activity) -> Vec<Card> {
    let mut cards = Vec::new();
    for entry in activity.entries.iter().rev() {
        let Event::Exploration(exploration) = &entry.event else { continue };
        let Exploration { operations, reached, requests, seed, findings } = exploration;
        let mut blocks = vec![Block::facts([
            ("Reached", Line::of(format_args!("{reached} of {operations} operations"))),
            ("Requests", Line::of(requests)),
            ("Seed", Line::new().code(seed)),
        ])];
        if !findings.is_empty() {
            blocks.push(Block::List(findings.iter().map(line).collect()));
        }
        cards.push(Card {
            anchor: format!("exploration-{}", cards.len() + 1),
            tone: Tone::Busy,
            title: Line::of(format_args!("By {} on {}", entry.agent, day_and_minute(&entry.at))),
            tags: Line::new().badge(Tone::Plain, format_args!("{} found", findings.len())),
            blocks,
        });
    }
    cards
}

fn line(Sighting { kind, endpoint, summary }: &Sighting) -> Line {
    Line::new().badge(Tone::Bad, kind).code(endpoint).saying(summary)
}
