use qarail_context::{Context, ToolError};
use qarail_flow::{Event, Task};
use qarail_store::event::{Escalation, TaskChange};
use qarail_store::{Origin, Transaction, now};

/// A transaction in which every change to a task also reaches the ledger.
pub(super) struct Books<'a> {
    pub(super) store: Transaction,
    origin: &'a Origin,
}

impl<'a> Books<'a> {
    pub(super) async fn open(context: &Context, origin: &'a Origin) -> Result<Self, ToolError> {
        Ok(Self { store: context.store().write().await?, origin })
    }

    /// Stores `task`, and frees the tasks that waited for its end. Returns what happened to it.
    pub(super) async fn save(&mut self, task: &mut Task) -> Result<Vec<Event>, ToolError> {
        let events = self.store.save_task(task).await?;
        for event in &events {
            let mut change = TaskChange {
                action: event.action.to_string(),
                task: task.id.to_string(),
                status: event.status.to_string(),
                holder: task.holder.as_ref().map(ToString::to_string),
                reason: None,
            };
            let entry = if event.is_alarm() {
                change.reason = Some(event.text.clone());
                qarail_store::Event::Escalation(Escalation::Task(change))
            } else {
                qarail_store::Event::Task(change)
            };
            self.store.append(self.origin, &entry).await?;
        }
        if events.last().is_some_and(|event| Some(&event.by) != task.holder.as_ref()) {
            self.start_lease(task).await?;
        }
        if task.status.is_terminal() {
            for mut waiting in self.store.dependent_tasks(task.id).await? {
                waiting.waits_for.remove(&task.id);
                self.store.save_task(&mut waiting).await?;
                self.start_lease(&waiting).await?;
            }
        }
        Ok(events)
    }

    /// An agent that is handed a task may be away, and has a whole lease in which to come for it.
    async fn start_lease(&mut self, task: &Task) -> Result<(), ToolError> {
        if let Some(holder) = &task.holder {
            self.store.renew_lease(holder, now()).await?;
        }
        Ok(())
    }

    pub(super) async fn close(self) -> Result<(), ToolError> {
        Ok(self.store.commit().await?)
    }
}
