//! The conditions that the table names. None changes anything.

use qarail_fault::quoted_list;

use crate::request::non_blank;
use crate::{Refusal, Request, Role, Status, Task, Turn, Verb, Work};

const MAX_CHILDREN: usize = 12;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Gate {
    // Conditions on the task and the agent, for `check_state`.
    /// The agent holds the task.
    Holder,
    /// No other agent holds the task.
    Unheld,
    /// The task is work for the agent's role, or was handed to this agent.
    Suited,
    /// The task waits for no other task.
    Ready,
    /// The agent has claimed no other task.
    Free,
    /// The agent has not worked on the task as a developer.
    NotAuthor,
    /// The agent has claimed the review.
    Inspected,
    /// The task has room for another subtask.
    Room,
    /// The agent is a manager who may approve this task.
    Approver,
    /// Every subtask is completed or cancelled.
    ChildrenEnded,
    /// The task is not a subtask.
    TopLevel,
    /// The block was raised neither by the agent's own role nor by the `main_pm`.
    Upward,
    /// The block is not one that only the operator can lift.
    NotHalted,

    // Conditions on the verb's arguments, for `check_request`.
    /// There is a plan, in the request or from an earlier claim.
    Plan,
    /// `reason` is not blank.
    Reason,
    /// `notes` has at least `min_notes_chars` characters.
    Notes,
    /// `notes` has at least `min_review_chars` characters.
    Verdict,
    /// `issues` has at least `min_review_chars` characters in all.
    Issues,
    /// `files` names a file.
    Files,
    /// The commit is not the one that failed its review.
    NewCommit,
    /// The branch has not moved since `open_pr`. A restricted fix needs only a commit, and an agent
    /// that may open no pull request needs neither.
    Proposed,
}

impl Gate {
    /// Checks a condition on the task or the agent, which no arguments could satisfy. The gates on
    /// arguments pass here.
    pub(crate) fn check_state(self, turn: &Turn<'_>, task: &Task) -> Result<(), Refusal> {
        let id = task.id;
        let me = &turn.member.name;
        let role = turn.member.role;
        match self {
            Self::Holder if !task.is_held_by(me) => Err(Refusal::forbidden(describe_holder(task))),
            Self::Unheld if task.holder.is_some() && !task.is_held_by(me) => {
                Err(Refusal::invalid_state(describe_holder(task)))
            }
            Self::Suited if !is_work_for(role, task) && !task.is_held_by(me) => {
                Err(Refusal::forbidden(format!("`{id}` is not work for a `{role}`")))
            }
            Self::Ready if !task.waits_for.is_empty() => Err(Refusal::invalid_state(format!(
                "`{id}` waits for {}",
                quoted_list(&task.waits_for)
            ))),
            Self::Free => match turn.busy_with {
                Some(other) if other != id => Err(Refusal::invalid_state(format!(
                    "you hold `{other}`, and may hold one task at a time"
                ))),
                _ => Ok(()),
            },
            Self::NotAuthor if task.authors.contains(me) => Err(Refusal::forbidden(format!(
                "you worked on `{id}`, so another agent must judge it"
            ))),
            Self::Inspected if task.holder.is_none() => Err(Refusal::gap(
                "qa_evidence_inspected",
                format!("you have not claimed the review of `{id}`"),
            )),
            Self::Inspected => Self::Holder.check_state(turn, task),
            Self::Room if task.children.len() >= MAX_CHILDREN => Err(Refusal::invalid_state(
                format!("`{id}` has {MAX_CHILDREN} subtasks, which is the limit"),
            )),
            Self::Approver => may_approve(turn, task),
            Self::ChildrenEnded => {
                let open: Vec<_> = turn.open_children().collect();
                if open.is_empty() {
                    return Ok(());
                }
                let message = format!("`{id}` has open subtasks: {}", quoted_list(&open));
                Err(Refusal::gap("subtasks not all terminal", message))
            }
            Self::TopLevel if task.parent.is_some() => Err(Refusal::invalid_state(format!(
                "`{id}` is a subtask, which its managers decide"
            ))),
            Self::Upward => match &task.block {
                Some(block) if block.raised_by == role || block.raised_by == Role::MainPm => {
                    let message = format!("`{id}` has been escalated past you already");
                    Err(Refusal::invalid_state(message))
                }
                _ => Ok(()),
            },
            Self::NotHalted => match &task.block {
                Some(block) if block.needs_operator => Err(Refusal::invalid_state(format!(
                    "`{id}` waits for the operator's `qarail task release`"
                ))),
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }

    /// Checks a condition on the arguments of `verb`. Every other gate passes here.
    pub(crate) fn check_request(
        self,
        turn: &Turn<'_>,
        task: &Task,
        verb: Verb,
        request: &Request,
    ) -> Result<(), Refusal> {
        let settings = &turn.team.settings;
        // `token` goes into the refusal's `missing`, and `name` is the argument that holds `texts`.
        let require = |token: &str, name: &str, texts: &[String], min_chars: usize| {
            let length: usize = non_blank(texts).iter().map(|text| text.chars().count()).sum();
            let message = if length == 0 && min_chars <= 1 {
                format!("`{name}` is empty")
            } else if length < min_chars {
                format!("`{name}` needs {min_chars} characters or more")
            } else {
                return Ok(());
            };
            Err(Refusal::gap(token, message)
                .with_remedy(format!("call `{verb}` again, with that filled in")))
        };
        let notes = std::slice::from_ref(&request.notes);
        // A request that found no branch hands in the same commit as last time.
        let work = request.work.as_ref().or(task.work.as_ref());
        match self {
            Self::Plan if task.plan.is_none() => {
                require("plan", "plan", request.plan.as_slice(), 1)
            }
            Self::Reason => require("reason", "reason", std::slice::from_ref(&request.reason), 1),
            Self::Notes if verb == Verb::IDocumented => {
                require("docs_notes>=min", "notes", notes, settings.min_notes_chars)
            }
            Self::Notes => require("notes>=min", "notes", notes, settings.min_notes_chars),
            Self::Verdict => require("qa_notes>=min", "notes", notes, settings.min_review_chars),
            Self::Issues => require("issues", "issues", &request.issues, settings.min_review_chars),
            Self::Files => require("files", "files", &request.files, 1),
            Self::NewCommit => match work {
                Some(Work { branch, head, .. }) if task.loops.is_rejected(head) => {
                    let message = format!("`{branch}` is at the commit that failed its review");
                    Err(Refusal::gap("NO_COMMITS", message).with_remedy(format!(
                        "switch to `{branch}`, commit a change for the issues and call \
                         `i_am_done` again, or call `i_am_blocked` if you dispute them"
                    )))
                }
                _ => Ok(()),
            },
            // Otherwise a reviewer would be shown the proof of one commit and the diff of another.
            Self::Proposed => match (&task.proposal, work) {
                (Some(proposal), Some(work)) if proposal.work.head != work.head => {
                    Err(Refusal::gap("NO_PR", "the branch has moved since `open_pr`")
                        .with_remedy("call `open_pr` again, and then `i_am_done`"))
                }
                (None, None) if turn.member.may_open_pr => {
                    Err(Refusal::gap("NO_COMMITS", "no branch holds a commit for this task")
                        .with_remedy(
                            "commit your work on a branch of its own, or call `i_am_blocked`",
                        ))
                }
                (None, Some(_)) if turn.can_publish(task) => {
                    Err(Refusal::gap("NO_PR", "the work has no pull request")
                        .with_remedy("call `open_pr`, and then `i_am_done`"))
                }
                _ => Ok(()),
            },
            _ => Ok(()),
        }
    }
}

fn describe_holder(task: &Task) -> String {
    let id = task.id;
    match &task.holder {
        Some(holder) => format!("`{id}` is held by `{holder}`"),
        None => format!("you do not hold `{id}`, and nobody does"),
    }
}

fn is_work_for(role: Role, task: &Task) -> bool {
    match role {
        Role::Developer => !task.is_managed(),
        Role::MainPm => task.parent.is_none(),
        _ => task.meant_for != Some(Role::Developer),
    }
}

/// Any manager may approve a developer's work. A manager's work needs the `main_pm`, if the team
/// has one. A manager may approve its own task only if it delegated some of the work.
fn may_approve(turn: &Turn<'_>, task: &Task) -> Result<(), Refusal> {
    let id = task.id;
    let is_under_way = task.status == Status::InProgress;
    if is_under_way {
        Gate::Holder.check_state(turn, task)?;
    } else if !task.is_submitted_by_manager() {
        return Ok(());
    }
    if turn.member.role != Role::MainPm && turn.team.has(Role::MainPm) {
        let message = format!("`{id}` is a manager's task, so the `main_pm` approves it");
        return Err(Refusal::forbidden(message));
    }
    let is_own = is_under_way || task.submitter.as_ref() == Some(&turn.member.name);
    let has_delegated = turn.children.iter().any(|child| child.status != Status::Cancelled);
    if is_own && !has_delegated {
        let message = format!("`{id}` is your own, and nobody has done a part of it");
        return Err(Refusal::gap("subtasks", message));
    }
    Ok(())
}
