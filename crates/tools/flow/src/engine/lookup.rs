//! Finding the one task that most needs an agent. Only a task that it can move on is offered.

use qarail_context::ToolError;
use qarail_flow::{Hint, Queue, Role, Status, Task, TaskId, Verb};

use super::desk::Desk;
use super::view;
use crate::Reply;

/// How far down a queue to look when its head is not for this agent, such as its own work.
const DEPTH: u32 = 100;

type Found = Option<(Task, Vec<Task>)>;

impl Desk<'_> {
    pub(super) async fn look_up(mut self, verb: Verb) -> Result<Reply, ToolError> {
        let found = match self.member.role {
            Role::Auditor => self.stuck().await?,
            _ => self.wanted(verb).await?,
        };
        let rest = Hint::bare(Verb::IAmIdle).to_string();
        let reply = match found {
            None => view::idle(self.member.role, rest),
            Some((task, children)) => {
                let mut reply = self.reply(&task, &children);
                if self.turn(&children).due(&task).is_none() {
                    reply.next = Some(rest);
                }
                reply
            }
        };
        self.books.close().await.map(|()| reply)
    }

    async fn wanted(&mut self, verb: Verb) -> Result<Found, ToolError> {
        if verb == Verb::GiveMeWork {
            let me = self.member.name.clone();
            let claimed = self.books.store.claimed_tasks(&me).await?;
            // Even a blocked one, since the agent can take no other.
            if self.busy_with.is_some() {
                return Ok(claimed.into_iter().next().map(|task| (task, Vec::new())));
            }
            let own = claimed.into_iter().filter(|task| task.status != Status::Blocked);
            if let Some(found) = self.first_due(own.collect()).await? {
                return Ok(Some(found));
            }
            let assigned = self.books.store.assigned_tasks(&me, 1).await?;
            if let Some(found) = self.first_due(assigned).await? {
                return Ok(Some(found));
            }
        }
        for group in self.team.queues(self.member.role, verb) {
            let mut heads = Vec::new();
            for queue in group {
                heads.extend(self.head_of(*queue).await?);
            }
            let best = heads.into_iter().min_by_key(|(task, _)| self.rank(task));
            if best.is_some() {
                return Ok(best);
            }
        }
        Ok(None)
    }

    /// What the member has given up comes last, or it would never be offered anything else.
    fn rank(&self, task: &Task) -> (bool, u8, TaskId) {
        (self.turn(&[]).has_given_up(task), task.draft.priority, task.id)
    }

    async fn head_of(&mut self, queue: Queue) -> Result<Found, ToolError> {
        let head = self.books.store.queued_tasks(queue, 1).await?;
        if head.is_empty() {
            return Ok(None);
        }
        if let Some(found) = self.first_due(head).await?
            && !self.turn(&[]).has_given_up(&found.0)
        {
            return Ok(Some(found));
        }
        let mut more = self.books.store.queued_tasks(queue, DEPTH).await?;
        more.sort_by_cached_key(|task| self.rank(task));
        self.first_due(more).await
    }

    async fn first_due(&mut self, tasks: Vec<Task>) -> Result<Found, ToolError> {
        for task in tasks {
            let children = self.books.store.subtasks(&task).await?;
            if self.turn(&children).due(&task).is_some() {
                return Ok(Some((task, children)));
            }
        }
        Ok(None)
    }

    /// A task that has been blocked for as long as a lease lasts.
    async fn stuck(&mut self) -> Result<Found, ToolError> {
        let stalest = self.books.store.stalest_task(Status::Blocked).await?;
        let since = self.now - self.team.lease();
        Ok(stalest.filter(|task| task.updated_at < since).map(|task| (task, Vec::new())))
    }
}
