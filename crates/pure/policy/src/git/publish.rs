//! Rules for pushing a branch and opening a pull request.

use qarail_fault::Fault;

use super::change::check_no_credential;
use super::{CommitId, FileChange, History, Landmarks, PastCommit, Spending};
use crate::permit::Judge;
use crate::{Agent, Denial, ProofStatus};

/// Publishing a branch at one commit.
#[derive(Debug)]
pub struct Push<'a> {
    landmarks: &'a Landmarks,
    /// The branch, which has the same name on the remote.
    pub branch: &'a str,
    /// The commit that the remote's branch moves to.
    pub head: CommitId,
    /// Everything between the remote's default branch and `head`.
    pub history: History,
    /// Whether the branch or one of its commits is bound to a restricted ticket, or names one.
    pub restricted: bool,
    /// How far `head` is proven to fix the branch's ticket.
    pub proof_status: ProofStatus,
    /// Whether the branch has a pull request, which would show `head` at once.
    pub is_proposed: bool,
    /// A commit of `history` that a person made on a branch of their own, and has not pushed.
    pub persons_commit: Option<CommitId>,
    /// Whether the repository's `pre-push` hook would be passed over without the operator's leave.
    pub skips_hook: bool,
}

impl<'a> Push<'a> {
    /// A push of `branch`, which is bound to no ticket, at `head`.
    pub fn new(
        landmarks: &'a Landmarks,
        branch: &'a str,
        head: CommitId,
        history: History,
        restricted: bool,
    ) -> Self {
        Self {
            landmarks,
            branch,
            head,
            history,
            restricted,
            proof_status: ProofStatus::NoTicket,
            is_proposed: false,
            persons_commit: None,
            skips_hook: false,
        }
    }

    /// Refuses an agent that may never publish.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        let what = "push or open pull requests";
        Denial::unless(agent.policy().may_open_pr, agent, "may_open_pr", what)?;
        super::CreateBranch::admit(agent)
    }

    fn judge_commit(&self, agent: &Agent, commit: &PastCommit) -> Result<(), Denial> {
        check_no_credential(&commit.message, commit.holds_secret, "the message")?;
        for change in &commit.changes {
            if self.landmarks.is_carried(agent, commit, change) {
                self.landmarks.check_not_reserved(&change.path)?;
                change.judge_content()?;
            } else {
                self.judge_change(agent, change)?;
            }
        }
        Ok(())
    }

    fn judge_change(&self, agent: &Agent, change: &FileChange) -> Result<(), Denial> {
        self.landmarks.may_write(agent, &change.path)?;
        change.judge_content()
    }
}

impl Judge for Push<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        Self::admit(agent)?;
        self.landmarks.may_work_on(agent, self.branch)?;
        if self.restricted {
            return Err(Denial::new(
                Denial::RESTRICTED_TICKET,
                format!("publishing `{}` would disclose a restricted ticket", self.branch),
                "keep the commits local, and report the branch so that a person can release the fix",
            ));
        }
        for commit in self.history.commits.iter().rev() {
            let place = format!("commit {}", commit.id.short());
            self.judge_commit(agent, commit).map_err(|denial| in_history(&place, &denial))?;
        }
        for change in &self.history.unlisted {
            self.judge_change(agent, change).map_err(|denial| in_history("a merge", &denial))?;
        }
        if let Some(commit) = &self.persons_commit {
            return Err(Denial::new(
                "persons_work",
                format!(
                    "`{}` holds commit {}, which a person made and has not pushed",
                    self.branch,
                    commit.short()
                ),
                "call `create_branch` with `worktree: true`, and make your change there; or wait \
                 until they have pushed it",
            ));
        }
        Spending::of(agent, self.landmarks, &self.history).judge(agent)?;
        if self.is_proposed || self.proof_status == ProofStatus::NoTicket {
            self.proof_status.judge_draft(agent)?;
        }
        if self.skips_hook {
            return Err(Denial::new(
                "pre_push_hook",
                "the repository has a `pre-push` hook that may stop this push, and hooks are off",
                "ask the operator to set `vcs.run_hooks` or `vcs.skip_pre_push_hook`, or to push \
                 the branch",
            ));
        }
        Ok(())
    }
}

/// Restates `denial` for a change that is already committed at `place`. It needs another remedy,
/// since a push publishes that commit even if a later one undoes it.
fn in_history(place: &str, denial: &Denial) -> Denial {
    Denial::new(
        denial.rule().unwrap_or("history"),
        format!("{place} cannot be published: {denial}"),
        "call `create_branch` from the remote's default branch and redo the permitted changes \
         there, or leave this branch for a person to push",
    )
}

/// Opening a pull request. Every rule of a push applies, since it shows the same commits.
#[derive(Debug)]
pub struct OpenPullRequest<'a> {
    /// The branch and its commits.
    pub push: Push<'a>,
    /// Whether it is a draft.
    pub draft: bool,
    /// Whether its title or text names a restricted ticket.
    pub names_restricted: bool,
}

impl<'a> OpenPullRequest<'a> {
    /// A pull request for what `push` publishes.
    pub fn new(push: Push<'a>, draft: bool) -> Self {
        Self { push: Push { is_proposed: true, ..push }, draft, names_restricted: false }
    }

    /// Refuses a pull request that is not a draft, unless `agent` may open one.
    pub fn check_draft(agent: &Agent, draft: bool) -> Result<(), Denial> {
        if draft || agent.policy().may_open_ready_pr {
            return Ok(());
        }
        Err(Denial::new(
            "may_open_ready_pr",
            format!("agent `{}` may open only draft pull requests", agent.name()),
            "leave `draft` out; a person marks the pull request ready",
        ))
    }
}

impl Judge for OpenPullRequest<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.push.judge(agent)?;
        if self.names_restricted {
            let reason = "the title or the body names a restricted ticket";
            let remedy = "take out its key, and whatever tells of it";
            return Err(Denial::new(Denial::RESTRICTED_TICKET, reason, remedy));
        }
        Self::check_draft(agent, self.draft)?;
        if !self.draft
            && matches!(self.push.proof_status, ProofStatus::Review { .. } | ProofStatus::SeenFixed)
        {
            let reason = "the verdict is `review`, which allows only a draft";
            return Err(Denial::new("proof", reason, "leave `draft` out"));
        }
        Ok(())
    }
}
