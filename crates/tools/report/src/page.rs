//! A report as plain blocks, before it has a format.

use crate::line::{Line, Tone};

#[derive(Debug)]
pub(crate) struct Page {
    pub(crate) title: String,
    pub(crate) subtitle: String,
    /// Says whether restricted findings are shown.
    pub(crate) notice: &'static str,
    pub(crate) sections: Vec<Section>,
}

#[derive(Debug)]
pub(crate) struct Section {
    pub(crate) title: &'static str,
    /// How many things it lists.
    pub(crate) count: usize,
    pub(crate) tone: Tone,
    pub(crate) blocks: Vec<Block>,
}

#[derive(Debug)]
pub(crate) enum Block {
    Card(Card),
    /// A heading within a card.
    Label(String),
    Paragraph(Line),
    /// Values, each after its name.
    Facts(Vec<(&'static str, Line)>),
    List(Vec<Line>),
    Steps(Vec<Step>),
    /// Shown line for line.
    Verbatim(String),
    /// Only the summary shows until the rest is asked for, where the format can do that.
    Fold {
        summary: Line,
        blocks: Vec<Block>,
    },
}

/// One finding, ticket, pull request or agent.
#[derive(Debug)]
pub(crate) struct Card {
    /// What a jump to this card names.
    pub(crate) anchor: String,
    pub(crate) tone: Tone,
    pub(crate) title: Line,
    pub(crate) tags: Line,
    pub(crate) blocks: Vec<Block>,
}

/// Something that happened.
#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) when: String,
    pub(crate) tone: Tone,
    pub(crate) what: Line,
}

impl Section {
    pub(crate) fn of_cards(title: &'static str, tone: Tone, cards: Vec<Card>) -> Self {
        let count = cards.len();
        let blocks = cards.into_iter().map(Block::Card).collect();
        Self { title, count, tone, blocks }
    }

    pub(crate) fn of_steps(title: &'static str, tone: Tone, steps: Vec<Step>) -> Self {
        let count = steps.len();
        let mut blocks = Vec::new();
        if count > 0 {
            blocks = fold_if_long(count, vec![Block::Steps(steps)]);
        }
        Self { title, count, tone, blocks }
    }
}

impl Block {
    /// Those of `facts` that have a value.
    pub(crate) fn facts<const N: usize>(facts: [(&'static str, Line); N]) -> Self {
        Self::Facts(facts.into_iter().filter(|(_, value)| !value.is_blank()).collect())
    }
}

/// Blocks with very many steps start folded, so that a browser need not lay them out.
pub(crate) fn fold_if_long(step_count: usize, blocks: Vec<Block>) -> Vec<Block> {
    const MAX_UNFOLDED: usize = 200;
    if step_count <= MAX_UNFOLDED {
        return blocks;
    }
    let summary = Line::of(format_args!("{step_count} entries"));
    vec![Block::Fold { summary, blocks }]
}
