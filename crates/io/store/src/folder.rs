//! The state folder: making it, moving an earlier one into its place, and the notes that it keeps
//! beside the database.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use sha2::{Digest, Sha256};

use crate::error::{Result, StoreError};
use crate::{Location, RunName};

pub(crate) const DATABASE: &str = "qarail.db";
const MACHINE: &str = "machine";

#[derive(Debug)]
pub(crate) struct StateFolder {
    pub(crate) path: PathBuf,
    /// The folders in which release 1 may have kept this state.
    pub(crate) earlier: Vec<PathBuf>,
    /// Set once no earlier folder is left to move.
    is_settled: OnceLock<()>,
    /// The run that this process last worked in, with the lock that shows it.
    attended: Mutex<Option<(RunName, File)>>,
}

impl StateFolder {
    pub(crate) fn new(path: PathBuf) -> Self {
        Self { path, earlier: Vec::new(), is_settled: OnceLock::new(), attended: Mutex::default() }
    }

    pub(crate) fn error(&self, cause: io::Error) -> StoreError {
        StoreError::Folder { folder: self.path.clone(), cause }
    }

    /// Moves the earlier folder here, if there is one. That is one rename, so a kill cannot split it.
    pub(crate) fn settle(&self, location: &Location) -> Result<()> {
        if self.is_settled.get().is_some() {
            return Ok(());
        }
        if let Location::Url(_) = location {
            // With a shared database, a folder holds only this machine's id, and any one will do.
            if !self.path.exists()
                && let Some(earlier) =
                    self.earlier.iter().find(|folder| folder.join(MACHINE).is_symlink())
            {
                let _ = self.move_here(earlier);
            }
            let _ = self.is_settled.set(());
            return Ok(());
        }

        let holds_state = |folder: &Path| folder.join(DATABASE).exists();
        // This order does not count a folder twice while another process moves it.
        let is_here = holds_state(&self.path);
        let mut found: Vec<_> = self.earlier.iter().filter(|folder| holds_state(folder)).collect();
        match found[..] {
            [] => {}
            [only] if !is_here => {
                // Renaming a link would leave the store behind, and break the link if it is relative.
                let moved = if only.is_symlink() {
                    Err(io::Error::other("it is a link"))
                } else {
                    self.move_here(only)
                };
                if let Err(cause) = moved
                    && holds_state(only)
                {
                    return Err(StoreError::NotMoved {
                        from: only.clone(),
                        to: self.path.clone(),
                        cause,
                    });
                }
            }
            _ => {
                if is_here {
                    found.insert(0, &self.path);
                }
                let folders = found.iter().map(|folder| folder.display().to_string());
                return Err(StoreError::Several(folders.collect()));
            }
        }
        let _ = self.is_settled.set(());
        Ok(())
    }

    fn move_here(&self, earlier: &Path) -> io::Result<()> {
        if let Some(parent) = self.path.parent() {
            fs::create_dir_all(parent)?;
        }
        fs::rename(earlier, &self.path)
    }

    pub(crate) fn make(&self) -> Result<()> {
        let make = || {
            fs::create_dir_all(&self.path)?;
            // A folder that holds someone's files must not have them hidden from git.
            if self.path.read_dir()?.next().is_none() {
                fs::write(self.path.join(".gitignore"), "*\n")?;
            }
            Ok(())
        };
        make().map_err(|cause| self.error(cause))
    }

    /// The file whose presence says that the store at `location` has been written to. It tells a store
    /// that was lost from one that is yet to be made.
    pub(crate) fn witness(&self, location: &Location) -> PathBuf {
        let Location::Url(url) = location else {
            // In git's folder there is room beside it, where the witness outlasts the whole folder.
            let is_in_git = !self.earlier.is_empty();
            return if is_in_git {
                self.path.with_extension("was-made")
            } else {
                self.path.join("store-was-made")
            };
        };
        let mut address = url.split('?').next().unwrap_or(url).to_owned();
        for password in location.passwords() {
            address = address.replace(&format!(":{password}@"), "@");
        }
        self.path.join(format!("store-was-made-{}", short_digest(&address)))
    }

    /// The random id of this machine.
    pub(crate) fn machine(&self) -> Result<String> {
        // The id is the target of a symbolic link. A link is created with its target in one step,
        // so processes that race to create it all read the same id.
        let link = self.path.join(MACHINE);
        if !link.is_symlink() {
            self.make()?;
            let random = getrandom::u64().map_err(StoreError::NoRandomness)?;
            if let Err(cause) = std::os::unix::fs::symlink(format!("{random:016x}"), &link)
                && !link.is_symlink()
            {
                return Err(self.error(cause));
            }
        }
        Ok(link.read_link().map_err(|cause| self.error(cause))?.display().to_string())
    }

    /// Shows that this process works in `run`, until it ends or works in another.
    pub(crate) fn attend(&self, run: &RunName) -> io::Result<()> {
        let mut attended = self.attended.lock().unwrap_or_else(PoisonError::into_inner);
        if attended.as_ref().is_none_or(|(current, _)| current != run) {
            let lock = File::create(self.attendance(run.as_str()))?;
            lock.lock_shared()?;
            *attended = Some((run.clone(), lock));
        }
        Ok(())
    }

    pub(crate) fn is_attended(&self, run: &str) -> bool {
        File::open(self.attendance(run)).is_ok_and(|lock| lock.try_lock().is_err())
    }

    fn attendance(&self, run: &str) -> PathBuf {
        self.path.join(format!("run-{}.lock", short_digest(run)))
    }
}

fn short_digest(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..8])
}
