//! One piece of work on a stack, of which there is only one at a time.

use std::time::Duration;

use qarail_exec::FileLock;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::Result;
use crate::folder::{Lock, StackFolder};
use crate::record::Records;

/// One piece of work on a stack.
#[derive(Debug)]
pub struct Job {
    /// What the stack's [`Activity`] calls it.
    pub name: &'static str,
    /// When it has to be over. Waiting for the stack counts too.
    pub deadline: Instant,
    /// Is sent what is happening, each time that changes.
    pub progress: watch::Sender<String>,
}

impl Job {
    /// How long it is until the deadline.
    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Tells whoever waits for the job what is happening now.
    pub fn report(&self, step: impl Into<String>) {
        let step = step.into();
        if *self.progress.borrow() != step {
            self.progress.send_replace(step);
        }
    }

    /// Waits until no other job has the stack, in any process, and records that this one has.
    pub(crate) async fn begin(
        &self,
        folder: &StackFolder,
        records: &Records<'_>,
    ) -> Result<FileLock> {
        let lock = folder.lock(Lock::Job, self.time_left()).await?;
        records.update(|_, record| record.working = Some(self.name.to_owned())).await?;
        Ok(lock)
    }
}

/// Whether a [`Job`] has the stack.
#[derive(Debug)]
pub enum Activity {
    /// The last job came to its end.
    Idle,
    /// The job of this name is under way.
    Working(String),
    /// The job of this name was cut short by the end of its process.
    Interrupted(String),
}

impl Activity {
    pub(crate) async fn of(folder: &StackFolder, records: &Records<'_>) -> Result<Self> {
        let Some(job) = records.record().await?.working else { return Ok(Self::Idle) };
        let Some(_lock) = folder.try_lock(Lock::Job, Duration::ZERO).await? else {
            return Ok(Self::Working(job));
        };
        // The record is read again, since the job may have ended just before the lock was taken.
        match records.record().await?.working {
            Some(job) => Ok(Self::Interrupted(job)),
            None => Ok(Self::Idle),
        }
    }
}
