//! Reading the start of a file, replacing one in one step, and locking one.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

/// The first `limit` bytes of the file at `path`.
pub fn read_at_most(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Replaces the file at `path` in one step, making its folders where they are missing.
///
/// A reader sees the old bytes or the new, never a part. The file keeps its mode, and a link at
/// `path`, hard or symbolic, is replaced rather than written through.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    // The umask narrows this, as it does for any new file.
    let mode = Permissions::from_mode(0o666);
    let mut file =
        tempfile::Builder::new().prefix(".qarail-").permissions(mode).tempfile_in(folder)?;
    if let Ok(old) = fs::symlink_metadata(path)
        && old.is_file()
    {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}

/// An exclusive lock among tasks and processes. It is released on drop, or when its process dies.
#[derive(Debug)]
#[must_use = "the lock is released when this is dropped"]
pub struct FileLock(File);

impl FileLock {
    /// Takes the lock at `path`, waiting up to `timeout`. `None` means that it is still held.
    pub async fn acquire(path: &Path, timeout: Duration) -> io::Result<Option<Self>> {
        let file = File::options().create(true).append(true).open(path)?;
        let deadline = tokio::time::Instant::now() + timeout;
        // Polling, since a thread blocked on the lock could not be cancelled.
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self(file))),
                Err(TryLockError::Error(error)) => return Err(error),
                Err(TryLockError::WouldBlock) if tokio::time::Instant::now() >= deadline => {
                    return Ok(None);
                }
                Err(TryLockError::WouldBlock) => tokio::time::sleep(Duration::from_millis(5)).await,
            }
        }
    }
}

impl Drop for FileLock {
    // Closing is not enough: a child between its fork and its exec shares the open file.
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
