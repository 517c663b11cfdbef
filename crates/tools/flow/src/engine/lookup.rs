//! Finding the one task that most needs an agent.
//!
//! A task is due if the agent has a verb that moves it on. Others are passed over.

use qarail_context::ToolError;
use qarail_flow::{Hint, Queue, Role, Status, Task, TaskId, Verb};

use super::handler::{Handler, TaskTree};
use super::view;
use crate::Reply;

/// How far down a queue to look when its first task is not for this agent, such as its own work.
const SEARCH_DEPTH: u32 = 100;

/// The order in which tasks are offered, the lowest first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// A task that the member has given up comes last, or it would never be offered another.
    was_given_up: bool,
    priority: u8,
    id: TaskId,
}

impl Handler<'_> {
    pub(super) async fn look_up(mut self, verb: Verb) -> Result<Reply, ToolError> {
        let go_idle = Hint::bare(Verb::IAmIdle).to_string();
        let reply = match self.find_task(verb).await? {
            Some(TaskTree { task, subtasks }) => {
                let mut reply = self.reply(&task, &subtasks);
                if !self.is_due(&task, &subtasks) {
                    reply.next = Some(go_idle);
                }
                reply
            }
            None => view::idle(self.member.role, go_idle),
        };
        self.transaction.commit().await?;
        Ok(reply)
    }

    async fn find_task(&mut self, verb: Verb) -> Result<Option<TaskTree>, ToolError> {
        if self.member.role == Role::Auditor {
            return self.stuck_task().await;
        }
        if verb == Verb::GiveMeWork
            && let Some(own) = self.own_task().await?
        {
            return Ok(Some(own));
        }
        for queues in self.team.queues(self.member.role, verb) {
            let mut candidates = Vec::new();
            for queue in queues {
                if let Some(candidate) = self.best_in(*queue).await? {
                    candidates.push(candidate);
                }
            }
            if let Some(best) = candidates.into_iter().min_by_key(|tree| self.rank(&tree.task)) {
                return Ok(Some(best));
            }
        }
        Ok(None)
    }

    /// A task that the member has claimed, or else one that was assigned to it.
    async fn own_task(&mut self) -> Result<Option<TaskTree>, ToolError> {
        let mut claimed = self.claimed_tasks().await?;
        // A busy member can take no other task, so it is shown its own even if that is blocked.
        if self.busy_with.is_some() {
            let task = claimed.into_iter().next();
            return Ok(task.map(|task| TaskTree { task, subtasks: Vec::new() }));
        }
        claimed.retain(|task| task.status != Status::Blocked);
        if let Some(due) = self.first_due(claimed).await? {
            return Ok(Some(due));
        }
        let assigned = self.transaction.store.assigned_tasks(&self.member.name, 1).await?;
        self.first_due(assigned).await
    }

    /// The first task of a queue is nearly always the one, so the rest are read only if it is not.
    async fn best_in(&mut self, queue: Queue) -> Result<Option<TaskTree>, ToolError> {
        let first = self.transaction.store.queued_tasks(queue, 1).await?;
        if first.is_empty() {
            return Ok(None);
        }
        if let Some(due) = self.first_due(first).await?
            && !self.has_given_up(&due.task)
        {
            return Ok(Some(due));
        }
        let mut tasks = self.transaction.store.queued_tasks(queue, SEARCH_DEPTH).await?;
        tasks.sort_by_cached_key(|task| self.rank(task));
        self.first_due(tasks).await
    }

    async fn first_due(&mut self, tasks: Vec<Task>) -> Result<Option<TaskTree>, ToolError> {
        for task in tasks {
            let subtasks = self.transaction.store.subtasks(&task).await?;
            if self.is_due(&task, &subtasks) {
                return Ok(Some(TaskTree { task, subtasks }));
            }
        }
        Ok(None)
    }

    /// A task that has been blocked for longer than a lease lasts.
    async fn stuck_task(&mut self) -> Result<Option<TaskTree>, ToolError> {
        match self.transaction.store.stalest_task(Status::Blocked).await? {
            Some(task) if task.updated_at < self.now - self.team.lease() => {
                Ok(Some(TaskTree { task, subtasks: Vec::new() }))
            }
            _ => Ok(None),
        }
    }

    fn is_due(&self, task: &Task, subtasks: &[Task]) -> bool {
        self.turn(subtasks).due(task).is_some()
    }

    fn has_given_up(&self, task: &Task) -> bool {
        self.turn(&[]).has_given_up(task)
    }

    fn rank(&self, task: &Task) -> Rank {
        Rank { was_given_up: self.has_given_up(task), priority: task.draft.priority, id: task.id }
    }
}
