//! Refs: where HEAD is, which branch is the default, and moving between branches.

use gix::bstr::ByteSlice;
use gix::state::InProgress;
use qarail_policy::Permit;
use qarail_policy::git::{CommitId, CreateBranch, SwitchBranch};

use crate::program::Git;
use crate::repo::commit_id;
use crate::{Repo, RepoError, Result};

/// Tried in turn where neither the config nor the remote names the default branch.
pub(crate) const USUAL_DEFAULT_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

/// What is checked out.
#[derive(Debug, Clone)]
pub struct Head {
    /// The branch that a commit would move, unless HEAD is detached.
    pub branch: Option<String>,
    /// Its commit, unless the branch is unborn.
    pub commit: Option<CommitId>,
}

impl Head {
    /// The branch, which must exist and have a commit.
    pub fn attached(self) -> Result<(String, CommitId)> {
        match (self.branch, self.commit) {
            (Some(branch), Some(commit)) => Ok((branch, commit)),
            (None, Some(commit)) => Err(RepoError::Detached(commit.short().to_owned())),
            (branch, None) => Err(RepoError::Unborn(branch.unwrap_or_default())),
        }
    }
}

/// The default branch.
#[derive(Debug, Clone)]
pub struct DefaultBranch {
    /// The short name, such as `main`.
    pub name: String,
    /// The commits that it is known to have reached.
    pub tips: Vec<CommitId>,
}

impl Repo {
    /// What is checked out.
    pub fn head(&self) -> Result<Head> {
        let (name, commit) = self.follow("HEAD")?;
        let branch = if name == "HEAD" { None } else { Some(branch_of(&name)) };
        Ok(Head { branch, commit })
    }

    /// The branch that `name` stands for, which is another if `name` is a symbolic ref.
    pub fn real_branch(&self, name: &str) -> String {
        match self.follow(&format!("refs/heads/{name}")) {
            Ok((target, _)) => branch_of(&target),
            Err(_) => name.to_owned(),
        }
    }

    /// The commit of the local branch `name`.
    pub fn tip(&self, name: &str) -> Result<CommitId> {
        self.commit_at(&format!("refs/heads/{name}")).ok_or(RepoError::NoBranch(name.to_owned()))
    }

    /// Where the remote's branch `name` stood when it was last fetched or pushed.
    pub fn tracked_tip(&self, name: &str) -> Option<CommitId> {
        // The remote's `HEAD` is stored among its branches, but is not one.
        if name == "HEAD" {
            return None;
        }
        self.commit_at(&self.tracking_ref(name))
    }

    /// The commits of the branch `name`: the remote's as last seen, and the local one.
    pub fn tips(&self, name: &str) -> Vec<CommitId> {
        self.tracked_tip(name).into_iter().chain(self.tip(name)).collect()
    }

    /// The local branches, in order.
    pub fn branches(&self) -> Result<Vec<String>> {
        let git = self.git();
        let references = git.references()?;
        let mut branches = Vec::new();
        for branch in references.local_branches()? {
            let branch = branch.map_err(RepoError::unreadable)?;
            branches.push(branch_of(&branch.name().as_bstr().to_str_lossy()));
        }
        Ok(branches)
    }

    /// The names of the remotes.
    pub fn remotes(&self) -> Vec<String> {
        self.git().remote_names().iter().map(ToString::to_string).collect()
    }

    /// The commit that `revision` names. A branch that only the remote has counts too.
    pub fn revision(&self, revision: &str) -> Result<CommitId> {
        if revision.starts_with('-') || revision.trim().is_empty() {
            return Err(RepoError::BadRevision(revision.to_owned()));
        }
        let git = self.git();
        let commit = |spec: &str| {
            let object = git.rev_parse_single(spec).ok()?.object().ok()?;
            commit_id(object.peel_to_kind(gix::object::Kind::Commit).ok()?.id).ok()
        };
        if let Some(commit) = commit(revision).or_else(|| self.tracked_tip(revision)) {
            return Ok(commit);
        }
        if revision == "HEAD" {
            // Fails with a better message if the branch has no commit yet.
            self.head()?.attached()?;
        }
        Err(RepoError::NoRevision(revision.to_owned()))
    }

    /// The remote's default branch, if a clone or a fetch has noted it in this repository.
    pub fn noted_default_branch(&self) -> Option<String> {
        let (name, _) = self.follow(&self.tracking_ref("HEAD")).ok()?;
        name.strip_prefix(&self.tracking_ref("")).filter(|name| *name != "HEAD").map(str::to_owned)
    }

    /// The default branch as this checkout knows it, given the one that the remote names.
    pub fn default_branch(&self, remote_default: Option<&str>) -> Result<DefaultBranch> {
        let named = self.settings.default_branch.as_deref().or(remote_default);
        let candidates = named.map_or(USUAL_DEFAULT_BRANCHES.to_vec(), |name| vec![name]);
        for name in candidates {
            let tips = self.tips(name);
            if !tips.is_empty() {
                return Ok(DefaultBranch { name: name.to_owned(), tips });
            }
        }
        Err(RepoError::DefaultBranchMissing(named.unwrap_or(USUAL_DEFAULT_BRANCHES[0]).to_owned()))
    }

    /// The default branch, by what this checkout has noted of the remote.
    pub fn known_default_branch(&self) -> Result<DefaultBranch> {
        self.default_branch(self.noted_default_branch().as_deref())
    }

    /// The merge, rebase or the like that a person has begun here.
    pub fn operation(&self) -> Option<&'static str> {
        Some(match self.git().state()? {
            InProgress::Merge => "merge",
            InProgress::Bisect => "bisection",
            InProgress::ApplyMailbox => "`git am`",
            InProgress::CherryPick | InProgress::CherryPickSequence => "cherry-pick",
            InProgress::Revert | InProgress::RevertSequence => "revert",
            InProgress::ApplyMailboxRebase | InProgress::Rebase | InProgress::RebaseInteractive => {
                "rebase"
            }
        })
    }

    /// Refuses while a person's merge, rebase or the like is under way.
    pub fn check_no_operation(&self) -> Result<()> {
        match self.operation() {
            Some(operation) => Err(RepoError::InProgress(operation)),
            None => Ok(()),
        }
    }

    /// Makes the branch and checks it out.
    pub async fn create_branch(&self, permit: Permit<CreateBranch<'_>>) -> Result<()> {
        let CreateBranch { branch, start, .. } = permit.redeem();
        if self.tip(branch).is_ok() {
            return Err(RepoError::BranchExists(branch.to_owned()));
        }
        let switch = self.switch().await?.args(["--no-track", "--create", branch, start.as_str()]);
        switch.run().await?;
        self.after_checkout(&start).await;
        Ok(())
    }

    /// Checks the branch out, making it from the remote's where only that exists.
    pub async fn switch_branch(&self, permit: Permit<SwitchBranch<'_>>) -> Result<()> {
        let branch = permit.redeem().branch;
        let switch = self.switch().await?;
        let (switch, tip) = match (self.tip(branch), self.tracked_tip(branch)) {
            (Ok(tip), _) => (switch.args(["--no-guess", "--", branch]), tip),
            (_, Some(tip)) => (switch.args(["--no-track", "--create", branch, tip.as_str()]), tip),
            (Err(error), None) => return Err(error),
        };
        switch.run().await.map_err(|error| self.explain_switch(branch, error))?;
        self.after_checkout(&tip).await;
        Ok(())
    }

    async fn switch(&self) -> Result<Git> {
        self.check_no_operation()?;
        self.wait_for_index().await?;
        // Git would otherwise overwrite an ignored file, such as `.env`, that the other branch tracks.
        let flags = ["--quiet", "--no-recurse-submodules", "--no-overwrite-ignore"];
        Ok(self.program("switch").args(flags))
    }

    fn explain_switch(&self, branch: &str, error: RepoError) -> RepoError {
        match self.worktree_of(branch) {
            Ok(Some(holder)) if *holder.path != *self.root => {
                RepoError::CheckedOutElsewhere { branch: branch.into(), worktree: holder.path }
            }
            _ => error,
        }
    }

    pub(crate) fn tracking_ref(&self, branch: &str) -> String {
        format!("refs/remotes/{}/{branch}", self.settings.remote)
    }

    fn commit_at(&self, full_name: &str) -> Option<CommitId> {
        self.follow(full_name).ok()?.1
    }

    /// Follows symbolic refs to the last name in the chain, and its commit if it exists.
    fn follow(&self, full_name: &str) -> Result<(String, Option<CommitId>)> {
        const DEPTH: usize = 5;
        let git = self.git();
        let mut name = full_name.to_owned();
        for _ in 0..=DEPTH {
            // gix also looks below `refs/tags` and the like for a name that it does not find.
            let found = git.try_find_reference(name.as_str())?;
            let Some(found) = found.filter(|found| found.name().as_bstr() == name.as_str()) else {
                return Ok((name, None));
            };
            match found.target() {
                gix::refs::TargetRef::Object(id) => return Ok((name, Some(commit_id(id)?))),
                gix::refs::TargetRef::Symbolic(next) => name = next.as_bstr().to_string(),
            }
        }
        Err(RepoError::Unreadable(format!("`{full_name}` is a loop of symbolic refs")))
    }
}

pub(crate) fn branch_of(full_name: &str) -> String {
    full_name.strip_prefix("refs/heads/").unwrap_or(full_name).to_owned()
}
