//! A temporary folder that is removed, and whose processes are ended, even if its owner is killed.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{io, thread};

use crate::leftovers::Marker;

const PREFIX: &str = "qarail-run-";
const LOCK: &str = "lock";

/// A private folder. It is removed on drop, or else by the next process that makes one.
#[derive(Debug)]
pub struct Scratch {
    folder: PathBuf,
    /// The system releases this when the process dies, which tells others that the folder is abandoned.
    _lock: File,
}

impl Scratch {
    /// Makes one in `parent`, and clears away those there whose owners have died.
    pub fn create(parent: &Path) -> io::Result<Self> {
        let parent = parent.canonicalize()?;
        for entry in fs::read_dir(&parent)?.flatten() {
            if entry.file_name().to_string_lossy().starts_with(PREFIX)
                && is_abandoned(&entry.path())
            {
                remove_with_processes(&entry.path());
            }
        }

        let mut builder = tempfile::Builder::new();
        let folder = builder.prefix(PREFIX).permissions(Permissions::from_mode(0o700));
        let folder = folder.tempdir_in(parent)?;
        // The file is locked before it gets its name, so that nobody sees it unlocked.
        let lock = tempfile::NamedTempFile::new_in(folder.path())?;
        lock.as_file().lock()?;
        let lock = lock.persist(folder.path().join(LOCK))?;
        Ok(Self { folder: folder.keep(), _lock: lock })
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_with_processes(&self.folder);
    }
}

fn is_abandoned(folder: &Path) -> bool {
    let is_own_folder = fs::symlink_metadata(folder).is_ok_and(|metadata| {
        metadata.is_dir() && metadata.uid() == rustix::process::geteuid().as_raw()
    });
    is_own_folder && File::open(folder.join(LOCK)).is_ok_and(|lock| lock.try_lock().is_ok())
}

fn remove_with_processes(folder: &Path) {
    Marker::of(folder).kill_marked();
    // The lock goes last, so that the next process finishes the work if this one is killed.
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name() != LOCK {
            let _ = remove_tree(&entry.path());
        }
    }
    let _ = remove_tree(folder);
}

/// Removes a file, a link or a folder, even where a job has made parts of it read-only.
pub fn remove_tree(path: &Path) -> io::Result<()> {
    // A process that has just been killed may still be writing.
    const ATTEMPTS: u32 = 5;
    let mut attempt = 1;
    loop {
        let removed = match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
            Ok(_) => fs::remove_file(path),
            Err(_) => Ok(()),
        };
        if removed.is_ok() || attempt == ATTEMPTS {
            return removed;
        }
        make_folders_writable(path);
        thread::sleep(Duration::from_millis(20) * (attempt - 1));
        attempt += 1;
    }
}

fn make_folders_writable(top: &Path) {
    let mut pending = vec![top.to_owned()];
    while let Some(folder) = pending.pop() {
        let _ = fs::set_permissions(&folder, Permissions::from_mode(0o700));
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                pending.push(entry.path());
            }
        }
    }
}
