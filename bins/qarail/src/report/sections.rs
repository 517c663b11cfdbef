//! The report's sections, from what is left of the activity.

use std::collections::{BTreeMap, HashMap};

use qarail_config::{Config, WebUrl};
use qarail_context::ToolError;
use qarail_store::{Entry, Reader};
use qarail_tracker::{Ticket, TicketKey};

use super::activity::{Activity, field, ticket_of};
use super::entries::describe;
use super::page::{Block, Line, Page, Section, Step, Style, Tone};
use super::words::{moment, short, status_tone};
use super::{findings, proof};

/// A longer timeline starts folded, so that a browser need not lay it out.
const UNFOLDED: usize = 200;

/// The findings' titles, by id.
type Titles<'a> = HashMap<&'a str, &'a str>;

pub(super) async fn page(
    activity: &Activity,
    reader: &mut Reader,
    config: &Config,
) -> Result<Page, ToolError> {
    let titles = activity.findings.iter().map(|it| (it.id.as_str(), it.title.as_str())).collect();
    let cards = |title, tone, blocks: Vec<_>| Section { title, count: blocks.len(), tone, blocks };
    let sections = vec![
        cards("Findings", Tone::Busy, findings(activity, reader, config).await?),
        cards("Tickets", Tone::Busy, tickets(activity, &titles)),
        cards("Pull requests", Tone::Good, pull_requests(activity)),
        alarms(activity, "escalation", "Escalations", Tone::Warning),
        alarms(activity, "denial", "Denials", Tone::Bad),
        cards("Agents", Tone::Busy, timelines(activity, &titles)),
    ];
    let name = config.target.name.as_ref().map(|name| format!(" in {name}"));
    let title = format!("What the agents did{}", name.unwrap_or_default());
    Ok(Page { title, subtitle: subtitle(activity), notice: "", sections })
}

fn subtitle(activity: &Activity) -> String {
    let (Some(first), Some(last)) = (activity.entries.first(), activity.entries.last()) else {
        return "Nothing has been recorded.".to_owned();
    };
    let runs = match activity.runs.as_slice() {
        [run] => format!("The run “{run}”"),
        runs => format!("{} runs", runs.len()),
    };
    match (moment(&first.at), moment(&last.at)) {
        (start, end) if start == end => format!("{runs}, on {start} UTC."),
        (start, end) => format!("{runs}, from {start} to {end} UTC."),
    }
}

async fn findings(
    activity: &Activity,
    reader: &mut Reader,
    config: &Config,
) -> Result<Vec<Block>, ToolError> {
    let repeats: HashMap<_, _> = (activity.entries.iter())
        .filter_map(|entry| Some((field(entry, "envelope_id"), ticket_of(entry)?)))
        .collect();
    let mut in_order: Vec<_> = activity.findings.iter().collect();
    in_order.sort_by_key(|it| (findings::rank(it.severity).0, it.discovered_at));
    let mut cards = Vec::new();
    for finding in in_order {
        let own = finding.filing.key.as_ref().and_then(|key| key.parse().ok());
        let key = own.as_ref().or(repeats.get(finding.id.as_str()));
        let ticket = key.and_then(|key| activity.tickets.get(key)?.as_ref());
        cards.push(findings::card(finding, ticket, &config.thresholds, reader).await?);
    }
    Ok(cards)
}

fn tickets(activity: &Activity, titles: &Titles) -> Vec<Block> {
    let mut in_order: Vec<_> = activity.tickets.iter().collect();
    in_order.sort_by_key(|(key, _)| (key.number(), key.project().as_str()));
    in_order.into_iter().map(|(key, it)| ticket(key, it.as_ref(), titles)).collect()
}

fn ticket(key: &TicketKey, ticket: Option<&Ticket>, titles: &Titles) -> Block {
    let anchor = key.to_string();
    let Some(ticket) = ticket else {
        let (title, tags) = (Line::of(key), Line::of("filed elsewhere"));
        return Block::Card { anchor, tone: Tone::Plain, title, tags, blocks: Vec::new() };
    };
    let tone = status_tone(ticket.status);
    let mut tags = Line::default().code(key).badge(tone, ticket.status);
    if ticket.restricted {
        tags = tags.badge(Tone::Bad, "restricted");
    }
    let finding = ticket.envelope_id.as_deref().and_then(|id| titles.get_key_value(id));
    let finding = finding.map(|(id, title)| Line::default().then(Style::Jump((*id).into()), title));
    let links: Vec<_> = ticket.links.iter().map(|it| format!("{} {}", it.kind, it.to)).collect();
    let history = ticket.history.iter().map(|event| {
        let who = Line::of(event.by.as_deref().unwrap_or("Someone"));
        let moved = event.status.iter().fold(who, |line, it| line.badge(status_tone(*it), it));
        Step {
            when: moment(&event.at.to_string()),
            tone: event.status.map_or(Tone::Plain, status_tone),
            what: moved.saying(&event.comment),
        }
    });
    let mut folded = vec![Block::Steps(history.collect())];
    if !ticket.body.trim().is_empty() {
        folded.insert(0, Block::Verbatim(ticket.body.clone()));
    }
    let blocks = vec![
        Block::facts([
            ("Finding", finding.unwrap_or_default()),
            ("Labels", Line::of(ticket.labels.join(", "))),
            ("Links", Line::of(links.join(", "))),
        ]),
        Block::Fold(Line::of("Description and history"), folded),
    ];
    Block::Card { anchor, tone, title: Line::of(&ticket.title), tags, blocks }
}

/// Each branch, as it was last proposed.
fn pull_requests(activity: &Activity) -> Vec<Block> {
    let is_proposal = |it: &&Entry| it.kind == "vcs" && field(it, "action") == "open_pr";
    let latest: BTreeMap<_, _> =
        activity.entries.iter().filter(is_proposal).map(|it| (field(it, "branch"), it)).collect();
    let card = |(branch, entry): (&str, &Entry)| {
        let place = match field(entry, "url").parse::<WebUrl>() {
            Ok(url) => {
                let name = format!("pull request {}", entry.detail["number"]);
                Line::default().then(Style::Link(url), name)
            }
            Err(_) => Line::default().badge(Tone::Plain, "recorded, with no forge"),
        };
        let (tone, verdict) = match entry.detail["verified"] == true {
            true if field(entry, "proof").contains("deployment not verified") => proof::EXTERNAL,
            true => proof::PROVEN,
            false => proof::UNPROVEN,
        };
        let (tags, key) = (place.badge(tone, verdict), field(entry, "ticket"));
        let when = format!("by {} on {}", entry.agent, moment(&entry.at));
        let blocks = vec![Block::facts([
            ("Ticket", Line::default().then(Style::Jump(key.to_owned()), key)),
            ("Head", Line::codes([short(field(entry, "head"))])),
            ("Proposed", Line::of(when)),
        ])];
        let title = Line::default().code(branch).text("into").code(field(entry, "base"));
        Block::Card { anchor: format!("branch-{branch}"), tone, title, tags, blocks }
    };
    latest.into_iter().map(card).collect()
}

/// The entries of one `kind`, from every agent.
fn alarms(activity: &Activity, kind: &str, title: &'static str, tone: Tone) -> Section {
    let step = |entry: &Entry| {
        let who = Line::default().then(Style::Jump(format!("agent-{}", entry.agent)), &entry.agent);
        let call = who.text("in").code(&entry.tool).text(field(entry, "task"));
        let what = call.saying(field(entry, "reason")).badge(tone, field(entry, "rule"));
        Step { when: moment(&entry.at), tone, what }
    };
    let steps: Vec<_> = activity.entries.iter().filter(|it| it.kind == kind).map(step).collect();
    let count = steps.len();
    let blocks = if count == 0 { Vec::new() } else { folded(count, vec![Block::Steps(steps)]) };
    Section { title, count, tone, blocks }
}

/// A card for each agent, in the order in which they began.
fn timelines(activity: &Activity, titles: &Titles) -> Vec<Block> {
    let mut by_agent = HashMap::<_, Vec<_>>::new();
    activity.entries.iter().for_each(|entry| by_agent.entry(&entry.agent).or_default().push(entry));
    let mut by_agent: Vec<_> = by_agent.into_iter().collect();
    by_agent.sort_by_key(|(agent, entries)| (entries.first().map(|entry| &entry.at), *agent));

    let step = |entry: &&Entry| {
        let (tone, what) = describe(entry, titles);
        Step { when: entry.at.get(11..19).unwrap_or_default().to_owned(), tone, what }
    };
    let card = |(agent, entries): (&String, Vec<&Entry>)| {
        let mut blocks = Vec::new();
        for stretch in entries.chunk_by(|a, b| a.run == b.run && day(a) == day(b)) {
            let label = stretch.first().map(|first| format!("{}, run “{}”", day(first), first.run));
            blocks.extend(label.map(Block::Label));
            blocks.push(Block::Steps(stretch.iter().map(step).collect()));
        }
        Block::Card {
            anchor: format!("agent-{agent}"),
            tone: Tone::Plain,
            title: Line::of(agent),
            tags: Line::default(),
            blocks: folded(entries.len(), blocks),
        }
    };
    by_agent.into_iter().map(card).collect()
}

fn folded(steps: usize, blocks: Vec<Block>) -> Vec<Block> {
    match steps > UNFOLDED {
        true => vec![Block::Fold(Line::of(format_args!("{steps} entries")), blocks)],
        false => blocks,
    }
}

fn day(entry: &Entry) -> &str {
    entry.at.get(..10).unwrap_or_default()
}
