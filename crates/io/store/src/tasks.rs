//! The embedded flow's tasks, their history, and their holders' leases.

use jiff::Timestamp;
use qarail_flow::{Event, Queue, Status, Task, TaskId};
use qarail_policy::AgentName;
use qarail_tracker::TicketKey;

use crate::error::{Result, StoreError};
use crate::time::text;
use crate::{Reader, Transaction};

fn number(id: TaskId) -> i64 {
    id.number().into()
}

impl Reader {
    /// The task `id`.
    pub async fn task(&mut self, id: TaskId) -> Result<Option<Task>> {
        let query = sqlx::query_scalar("SELECT body FROM tasks WHERE number = $1");
        Ok(self.bodies(query.bind(number(id))).await?.pop())
    }

    /// The subtasks of `parent`.
    pub async fn subtasks(&mut self, parent: &Task) -> Result<Vec<Task>> {
        let mut children = Vec::new();
        for id in &parent.children {
            children.extend(self.task(*id).await?);
        }
        Ok(children)
    }

    /// Up to `limit` tasks that were made after `after`, oldest first.
    pub async fn tasks(&mut self, after: TaskId, limit: u32) -> Result<Vec<Task>> {
        let query =
            sqlx::query_scalar("SELECT body FROM tasks WHERE number > $1 ORDER BY number LIMIT $2");
        self.bodies(query.bind(number(after)).bind(i64::from(limit))).await
    }

    /// Up to `limit` tasks of `queue`, most urgent first.
    pub async fn queued_tasks(&mut self, queue: Queue, limit: u32) -> Result<Vec<Task>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM tasks WHERE queue = $1 ORDER BY priority, number LIMIT $2",
        );
        self.bodies(query.bind(queue.as_str()).bind(i64::from(limit))).await
    }

    /// The tasks that `agent` has claimed, most urgent first.
    pub async fn claimed_tasks(&mut self, agent: &AgentName) -> Result<Vec<Task>> {
        self.held_tasks(agent, true, u32::MAX).await
    }

    /// Up to `limit` tasks that were handed to `agent` and are not claimed yet, most urgent first.
    pub async fn assigned_tasks(&mut self, agent: &AgentName, limit: u32) -> Result<Vec<Task>> {
        self.held_tasks(agent, false, limit).await
    }

    async fn held_tasks(
        &mut self,
        agent: &AgentName,
        claimed: bool,
        limit: u32,
    ) -> Result<Vec<Task>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM tasks WHERE holder = $1 AND claimed = $2
             ORDER BY priority, number LIMIT $3",
        );
        self.bodies(query.bind(agent.as_str()).bind(i64::from(claimed)).bind(i64::from(limit)))
            .await
    }

    /// The task in `status` that has gone unchanged for longest.
    pub async fn stalest_task(&mut self, status: Status) -> Result<Option<Task>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM tasks WHERE status = $1 ORDER BY updated_at LIMIT 1",
        );
        Ok(self.bodies(query.bind(status.as_str())).await?.pop())
    }

    /// The tasks for the ticket `key` that are neither completed nor cancelled.
    pub async fn open_tasks_for(&mut self, key: &TicketKey) -> Result<Vec<Task>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM tasks WHERE status NOT IN ($1, $2) AND body LIKE $3",
        );
        let query = query.bind(Status::Completed.as_str()).bind(Status::Cancelled.as_str());
        let mut tasks: Vec<Task> = self.bodies(query.bind(format!("%\"{key}\"%"))).await?;
        tasks.retain(|task| task.draft.ticket.as_ref().is_some_and(|ticket| ticket.key == *key));
        Ok(tasks)
    }

    /// The tasks that were made to wait for `id`.
    pub async fn dependent_tasks(&mut self, id: TaskId) -> Result<Vec<Task>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM task_dependencies JOIN tasks ON number = waiting WHERE needed = $1",
        );
        self.bodies(query.bind(number(id))).await
    }

    /// What has happened to the task `id`, in order.
    pub async fn task_history(&mut self, id: TaskId) -> Result<Vec<Event>> {
        let query = sqlx::query_scalar("SELECT body FROM task_events WHERE task = $1 ORDER BY id");
        self.bodies(query.bind(number(id))).await
    }
}

impl Transaction {
    /// The id for the next task that this transaction saves.
    pub async fn new_task_id(&mut self) -> Result<TaskId> {
        let query = sqlx::query_scalar("SELECT COALESCE(MAX(number), 0) + 1 FROM tasks");
        Ok(TaskId::new(self.count(query).await?))
    }

    /// Stores `task`, and adds what has happened to it to its history. Returns those events.
    pub async fn save_task(&mut self, task: &mut Task) -> Result<Vec<Event>> {
        // A task that still waits for others is indexed with no holder, so no agent is offered it.
        let holder = if task.waits_for.is_empty() { task.holder.as_ref() } else { None };
        sqlx::query(
            "INSERT INTO tasks (number, status, queue, holder, claimed, priority, updated_at, body)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
             ON CONFLICT (number) DO UPDATE SET
                 status = excluded.status, queue = excluded.queue, holder = excluded.holder,
                 claimed = excluded.claimed, priority = excluded.priority,
                 updated_at = excluded.updated_at, body = excluded.body",
        )
        .bind(number(task.id))
        .bind(task.status.as_str())
        .bind(task.queue().map_or("", Queue::as_str))
        .bind(holder.map_or("", AgentName::as_str))
        .bind(i64::from(task.is_claimed()))
        .bind(i64::from(task.draft.priority))
        .bind(text(task.updated_at))
        .bind(serde_json::to_string(task)?)
        .execute(self.connection())
        .await?;
        for needed in &task.waits_for {
            let query = sqlx::query(
                "INSERT INTO task_dependencies (needed, waiting) VALUES ($1, $2)
                 ON CONFLICT DO NOTHING",
            );
            query.bind(number(*needed)).bind(number(task.id)).execute(self.connection()).await?;
        }
        let events = task.take_events();
        for event in &events {
            let query = sqlx::query("INSERT INTO task_events (task, body) VALUES ($1, $2)");
            let query = query.bind(number(task.id)).bind(serde_json::to_string(event)?);
            query.execute(self.connection()).await?;
        }
        Ok(events)
    }

    /// Notes that `agent` was heard from `at` that time.
    pub async fn renew_lease(&mut self, agent: &AgentName, at: Timestamp) -> Result<()> {
        let query = sqlx::query(
            "INSERT INTO task_leases (agent, renewed_at) VALUES ($1, $2)
             ON CONFLICT (agent) DO UPDATE SET renewed_at = excluded.renewed_at",
        );
        query.bind(agent.as_str()).bind(text(at)).execute(self.connection()).await?;
        Ok(())
    }

    /// Ends the leases of the agents that have not been heard from `since`, and names them. An
    /// entry in the ledger counts, since an agent at work calls the other servers and not this one.
    pub async fn end_leases(&mut self, since: Timestamp) -> Result<Vec<AgentName>> {
        let query =
            sqlx::query_scalar("DELETE FROM task_leases WHERE renewed_at < $1 RETURNING agent");
        let overdue: Vec<String> = query.bind(text(since)).fetch_all(self.connection()).await?;
        let mut silent = Vec::new();
        for name in overdue {
            let agent = name.parse().map_err(|_| StoreError::Damaged(format!("agent `{name}`")))?;
            match self.last_entry_since(&agent, since).await? {
                Some(at) => self.renew_lease(&agent, at).await?,
                None => silent.push(agent),
            }
        }
        Ok(silent)
    }

    /// Reads the ledger backwards, no further than the agent's last entry or `since`.
    async fn last_entry_since(
        &mut self,
        agent: &AgentName,
        since: Timestamp,
    ) -> Result<Option<Timestamp>> {
        let query = sqlx::query_scalar(
            "SELECT at FROM ledger WHERE agent = $1 OR at < $2 ORDER BY id DESC LIMIT 1",
        );
        let query = query.bind(agent.as_str()).bind(text(since));
        let at: Option<String> = query.fetch_optional(self.connection()).await?;
        Ok(at.and_then(|at| at.parse().ok()).filter(|at| *at >= since))
    }
}
