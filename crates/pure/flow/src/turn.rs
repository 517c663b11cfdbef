//! One agent's call: the facts, and the decision.

use jiff::Timestamp;
use qarail_fault::Code;

use crate::refusal::listed;
use crate::table::{Course, When};
use crate::{Member, Refusal, Request, Role, Row, Status, Task, TaskId, Team, Verb};

/// All that a decision rests on, beside the task and the request.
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
#[non_exhaustive]
pub enum Outcome {
    /// The task has changed.
    Done,
    /// It had been done before, and nothing has changed.
    Repeated,
    /// The task has this new subtask.
    Delegated(Box<Task>),
    /// The task had that very subtask already.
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
            && let Some(twin) = self.twin(task, request)
        {
            return Ok(Outcome::AlreadyDelegated(twin));
        }
        let (me, receipt) = (&self.member.name, request.receipt(verb));
        let row = match self.admit(task, verb, request) {
            Ok(row) if self.is_so_already(row, task, request) => return Ok(Outcome::Repeated),
            Ok(row) => row,
            Err(_) if task.receipts.get(me) == Some(&receipt) => return Ok(Outcome::Repeated),
            Err(refusal) => return Err(self.advise(refusal, task)),
        };
        let mend = |refusal: Refusal| match refusal.remedy.as_str() {
            "" => refusal.advising(format!("mend that, and call `{verb}` again")),
            _ => refusal,
        };
        request.within_limits().map_err(mend)?;
        let gaps =
            row.gates.iter().filter_map(|gate| gate.accepts(self, task, verb, request).err());
        gaps.reduce(Refusal::and).map_or(Ok(()), Err)?;
        let outcome = match verb {
            Verb::Delegate => {
                Outcome::Delegated(Box::new(self.delegate(task, request).map_err(mend)?))
            }
            _ => {
                self.perform(row, task, verb, request);
                Outcome::Done
            }
        };
        task.loops.forgive(me, verb);
        // These have other ways to know a repeat, and must fail once the task is another's.
        if verb.is_claim() || matches!(verb, Verb::Delegate | Verb::OpenPr | Verb::Resume) {
            task.receipts.remove(me);
        } else {
            task.receipts.insert(me.clone(), receipt);
        }
        Ok(outcome)
    }

    /// Refuses `verb` if no arguments would let it through.
    pub fn allows(&self, task: &Task, verb: Verb) -> Result<(), Refusal> {
        let admitted = self.admit(task, verb, &Request::default());
        admitted.map(drop).map_err(|refusal| self.advise(refusal, task))
    }

    /// Whether the member's last word on `task` was `unclaim`.
    pub fn has_given_up(&self, task: &Task) -> bool {
        task.receipts.get(&self.member.name) == Some(&Request::default().receipt(Verb::Unclaim))
    }

    pub(crate) fn admit(
        &self,
        task: &Task,
        verb: Verb,
        request: &Request,
    ) -> Result<&'static Row, Refusal> {
        let fits =
            |row: &&Row| row.from.contains(&task.status) && self.holds(row.when, task, request);
        let row = Row::of(verb, self.member.role).find(fits);
        let row = row.ok_or_else(|| self.misplaced(task, verb))?;
        row.gates.iter().try_for_each(|gate| gate.admits(self, task))?;
        Ok(row)
    }

    pub(crate) fn is_so_already(&self, row: &Row, task: &Task, request: &Request) -> bool {
        match (row.verb(), &request.proposal) {
            _ if row.course == Course::Again => true,
            (Some(Verb::OpenPr), Some(new)) => task.proposal.as_ref().is_some_and(|old| {
                let is_same = |key| old.result[key] == new.result[key];
                old.work == new.work && is_same("number") && is_same("dry_run")
            }),
            (Some(verb), _) => {
                verb.is_claim() && task.is_claimed() && task.is_held_by(&self.member.name)
            }
            (None, _) => false,
        }
    }

    pub(crate) fn open_children(&self) -> impl Iterator<Item = TaskId> {
        self.children.iter().filter(|child| !child.status.is_terminal()).map(|child| child.id)
    }

    fn holds(&self, when: When, task: &Task, request: &Request) -> bool {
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

    fn misplaced(&self, task: &Task, verb: Verb) -> Refusal {
        let (id, status, role) = (task.id, task.status, self.member.role);
        if !verb.is_for(role) {
            return Refusal::new(Code::NotAuthorized, format!("a `{role}` has no verb `{verb}`"));
        }
        let mut from: Vec<_> = Row::of(verb, role).flat_map(|row| row.from).collect();
        from.sort();
        from.dedup();
        let held = task.holder.as_ref().map(|holder| format!(" and held by `{holder}`"));
        let (held, from) = (held.unwrap_or_default(), listed(from));
        Refusal::state(format!("`{id}` is `{status}`{held}, and `{verb}` applies to {from}"))
    }

    fn advise(&self, refusal: Refusal, task: &Task) -> Refusal {
        refusal.advising(self.next(task).to_string())
    }
}
