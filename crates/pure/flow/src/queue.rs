//! Where a task waits for someone, and who looks there.

use serde::{Deserialize, Serialize};

use crate::names::named;
use crate::{Role, Status, Task, Team, Verb};

named! {
    /// A line of tasks that wait for the same thing.
    Queue {
        Anyone = "anyone",
        Development = "development",
        Planning = "planning",
        Review = "review",
        Documentation = "documentation",
        SubtaskApproval = "subtask_approval",
        Approval = "approval",
        Submitted = "submitted",
        Blocked = "blocked",
        Escalated = "escalated",
        Board = "board",
        Operator = "operator",
    }
}

impl Task {
    /// The queue that it waits in. Unless it is blocked, it is in none while it has a holder or
    /// waits for another task.
    pub fn queue(&self) -> Option<Queue> {
        if let Some(block) = &self.block {
            if block.needs_operator {
                return Some(Queue::Operator);
            }
            return Some(match block.raised_by {
                Role::MainPm => Queue::Board,
                Role::CellPm => Queue::Escalated,
                _ => Queue::Blocked,
            });
        }
        if self.holder.is_some() || !self.waits_for.is_empty() {
            return None;
        }
        Some(match self.status {
            Status::Pending | Status::NeedsRevision if self.is_managed() => Queue::Planning,
            Status::Pending if self.parent.is_none() => Queue::Anyone,
            Status::Pending | Status::NeedsRevision => Queue::Development,
            Status::AwaitingQa => Queue::Review,
            Status::AwaitingDocumentation => Queue::Documentation,
            Status::AwaitingPmReview if self.is_submitted_by_manager() => Queue::Submitted,
            Status::AwaitingPmReview if self.parent.is_none() => Queue::Approval,
            Status::AwaitingPmReview => Queue::SubtaskApproval,
            Status::AwaitingCeoApproval => Queue::Operator,
            _ => return None,
        })
    }
}

impl Team {
    /// Whether `task` waits in a queue that no agent looks at, or only the manager who submitted it.
    pub fn needs_operator(&self, task: &Task) -> bool {
        let Some(queue) = task.queue() else { return false };
        for (name, &role) in &self.roles {
            if queue == Queue::Submitted && task.submitter.as_ref() == Some(name) {
                continue;
            }
            if self.queues(role, Verb::lookup(role)).concat().contains(&queue) {
                return false;
            }
        }
        true
    }

    /// The queues that the lookup `verb` searches for `role`. Each group comes before the next,
    /// and within a group priority decides.
    pub fn queues(&self, role: Role, verb: Verb) -> Vec<&'static [Queue]> {
        use Queue::*;
        const ALL_APPROVALS: &[Queue] = &[Submitted, Approval, SubtaskApproval];
        let mut groups: Vec<&[Queue]> = match role {
            Role::Developer => return vec![&[Development, Anyone]],
            Role::Qa => return vec![&[Review]],
            Role::Documenter => return vec![&[Documentation]],
            Role::CellPm if self.has(Role::MainPm) => {
                vec![&[Blocked], &[Approval, SubtaskApproval]]
            }
            Role::CellPm => vec![&[Blocked], ALL_APPROVALS],
            Role::MainPm => vec![&[Blocked, Escalated, Board], ALL_APPROVALS],
            Role::ProductOwner | Role::HeadMarketing => {
                return vec![&[Board], &[Submitted, Approval]];
            }
            _ => return Vec::new(),
        };
        if verb == Verb::GiveMeWork {
            groups.push(&[Planning, Anyone]);
        }
        groups
    }
}
