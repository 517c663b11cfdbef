//! The lock that lets one call at a time change or test the checkout.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, SystemTime};

use qarail_exec::FileLock;

use crate::{RepoError, Result};

const FILE: &str = "checkout.lock";
const LOCK_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps every other call, in any process, from changing the checkout until it is dropped.
#[derive(Debug)]
pub struct CheckoutLock {
    _file: FileLock,
}

impl CheckoutLock {
    /// Waits for the lock, whose file is in `state_dir`.
    pub async fn acquire(state_dir: &Path) -> Result<Self> {
        let path = state_dir.join(FILE);
        let unusable = |cause| RepoError::CannotLock { path: path.clone(), cause };
        let Some(file) = FileLock::acquire(&path, LOCK_TIMEOUT).await.map_err(unusable)? else {
            return Err(RepoError::Busy);
        };
        File::open(&path)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .map_err(unusable)?;
        Ok(Self { _file: file })
    }

    /// A value that stays the same for as long as no call takes the lock.
    pub fn generation(state_dir: &Path) -> Option<SystemTime> {
        state_dir.join(FILE).metadata().ok()?.modified().ok()
    }
}
