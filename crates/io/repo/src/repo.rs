//! Opening a checkout. The other modules add their methods to [`Repo`].

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use gix::{ObjectId, Repository, ThreadSafeRepository};
use qarail_policy::git::CommitId;

use crate::{Memory, RepoError, Result};

/// How a [`Repo`] behaves.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The remote that branches are pushed to.
    pub remote: String,
    /// The default branch, if it is configured. It overrides the one that the remote names.
    pub default_branch: Option<String>,
    /// Whether the repository's hooks run.
    pub run_hooks: bool,
    /// How long one run of git, with its signer, hook or transfer, may take.
    pub deadline: Duration,
    /// What earlier work on this checkout has learnt.
    pub memory: Arc<Memory>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            remote: "origin".to_owned(),
            default_branch: None,
            run_hooks: false,
            deadline: Duration::from_secs(120),
            memory: Arc::default(),
        }
    }
}

/// A checkout. It reads git's config once, so open it anew for each piece of work.
#[derive(Debug, Clone)]
pub struct Repo {
    pub(crate) root: Arc<Path>,
    pub(crate) settings: Arc<Settings>,
    git: Arc<ThreadSafeRepository>,
}

impl Repo {
    /// Opens the checkout whose top is `root`. A repository that only encloses `root` will not do.
    pub fn open(root: &Path, settings: Settings) -> Result<Self> {
        let refuse = |cause: String| RepoError::NotACheckout { root: root.to_owned(), cause };
        let root = root.canonicalize().map_err(|error| refuse(error.to_string()))?;
        if !root.join(".git").exists() {
            return Err(refuse("it has no `.git`".to_owned()));
        }
        let options = gix::open::Options::default().config_overrides([
            // A replacement would show the rules one commit while a push sends another.
            "core.useReplaceRefs=false",
            // Like git, leave checking the index's checksum to `git fsck`.
            "index.skipHash=true",
        ]);
        let git = gix::open_opts(&root, options)?;
        // gix opens a repository whose refs are in a reftable, and then finds none of them.
        let format = git.config_snapshot().string("extensions.refStorage").map(|it| it.to_string());
        if let Some(format) = format
            && format != "files"
        {
            return Err(RepoError::RefFormat(format));
        }
        if git.workdir().and_then(|top| top.canonicalize().ok()).as_ref() != Some(&root) {
            return Err(refuse("git's config puts the working tree elsewhere".to_owned()));
        }
        Ok(Self { root: root.into(), settings: settings.into(), git: git.into_sync().into() })
    }

    /// The top of the working tree, with links resolved.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that every worktree of this repository shares.
    pub fn common_dir(&self) -> PathBuf {
        let folder = self.git().common_dir().to_owned();
        folder.canonicalize().unwrap_or(folder)
    }

    /// Git's folder for this worktree alone, which is removed with it.
    pub fn git_dir(&self) -> PathBuf {
        self.git().git_dir().to_owned()
    }

    /// Whether `git worktree add` made this checkout.
    pub fn is_linked_worktree(&self) -> bool {
        let git = self.git();
        git.git_dir() != git.common_dir()
    }

    /// A handle for reads that are quick whatever the size of the repository.
    pub(crate) fn git(&self) -> Repository {
        self.git.to_thread_local()
    }

    /// Runs `read` on a blocking thread, so that a slow one does not hold up other calls.
    pub(crate) async fn read<T: Send + 'static>(
        &self,
        read: impl FnOnce(&Self, &Repository) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let repo = self.clone();
        let task = tokio::task::spawn_blocking(move || read(&repo, &repo.git()));
        task.await.map_err(RepoError::unreadable)?
    }
}

pub(crate) fn object_id(commit: &CommitId) -> Result<ObjectId> {
    ObjectId::from_hex(commit.as_str().as_bytes()).map_err(RepoError::unreadable)
}

pub(crate) fn commit_id(hex: impl ToString) -> Result<CommitId> {
    let hex = hex.to_string();
    CommitId::from_hex(hex.trim()).ok_or(RepoError::NoRevision(hex))
}
