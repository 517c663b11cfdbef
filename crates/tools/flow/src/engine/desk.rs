//! One agent's transaction on the tasks.

use jiff::Timestamp;
use qarail_context::{Call, Code, ToolError};
use qarail_flow::{Hint, Member, Outcome, Request, Strike, Task, TaskId, Team, Turn, Verb};
use qarail_store::now;
use serde_json::json;

use super::books::Books;
use super::{Acted, branch, view};
use crate::{Reply, backend};

pub(super) struct Desk<'c> {
    pub(super) books: Books<'c>,
    pub(super) team: Team,
    pub(super) member: Member,
    pub(super) now: Timestamp,
    /// The one task that a member who is no manager has claimed.
    pub(super) busy_with: Option<TaskId>,
}

impl<'c> Desk<'c> {
    /// Renews the caller's lease, and takes back the tasks of those whose lease has run out.
    pub(super) async fn open(call: &'c Call) -> Result<Self, ToolError> {
        let (team, member) = (Team::new(call.config()), backend::member(call.context())?);
        let mut books = Books::open(call.context(), call.origin().await?).await?;
        let now = now();
        books.store.renew_lease(&member.name, now).await?;
        for silent in books.store.end_leases(now - team.lease()).await? {
            let mut held = books.store.claimed_tasks(&silent).await?;
            held.extend(books.store.assigned_tasks(&silent, u32::MAX).await?);
            for mut task in held {
                task.lapse(now);
                books.save(&mut task).await?;
            }
        }
        let busy_with = match member.is_manager() {
            true => None,
            false => books.store.claimed_tasks(&member.name).await?.first().map(|task| task.id),
        };
        Ok(Self { books, team, member, now, busy_with })
    }

    pub(super) fn turn<'a>(&'a self, children: &'a [Task]) -> Turn<'a> {
        Turn::new(&self.team, &self.member, self.now)
            .busy_with(self.busy_with)
            .with_children(children)
    }

    /// The task `id`, if `verb` could be applied to it now.
    pub(super) async fn allow(mut self, id: TaskId, verb: Verb) -> Result<Task, ToolError> {
        let (task, children) = self.load(id).await?;
        match self.turn(&children).allows(&task, verb) {
            Ok(()) => self.books.close().await.map(|()| task),
            Err(refusal) => Err(self.refuse(id, verb, refusal.into()).await?),
        }
    }

    pub(super) async fn apply(
        mut self,
        id: TaskId,
        verb: Verb,
        mut request: Request,
    ) -> Result<Acted, ToolError> {
        let (mut task, mut children) = self.load(id).await?;
        if verb == Verb::Delegate {
            request.new_id = self.books.store.new_task_id().await?;
        }
        let status = task.status;
        let outcome = match self.turn(&children).apply(&mut task, verb, &request) {
            Ok(outcome) => outcome,
            Err(refusal) => return Err(self.refuse(id, verb, refusal.into()).await?),
        };
        let is_repeat = matches!(outcome, Outcome::Repeated | Outcome::AlreadyDelegated(_));
        let subtask = match outcome {
            Outcome::Delegated(mut child) => {
                self.books.save(&mut child).await?;
                children.push(*child);
                Some(request.new_id)
            }
            Outcome::AlreadyDelegated(child) => Some(child),
            _ => None,
        };
        let events = if is_repeat { Vec::new() } else { self.books.save(&mut task).await? };

        let is_mine = task.is_claimed() && task.holder.as_ref() == Some(&self.member.name);
        self.busy_with = self.busy_with.filter(|other| *other != id).or(is_mine.then_some(id));
        let mut reply = self.reply(&task, &children);
        if let Some(child) = children.iter().find(|child| Some(child.id) == subtask) {
            view::as_created(&mut reply, &self.team, child);
        }
        // Or it would be advised to take the task straight back.
        if verb == Verb::Unclaim {
            reply.next = Some(Hint::bare(Verb::lookup(self.member.role)).to_string());
        }
        if matches!(verb, Verb::OpenPr | Verb::IAmDone)
            && let Some(warning) = branch::note(&mut self.books.store, &task).await?
        {
            reply.warn(warning);
        }
        if is_repeat {
            reply.more.insert("repeated".to_owned(), true.into());
        }
        for alarm in events.iter().filter(|event| event.is_alarm()) {
            reply.warn(format_args!("the operator has been told: {}", alarm.text));
        }
        self.books.close().await?;
        Ok(Acted { moves_ticket: task.status != status, task, reply })
    }

    /// Counts the refusal, and returns `error` with the task's state. After too many, it says stop.
    pub(super) async fn refuse(
        mut self,
        id: TaskId,
        verb: Verb,
        error: ToolError,
    ) -> Result<ToolError, ToolError> {
        let (mut task, children) = self.load(id).await?;
        let strike = self.turn(&children).strike(&mut task, verb);
        self.books.save(&mut task).await?;
        let valid = self.turn(&children).valid_verbs(&task);
        let lookup = Verb::lookup(self.member.role);
        let error = match strike {
            Strike::Tolerated => error,
            Strike::Halted => {
                too_many(error, verb, format!("`{id}` now waits for the operator: call `{lookup}`"))
            }
            _ => {
                let exits = [Verb::IAmBlocked, Verb::EscalateUp, Verb::Unclaim];
                let exit = exits.into_iter().find(|exit| *exit != verb && valid.contains(exit));
                let exit = exit.unwrap_or(lookup);
                let remedy =
                    format!("stop repeating it: remove that cause first, or call `{exit}`");
                too_many(error, verb, remedy)
            }
        };
        self.books.close().await?;
        Ok(error.with("current_state", task.status.as_str()).with("valid_next_verbs", json!(valid)))
    }

    /// Pauses the member's tasks in progress.
    pub(super) async fn leave(mut self) -> Result<Reply, ToolError> {
        let mut paused = Vec::new();
        for mut task in self.books.store.claimed_tasks(&self.member.name).await? {
            // A review or a block cannot be paused, and stays as it is.
            if let Ok(Outcome::Done) =
                self.turn(&[]).apply(&mut task, Verb::IAmIdle, &Request::default())
            {
                self.books.save(&mut task).await?;
                paused.push(task.id);
            }
        }
        let lookup = Hint::bare(Verb::lookup(self.member.role));
        let mut reply = view::idle(self.member.role, format!("when you are back, {lookup}"));
        reply.more.insert("paused".to_owned(), json!(paused));
        self.books.close().await.map(|()| reply)
    }

    pub(super) fn reply(&self, task: &Task, children: &[Task]) -> Reply {
        let mut reply = view::about(&self.turn(children), &self.team, task, children);
        if self.member.is_manager() {
            let reports: Vec<_> = self.team.reports(self.member.role).collect();
            reply.more.insert("assignable".to_owned(), json!(reports));
        }
        reply
    }

    async fn load(&mut self, id: TaskId) -> Result<(Task, Vec<Task>), ToolError> {
        let task = self.books.store.task(id).await?.ok_or_else(|| {
            no_such_task(format!("there is no task `{id}`"), Verb::lookup(self.member.role))
        })?;
        let children = self.books.store.subtasks(&task).await?;
        Ok((task, children))
    }
}

pub(super) fn no_such_task(message: String, lookup: Verb) -> ToolError {
    ToolError::new(Code::NotFound, message, Hint::bare(lookup).to_string())
}

fn too_many(inner: ToolError, verb: Verb, remedy: String) -> ToolError {
    let message = format!("`{verb}` has been refused too often, now because {inner}");
    let cause = json!({
        "error": inner.code(), "message": inner.message(), "remediate": inner.remedy(),
        "missing": inner.missing(), "rule": inner.rule(),
    });
    ToolError::new(Code::CircuitOpen, message, remedy).lacking(inner.missing()).with("inner", cause)
}
