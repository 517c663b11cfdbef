//! Storing a task together with its ledger entries, leases and dependents.

use qarail_context::{Context, ToolError};
use qarail_flow::{Event, Task};
use qarail_store::event::{Escalation, TaskChange};
use qarail_store::{Origin, Transaction, now};

/// A transaction in which every change to a task also reaches the ledger.
pub(super) struct TaskTransaction<'a> {
    pub(super) store: Transaction,
    origin: &'a Origin,
}

impl<'a> TaskTransaction<'a> {
    pub(super) async fn begin(context: &Context, origin: &'a Origin) -> Result<Self, ToolError> {
        Ok(Self { store: context.store().write().await?, origin })
    }

    /// Stores `task`, and frees the tasks that waited for its end. Returns what happened to it.
    pub(super) async fn save(&mut self, task: &mut Task) -> Result<Vec<Event>, ToolError> {
        let events = self.store.save_task(task).await?;
        for event in &events {
            self.store.append(self.origin, &ledger_entry(task, event)).await?;
        }
        if let Some(last) = events.last()
            && task.holder.as_ref() != Some(&last.by)
        {
            self.start_lease(task).await?;
        }
        if task.status.is_terminal() {
            self.free_dependents(task).await?;
        }
        Ok(events)
    }

    async fn free_dependents(&mut self, ended: &Task) -> Result<(), ToolError> {
        for mut waiting in self.store.dependent_tasks(ended.id).await? {
            waiting.waits_for.remove(&ended.id);
            self.store.save_task(&mut waiting).await?;
            self.start_lease(&waiting).await?;
        }
        Ok(())
    }

    /// An agent that is handed a task may be away just now, so it gets a full lease to take it up.
    async fn start_lease(&mut self, task: &Task) -> Result<(), ToolError> {
        if let Some(holder) = &task.holder {
            self.store.renew_lease(holder, now()).await?;
        }
        Ok(())
    }

    pub(super) async fn commit(self) -> Result<(), ToolError> {
        Ok(self.store.commit().await?)
    }
}

/// The ledger's entry for an event of a task's history. An alarm is an escalation to the operator.
fn ledger_entry(task: &Task, event: &Event) -> qarail_store::Event {
    let mut change = TaskChange {
        action: event.action.to_string(),
        task: task.id.to_string(),
        status: event.status.to_string(),
        holder: task.holder.as_ref().map(ToString::to_string),
        reason: None,
    };
    if event.is_alarm() {
        change.reason = Some(event.text.clone());
        qarail_store::Event::Escalation(Escalation::Task(change))
    } else {
        qarail_store::Event::Task(change)
    }
}
