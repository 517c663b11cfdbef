//! One agent's call: the facts, and the decision.

use jiff::Timestamp;
use qarail_fault::{Code, quoted_list};

use crate::table::{Course, When};
use crate::{Member, Refusal, Request, Role, Row, Status, Task, TaskId, Team, Verb};

/// The context of one call: who makes it, when, and in which team.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Turn<'a> {
    pub(crate) team: &'a Team,
    pub(crate) member: &'a Member,
    pub(crate) now: Timestamp,
    pub(crate) busy_with: Option<TaskId>,
    pub(crate) children: &'a [Task],
}

/// What came of a verb that was not refused.
#[derive(Debug)]
pub enum Outcome {
    /// The task has changed.
    Done,
    /// It had been done before, and nothing has changed.
    Repeated,
    /// The task has this new subtask.
    Delegated(Box<Task>),
    /// The same request made this subtask earlier, and nothing has changed.
    AlreadyDelegated(TaskId),
}

impl<'a> Turn<'a> {
    /// The turn of a member who holds nothing, at a task with no subtasks.
    pub fn new(team: &'a Team, member: &'a Member, now: Timestamp) -> Self {
        Self { team, member, now, busy_with: None, children: &[] }
    }

    /// Names a task that the member has claimed.
    pub fn busy_with(self, task: Option<TaskId>) -> Self {
        Self { busy_with: task, ..self }
    }

    /// Gives the subtasks of the task in hand.
    pub fn with_children(self, children: &'a [Task]) -> Self {
        Self { children, ..self }
    }

    /// Applies `verb` to `task`. Every gate is judged first, so a refusal changes nothing.
    pub fn apply(
        &self,
        task: &mut Task,
        verb: Verb,
        request: &Request,
    ) -> Result<Outcome, Refusal> {
        if verb == Verb::Delegate
            && let Some(subtask) = self.already_delegated(task, request)
        {
            return Ok(Outcome::AlreadyDelegated(subtask));
        }
        let me = &self.member.name;
        let receipt = request.receipt(verb);
        let row = match self.admit(task, verb, request) {
            Ok(row) if self.changes_nothing(row, task, request) => return Ok(Outcome::Repeated),
            Ok(row) => row,
            // A retry finds the task already moved by the first call, which is no error.
            Err(_) if task.receipts.get(me) == Some(&receipt) => return Ok(Outcome::Repeated),
            Err(refusal) => return Err(self.advise(refusal, task)),
        };

        request.check_limits().map_err(|refusal| with_default_remedy(refusal, verb))?;
        // Every gate is asked, so that the agent learns of all that is missing at once.
        let gaps =
            row.gates.iter().filter_map(|gate| gate.check_request(self, task, verb, request).err());
        if let Some(refusal) = gaps.reduce(Refusal::and) {
            return Err(refusal);
        }

        let outcome = if verb == Verb::Delegate {
            let child = self
                .delegate(task, request)
                .map_err(|refusal| with_default_remedy(refusal, verb))?;
            Outcome::Delegated(Box::new(child))
        } else {
            self.perform(row, task, verb, request);
            Outcome::Done
        };
        task.loops.clear_refusals(me, verb);
        // These verbs recognise a retry without a receipt. With one, a retry would still succeed
        // after another agent had taken the task.
        if verb.is_claim() || matches!(verb, Verb::Delegate | Verb::OpenPr | Verb::Resume) {
            task.receipts.remove(me);
        } else {
            task.receipts.insert(me.clone(), receipt);
        }
        Ok(outcome)
    }

    /// Refuses `verb` if no arguments would let it through.
    pub fn allows(&self, task: &Task, verb: Verb) -> Result<(), Refusal> {
        match self.admit(task, verb, &Request::default()) {
            Ok(_) => Ok(()),
            Err(refusal) => Err(self.advise(refusal, task)),
        }
    }

    /// Whether the member's last successful call on `task` was `unclaim`.
    pub fn has_given_up(&self, task: &Task) -> bool {
        task.receipts.get(&self.member.name) == Some(&Request::default().receipt(Verb::Unclaim))
    }

    /// Finds the row for this call, and checks its gates against the task and the member.
    pub(crate) fn admit(
        &self,
        task: &Task,
        verb: Verb,
        request: &Request,
    ) -> Result<&'static Row, Refusal> {
        let row = Row::of(verb, self.member.role)
            .find(|row| {
                row.from.contains(&task.status) && self.condition_holds(row.when, task, request)
            })
            .ok_or_else(|| self.explain_missing_row(task, verb))?;
        for gate in row.gates {
            gate.check_state(self, task)?;
        }
        Ok(row)
    }

    pub(crate) fn changes_nothing(&self, row: &Row, task: &Task, request: &Request) -> bool {
        if row.course == Course::Again {
            return true;
        }
        let Some(verb) = row.verb() else { return false };
        if verb == Verb::OpenPr
            && let Some(new) = &request.proposal
        {
            return task.proposal.as_ref().is_some_and(|old| old.is_same_as(new));
        }
        verb.is_claim() && task.is_claimed() && task.is_held_by(&self.member.name)
    }

    pub(crate) fn open_children(&self) -> impl Iterator<Item = TaskId> {
        self.children.iter().filter(|child| !child.status.is_terminal()).map(|child| child.id)
    }

    fn condition_holds(&self, when: When, task: &Task, request: &Request) -> bool {
        match when {
            When::Always => true,
            When::Documenting => self.team.has(Role::Documenter),
            When::OperatorApproves => self.team.settings.operator_approval && task.parent.is_none(),
            When::SendingBack => {
                request.restore == Some(false)
                    && task.block.as_ref().is_some_and(|block| block.from != Status::InProgress)
            }
        }
    }

    fn explain_missing_row(&self, task: &Task, verb: Verb) -> Refusal {
        let Task { id, status, .. } = task;
        let role = self.member.role;
        if !verb.is_for(role) {
            return Refusal::new(Code::NotAuthorized, format!("a `{role}` has no verb `{verb}`"));
        }
        let mut from: Vec<_> = Row::of(verb, role).flat_map(|row| row.from).collect();
        from.sort();
        from.dedup();
        let from = quoted_list(from);
        let held = match &task.holder {
            Some(holder) => format!(" and held by `{holder}`"),
            None => String::new(),
        };
        Refusal::invalid_state(format!(
            "`{id}` is `{status}`{held}, and `{verb}` applies to {from}"
        ))
    }

    fn advise(&self, refusal: Refusal, task: &Task) -> Refusal {
        refusal.with_remedy(self.next(task).to_string())
    }
}

fn with_default_remedy(refusal: Refusal, verb: Verb) -> Refusal {
    if refusal.remedy.is_empty() {
        refusal.with_remedy(format!("mend that, and call `{verb}` again"))
    } else {
        refusal
    }
}
