//! The conditions that the table names. None changes anything.

use crate::refusal::{ensure, listed};
use crate::request::written;
use crate::{Refusal, Request, Role, Status, Task, Turn, Verb, Work};

const MAX_CHILDREN: usize = 12;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Gate {
    // On the task and the agent.
    Holder,
    Unheld,
    Suited,
    Ready,
    Free,
    NotAuthor,
    Inspected,
    Room,
    Approver,
    ChildrenEnded,
    TopLevel,
    Upward,
    NotHalted,
    // On what comes with the verb.
    Plan,
    Reason,
    Notes,
    Verdict,
    Issues,
    Files,
    NewCommit,
    Proposed,
}

impl Gate {
    /// Judges what no arguments could change.
    pub(crate) fn admits(self, turn: &Turn<'_>, task: &Task) -> Result<(), Refusal> {
        let (id, me, role) = (task.id, &turn.member.name, turn.member.role);
        let whose = || match &task.holder {
            Some(holder) => format!("`{id}` is held by `{holder}`"),
            None => format!("you do not hold `{id}`, and nobody does"),
        };
        match self {
            Self::Holder => ensure(task.is_held_by(me), || Refusal::forbidden(whose())),
            Self::Unheld => {
                ensure(task.holder.is_none() || task.is_held_by(me), || Refusal::state(whose()))
            }
            Self::Suited => {
                let is_suited = match role {
                    Role::Developer => !task.is_managed(),
                    Role::MainPm => task.parent.is_none(),
                    _ => task.meant_for != Some(Role::Developer),
                };
                ensure(is_suited || task.is_held_by(me), || {
                    Refusal::forbidden(format!("`{id}` is not work for a `{role}`"))
                })
            }
            Self::Ready => ensure(task.waits_for.is_empty(), || {
                Refusal::state(format!("`{id}` waits for {}", listed(&task.waits_for)))
            }),
            Self::Free => match turn.busy_with.filter(|other| *other != id) {
                Some(other) => Err(Refusal::state(format!(
                    "you hold `{other}`, and may hold one task at a time"
                ))),
                None => Ok(()),
            },
            Self::NotAuthor => ensure(!task.authors.contains(me), || {
                Refusal::forbidden(format!("you worked on `{id}`, so another agent must judge it"))
            }),
            Self::Inspected if task.holder.is_none() => Err(Refusal::gap(
                "qa_evidence_inspected",
                format!("you have not claimed the review of `{id}`"),
            )),
            Self::Inspected => Self::Holder.admits(turn, task),
            Self::Room => ensure(task.children.len() < MAX_CHILDREN, || {
                Refusal::state(format!("`{id}` has {MAX_CHILDREN} subtasks, which is the limit"))
            }),
            Self::Approver => may_approve(turn, task),
            Self::ChildrenEnded => {
                let open: Vec<_> = turn.open_children().collect();
                ensure(open.is_empty(), || {
                    let message = format!("`{id}` has open subtasks: {}", listed(&open));
                    Refusal::gap("subtasks not all terminal", message)
                })
            }
            Self::TopLevel => ensure(task.parent.is_none(), || {
                Refusal::state(format!("`{id}` is a subtask, which its managers decide"))
            }),
            Self::Upward => {
                let raised_by = task.block.as_ref().map(|block| block.raised_by);
                ensure(![Some(role), Some(Role::MainPm)].contains(&raised_by), || {
                    Refusal::state(format!("`{id}` has been escalated past you already"))
                })
            }
            Self::NotHalted => match &task.block {
                Some(block) if block.needs_operator => Err(Refusal::state(format!(
                    "`{id}` waits for the operator's `qarail task release`"
                ))),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Judges what came with `verb`.
    pub(crate) fn accepts(
        self,
        turn: &Turn<'_>,
        task: &Task,
        verb: Verb,
        request: &Request,
    ) -> Result<(), Refusal> {
        let settings = &turn.team.settings;
        let needs = |token: &str, name: &str, texts: &[String], least: usize| {
            let length: usize = written(texts).iter().map(|text| text.chars().count()).sum();
            match (length, least) {
                (0, ..=1) => Err(Refusal::gap(token, format!("`{name}` is empty"))),
                _ => ensure(length >= least, || {
                    Refusal::gap(token, format!("`{name}` needs {least} characters or more"))
                }),
            }
            .map_err(|gap| gap.advising(format!("call `{verb}` again, with that filled in")))
        };
        let notes = std::slice::from_ref(&request.notes);
        // With no branch to be found, what was handed in before is handed in again.
        let work = request.work.as_ref().or(task.work.as_ref());
        match self {
            Self::Plan if task.plan.is_none() => needs("plan", "plan", request.plan.as_slice(), 1),
            Self::Reason => needs("reason", "reason", std::slice::from_ref(&request.reason), 1),
            Self::Notes if verb == Verb::IDocumented => {
                needs("docs_notes>=min", "notes", notes, settings.min_notes_chars)
            }
            Self::Notes => needs("notes>=min", "notes", notes, settings.min_notes_chars),
            Self::Verdict => needs("qa_notes>=min", "notes", notes, settings.min_review_chars),
            Self::Issues => needs("issues", "issues", &request.issues, settings.min_review_chars),
            Self::Files => needs("files", "files", &request.files, 1),
            Self::NewCommit => match work.filter(|work| task.loops.bars(&work.head)) {
                Some(Work { branch, .. }) => {
                    let message = format!("`{branch}` is at the commit that failed its review");
                    Err(Refusal::gap("NO_COMMITS", message).advising(format!(
                        "switch to `{branch}`, commit a change for the issues and call \
                         `i_am_done` again, or call `i_am_blocked` if you dispute them"
                    )))
                }
                None => Ok(()),
            },
            // Otherwise a reviewer would be shown the proof of one commit and the diff of another.
            Self::Proposed => match task.proposal.as_ref().zip(work) {
                Some((proposal, work)) if proposal.work.head != work.head => {
                    Err(Refusal::gap("NO_PR", "the branch has moved since `open_pr`")
                        .advising("call `open_pr` again, and then `i_am_done`"))
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

/// A manager's task is the `main_pm`'s to approve. A manager closes its own only where nobody is
/// above it, and others have done the work.
fn may_approve(turn: &Turn<'_>, task: &Task) -> Result<(), Refusal> {
    let (id, me) = (task.id, &turn.member.name);
    let is_under_way = task.status == Status::InProgress;
    if is_under_way {
        Gate::Holder.admits(turn, task)?;
    } else if !task.is_submitted_by_manager() {
        return Ok(());
    }
    ensure(turn.member.role == Role::MainPm || !turn.team.has(Role::MainPm), || {
        Refusal::forbidden(format!("`{id}` is a manager's task, so the `main_pm` approves it"))
    })?;
    if !is_under_way && task.submitter.as_ref() != Some(me) {
        return Ok(());
    }
    let is_done_or_open = |child: &Task| child.status != Status::Cancelled;
    ensure(turn.children.iter().any(is_done_or_open), || {
        Refusal::gap("subtasks", format!("`{id}` is your own, and nobody has done a part of it"))
    })
}
