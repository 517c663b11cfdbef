//! A task's history.

use std::fmt;

use jiff::Timestamp;
use qarail_policy::AgentName;
use serde::{Deserialize, Serialize};

use crate::{Notice, Order, Status, Verb};

/// One step in a task's history.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Event {
    /// When it happened.
    pub at: Timestamp,
    /// Who did it.
    pub by: AgentName,
    /// What was done, or what happened.
    pub action: Action,
    /// The status that it left the task in.
    pub status: Status,
    /// The plan, notes, issues or reason that came with it.
    pub text: String,
}

impl Event {
    /// Whether a person needs to look.
    pub fn is_alarm(&self) -> bool {
        matches!(
            self.action,
            Action::Notice(Notice::Alert | Notice::Halt) | Action::Verb(Verb::EscalateToCeo)
        )
    }
}

/// The cause of an [`Event`]. It is stored as its bare name, so no two may share one.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Action {
    /// An agent's call.
    Verb(Verb),
    /// The operator's command.
    Order(Order),
    /// Neither of those.
    Notice(Notice),
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Verb(verb) => verb.fmt(f),
            Self::Order(order) => order.fmt(f),
            Self::Notice(notice) => notice.fmt(f),
        }
    }
}
