//! Strikes from a finished page whatever still says a secret, such as a comment on a public ticket.

use super::phrases::Phrases;
use crate::line::Line;
use crate::page::{Block, Page};

/// Removes every paragraph, fact, item, step and quotation that says one of the `secrets`.
pub(crate) fn strike(page: &mut Page, secrets: &Phrases) {
    if secrets.found_in(&page.subtitle) {
        page.subtitle.clear();
    }
    for section in &mut page.sections {
        strike_blocks(&mut section.blocks, secrets);
    }
}

fn strike_blocks(blocks: &mut Vec<Block>, secrets: &Phrases) {
    for block in blocks.iter_mut() {
        strike_within(block, secrets);
    }
    blocks.retain(|block| may_stay(block, secrets));
}

fn strike_within(block: &mut Block, secrets: &Phrases) {
    match block {
        Block::Card(card) => {
            if !is_clean(&card.title, secrets) {
                card.title = Line::of("Untitled");
            }
            card.tags.spans.retain(|tag| !secrets.found_in(&tag.text));
            strike_blocks(&mut card.blocks, secrets);
        }
        Block::Facts(facts) => facts.retain(|(_, value)| is_clean(value, secrets)),
        Block::List(items) => items.retain(|item| is_clean(item, secrets)),
        Block::Steps(steps) => steps.retain(|step| is_clean(&step.what, secrets)),
        Block::Fold { blocks, .. } => strike_blocks(blocks, secrets),
        Block::Label(_) | Block::Paragraph(_) | Block::Verbatim(_) => {}
    }
}

fn may_stay(block: &Block, secrets: &Phrases) -> bool {
    match block {
        Block::Label(text) | Block::Verbatim(text) => !secrets.found_in(text),
        Block::Paragraph(line) => is_clean(line, secrets),
        Block::Fold { summary, blocks } => is_clean(summary, secrets) && !blocks.is_empty(),
        Block::Card(_) | Block::Facts(_) | Block::List(_) | Block::Steps(_) => true,
    }
}

fn is_clean(line: &Line, secrets: &Phrases) -> bool {
    !secrets.found_in(&line.without_style())
}
