//! The checkout that a stack is built from, and that checks run on.

use std::collections::BTreeSet;
use std::time::SystemTime;

use qarail_context::{Context, ToolError};
use qarail_policy::git::{CommitId, Landmarks, RepoPath, Reserved};
use qarail_repo::{CheckoutLock, Comparison, FileState, Repo, RepoError};
use qarail_stack::{Files, Source};

/// A checkout with a commit, at one moment.
///
/// It is about the application's files only, so qarail's configuration and state never count.
#[derive(Debug)]
pub(crate) struct Worktree {
    repo: Repo,
    landmarks: Landmarks,
    lock_generation: Option<SystemTime>,
    pub(crate) head: CommitId,
    pub(crate) tree: String,
    pub(crate) branch: Option<String>,
    /// The files that differ from `head`, sorted.
    pub(crate) uncommitted_paths: Vec<String>,
}

impl Worktree {
    /// Returns `None` where the root is no repository, or has no commit.
    pub(crate) async fn find(context: &Context) -> Result<Option<Self>, ToolError> {
        let lock_generation = CheckoutLock::generation(context.state_dir());
        let repo = match context.repo() {
            Ok(repo) => repo,
            Err(RepoError::NotACheckout { .. }) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let head = repo.head()?;
        let Some(commit) = head.commit else { return Ok(None) };
        let landmarks = landmarks(context, &repo);

        // A file that git ignores still goes into a build, so one that an agent wrote counts too.
        let written = repo.working_changes(&commit, written_by_agents(context).await?).await?;
        let mut uncommitted: BTreeSet<_> = written.into_iter().map(|change| change.path).collect();
        uncommitted.extend(repo.status().await?.into_iter().map(|file| file.path));
        uncommitted.retain(|path| !landmarks.is_setup(path));

        Ok(Some(Self {
            tree: repo.tree(&commit)?,
            head: commit,
            branch: head.branch,
            uncommitted_paths: uncommitted.iter().map(RepoPath::to_string).collect(),
            lock_generation,
            landmarks,
            repo,
        }))
    }

    /// Whether a checkout that was clean no longer matches its commit. New files do not count,
    /// since tests may leave some behind.
    pub(crate) async fn has_changed(&self) -> Result<bool, ToolError> {
        for file in self.repo.status().await? {
            if file.unstaged != Some(FileState::Untracked) && !self.landmarks.is_setup(&file.path) {
                return Ok(true);
            }
        }
        Ok(self.repo.head()?.commit.as_ref() != Some(&self.head))
    }

    /// Every file that git tracks, or does not ignore.
    pub(crate) async fn files(&self) -> Result<Vec<String>, ToolError> {
        self.paths(Comparison::Worktree(None)).await
    }

    /// The files in which the commit differs from where it left the default branch's history.
    /// Returns `None` where no such place is known, as in a shallow clone.
    pub(crate) async fn changed_on_branch(&self) -> Result<Option<BTreeSet<String>>, ToolError> {
        let Ok(default_branch) = self.repo.known_default_branch() else { return Ok(None) };
        let mut bases = Vec::new();
        for tip in &default_branch.tips {
            if let Ok(base) = self.repo.merge_base(tip, &self.head).await {
                bases.push(base);
            }
        }
        let Some(base) = self.repo.newest(bases).await.pop() else { return Ok(None) };
        let paths = self.paths(Comparison::Commits(base, self.head.clone())).await?;
        Ok(Some(paths.into_iter().collect()))
    }

    async fn paths(&self, comparison: Comparison) -> Result<Vec<String>, ToolError> {
        let paths = self.repo.deltas(comparison).await?.into_iter().map(|delta| delta.path);
        Ok(paths.filter(|path| !self.landmarks.is_setup(path)).map(String::from).collect())
    }
}

/// What a stack needs to know of the code in the root, whose worktree is `worktree` if it has one.
pub(crate) async fn source(context: &Context, worktree: Option<&Worktree>) -> Source {
    let Some(worktree) = worktree else {
        // The root may still be a folder inside a repository, or on a branch with no commit.
        return Source { branch: qarail_repo::current_branch(context.root()).await, files: None };
    };
    let files = Files {
        tree: worktree.tree.clone(),
        uncommitted_paths: worktree.uncommitted_paths.clone(),
        lock_generation: worktree.lock_generation,
    };
    Source { branch: worktree.branch.clone(), files: Some(files) }
}

/// Where qarail's own files are in the checkout.
fn landmarks(context: &Context, repo: &Repo) -> Landmarks {
    let mut landmarks = Landmarks::default();
    let own = [(context.config_file(), Reserved::Config), (context.state_dir(), Reserved::State)];
    for (path, role) in own {
        if let Some(path) = repo.place(path)
            && !path.is_root()
        {
            landmarks.reserved.push((path, role));
        }
    }
    landmarks
}

/// The paths in this checkout that any agent has written.
async fn written_by_agents(context: &Context) -> Result<Vec<RepoPath>, ToolError> {
    let checkout = context.checkout_key()?;
    let caller = context.agent().name();
    let others: Vec<_> = context.config().agents.keys().filter(|name| *name != caller).collect();
    let by_caller = context.store().writes(&checkout, caller).await?;
    let by_others = context.store().authors(&checkout, &others).await?;
    Ok(by_caller.paths.into_iter().chain(by_others.into_keys()).collect())
}
