//! A task, as it is stored.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use qarail_policy::AgentName;
use qarail_tracker::{Status as TicketStatus, TicketKey};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::loops::Loops;
use crate::request::{Work, check_limits};
use crate::{Action, Event, Notice, Refusal, Role, Status, TaskId, Verb};

const MAX_TITLE: usize = 200;
const LOWEST_PRIORITY: u8 = 3;

/// What a task asks for.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Draft {
    /// The work in one line.
    pub title: String,
    /// The work in full.
    pub description: String,
    /// What must be true when it is done.
    pub acceptance_criteria: Vec<String>,
    /// From 0, the most urgent, to 3.
    pub priority: u8,
    /// A label, such as `backend`.
    pub team: Option<String>,
    /// A label, such as `code`.
    pub task_type: Option<String>,
    /// A label, such as `medium`.
    pub estimated_complexity: Option<String>,
    /// The ticket that it answers.
    pub ticket: Option<Ticket>,
}

impl Draft {
    /// A task with only a title.
    pub fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    /// Collapses the white space in the title, and refuses a draft that breaks a limit.
    pub(crate) fn checked(mut self) -> Result<Self, Refusal> {
        self.title = self.title.split_whitespace().collect::<Vec<_>>().join(" ");
        if self.title.is_empty() {
            return Err(Refusal::gap("title", "a task needs a title"));
        }
        if self.title.chars().count() > MAX_TITLE {
            return Err(Refusal::invalid_state(format!(
                "`title` is longer than {MAX_TITLE} characters"
            )));
        }
        if self.priority > LOWEST_PRIORITY {
            return Err(Refusal::invalid_state(format!(
                "`priority` goes from 0 to {LOWEST_PRIORITY}"
            )));
        }
        check_limits("description", [&self.description])?;
        check_limits("acceptance_criteria", &self.acceptance_criteria)?;
        let labels = [&self.team, &self.task_type, &self.estimated_complexity];
        check_limits("body", labels.into_iter().flatten())?;
        Ok(self)
    }
}

impl Default for Draft {
    fn default() -> Self {
        Self {
            title: String::new(),
            description: String::new(),
            acceptance_criteria: Vec::new(),
            priority: 2,
            team: None,
            task_type: None,
            estimated_complexity: None,
            ticket: None,
        }
    }
}

/// A ticket, with its evidence as it was when the task was made.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket {
    /// The key that the tracker knows it by, such as `QA-1`.
    pub key: TicketKey,
    /// Whether it is a security finding, whose fix is not published.
    pub restricted: bool,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// The addresses of that envelope's evidence.
    pub evidence: Vec<String>,
}

impl Ticket {
    /// The ticket `key`, with no evidence.
    pub fn new(key: TicketKey) -> Self {
        Self { key, restricted: false, envelope_id: None, evidence: Vec::new() }
    }
}

/// A piece of work that a team shares.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Task {
    /// The id by which verbs and commands name it.
    pub id: TaskId,
    /// Where it stands.
    pub status: Status,
    /// The agent who has claimed it or been handed it. Ownership is recorded nowhere else.
    pub holder: Option<AgentName>,
    /// What it asks for.
    #[serde(flatten)]
    pub draft: Draft,
    /// The task that it is part of.
    pub parent: Option<TaskId>,
    /// The subtasks that were delegated from it, oldest first.
    pub children: Vec<TaskId>,
    /// The open tasks that must end before it can start.
    pub waits_for: BTreeSet<TaskId>,
    /// The role that it was delegated to.
    pub(crate) meant_for: Option<Role>,
    /// How its holder means to do it.
    pub plan: Option<String>,
    /// Every developer who has worked on it.
    pub authors: BTreeSet<AgentName>,
    /// Who last handed it in, and gets it back.
    pub submitter: Option<AgentName>,
    /// The latest notes given with each verb.
    pub notes: BTreeMap<Verb, String>,
    /// What the last review found wrong, until one passes it.
    pub issues: Vec<String>,
    /// The files that document it.
    pub documents: Vec<String>,
    /// The commit that was last proposed or handed in.
    pub work: Option<Work>,
    /// What `open_pr` last returned.
    pub proposal: Option<Proposal>,
    /// Why it is blocked.
    pub block: Option<Block>,
    pub(crate) created_by: AgentName,
    /// When it was created or delegated.
    pub created_at: Timestamp,
    /// When it last changed.
    pub updated_at: Timestamp,
    pub(crate) loops: Loops,
    /// A digest of each agent's last successful call, so that a retry of it is recognised.
    pub(crate) receipts: BTreeMap<AgentName, String>,
    /// The subtask that each `delegate` made, by the call's digest. Cleared when the task is sent
    /// back, since the same call then asks for new work.
    pub(crate) delegated: BTreeMap<String, TaskId>,
    #[serde(skip)]
    events: Vec<Event>,
}

/// The outcome of `open_pr`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    /// The commit that was proposed.
    pub work: Work,
    /// The vcs tool's whole result, with its proof.
    pub result: Value,
}

impl Proposal {
    /// The proposal of `work`.
    pub fn new(work: Work, result: Value) -> Self {
        Self { work, result }
    }

    /// Whether both put the same commit in the same pull request.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.work == other.work && self.destination() == other.destination()
    }

    fn destination(&self) -> Destination {
        Destination::deserialize(&self.result).unwrap_or_default()
    }
}

/// The part of a proposal's result that says where the commit went.
#[derive(Default, PartialEq, Deserialize)]
struct Destination {
    number: Option<u64>,
    dry_run: Option<bool>,
}

/// Why a task is blocked, and where it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// What stands in the way.
    pub reason: String,
    /// The status that it left.
    pub from: Status,
    /// The role that blocked it or last escalated it.
    pub(crate) raised_by: Role,
    /// Whether only the operator can lift it.
    pub needs_operator: bool,
}

impl Task {
    /// A pending task, on offer to any developer or manager.
    pub fn new(id: TaskId, draft: Draft, by: AgentName, now: Timestamp) -> Result<Self, Refusal> {
        let mut task = Self {
            id,
            status: Status::Pending,
            holder: None,
            draft: draft
                .checked()
                .map_err(|refusal| refusal.with_remedy("mend it, and try again"))?,
            parent: None,
            children: Vec::new(),
            waits_for: BTreeSet::new(),
            meant_for: None,
            plan: None,
            authors: BTreeSet::new(),
            submitter: None,
            notes: BTreeMap::new(),
            issues: Vec::new(),
            documents: Vec::new(),
            work: None,
            proposal: None,
            block: None,
            created_by: by.clone(),
            created_at: now,
            updated_at: now,
            loops: Loops::default(),
            receipts: BTreeMap::new(),
            delegated: BTreeMap::new(),
            events: Vec::new(),
        };
        task.log(&by, Action::Notice(Notice::New), "", now);
        Ok(task)
    }

    /// Whether its holder has taken it up, and not merely been handed it.
    pub fn is_claimed(&self) -> bool {
        self.holder.is_some() && !matches!(self.status, Status::Pending | Status::NeedsRevision)
    }

    /// The status that its ticket should have. A subtask never reopens or resolves one, and a
    /// parent leaves it to its subtasks while they are under way.
    pub fn ticket_status(&self) -> Option<TicketStatus> {
        match (self.status, self.parent) {
            (Status::Pending | Status::InProgress, _) if !self.children.is_empty() => None,
            (Status::InProgress | Status::NeedsRevision, _) => Some(TicketStatus::InProgress),
            (Status::AwaitingQa | Status::AwaitingPmReview, _) => Some(TicketStatus::InReview),
            (Status::Pending | Status::Cancelled, None) => Some(TicketStatus::Open),
            (Status::Completed, None) => Some(TicketStatus::Resolved),
            _ => None,
        }
    }

    /// Whether it answers a restricted ticket.
    pub fn is_restricted(&self) -> bool {
        self.draft.ticket.as_ref().is_some_and(|ticket| ticket.restricted)
    }

    /// Removes and returns the events logged since the task was made or loaded.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    pub(crate) fn is_held_by(&self, agent: &AgentName) -> bool {
        self.holder.as_ref() == Some(agent)
    }

    /// Whether a manager handed it in, and not a developer.
    pub(crate) fn is_submitted_by_manager(&self) -> bool {
        self.submitter.as_ref().is_some_and(|by| !self.authors.contains(by))
    }

    /// Whether it is a manager's to do, and not a developer's.
    pub(crate) fn is_managed(&self) -> bool {
        !self.children.is_empty() || self.meant_for == Some(Role::CellPm)
    }

    pub(crate) fn log(&mut self, by: &AgentName, action: Action, text: &str, at: Timestamp) {
        self.events.push(Event {
            at,
            by: by.clone(),
            action,
            status: self.status,
            text: text.to_owned(),
        });
        self.updated_at = at;
    }
}
