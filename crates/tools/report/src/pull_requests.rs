//! The section on pull requests.

use std::collections::BTreeMap;

use qarail_store::event::{Event, PullRequest, VcsEvent};

use crate::activity::Activity;
use crate::entry::Entry;
use crate::line::{Line, Tone};
use crate::page::{Block, Card};
use crate::proof::Mark;
use crate::words::{day_and_minute, short_commit};

/// A card for each branch, as it was last proposed.
pub(crate) fn cards(activity: &Activity) -> Vec<Card> {
    let mut by_branch = BTreeMap::new();
    for entry in &activity.entries {
        if let Event::Vcs(VcsEvent::OpenPr(pull_request)) = &entry.event {
            by_branch.insert(&pull_request.branch, card(entry, pull_request));
        }
    }
    by_branch.into_values().collect()
}

/// `branch` as it was last proposed.
pub(crate) fn latest<'a>(activity: &'a Activity, branch: &str) -> Option<&'a PullRequest> {
    activity.entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Vcs(VcsEvent::OpenPr(pull_request)) if pull_request.branch == branch => {
            Some(pull_request)
        }
        _ => None,
    })
}

fn card(entry: &Entry, pull_request: &PullRequest) -> Card {
    let PullRequest { branch, head, base, ticket, .. } = pull_request;
    let mark = mark(pull_request);
    let proposed = format!("by {} on {}", entry.agent, day_and_minute(&entry.at));
    let facts = Block::facts([
        ("Ticket", Line::new().jump(ticket, ticket)),
        ("Head", Line::new().code(short_commit(head))),
        ("Proposed", Line::of(proposed)),
    ]);

    Card {
        anchor: format!("branch-{branch}"),
        tone: mark.tone(),
        title: Line::new().code(branch).text("into").code(base),
        tags: link(pull_request).badge(mark.tone(), mark.label()),
        blocks: vec![facts],
    }
}

fn mark(pull_request: &PullRequest) -> Mark {
    if let Some(verdict) = pull_request.verdict {
        Mark::of(verdict)
    } else if !pull_request.verified {
        Mark::NotVerified
    } else if pull_request.is_target_external() {
        Mark::ProvenOnExternalTarget
    } else {
        Mark::Proven
    }
}

pub(crate) fn link(pull_request: &PullRequest) -> Line {
    if let Some(number) = pull_request.number
        && let Some(url) = &pull_request.url
        && let Ok(url) = url.parse()
    {
        return Line::new().link(url, format_args!("pull request {number}"));
    }
    Line::new().badge(Tone::Plain, "recorded, with no forge")
}
