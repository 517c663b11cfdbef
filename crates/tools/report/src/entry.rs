//! A ledger entry, and what it is about.

use qarail_store::RunName;
use qarail_store::event::{
    DryRun, EnvelopeEvent, Escalation, Event, FilingEvent, TicketComment, TicketEvent, TicketLink,
    TicketMove, VcsEvent,
};
use qarail_tracker::TicketKey;
use serde_json::Value;

pub(crate) struct Entry {
    /// In RFC 3339, with a fixed width, so that times sort as text.
    pub(crate) at: String,
    pub(crate) run: RunName,
    pub(crate) agent: String,
    pub(crate) tool: String,
    /// Shared by the entries of one call.
    pub(crate) correlation_id: String,
    pub(crate) event: Event,
    pub(crate) subject: Subject,
    /// The event as it was stored, so that all of its text can be searched for secrets.
    pub(crate) stored: Value,
}

impl From<qarail_store::Entry> for Entry {
    fn from(entry: qarail_store::Entry) -> Self {
        let event = entry.event();
        Self {
            at: entry.at,
            run: entry.run,
            agent: entry.agent,
            tool: entry.tool,
            correlation_id: entry.correlation_id,
            subject: Subject::of(&event),
            event,
            stored: entry.detail,
        }
    }
}

/// What an entry says that it is about.
#[derive(Default)]
pub(crate) struct Subject {
    /// The id of a finding's envelope.
    pub(crate) finding: Option<String>,
    /// A real ticket. The key in a dry run may be a placeholder, and is left out.
    pub(crate) ticket: Option<TicketKey>,
    /// The other end of a link.
    pub(crate) linked_ticket: Option<TicketKey>,
    pub(crate) task: Option<String>,
    pub(crate) branch: Option<String>,
    /// The commit that was made or pushed.
    pub(crate) commit: Option<String>,
    /// Whether the entry, its finding and its ticket have to stay out of a public report.
    pub(crate) is_restricted: bool,
}

impl Subject {
    /// Restricted work is found through this, so no match here has a catch-all arm.
    fn of(event: &Event) -> Self {
        let mut subject = Self::default();
        match event {
            Event::Envelope(
                EnvelopeEvent::Imported { envelope_id }
                | EnvelopeEvent::Recorded { envelope_id, .. },
            ) => subject.finding = Some(envelope_id.clone()),
            Event::Replay(replay) => {
                subject.finding = Some(replay.envelope_id.clone());
                subject.ticket = replay.ticket.as_deref().and_then(parse_key);
                subject.branch = replay.branch.clone();
            }
            Event::Proof(proof) => {
                subject.ticket = proof.ticket.as_deref().and_then(parse_key);
                subject.branch = proof.branch.clone();
            }
            Event::Filing(FilingEvent::Duplicate(duplicate)) => {
                subject.finding = duplicate.envelope_id.clone();
                subject.ticket = parse_key(&duplicate.key);
            }
            Event::Task(change) | Event::Escalation(Escalation::Task(change)) => {
                subject.task = Some(change.task.clone());
            }
            Event::Ticket(event) => return Self::of_ticket_event(event),
            Event::Vcs(event) => return Self::of_vcs_event(event),
            Event::DryRun(write) => return Self::of_dry_run(write),
            // What cannot be read might be restricted.
            Event::Unknown { .. } => subject.is_restricted = true,
            Event::ToolCall {}
            | Event::ToolError { .. }
            | Event::Denial { .. }
            | Event::Escalation(Escalation::Cap { .. })
            | Event::Filing(
                FilingEvent::Sending { .. }
                | FilingEvent::InDoubt { .. }
                | FilingEvent::Void { .. },
            )
            | Event::Artifact(_)
            | Event::Env(_)
            | Event::ContractTest { .. }
            | Event::Exploration(_)
            | Event::Check(_) => {}
        }
        subject
    }

    fn of_ticket_event(event: &TicketEvent) -> Self {
        let mut subject = Self::default();
        match event {
            TicketEvent::Created(ticket) => {
                subject.ticket = parse_key(&ticket.key);
                subject.finding = ticket.envelope_id.clone();
                subject.is_restricted = ticket.restricted;
            }
            TicketEvent::Imported { key, envelope_id, restricted } => {
                subject.ticket = parse_key(key);
                subject.finding = envelope_id.clone();
                subject.is_restricted = *restricted;
            }
            TicketEvent::Linked(TicketLink { key, to, .. }) => {
                subject.ticket = parse_key(key);
                subject.linked_ticket = parse_key(to);
            }
            TicketEvent::Transitioned(TicketMove { key, .. })
            | TicketEvent::Commented(TicketComment { key, .. })
            | TicketEvent::Noted(TicketComment { key, .. }) => subject.ticket = parse_key(key),
        }
        subject
    }

    fn of_vcs_event(event: &VcsEvent) -> Self {
        let mut subject = Self::default();
        let branch = match event {
            VcsEvent::CreateBranch { branch, ticket, .. } => {
                subject.ticket = ticket.as_deref().and_then(parse_key);
                branch
            }
            VcsEvent::SwitchBranch { branch } | VcsEvent::SyncBranch { branch, .. } => branch,
            VcsEvent::WriteFile(file) | VcsEvent::EditFile(file) | VcsEvent::DeleteFile(file) => {
                &file.branch
            }
            VcsEvent::Commit { branch, sha, .. } => {
                subject.commit = Some(sha.clone());
                branch
            }
            VcsEvent::Push(push) => {
                subject.commit = Some(push.sha.clone());
                &push.branch
            }
            VcsEvent::OpenPr(pull_request) => {
                subject.ticket = parse_key(&pull_request.ticket);
                &pull_request.branch
            }
        };
        subject.branch = Some(branch.clone());
        subject
    }

    fn of_dry_run(write: &DryRun) -> Self {
        let mut subject = Self::default();
        match write {
            DryRun::CreateIssue { ticket, .. } => {
                subject.finding = ticket.envelope_id.clone();
                subject.is_restricted = ticket.restricted;
            }
            DryRun::Duplicate(duplicate) => subject.finding = duplicate.envelope_id.clone(),
            DryRun::Link(link) => subject.linked_ticket = parse_key(&link.to),
            DryRun::Push(push) => {
                subject.branch = Some(push.branch.clone());
                subject.commit = Some(push.sha.clone());
            }
            DryRun::OpenPr(pull_request) => subject.branch = Some(pull_request.branch.clone()),
            DryRun::Transition(_) | DryRun::Comment(_) | DryRun::Note(_) => {}
        }
        subject
    }
}

/// Redaction may have left a key that no longer parses.
pub(crate) fn parse_key(key: &str) -> Option<TicketKey> {
    key.parse().ok()
}
