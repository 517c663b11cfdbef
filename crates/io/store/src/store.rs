//! Finding, making and opening the database.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::AnyPool;
use tokio::sync::{OnceCell, Semaphore};

use crate::Location;
use crate::dialect::{Dialect, LOCK_TIMEOUT, probe};
use crate::error::{Result, StoreError};
use crate::transaction::{Handle, Reader, Transaction};

/// A store. Nothing is opened before it is used, and nothing is made before the first write.
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    location: Location,
    pool: OnceCell<AnyPool>,
    /// An empty store in memory, which answers reads until the real one exists.
    empty_pool: OnceCell<AnyPool>,
    /// This process's writers queue here, in order, and leave the other connections to readers.
    writer_slots: Arc<Semaphore>,
    folder_made: OnceCell<()>,
}

impl Store {
    /// The SQLite store in `folder`.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        let folder = folder.into();
        Self::new(Location::Folder(folder.clone()), folder)
    }

    /// The store at `location`. Where that is a URL, this machine's own files go in `folder`.
    pub fn new(location: Location, folder: PathBuf) -> Self {
        let folder = match &location {
            Location::Folder(own) => own.clone(),
            Location::Url(_) => folder,
        };
        Self {
            folder,
            writer_slots: Arc::new(Semaphore::new(location.dialect().writers())),
            location,
            pool: OnceCell::new(),
            empty_pool: OnceCell::new(),
            folder_made: OnceCell::new(),
        }
    }

    /// The folder for this machine's files, which exists after the first write.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Tells this machine from the others that share the store. It is empty for a store in a folder.
    pub fn machine(&self) -> Result<String> {
        if self.location.dialect() == Dialect::Sqlite {
            return Ok(String::new());
        }
        // The id is the target of a symbolic link. A link is created with its target in one step,
        // so processes that race to create it all read the same id.
        let link = self.folder.join("machine");
        let id = link.read_link().or_else(|_| {
            make_folder(&self.folder)?;
            let random = getrandom::u64().map_err(|cause| io::Error::other(cause.to_string()))?;
            let made = std::os::unix::fs::symlink(format!("{random:016x}"), &link);
            link.read_link().map_err(|unread| made.err().unwrap_or(unread))
        });
        let id = id.map_err(|cause| self.folder_error(cause))?;
        Ok(format!("{}:", id.display()))
    }

    /// Reads what has been committed. Writers do not hold this up.
    pub async fn read(&self) -> Result<Reader> {
        Ok(Reader(Handle::Plain(self.pool_to_read().await?.acquire().await?)))
    }

    /// Starts a transaction, waiting for other writers. Hold none across a subprocess or a request.
    pub async fn write(&self) -> Result<Transaction> {
        self.folder_made
            .get_or_try_init(|| async { make_folder(&self.folder) })
            .await
            .map_err(|cause| self.folder_error(cause))?;
        self.begin().await
    }

    /// Starts a transaction without making the folder.
    pub(crate) async fn begin(&self) -> Result<Transaction> {
        let acquire = Arc::clone(&self.writer_slots).acquire_owned();
        let Ok(Ok(slot)) = tokio::time::timeout(LOCK_TIMEOUT, acquire).await else {
            return Err(StoreError::Locked);
        };
        let begin = self.location.dialect().begin_writing();
        let transaction = self.pool().await?.begin_with(begin).await?;
        Ok(Transaction { reader: Reader(Handle::InTransaction(transaction)), _writer_slot: slot })
    }

    /// Reads the store as it is at one moment, however long that takes.
    pub(crate) async fn snapshot(&self) -> Result<Reader> {
        if !self.exists().await? {
            return self.read().await;
        }
        let begin = self.location.dialect().begin_snapshot();
        Ok(Reader(Handle::InTransaction(self.pool().await?.begin_with(begin).await?)))
    }

    fn folder_error(&self, cause: io::Error) -> StoreError {
        StoreError::Folder { folder: self.folder.clone(), cause }
    }

    fn file(&self) -> PathBuf {
        self.folder.join("qarail.db")
    }

    /// A store that cannot be reached is an error, so that it is never mistaken for an empty one.
    async fn exists(&self) -> Result<bool> {
        if self.pool.initialized() {
            return Ok(true);
        }
        match &self.location {
            Location::Url(url) => probe(url).await,
            Location::Folder(_) => {
                self.file().try_exists().map_err(|cause| self.folder_error(cause))
            }
        }
    }

    async fn pool_to_read(&self) -> Result<&AnyPool> {
        if self.exists().await? {
            self.pool.get_or_try_init(|| self.open()).await
        } else {
            self.empty_pool.get_or_try_init(|| Dialect::Sqlite.connect("sqlite::memory:", 1)).await
        }
    }

    async fn pool(&self) -> Result<&AnyPool> {
        // Asked only for its error, which tells why a database cannot be reached.
        self.exists().await?;
        self.pool.get_or_try_init(|| self.open()).await
    }

    async fn open(&self) -> Result<AnyPool> {
        const CONNECTIONS: u32 = 8;
        let url = match &self.location {
            Location::Url(url) => url.clone(),
            Location::Folder(_) => {
                let file = self.file();
                // It holds restricted findings, and SQLite would let every user read it. A failure
                // here means that it exists, or is for SQLite to report.
                let _ = File::options().write(true).create_new(true).mode(0o600).open(&file);
                let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
                format!("sqlite:{path}?mode=rwc")
            }
        };
        let started = Instant::now();
        loop {
            match self.location.dialect().connect(&url, CONNECTIONS).await {
                // SQLite does not wait when two processes give a new file its journal mode at once.
                Err(StoreError::Locked) if started.elapsed() < LOCK_TIMEOUT => {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                }
                result => return result,
            }
        }
    }
}

fn make_folder(folder: &Path) -> io::Result<()> {
    std::fs::create_dir_all(folder)?;
    // A folder that holds someone's files must not have them hidden from git.
    if folder.read_dir()?.next().is_none() {
        std::fs::write(folder.join(".gitignore"), "*\n")?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// This is the bundled SQLite's default, and nothing else guards it.
    #[tokio::test]
    async fn every_commit_is_synced_to_disk() {
        const FULL: u32 = 2;
        let folder = tempfile::tempdir().unwrap();
        let mut transaction = Store::in_folder(folder.path()).write().await.unwrap();
        assert_eq!(
            transaction.count(sqlx::query_scalar("PRAGMA synchronous")).await.unwrap(),
            FULL
        );
    }
}
