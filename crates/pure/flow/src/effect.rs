//! What a verb does, once every gate has let it through.

use std::collections::BTreeSet;

use qarail_policy::AgentName;

use crate::refusal::{ensure, listed};
use crate::request::written;
use crate::{Block, Draft, Refusal, Request, Row, Status, Task, TaskId, To, Turn, Verb};

impl Turn<'_> {
    pub(crate) fn perform(&self, row: &Row, task: &mut Task, verb: Verb, request: &Request) {
        let (me, from) = (&self.member.name, task.status);
        let block = task.block.clone();
        match request.notes.trim() {
            "" => task.notes.remove(&verb),
            notes => task.notes.insert(verb, notes.to_owned()),
        };
        task.loops.notice(request.work.as_ref());
        task.move_to(row.to);
        match verb {
            _ if verb.is_claim() => {
                // Whoever starts afresh may need another branch than the one that was proposed.
                task.proposal.take_if(|_| task.holder.is_none() && from != task.status);
                task.holder = Some(me.clone());
                task.plan = request.plan().map(str::to_owned).or(task.plan.take());
                task.authors.extend((verb == Verb::IWillWorkOn).then(|| me.clone()));
            }
            Verb::OpenPr => {
                task.proposal.clone_from(&request.proposal);
                task.work = request.proposal.as_ref().map(|proposal| proposal.work.clone());
            }
            Verb::IAmDone | Verb::SubmitUp => {
                task.submitter = task.holder.take();
                task.work = request.work.clone().or(task.work.take());
            }
            Verb::Pass | Verb::Complete => {
                let holder = task.holder.take();
                if from == Status::InProgress {
                    task.submitter = holder;
                }
                task.issues.clear();
            }
            Verb::IDocumented => {
                task.holder = None;
                task.documents = written(&request.files);
            }
            Verb::Fail => {
                task.hand_back(written(&request.issues));
                task.loops.reject(task.work.as_ref(), request.needs_code.unwrap_or(true));
            }
            Verb::IAmBlocked | Verb::EscalateUp | Verb::EscalateToCeo => {
                task.block = (task.status == Status::Blocked).then(|| Block {
                    reason: request.reason.trim().to_owned(),
                    from: block.map_or(from, |block| block.from),
                    raised_by: self.member.role,
                    needs_operator: verb == Verb::EscalateToCeo,
                });
            }
            Verb::Unblock if row.to != To::Saved => {
                task.hand_back(block.map(|block| block.reason).into_iter().collect());
            }
            Verb::Unclaim => task.holder = None,
            _ => {}
        }
        task.log(me, verb.as_str(), &request.text(), self.now);
        if verb == Verb::Fail || (task.status == Status::Blocked && from != Status::Blocked) {
            self.count_round(task);
        }
    }

    /// Makes the subtask, and adds it to `parent`.
    pub(crate) fn delegate(&self, parent: &mut Task, request: &Request) -> Result<Task, Refusal> {
        let (me, role) = (&self.member.name, self.member.role);
        let (priority, ticket) = (parent.draft.priority, parent.draft.ticket.clone());
        let draft = Draft { priority, ticket, ..request.draft.clone() }.checked()?;
        let title = draft.title.to_lowercase();
        let mut open = self.children.iter().filter(|child| !child.status.is_terminal());
        if let Some(twin) = open.find(|child| child.draft.title.to_lowercase() == title) {
            return Err(Refusal::state(format!("the open subtask `{}` has that title", twin.id)));
        }
        let mut child = Task::new(request.new_id, draft, me.clone(), self.now)?;
        child.holder = self.assignee(request)?;
        child.waits_for = self.dependencies(parent, request)?;
        child.parent = Some(parent.id);
        child.meant_for = Some(self.team.role_under(role));

        parent.children.push(child.id);
        parent.delegated.insert(request.receipt(Verb::Delegate), child.id);
        parent.issues.clear();
        parent.loops.progress();
        parent.log(me, Verb::Delegate.as_str(), &child.id.to_string(), self.now);
        Ok(child)
    }

    /// The subtask that this same request made before.
    pub(crate) fn twin(&self, parent: &Task, request: &Request) -> Option<TaskId> {
        let id = *parent.delegated.get(&request.receipt(Verb::Delegate))?;
        let child = self.children.iter().find(|child| child.id == id)?;
        (child.created_by == self.member.name && child.status != Status::Cancelled).then_some(id)
    }

    fn assignee(&self, request: &Request) -> Result<Option<AgentName>, Refusal> {
        let Some(asked) = request.assigned_to.as_ref().filter(|name| !name.trim().is_empty())
        else {
            return Ok(None);
        };
        let reports = || self.team.reports(self.member.role);
        let name = asked.parse().ok().filter(|name| reports().any(|report| report == name));
        name.map(Some).ok_or_else(|| {
            let choices = reports().map(|name| format!("`{name}`, ")).collect::<String>();
            let asked: String = asked.escape_debug().take(64).collect();
            Refusal::forbidden(format!("you cannot hand work to `{asked}`")).advising(format!(
                "call `delegate` again, and set `assigned_to` to {choices}or to \"\" for anyone"
            ))
        })
    }

    /// Only siblings, which exist already, so that no task can come to wait for itself.
    fn dependencies(&self, parent: &Task, request: &Request) -> Result<BTreeSet<TaskId>, Refusal> {
        let is_sibling = |id: &TaskId| parent.children.contains(id);
        let ids = request.dependency_ids.iter().map(|id| id.parse().ok().filter(is_sibling));
        let ids: Option<BTreeSet<_>> = ids.collect();
        ensure(ids.is_some(), || {
            let siblings = listed(&parent.children);
            Refusal::state(format!("`dependency_ids` may name only earlier subtasks: [{siblings}]"))
        })?;
        Ok(self.open_children().filter(|id| ids.iter().flatten().any(|one| one == id)).collect())
    }
}

impl Task {
    /// Sets the status. A task that leaves a block forgets it.
    pub(crate) fn move_to(&mut self, to: To) {
        // A call from before a block began or ended is no repeat: it was made to another state.
        if matches!(to, To::Saved | To::Status(Status::Blocked)) {
            self.receipts.clear();
        }
        self.status = match to {
            To::Status(status) => status,
            To::Same => self.status,
            To::Saved => match self.block.as_ref().map(|block| block.from) {
                Some(Status::InProgress) if self.holder.is_none() => Status::Pending,
                saved => saved.unwrap_or(Status::Pending),
            },
        };
        self.block.take_if(|_| self.status != Status::Blocked);
    }

    /// Returns it to whoever handed it in.
    pub(crate) fn hand_back(&mut self, issues: Vec<String>) {
        self.holder.clone_from(&self.submitter);
        self.issues = issues;
        self.notes.remove(&Verb::Pass);
        self.receipts.clear();
        self.delegated.clear();
    }
}
