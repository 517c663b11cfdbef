//! What a person does to tasks. No agent's policy binds it.

use bon::Builder;
use qarail_context::{Code, Context, ToolError};
use qarail_flow::{Draft, Order, Task, TaskId, Team, Ticket};
use qarail_store::{Origin, Reader, now};
use qarail_tracker::TicketKey;
use serde_json::{Value, json};

use super::books::Books;
use super::{ticket, view};
use crate::backend;

/// The person who runs the team.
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
pub struct Ordered {
    /// The task as it is now.
    pub task: Task,
    /// Why its ticket did not follow, if it should have.
    pub warning: Option<String>,
}

impl Operator {
    /// The operator of the project of `context`, whose agent plays no part.
    pub async fn new(context: &Context) -> Result<Self, ToolError> {
        if backend::is_remote(context) {
            let remedy = "manage them there, or set `flow.backend: embedded`";
            return Err(ToolError::new(Code::Conflict, "an orchestrator keeps the tasks", remedy));
        }
        let context = context.for_operator();
        let (run, id) = (context.run().await?, uuid::Uuid::new_v4().to_string());
        Ok(Self { origin: Origin::new(run, context.agent().name().clone(), "task", id), context })
    }

    /// Makes a task, which any developer or manager can take.
    pub async fn create(&self, new: NewTask) -> Result<Task, ToolError> {
        let redact = |text: &String| self.context.redactor().text(text);
        let mut draft = Draft::new(redact(&new.title));
        draft.description = redact(&new.description);
        draft.acceptance_criteria = new.acceptance_criteria.iter().map(redact).collect();
        draft.priority = new.priority.unwrap_or(draft.priority);
        if let Some(key) = &new.ticket {
            draft.ticket = Some(self.ticket(key).await?);
        }
        let mut books = Books::open(&self.context, &self.origin).await?;
        let id = books.store.new_task_id().await?;
        let mut task = Task::new(id, draft, self.origin.agent.clone(), now())?;
        for id in new.after {
            if !load(&mut books.store, id).await?.status.is_terminal() {
                task.waits_for.insert(id);
            }
        }
        books.save(&mut task).await?;
        books.close().await.map(|()| task)
    }

    /// Carries out `order`. A task that is cancelled takes its open subtasks with it.
    pub async fn order(&self, id: TaskId, order: Order, note: &str) -> Result<Ordered, ToolError> {
        let (me, note) = (&self.origin.agent, self.context.redactor().text(note));
        let mut books = Books::open(&self.context, &self.origin).await?;
        let mut task = load(&mut books.store, id).await?;
        let ticket_status = task.ticket_status();
        task.apply_order(order, &note, me, now())?;
        books.save(&mut task).await?;

        let mut doomed = if task.status.is_terminal() { task.children.clone() } else { Vec::new() };
        while let Some(id) = doomed.pop() {
            let mut child = load(&mut books.store, id).await?;
            if !child.status.is_terminal() {
                child.apply_order(Order::Cancel, &note, me, now())?;
                books.save(&mut child).await?;
                doomed.extend(child.children);
            }
        }
        books.close().await?;
        let warning = match task.ticket_status() == ticket_status {
            true => None,
            false => ticket::follow(&self.context, &self.origin, &task).await,
        };
        Ok(Ordered { task, warning })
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

    /// A restricted ticket gives its key alone, since every member of the team can read a task.
    async fn ticket(&self, key: &TicketKey) -> Result<Ticket, ToolError> {
        let found = self.context.tickets()?.get(key).await?;
        let mut ticket = Ticket::new(found.key);
        ticket.restricted = found.restricted;
        if let Some(id) = found.envelope_id.filter(|_| !found.restricted) {
            let envelope = self.context.store().read().await?.envelope(&id).await?;
            let evidence = envelope.into_iter().flat_map(|envelope| envelope.evidence);
            ticket.evidence = evidence.map(|evidence| evidence.uri.to_string()).collect();
            ticket.envelope_id = Some(id);
        }
        Ok(ticket)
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
