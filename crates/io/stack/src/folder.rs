//! A stack's folder in the state folder, and the locks in it.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use qarail_compose::Project;
use qarail_exec::FileLock;
use qarail_store::Store;

use crate::{Result, StackError};

/// The folder for one stack's locks and generated files.
#[derive(Debug, Clone)]
pub(crate) struct StackFolder(PathBuf);

/// What a lock is held for. Each works across processes, and ends with its holder.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Lock {
    /// Changing the stack.
    Job,
    /// Changing the flags or the clock, or relying on them.
    Switches,
    /// Asking a start that is under way to give up.
    TearDownRequest,
}

impl StackFolder {
    pub(crate) fn new(store: &Store, project: &Project) -> Self {
        Self(store.folder().join("env").join(project.name()))
    }

    pub(crate) fn exists(&self) -> bool {
        self.0.exists()
    }

    /// The folder with the files of the flags and the clock, which every service can read.
    pub(crate) fn switches(&self) -> PathBuf {
        self.0.join("switches")
    }

    /// The folder for the run's copy of the code that its containers mount.
    pub(crate) fn copy(&self) -> PathBuf {
        self.0.join("copy")
    }

    /// The folder for all that belongs to an application that is a process.
    pub(crate) fn process(&self) -> PathBuf {
        self.0.join("process")
    }

    /// Takes `lock`, and fails if another caller still holds it after `timeout`.
    pub(crate) async fn lock(&self, lock: Lock, timeout: Duration) -> Result<FileLock> {
        self.try_lock(lock, timeout).await?.ok_or(StackError::Busy)
    }

    /// Takes `lock`, or returns `None` if another caller still holds it after `timeout`.
    pub(crate) async fn try_lock(&self, lock: Lock, timeout: Duration) -> Result<Option<FileLock>> {
        let name = match lock {
            Lock::Job => "stack.lock",
            Lock::Switches => "switches.lock",
            Lock::TearDownRequest => "tear-down.lock",
        };
        fs::create_dir_all(&self.0).map_err(StackError::file(&self.0))?;
        FileLock::acquire(&self.0.join(name), timeout).await.map_err(StackError::file(&self.0))
    }
}
