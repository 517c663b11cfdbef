//! What a verb does, once every gate has let it through.

use std::collections::BTreeSet;

use qarail_fault::quoted_list;
use qarail_policy::AgentName;

use crate::request::non_blank;
use crate::{Action, Block, Draft, Refusal, Request, Row, Status, Task, TaskId, To, Turn, Verb};

impl Turn<'_> {
    pub(crate) fn perform(&self, row: &Row, task: &mut Task, verb: Verb, request: &Request) {
        let me = &self.member.name;
        let from = task.status;
        let old_block = task.block.clone();
        let notes = request.notes.trim();
        if notes.is_empty() {
            task.notes.remove(&verb);
        } else {
            task.notes.insert(verb, notes.to_owned());
        }
        task.loops.record_work(request.work.as_ref());
        task.move_to(row.to);
        match verb {
            _ if verb.is_claim() => {
                // An agent that starts the task anew may use another branch than the proposed one.
                if task.holder.is_none() && from != task.status {
                    task.proposal = None;
                }
                task.holder = Some(me.clone());
                if let Some(plan) = request.plan() {
                    task.plan = Some(plan.to_owned());
                }
                if verb == Verb::IWillWorkOn {
                    task.authors.insert(me.clone());
                }
            }
            Verb::OpenPr => {
                task.proposal.clone_from(&request.proposal);
                task.work = request.proposal.as_ref().map(|proposal| proposal.work.clone());
            }
            Verb::IAmDone | Verb::SubmitUp => {
                task.submitter = task.holder.take();
                if let Some(work) = &request.work {
                    task.work = Some(work.clone());
                }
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
                task.documents = non_blank(&request.files);
            }
            Verb::Fail => {
                task.hand_back(non_blank(&request.issues));
                task.loops.reject(task.work.as_ref(), request.needs_code.unwrap_or(true));
            }
            Verb::IAmBlocked | Verb::EscalateUp | Verb::EscalateToCeo => {
                task.block = if task.status == Status::Blocked {
                    Some(Block {
                        reason: request.reason.trim().to_owned(),
                        // Escalating a block keeps the status that the task first left.
                        from: old_block.map_or(from, |block| block.from),
                        raised_by: self.member.role,
                        needs_operator: verb == Verb::EscalateToCeo,
                    })
                } else {
                    None
                };
            }
            Verb::Unblock if row.to != To::Saved => {
                let issues = match old_block {
                    Some(block) => vec![block.reason],
                    None => Vec::new(),
                };
                task.hand_back(issues);
            }
            Verb::Unclaim => task.holder = None,
            _ => {}
        }
        task.log(me, Action::Verb(verb), &request.text(), self.now);
        if verb == Verb::Fail || (task.status == Status::Blocked && from != Status::Blocked) {
            self.count_round(task);
        }
    }

    /// Makes the subtask, and adds it to `parent`.
    pub(crate) fn delegate(&self, parent: &mut Task, request: &Request) -> Result<Task, Refusal> {
        let me = &self.member.name;
        let draft = Draft {
            priority: parent.draft.priority,
            ticket: parent.draft.ticket.clone(),
            ..request.draft.clone()
        };
        let draft = draft.checked()?;
        let title = draft.title.to_lowercase();
        for sibling in self.children {
            if !sibling.status.is_terminal() && sibling.draft.title.to_lowercase() == title {
                let message = format!("the open subtask `{}` has that title", sibling.id);
                return Err(Refusal::invalid_state(message));
            }
        }
        let mut child = Task::new(request.new_id, draft, me.clone(), self.now)?;
        child.holder = self.assignee(request)?;
        child.waits_for = self.dependencies(parent, request)?;
        child.parent = Some(parent.id);
        child.meant_for = Some(self.team.role_under(self.member.role));

        parent.children.push(child.id);
        parent.delegated.insert(request.receipt(Verb::Delegate), child.id);
        parent.issues.clear();
        parent.loops.reset_rounds();
        parent.log(me, Action::Verb(Verb::Delegate), &child.id.to_string(), self.now);
        Ok(child)
    }

    /// The subtask that this same request made before.
    pub(crate) fn already_delegated(&self, parent: &Task, request: &Request) -> Option<TaskId> {
        let id = *parent.delegated.get(&request.receipt(Verb::Delegate))?;
        let child = self.children.iter().find(|child| child.id == id)?;
        if child.created_by == self.member.name && child.status != Status::Cancelled {
            Some(id)
        } else {
            None
        }
    }

    fn assignee(&self, request: &Request) -> Result<Option<AgentName>, Refusal> {
        let asked = request.assigned_to.as_deref().unwrap_or_default();
        if asked.trim().is_empty() {
            return Ok(None);
        }
        let role = self.member.role;
        if let Ok(name) = asked.parse::<AgentName>()
            && self.team.reports(role).any(|report| *report == name)
        {
            return Ok(Some(name));
        }
        let choices: String = self.team.reports(role).map(|name| format!("`{name}`, ")).collect();
        let asked: String = asked.escape_debug().take(64).collect();
        Err(Refusal::forbidden(format!("you cannot hand work to `{asked}`")).with_remedy(format!(
            "call `delegate` again, and set `assigned_to` to {choices}or to \"\" for anyone"
        )))
    }

    /// The open tasks that the new subtask waits for. It may name only siblings that exist already,
    /// so dependencies can never form a cycle.
    fn dependencies(&self, parent: &Task, request: &Request) -> Result<BTreeSet<TaskId>, Refusal> {
        let mut named = BTreeSet::new();
        for text in &request.dependency_ids {
            if let Ok(id) = text.parse::<TaskId>()
                && parent.children.contains(&id)
            {
                named.insert(id);
            } else {
                let siblings = quoted_list(&parent.children);
                return Err(Refusal::invalid_state(format!(
                    "`dependency_ids` may name only earlier subtasks: [{siblings}]"
                )));
            }
        }
        Ok(self.open_children().filter(|id| named.contains(id)).collect())
    }
}

impl Task {
    /// Sets the status. A task that leaves a block forgets it.
    pub(crate) fn move_to(&mut self, to: To) {
        // Once a block begins or ends, the same call means something new and is not a retry.
        if matches!(to, To::Saved | To::Status(Status::Blocked)) {
            self.receipts.clear();
        }
        self.status = match to {
            To::Status(status) => status,
            To::Same => self.status,
            To::Saved => match self.block.as_ref().map(|block| block.from) {
                Some(Status::InProgress) if self.holder.is_none() => Status::Pending,
                Some(saved) => saved,
                None => Status::Pending,
            },
        };
        if self.status != Status::Blocked {
            self.block = None;
        }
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
