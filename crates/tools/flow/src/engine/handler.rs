//! Handling one verb of one agent, within one transaction.

use jiff::Timestamp;
use qarail_context::{Call, Code, ToolError};
use qarail_flow::{Hint, Member, Outcome, Request, Role, Strike, Task, TaskId, Team, Turn, Verb};
use qarail_store::now;
use serde_json::json;

use super::transaction::TaskTransaction;
use super::{branch, view};
use crate::Reply;

/// An open transaction, and the facts about the calling agent that the table needs.
///
/// Each method that takes `self` commits the transaction.
pub(super) struct Handler<'c> {
    pub(super) transaction: TaskTransaction<'c>,
    pub(super) team: Team,
    pub(super) member: Member,
    pub(super) now: Timestamp,
    /// The task that the member has claimed. It is `None` for a manager, who can hold several.
    pub(super) busy_with: Option<TaskId>,
}

/// A task and its subtasks, which the table always judges together.
pub(super) struct TaskTree {
    pub(super) task: Task,
    pub(super) subtasks: Vec<Task>,
}

/// A verb that has been applied and stored.
pub(super) struct Applied {
    pub(super) task: Task,
    pub(super) reply: Reply,
    pub(super) has_new_status: bool,
}

impl<'c> Handler<'c> {
    /// Renews the caller's lease, and takes back the tasks of those whose lease has run out.
    pub(super) async fn begin(call: &'c Call) -> Result<Self, ToolError> {
        let team = Team::new(call.config());
        let member = super::member(call.context())?;
        let transaction = TaskTransaction::begin(call.context(), call.origin().await?).await?;
        let mut handler = Self { transaction, team, member, now: now(), busy_with: None };

        handler.transaction.store.renew_lease(&handler.member.name, handler.now).await?;
        handler.end_expired_leases().await?;
        if !handler.member.is_manager() {
            handler.busy_with = handler.claimed_tasks().await?.first().map(|task| task.id);
        }
        Ok(handler)
    }

    /// Returns the task `id` if `verb` could be applied to it now, and otherwise refuses the verb.
    pub(super) async fn check(mut self, id: TaskId, verb: Verb) -> Result<Task, ToolError> {
        let TaskTree { task, subtasks } = self.load(id).await?;
        if let Err(refusal) = self.turn(&subtasks).allows(&task, verb) {
            return self.refuse(id, verb, refusal.into()).await;
        }
        self.transaction.commit().await?;
        Ok(task)
    }

    /// Applies `verb` to the task `id`, or refuses it.
    pub(super) async fn apply(
        mut self,
        id: TaskId,
        verb: Verb,
        mut request: Request,
    ) -> Result<Applied, ToolError> {
        let TaskTree { mut task, mut subtasks } = self.load(id).await?;
        if verb == Verb::Delegate {
            request.new_id = self.transaction.store.new_task_id().await?;
        }
        let old_status = task.status;
        let outcome = match self.turn(&subtasks).apply(&mut task, verb, &request) {
            Ok(outcome) => outcome,
            Err(refusal) => return self.refuse(id, verb, refusal.into()).await,
        };

        let is_repeat = matches!(outcome, Outcome::Repeated | Outcome::AlreadyDelegated(_));
        let delegated = match outcome {
            Outcome::Delegated(mut subtask) => {
                self.transaction.save(&mut subtask).await?;
                subtasks.push(*subtask);
                Some(request.new_id)
            }
            Outcome::AlreadyDelegated(subtask) => Some(subtask),
            Outcome::Done | Outcome::Repeated => None,
        };
        let events = if is_repeat { Vec::new() } else { self.transaction.save(&mut task).await? };
        self.update_busy_with(&task);

        let mut reply = self.reply_after(verb, &task, &subtasks).await?;
        if let Some(subtask) = subtasks.iter().find(|subtask| Some(subtask.id) == delegated) {
            view::announce_subtask(&mut reply, &self.team, subtask);
        }
        if is_repeat {
            reply.set("repeated", true);
        }
        for alarm in events.iter().filter(|event| event.is_alarm()) {
            reply.warn(format_args!("the operator has been told: {}", alarm.text));
        }
        self.transaction.commit().await?;
        Ok(Applied { has_new_status: task.status != old_status, task, reply })
    }

    /// Counts a refusal of `verb`. It never returns `Ok`, but `error` with the task's state added.
    ///
    /// After too many refusals the error becomes `circuit_open`, which tells the agent to stop.
    pub(super) async fn refuse<T>(
        mut self,
        id: TaskId,
        verb: Verb,
        error: ToolError,
    ) -> Result<T, ToolError> {
        let TaskTree { mut task, subtasks } = self.load(id).await?;
        let strike = self.turn(&subtasks).strike(&mut task, verb);
        self.transaction.save(&mut task).await?;

        let valid_verbs = self.turn(&subtasks).valid_verbs(&task);
        let lookup = Verb::lookup(self.member.role);
        let error = match strike {
            Strike::Tolerated => error,
            Strike::Halted => {
                let remedy = format!("`{id}` now waits for the operator: call `{lookup}`");
                circuit_open(&error, verb, remedy)
            }
            Strike::TooMany => {
                let exit = exit_verb(verb, &valid_verbs).unwrap_or(lookup);
                let remedy =
                    format!("stop repeating it: remove that cause first, or call `{exit}`");
                circuit_open(&error, verb, remedy)
            }
        };
        self.transaction.commit().await?;
        Err(error
            .with("current_state", task.status.as_str())
            .with("valid_next_verbs", json!(valid_verbs)))
    }

    /// Pauses the member's tasks in progress.
    pub(super) async fn go_idle(mut self) -> Result<Reply, ToolError> {
        let mut paused = Vec::new();
        for mut task in self.claimed_tasks().await? {
            // The table refuses to pause a review or a blocked task, which then stays as it is.
            let outcome = self.turn(&[]).apply(&mut task, Verb::IAmIdle, &Request::default());
            if matches!(outcome, Ok(Outcome::Done)) {
                self.transaction.save(&mut task).await?;
                paused.push(task.id);
            }
        }
        let role = self.member.role;
        let mut reply = view::idle(role, format!("when you are back, {}", lookup_hint(role)));
        reply.set("paused", json!(paused));
        self.transaction.commit().await?;
        Ok(reply)
    }

    /// The facts with which the table judges a task that has these `subtasks`.
    pub(super) fn turn<'a>(&'a self, subtasks: &'a [Task]) -> Turn<'a> {
        Turn::new(&self.team, &self.member, self.now)
            .busy_with(self.busy_with)
            .with_children(subtasks)
    }

    pub(super) async fn claimed_tasks(&mut self) -> Result<Vec<Task>, ToolError> {
        Ok(self.transaction.store.claimed_tasks(&self.member.name).await?)
    }

    /// A reply that shows `task` to the member.
    pub(super) fn reply(&self, task: &Task, subtasks: &[Task]) -> Reply {
        let mut reply = view::about(&self.turn(subtasks), &self.team, task, subtasks);
        if self.member.is_manager() {
            let reports: Vec<_> = self.team.reports(self.member.role).collect();
            reply.set("assignable", json!(reports));
        }
        reply
    }

    async fn reply_after(
        &mut self,
        verb: Verb,
        task: &Task,
        subtasks: &[Task],
    ) -> Result<Reply, ToolError> {
        let mut reply = self.reply(task, subtasks);
        match verb {
            // The table's advice would be to claim the same task again.
            Verb::Unclaim => reply.next = Some(lookup_hint(self.member.role)),
            Verb::OpenPr | Verb::IAmDone => {
                branch::claim(&mut self.transaction.store, task).await?
            }
            _ => {}
        }
        Ok(reply)
    }

    /// The reply's advice depends on `busy_with`, which a verb may just have changed.
    fn update_busy_with(&mut self, changed: &Task) {
        if self.busy_with.is_some_and(|id| id != changed.id) {
            return;
        }
        let is_held = changed.is_claimed() && changed.holder.as_ref() == Some(&self.member.name);
        self.busy_with = if is_held { Some(changed.id) } else { None };
    }

    async fn end_expired_leases(&mut self) -> Result<(), ToolError> {
        let transaction = &mut self.transaction;
        for silent_agent in transaction.store.end_leases(self.now - self.team.lease()).await? {
            let mut tasks = transaction.store.claimed_tasks(&silent_agent).await?;
            tasks.extend(transaction.store.assigned_tasks(&silent_agent, u32::MAX).await?);
            for mut task in tasks {
                task.lapse(self.now);
                transaction.save(&mut task).await?;
            }
        }
        Ok(())
    }

    async fn load(&mut self, id: TaskId) -> Result<TaskTree, ToolError> {
        let Some(task) = self.transaction.store.task(id).await? else {
            return Err(no_such_task(format!("there is no task `{id}`"), self.member.role));
        };
        let subtasks = self.transaction.store.subtasks(&task).await?;
        Ok(TaskTree { task, subtasks })
    }
}

pub(super) fn no_such_task(message: String, role: Role) -> ToolError {
    ToolError::new(Code::NotFound, message, lookup_hint(role))
}

/// The advice to look for a task.
fn lookup_hint(role: Role) -> String {
    Hint::bare(Verb::lookup(role)).to_string()
}

/// A verb with which an agent that keeps being `refused` can get away from its task.
fn exit_verb(refused: Verb, valid_verbs: &[Verb]) -> Option<Verb> {
    let exits = [Verb::IAmBlocked, Verb::EscalateUp, Verb::Unclaim];
    exits.into_iter().find(|exit| *exit != refused && valid_verbs.contains(exit))
}

fn circuit_open(cause: &ToolError, verb: Verb, remedy: String) -> ToolError {
    let message = format!("`{verb}` has been refused too often, now because {cause}");
    let inner = json!({
        "error": cause.code(),
        "message": cause.message(),
        "remediate": cause.remedy(),
        "missing": cause.missing(),
        "rule": cause.rule(),
    });
    ToolError::new(Code::CircuitOpen, message, remedy).lacking(cause.missing()).with("inner", inner)
}
