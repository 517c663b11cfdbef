//! The locks that let one call at a time change a working tree, or the list of worktrees.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use qarail_exec::FileLock;

use crate::{Repo, RepoError, Result};

/// It is in the git folder of one working tree, so each worktree has its own.
const CHECKOUT_FILE: &str = "qarail-checkout.lock";
const WORKTREES_FILE: &str = "qarail-worktrees.lock";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps every other call, in any process, from changing one working tree until it is dropped.
#[derive(Debug)]
pub struct CheckoutLock {
    _file: FileLock,
}

impl CheckoutLock {
    /// A value that stays the same for as long as no call takes the lock of the checkout at `root`.
    pub fn generation(root: &Path) -> Option<SystemTime> {
        let file = gix::open(root).ok()?.git_dir().join(CHECKOUT_FILE);
        file.metadata().ok()?.modified().ok()
    }
}

impl Repo {
    /// Waits for the lock of this working tree.
    pub async fn lock(&self) -> Result<CheckoutLock> {
        let path = self.git().git_dir().join(CHECKOUT_FILE);
        let file = acquire(path.clone()).await?;
        let touched = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        touched.map_err(|cause| RepoError::CannotLock { path, cause })?;
        Ok(CheckoutLock { _file: file })
    }

    /// Git fails on a worktree that another git has half made, so they are made one at a time.
    pub(crate) async fn lock_worktrees(&self) -> Result<FileLock> {
        acquire(self.common_dir().join(WORKTREES_FILE)).await
    }
}

async fn acquire(path: PathBuf) -> Result<FileLock> {
    match FileLock::acquire(&path, LOCK_TIMEOUT).await {
        Ok(Some(file)) => Ok(file),
        Ok(None) => Err(RepoError::Busy),
        Err(cause) => Err(RepoError::CannotLock { path, cause }),
    }
}
