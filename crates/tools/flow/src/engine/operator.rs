//! What a person does to tasks. No agent's policy or role limits it.

use bon::Builder;
use qarail_context::{Code, Context, ToolError};
use qarail_flow::{Draft, Order, Task, TaskId, Team, Ticket};
use qarail_store::{Origin, Reader, now};
use qarail_tracker::TicketKey;
use serde_json::{Value, json};

use super::transaction::TaskTransaction;
use super::{ticket, view};
use crate::backend;

/// The person who runs the team, and can make, inspect and overrule its tasks.
#[derive(Debug)]
pub struct Operator {
    context: Context,
    origin: Origin,
}

/// A top-level task to make.
#[derive(Debug, Clone, Builder)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct NewTask {
    /// The work in one line.
    pub title: String,
    /// The work in full.
    #[builder(default)]
    pub description: String,
    /// What must be true when it is done.
    #[builder(default)]
    pub acceptance_criteria: Vec<String>,
    /// From 0, the most urgent, to 3; 2 by default.
    pub priority: Option<u8>,
    /// The ticket that it answers.
    pub ticket: Option<TicketKey>,
    /// The tasks that must end before it starts.
    #[builder(default)]
    pub after: Vec<TaskId>,
}

/// The result of [`Operator::order`].
#[derive(Debug)]
#[non_exhaustive]
pub struct OrderOutcome {
    /// The task as it is now.
    pub task: Task,
    /// Why the task's ticket could not be moved with it, if that failed.
    pub warning: Option<String>,
}

impl Operator {
    /// The operator of the project of `context`. It does not matter which agent that is for.
    pub async fn new(context: &Context) -> Result<Self, ToolError> {
        if backend::is_remote(context) {
            let remedy = "manage them there, or set `flow.backend: embedded`";
            return Err(ToolError::new(Code::Conflict, "an orchestrator keeps the tasks", remedy));
        }
        let context = context.for_operator();
        let run = context.run().await?;
        let correlation_id = uuid::Uuid::new_v4().to_string();
        let origin = Origin::new(run, context.agent().name().clone(), "task", correlation_id);
        Ok(Self { context, origin })
    }

    /// Makes a task, which any developer or manager can take.
    pub async fn create(&self, new: NewTask) -> Result<Task, ToolError> {
        let draft = self.draft(&new).await?;
        let mut transaction = TaskTransaction::begin(&self.context, &self.origin).await?;
        let id = transaction.store.new_task_id().await?;
        let mut task = Task::new(id, draft, self.origin.agent.clone(), now())?;
        for earlier in new.after {
            if !load(&mut transaction.store, earlier).await?.status.is_terminal() {
                task.waits_for.insert(earlier);
            }
        }
        transaction.save(&mut task).await?;
        transaction.commit().await?;
        Ok(task)
    }

    /// Carries out `order`. If that ends the task, its open subtasks are cancelled.
    pub async fn order(
        &self,
        id: TaskId,
        order: Order,
        note: &str,
    ) -> Result<OrderOutcome, ToolError> {
        let note = self.context.redactor().text(note);
        let mut transaction = TaskTransaction::begin(&self.context, &self.origin).await?;
        let mut task = load(&mut transaction.store, id).await?;
        let old_ticket_status = task.ticket_status();
        task.apply_order(order, &note, &self.origin.agent, now())?;
        transaction.save(&mut task).await?;
        if task.status.is_terminal() {
            self.cancel_subtasks(&mut transaction, &task, &note).await?;
        }
        transaction.commit().await?;

        let warning = if task.ticket_status() == old_ticket_status {
            None
        } else {
            ticket::follow(&self.context, &self.origin, &task).await
        };
        Ok(OrderOutcome { task, warning })
    }

    /// The task `id` as agents see it, with its `evidence` and its `history`.
    pub async fn show(&self, id: TaskId) -> Result<Value, ToolError> {
        let mut store = self.context.store().read().await?;
        let task = load(&mut store, id).await?;
        let team = Team::new(self.context.config());
        let mut shown = view::summary(&team, &task, &store.subtasks(&task).await?);
        shown["evidence"] = view::evidence(&task).into();
        shown["history"] = json!(store.task_history(id).await?);
        Ok(shown)
    }

    async fn draft(&self, new: &NewTask) -> Result<Draft, ToolError> {
        let redactor = self.context.redactor();
        let mut draft = Draft::new(redactor.text(&new.title));
        draft.description = redactor.text(&new.description);
        draft.acceptance_criteria =
            new.acceptance_criteria.iter().map(|criterion| redactor.text(criterion)).collect();
        if let Some(priority) = new.priority {
            draft.priority = priority;
        }
        if let Some(key) = &new.ticket {
            draft.ticket = Some(self.ticket(key).await?);
        }
        Ok(draft)
    }

    /// What a task keeps of the ticket `key`.
    async fn ticket(&self, key: &TicketKey) -> Result<Ticket, ToolError> {
        let found = self.context.tickets()?.get(key).await?;
        let mut ticket = Ticket::new(found.key);
        // The whole team can read a task, so it keeps only the key of a restricted ticket.
        if found.restricted {
            ticket.restricted = true;
            return Ok(ticket);
        }
        if let Some(id) = &found.envelope_id
            && let Some(envelope) = self.context.store().read().await?.envelope(id).await?
        {
            ticket.evidence =
                envelope.evidence.iter().map(|evidence| evidence.uri.to_string()).collect();
        }
        ticket.envelope_id = found.envelope_id;
        Ok(ticket)
    }

    /// Cancels the open subtasks of `parent`, and theirs in turn.
    async fn cancel_subtasks(
        &self,
        transaction: &mut TaskTransaction<'_>,
        parent: &Task,
        note: &str,
    ) -> Result<(), ToolError> {
        let mut pending = parent.children.clone();
        while let Some(id) = pending.pop() {
            let mut subtask = load(&mut transaction.store, id).await?;
            if !subtask.status.is_terminal() {
                subtask.apply_order(Order::Cancel, note, &self.origin.agent, now())?;
                transaction.save(&mut subtask).await?;
                pending.extend(subtask.children);
            }
        }
        Ok(())
    }
}

async fn load(store: &mut Reader, id: TaskId) -> Result<Task, ToolError> {
    store.task(id).await?.ok_or_else(|| {
        ToolError::new(
            Code::NotFound,
            format!("there is no task `{id}`"),
            "see `qarail task list --all`",
        )
    })
}
