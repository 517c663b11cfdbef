//! The checkout that a stack is built from.

use std::collections::BTreeSet;

use qarail_context::{Context, ToolError};
use qarail_policy::git::{CommitId, Landmarks, RepoPath, Reserved};
use qarail_repo::{Comparison, FileState, Repo, RepoError};

/// A checkout with a commit, at one moment.
#[derive(Debug)]
pub(crate) struct Worktree {
    repo: Repo,
    landmarks: Landmarks,
    pub(crate) head: CommitId,
    pub(crate) tree: String,
    pub(crate) branch: Option<String>,
    /// The application's files that differ from `head`.
    pub(super) uncommitted: BTreeSet<RepoPath>,
}

impl Worktree {
    /// `None` where the root is no repository, or has no commit.
    pub(crate) async fn find(context: &Context) -> Result<Option<Self>, ToolError> {
        let repo = match context.repo() {
            Err(RepoError::NotACheckout { .. }) => return Ok(None),
            repo => repo?,
        };
        let head = repo.head()?;
        let (Some(commit), branch) = (head.commit, head.branch) else { return Ok(None) };
        let mut landmarks = Landmarks::default();
        let own =
            [(context.config_file(), Reserved::Config), (context.state_dir(), Reserved::State)];
        let own = own.into_iter().filter_map(|(path, role)| Some((repo.place(path)?, role)));
        landmarks.reserved.extend(own.filter(|(path, _)| !path.is_root()));

        // A file that git ignores still goes into a build, so one that an agent wrote counts too.
        let me = context.agent().name();
        let checkout = context.checkout_key()?;
        let own = context.store().writes(&checkout, me).await?;
        let agents: Vec<_> = context.config().agents.keys().filter(|name| *name != me).collect();
        let others = context.store().authors(&checkout, &agents).await?;
        let written = own.paths.into_iter().chain(others.into_keys()).collect();
        let written = repo.working_changes(&commit, written).await?.into_iter().map(|it| it.path);
        let changed = repo.status().await?.into_iter().map(|file| file.path).chain(written);
        let uncommitted = changed.filter(|path| !landmarks.is_setup(path)).collect();
        Ok(Some(Self {
            tree: repo.tree(&commit)?,
            head: commit,
            branch,
            uncommitted,
            landmarks,
            repo,
        }))
    }

    /// The paths that keep the working tree from being the commit.
    pub(crate) fn dirt(&self) -> Vec<String> {
        self.uncommitted.iter().map(RepoPath::to_string).collect()
    }

    /// Whether a tree that was clean is no longer its commit. Tests may leave new files behind.
    pub(crate) async fn has_moved(&self) -> Result<bool, ToolError> {
        let changed = self.repo.status().await?.into_iter();
        let mut tracked = changed.filter(|file| file.unstaged != Some(FileState::Untracked));
        Ok(tracked.any(|file| !self.landmarks.is_setup(&file.path))
            || self.repo.head()?.commit.as_ref() != Some(&self.head))
    }

    /// Every file that git tracks, or does not ignore.
    pub(crate) async fn files(&self) -> Result<Vec<String>, ToolError> {
        self.paths(Comparison::Worktree(None)).await
    }

    /// The files in which the commit differs from where it left the default branch's history.
    /// `None` where no such place is known, as in a shallow clone.
    pub(crate) async fn changes(&self) -> Result<Option<BTreeSet<String>>, ToolError> {
        let mut bases = Vec::new();
        for tip in self
            .repo
            .known_default_branch()
            .into_iter()
            .flat_map(|default_branch| default_branch.tips)
        {
            bases.extend(self.repo.merge_base(&tip, &self.head).await);
        }
        let Some(base) = self.repo.newest(bases).await.pop() else { return Ok(None) };
        let changes = self.paths(Comparison::Commits(base, self.head.clone())).await?;
        Ok(Some(changes.into_iter().collect()))
    }

    async fn paths(&self, comparison: Comparison) -> Result<Vec<String>, ToolError> {
        let paths = self.repo.deltas(comparison).await?.into_iter().map(|delta| delta.path);
        Ok(paths.filter(|path| !self.landmarks.is_setup(path)).map(String::from).collect())
    }
}
