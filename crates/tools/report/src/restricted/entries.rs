//! Removes the ledger entries that tell of restricted work.
//!
//! The matches here have no catch-all arm, so a new event does not compile until it is decided
//! whether a public report may show it. No decision rests on the name of a tool.

use std::collections::HashSet;

use qarail_policy::Denial;
use qarail_store::event::{ArtifactEvent, CheckRun, EnvEvent, Event};

use super::phrases::Phrases;
use crate::activity::Activity;
use crate::entry::Entry;

/// What restricted work is known by.
pub(super) struct Traces<'a> {
    /// The names of its findings, tickets, branches, commits and tasks.
    pub(super) secrets: &'a Phrases,
    /// The routes and files where its findings are.
    pub(super) places: &'a Phrases,
    pub(super) branches: HashSet<String>,
}

pub(super) fn remove(activity: &mut Activity, traces: &Traces<'_>) {
    let mut hidden_calls = calls_made_on_branches(&activity.entries, &traces.branches);
    let mut runs_with_secrets = HashSet::new();
    for entry in &activity.entries {
        let names_a_secret =
            entry.subject.is_restricted || traces.secrets.found_in_json(&entry.stored);
        if names_a_secret {
            runs_with_secrets.insert(entry.run.clone());
        }
        if names_a_secret || is_telling_refusal(&entry.event, traces.places) {
            hidden_calls.insert(entry.correlation_id.clone());
        }
    }
    activity.entries.retain(|entry| !hidden_calls.contains(&entry.correlation_id));

    // In a run that met a restricted finding, any probe may be the one that found it.
    let mut public_evidence = HashSet::new();
    for finding in &activity.findings {
        public_evidence.extend(finding.evidence.iter().map(|cited| cited.uri.as_str()));
    }
    activity.entries.retain(|entry| {
        !runs_with_secrets.contains(&entry.run)
            || !may_be_secret_probe(&entry.event, &public_evidence)
    });
}

/// The calls that an agent made while it was on one of `branches`, unless they say that they are
/// about some finding, ticket or task. Those are judged by what they name.
fn calls_made_on_branches(entries: &[Entry], branches: &HashSet<String>) -> HashSet<String> {
    let mut calls = HashSet::new();
    let mut agents_on_one = HashSet::new();
    for entry in entries {
        let subject = &entry.subject;
        if let Event::Vcs(_) = entry.event
            && let Some(branch) = &subject.branch
        {
            if branches.contains(branch) {
                agents_on_one.insert(&entry.agent);
            } else {
                agents_on_one.remove(&entry.agent);
            }
        }

        let names_its_subject =
            subject.finding.is_some() || subject.ticket.is_some() || subject.task.is_some();
        if agents_on_one.contains(&entry.agent) && !names_its_subject {
            calls.insert(entry.correlation_id.clone());
        }
    }
    calls
}

/// A refusal or an escalation need not name a finding to give it away. It may say where the agent
/// was looking, or that the agent had something restricted in hand.
fn is_telling_refusal(event: &Event, places: &Phrases) -> bool {
    match event {
        Event::Denial { reason, rule } => {
            let guards_a_secret = matches!(
                rule.as_deref(),
                Some(Denial::RESTRICTED_FINDING | Denial::RESTRICTED_TICKET)
            );
            guards_a_secret || places.found_in(reason)
        }
        Event::ToolError { reason, .. } => places.found_in(reason),
        Event::Escalation(escalation) => places.found_in(escalation.reason()),
        Event::ToolCall {}
        | Event::DryRun(_)
        | Event::Envelope(_)
        | Event::Artifact(_)
        | Event::Ticket(_)
        | Event::Filing(_)
        | Event::Vcs(_)
        | Event::Env(_)
        | Event::ContractTest { .. }
        | Event::Check(_)
        | Event::Exploration(_)
        | Event::Replay(_)
        | Event::Proof(_)
        | Event::Task(_)
        | Event::Unknown { .. } => false,
    }
}

/// A probe is an agent's look for a defect, before there is a finding to tie it to. It is known to
/// be harmless only if a public finding cites what it stored.
fn may_be_secret_probe(event: &Event, public_evidence: &HashSet<&str>) -> bool {
    match event {
        Event::Check(CheckRun { uri, .. })
        | Event::ContractTest { uri, .. }
        | Event::Artifact(
            ArtifactEvent::Text { uri, .. } | ArtifactEvent::Check(CheckRun { uri, .. }),
        ) => !public_evidence.contains(uri.as_str()),

        Event::Env(EnvEvent::HttpRequest { .. } | EnvEvent::Impersonate { .. })
        | Event::Exploration(_) => true,

        // These do not say what the call was for, so it may have been a probe.
        Event::ToolCall {} | Event::ToolError { .. } | Event::Unknown { .. } => true,

        Event::Env(
            EnvEvent::SpinUp { .. }
            | EnvEvent::Seed { .. }
            | EnvEvent::Reset { .. }
            | EnvEvent::SetFlag { .. }
            | EnvEvent::SetClock { .. }
            | EnvEvent::TearDown { .. },
        )
        | Event::Denial { .. }
        | Event::Escalation(_)
        | Event::DryRun(_)
        | Event::Envelope(_)
        | Event::Ticket(_)
        | Event::Filing(_)
        | Event::Vcs(_)
        | Event::Replay(_)
        | Event::Proof(_)
        | Event::Task(_) => false,
    }
}
