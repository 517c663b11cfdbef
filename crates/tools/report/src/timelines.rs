//! The sections that list entries in order of time: escalations, denials, and what each agent did.

use std::collections::BTreeMap;

use qarail_store::Event;

use crate::activity::{Activity, Titles};
use crate::describe;
use crate::entry::Entry;
use crate::line::{Line, Tone};
use crate::page::{Block, Card, Step, fold_if_long};
use crate::words::{day, day_and_minute, time_of_day};

pub(crate) fn escalations(activity: &Activity) -> Vec<Step> {
    let mut steps = Vec::new();
    for entry in &activity.entries {
        let Event::Escalation(escalation) = &entry.event else { continue };
        let mut what = agent_and_tool(entry);
        if let Some(task) = &entry.subject.task {
            what = what.text(task);
        }
        what = what.saying(escalation.reason());
        steps.push(Step { when: day_and_minute(&entry.at), tone: Tone::Warning, what });
    }
    steps
}

pub(crate) fn denials(activity: &Activity) -> Vec<Step> {
    let mut steps = Vec::new();
    for entry in &activity.entries {
        let Event::Denial { reason, rule } = &entry.event else { continue };
        let mut what = agent_and_tool(entry).saying(reason);
        if let Some(rule) = rule {
            what = what.badge(Tone::Bad, rule);
        }
        steps.push(Step { when: day_and_minute(&entry.at), tone: Tone::Bad, what });
    }
    steps
}

fn agent_and_tool(entry: &Entry) -> Line {
    Line::new().jump(agent_anchor(&entry.agent), &entry.agent).text("in").code(&entry.tool)
}

fn agent_anchor(agent: &str) -> String {
    format!("agent-{agent}")
}

/// A card for each agent, in the order in which they began.
pub(crate) fn agents(activity: &Activity) -> Vec<Card> {
    let mut entries_by_agent = BTreeMap::<&str, Vec<&Entry>>::new();
    for entry in &activity.entries {
        entries_by_agent.entry(&entry.agent).or_default().push(entry);
    }
    let mut agents = Vec::from_iter(entries_by_agent);
    agents.sort_by_key(|(_, entries)| entries.first().map(|&first| &first.at));

    let titles = activity.titles();
    agents.iter().map(|(agent, entries)| agent_card(agent, entries, &titles)).collect()
}

fn agent_card(agent: &str, entries: &[&Entry], titles: &Titles) -> Card {
    let mut blocks = Vec::new();
    for stretch in entries.chunk_by(|a, b| a.run == b.run && day(&a.at) == day(&b.at)) {
        if let Some(first) = stretch.first() {
            blocks.push(Block::Label(format!("{}, run “{}”", day(&first.at), first.run)));
        }
        blocks.push(Block::Steps(stretch.iter().map(|entry| step(entry, titles)).collect()));
    }
    Card {
        anchor: agent_anchor(agent),
        tone: Tone::Plain,
        title: Line::of(agent),
        tags: Line::new(),
        blocks: fold_if_long(entries.len(), blocks),
    }
}

fn step(entry: &Entry, titles: &Titles) -> Step {
    Step {
        when: time_of_day(&entry.at).to_owned(),
        tone: describe::tone(&entry.event),
        what: describe::line(entry, titles),
    }
}
