//! What an agent can do next, read off the table.

use std::fmt;

use crate::table::Course;
use crate::{Queue, Request, Role, Status, TABLE, Task, TaskId, Turn, Verb};

/// A call to make next. It prints as advice.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hint {
    /// The tool to call.
    pub verb: Verb,
    /// The task, for a verb that takes one.
    pub task: Option<TaskId>,
    /// Where a developer is to commit.
    place: Option<String>,
}

impl Hint {
    /// A call of a verb that takes no task.
    pub fn bare(verb: Verb) -> Self {
        Self { verb, task: None, place: None }
    }
}

impl Turn<'_> {
    /// The verbs that the member can apply to `task` now, sorted by name.
    pub fn valid_verbs(&self, task: &Task) -> Vec<Verb> {
        let mut verbs: Vec<_> =
            Verb::ALL.iter().copied().filter(|&verb| self.course(task, verb).is_some()).collect();
        verbs.sort_by_key(|verb| verb.as_str());
        verbs
    }

    /// The verb with which the member can bring `task` nearer its end, if there is one.
    pub fn due(&self, task: &Task) -> Option<Verb> {
        let is_due = |verb: &Verb| {
            self.course(task, *verb) == Some(Course::Forward) && self.is_worth_advising(task, *verb)
        };
        TABLE
            .iter()
            .filter(|row| row.course == Course::Forward)
            .filter_map(|row| row.verb())
            .find(is_due)
    }

    /// The member's best next call, after looking at `task`.
    pub fn next(&self, task: &Task) -> Hint {
        match self.due(task) {
            Some(verb) => {
                let place = match verb {
                    Verb::OpenPr | Verb::IAmDone => Some(where_to_commit(task)),
                    _ => None,
                };
                Hint { verb, task: Some(task.id), place }
            }
            None if task.status == Status::Blocked && task.is_held_by(&self.member.name) => {
                Hint::bare(Verb::IAmIdle)
            }
            None => Hint::bare(Verb::lookup(self.member.role)),
        }
    }

    /// Whether the member can give `task` a pull request.
    pub(crate) fn can_publish(&self, task: &Task) -> bool {
        self.member.may_open_pr && !task.is_restricted()
    }

    /// How `verb` would move the task, unless it would be refused or do nothing.
    fn course(&self, task: &Task, verb: Verb) -> Option<Course> {
        let is_denied = verb == Verb::OpenPr && !self.can_publish(task);
        if is_denied || !verb.is_for(self.member.role) {
            return None;
        }
        let request = Request::default();
        let row = self.admit(task, verb, &request).ok()?;
        if self.changes_nothing(row, task, &request) { None } else { Some(row.course) }
    }

    /// Whether a verb that is allowed is also worth advising.
    fn is_worth_advising(&self, task: &Task, verb: Verb) -> bool {
        let is_waiting = self.open_children().next().is_some();
        match verb {
            Verb::OpenPr => match &task.proposal {
                Some(proposal) => task.loops.is_rejected(&proposal.work.head),
                None => true,
            },
            Verb::Delegate => {
                let is_untouched =
                    self.children.iter().all(|child| child.status == Status::Cancelled);
                is_untouched || !task.issues.is_empty()
            }
            Verb::Resume => !is_waiting,
            Verb::Unblock => {
                self.member.role == Role::MainPm || task.queue() == Some(Queue::Blocked)
            }
            // Reached only where `complete` is refused: the task is this manager's own.
            Verb::Fail => !self.team.has(Role::MainPm),
            _ => true,
        }
    }
}

/// Hints name the branch, since the checkout may still be on that of the developer's last task.
fn where_to_commit(task: &Task) -> String {
    const NEW: &str = "commit on a branch of its own, made from the default branch";
    match (&task.work, &task.draft.ticket) {
        (Some(work), _) => format!("its branch is `{}`, so switch there to commit", work.branch),
        (None, Some(ticket)) => format!("{NEW} with the ticket `{}`", ticket.key),
        (None, None) => NEW.to_owned(),
    }
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = match self.verb {
            Verb::IWillWorkOn | Verb::IWillPlan => ("", " and your `plan`"),
            Verb::OpenPr => ("make the change and commit it, then ", ""),
            Verb::IAmDone => ("when the work is finished and committed, ", " and `notes`"),
            Verb::Pass => ("judge the evidence, then ", " and `notes`, or `fail` with `issues`"),
            Verb::IDocumented => ("write the documentation, then ", ", `notes` and `files`"),
            Verb::Fail => ("unless the operator is to approve it, take it back: ", " and `issues`"),
            Verb::Delegate => ("", " as the parent, once for each part of the work"),
            Verb::Complete | Verb::SubmitUp => ("if you are satisfied, ", " and `notes`"),
            Verb::Unblock => ("remove the obstacle, then ", ""),
            Verb::EscalateToCeo => ("if a person has to decide, ", " and a `reason`"),
            Verb::IAmIdle => ("there is nothing for you to do now: ", ""),
            _ => ("", ""),
        };
        write!(f, "{before}call `{}`", self.verb)?;
        if let Some(task) = self.task {
            write!(f, " with `{task}`{after}")?;
        }
        if let Some(place) = &self.place {
            write!(f, "; {place}")?;
        }
        Ok(())
    }
}
