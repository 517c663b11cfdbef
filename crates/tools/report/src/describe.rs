//! A ledger entry in words. In these sentences, what stands between backticks is shown as code.

use qarail_context::page::head;
use qarail_store::event::{
    ArtifactEvent, CheckRun, DryRun, EnvEvent, EnvelopeEvent, Escalation, Event, FilingEvent,
    Replay, TicketComment, TicketEvent, TicketLink, TicketMove, VcsEvent,
};
use serde_json::Value;

use crate::activity::Titles;
use crate::entry::Entry;
use crate::line::{Line, Tone};
use crate::words::{outcome_tone, short_commit};

/// The most characters that are shown of one value.
const MAX_VALUE: usize = 600;

/// What happened, and then the title of the finding that it happened to.
pub(crate) fn line(entry: &Entry, titles: &Titles) -> Line {
    let tool = &entry.tool;
    let sentence = match &entry.event {
        Event::ToolCall {} => format!("Called `{tool}`"),
        Event::ToolError { reason, .. } => format!("`{tool}` failed: {}", clipped(reason)),
        Event::Denial { reason, rule } => denial(tool, reason, rule.as_deref()),
        Event::Escalation(event) => escalation(event),
        Event::Envelope(EnvelopeEvent::Imported { .. }) => "Imported the finding".to_owned(),
        Event::Envelope(EnvelopeEvent::Recorded { .. }) => "Recorded the finding".to_owned(),
        Event::Artifact(
            ArtifactEvent::Text { uri, .. } | ArtifactEvent::Check(CheckRun { uri, .. }),
        ) => format!("Stored `{uri}`"),
        Event::ContractTest { endpoint, .. } => format!("Generated a test for `{endpoint}`"),
        Event::Check(event) => check(event),
        Event::Exploration(event) => format!("Explored the API with {} requests", event.requests),
        Event::Replay(event) => replay(event),
        Event::Proof(event) => proof(event),
        Event::Ticket(event) => ticket(event),
        Event::Filing(event) => filing(event),
        Event::Vcs(event) => vcs(event),
        Event::Env(event) => env(event),
        Event::Task(change) => {
            format!("`{}` on {}, which is now `{}`", change.action, change.task, change.status)
        }
        // Nothing happened to the finding, so its title does not follow.
        Event::DryRun(write) => return Line::prose(&dry_run(tool, write)),
        Event::Unknown { detail, .. } => return Line::new().code(tool).code(detail),
    };

    let mut line = Line::prose(&sentence);
    if let Some(id) = &entry.subject.finding
        && let Some(title) = titles.get(id.as_str())
    {
        line = line.jump(id, format_args!("“{title}”"));
    }
    line
}

pub(crate) fn tone(event: &Event) -> Tone {
    match event {
        Event::Check(check) | Event::Artifact(ArtifactEvent::Check(check)) => {
            outcome_tone(check.outcome)
        }
        Event::Replay(replay) => outcome_tone(replay.outcome),
        Event::Denial { .. } => Tone::Bad,
        Event::Escalation(_)
        | Event::ToolError { .. }
        | Event::Filing(FilingEvent::InDoubt { .. }) => Tone::Warning,
        Event::Envelope(EnvelopeEvent::Recorded { .. })
        | Event::Ticket(TicketEvent::Created(_) | TicketEvent::Transitioned(_))
        | Event::Vcs(VcsEvent::Commit { .. } | VcsEvent::Push(_)) => Tone::Busy,
        Event::Vcs(VcsEvent::OpenPr(_)) => Tone::Good,
        _ => Tone::Plain,
    }
}

fn denial(tool: &str, reason: &str, rule: Option<&str>) -> String {
    let mut sentence = format!("Was denied `{tool}`: {}", clipped(reason));
    if let Some(rule) = rule {
        sentence += &format!(" (rule `{rule}`)");
    }
    sentence
}

fn escalation(event: &Escalation) -> String {
    let reason = clipped(event.reason());
    match event {
        Escalation::Task(change) => format!("Escalated {}: {reason}", change.task),
        Escalation::Cap { .. } => format!("Escalated: {reason}"),
    }
}

fn dry_run(tool: &str, write: &DryRun) -> String {
    match write {
        DryRun::CreateIssue { title, .. } => format!("Rehearsed `{tool}`: {}", clipped(title)),
        DryRun::Push(push) => format!("Rehearsed `{tool}` on `{}`", push.branch),
        DryRun::OpenPr(pull_request) => format!("Rehearsed `{tool}` on `{}`", pull_request.branch),
        DryRun::Duplicate(_)
        | DryRun::Transition(_)
        | DryRun::Link(_)
        | DryRun::Comment(_)
        | DryRun::Note(_) => format!("Rehearsed `{tool}`"),
    }
}

fn check(check: &CheckRun) -> String {
    let mut sentence = format!("Ran the check `{}`", clipped(&check.title));
    if let Some(commit) = &check.commit {
        sentence += &format!(" at `{}`", short_commit(commit));
    }
    format!("{sentence}, which {}", check.outcome)
}

fn replay(replay: &Replay) -> String {
    let mut sentence = "Replayed".to_owned();
    if let Some(commit) = &replay.commit {
        sentence += &format!(" at `{}`", short_commit(commit));
    }
    if let Some(branch) = &replay.branch {
        sentence += &format!(" on `{branch}`");
    }
    format!("{sentence}, with the outcome `{}`, for", replay.outcome)
}

fn proof(proof: &qarail_store::event::Proof) -> String {
    let mut sentence =
        format!("Got the verdict `{}` on `{}`", proof.verdict, short_commit(&proof.head));
    if let Some(ticket) = &proof.ticket {
        sentence += &format!(" for {ticket}");
    }
    sentence
}

fn ticket(event: &TicketEvent) -> String {
    match event {
        TicketEvent::Created(ticket) => {
            let mut sentence = format!("Filed {}", ticket.key);
            if let Some(earlier) = &ticket.regression_of {
                sentence += &format!(", a regression of {earlier},");
            }
            if ticket.envelope_id.is_some() {
                sentence += " for";
            }
            sentence
        }
        TicketEvent::Imported { key, envelope_id: Some(_), .. } => {
            format!("Imported {key}, filed for")
        }
        TicketEvent::Imported { key, envelope_id: None, .. } => format!("Imported {key}"),
        TicketEvent::Transitioned(TicketMove { key, status, comment }) => {
            let mut sentence = format!("Moved {key} to `{status}`");
            if !comment.is_empty() {
                sentence += &format!(": {}", first_line(comment));
            }
            sentence
        }
        TicketEvent::Linked(TicketLink { key, to, kind }) => format!("Linked {key}: {kind} {to}"),
        TicketEvent::Commented(TicketComment { key, comment })
        | TicketEvent::Noted(TicketComment { key, comment }) => {
            format!("Commented on {key}: {}", first_line(comment))
        }
    }
}

fn filing(event: &FilingEvent) -> String {
    match event {
        FilingEvent::Sending { project, .. } => format!("Sent a ticket to {project}"),
        FilingEvent::InDoubt { filing } => format!("Got no answer about the filing `{filing}`"),
        FilingEvent::Void { filing } => format!("The filing `{filing}` made no ticket"),
        FilingEvent::Duplicate(duplicate) => {
            let mut sentence = format!("Met {} again", duplicate.key);
            if duplicate.envelope_id.is_some() {
                sentence += ", in";
            }
            sentence
        }
    }
}

fn vcs(event: &VcsEvent) -> String {
    match event {
        VcsEvent::CreateBranch { branch, ticket: Some(ticket), .. } => {
            format!("Made the branch `{branch}` for {ticket}")
        }
        VcsEvent::CreateBranch { branch, ticket: None, .. } => {
            format!("Made the branch `{branch}`")
        }
        VcsEvent::SwitchBranch { branch } => format!("Switched to `{branch}`"),
        VcsEvent::SyncBranch { branch, with, conflicts } if conflicts.is_empty() => {
            format!("Synced `{branch}` with `{with}`")
        }
        VcsEvent::SyncBranch { branch, with, conflicts } => {
            format!(
                "Began to merge `{with}` into `{branch}`, with conflicts in {}",
                clipped(&conflicts.join(", "))
            )
        }
        VcsEvent::WriteFile(file) => format!("Wrote `{}`", clipped(&file.path)),
        VcsEvent::EditFile(file) => format!("Edited `{}`", clipped(&file.path)),
        VcsEvent::DeleteFile(file) => format!("Deleted `{}`", clipped(&file.path)),
        VcsEvent::Commit { branch, sha, files } => {
            let mut sentence = format!("Committed `{}` to `{branch}`", short_commit(sha));
            if !files.is_empty() {
                sentence += &format!(": {}", clipped(&files.join(", ")));
            }
            sentence
        }
        VcsEvent::Push(push) => {
            format!(
                "Pushed `{}` at `{}` to `{}`",
                push.branch,
                short_commit(&push.sha),
                push.remote
            )
        }
        VcsEvent::OpenPr(pull_request) => {
            let mut sentence =
                format!("Proposed `{}` for {}", pull_request.branch, pull_request.ticket);
            if let Some(number) = pull_request.number {
                sentence += &format!(", as pull request {number}");
            }
            sentence
        }
    }
}

fn env(event: &EnvEvent) -> String {
    match event {
        EnvEvent::SpinUp { services, problem } => {
            let mut sentence = format!("Started {}", clipped(&services.join(", ")));
            if let Some(problem) = problem {
                sentence += &format!(", and met a problem: {}", clipped(problem));
            }
            sentence
        }
        EnvEvent::Seed { fixture, .. } => format!("Loaded the fixture `{fixture}`"),
        EnvEvent::Reset { fixture: Some(fixture), .. } => {
            format!("Reset the data to the fixture `{fixture}`")
        }
        EnvEvent::Reset { fixture: None, .. } => "Reset the data".to_owned(),
        EnvEvent::SetFlag { key, value } => {
            format!("Set the flag `{key}` to `{}`", clipped(&flag_value(value)))
        }
        EnvEvent::SetClock { clock } => format!("Set the clock to `{clock}`"),
        EnvEvent::Impersonate { role, .. } => format!("Logged in as `{role}`"),
        EnvEvent::HttpRequest { method, path, role, status } => {
            let mut sentence = format!("Sent `{method} {}`", clipped(path));
            if let Some(role) = role {
                sentence += &format!(" as `{role}`");
            }
            format!("{sentence}, and got {status}")
        }
        EnvEvent::TearDown { .. } => "Removed the environment".to_owned(),
    }
}

/// A value as JSON, but text has no quotes and a list has no brackets.
fn flag_value(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(flag_value).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// The start of a comment. The ticket's history has the rest.
fn first_line(comment: &str) -> String {
    clipped(comment.lines().next().unwrap_or_default())
}

fn clipped(text: &str) -> String {
    let start = head(text, MAX_VALUE);
    if start.len() < text.len() { format!("{start}…") } else { text.to_owned() }
}
