//! Finding, making and opening the database.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use tokio::sync::OnceCell;

use crate::connection::Connection;
use crate::dialect::Dialect;
use crate::error::{Result, StoreError};
use crate::folder::{DATABASE, StateFolder};
use crate::pool::{Pool, Purpose};
use crate::transaction::{Reader, Transaction};
use crate::{Location, RunName, postgres_url, schema};

/// A store. Nothing is opened before it is used, and nothing is made before the first write.
#[derive(Debug)]
pub struct Store {
    folder: StateFolder,
    location: Location,
    pool: OnceCell<Arc<Pool>>,
    /// The inode of the file that the pool has open. SQLite would go on writing to a deleted one.
    inode: OnceLock<u64>,
    /// An empty store in memory, which answers reads until the real one exists.
    empty_pool: OnceLock<Arc<Pool>>,
    is_made: OnceCell<()>,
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
            folder: StateFolder::new(folder),
            location,
            pool: OnceCell::new(),
            inode: OnceLock::new(),
            empty_pool: OnceLock::new(),
            is_made: OnceCell::new(),
        }
    }

    /// On first use, the store is moved in from the one of `folders` that holds it. If several hold
    /// one, every use is refused.
    #[must_use]
    pub fn formerly_in(mut self, folders: Vec<PathBuf>) -> Self {
        self.folder.earlier = folders;
        self
    }

    /// The folder for this machine's files, which exists after the first write.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// Tells this machine from the others that share the store. It is empty for a store in a folder.
    pub fn machine(&self) -> Result<String> {
        if self.dialect() == Dialect::Sqlite {
            return Ok(String::new());
        }
        self.folder.settle(&self.location)?;
        Ok(format!("{}:", self.folder.machine()?))
    }

    /// Shows that this process works in `run`, until it ends or works in another. Before the first
    /// write there is no folder to show that in, and nothing of the run to protect.
    pub fn attend(&self, run: &RunName) {
        let _ = self.folder.attend(run);
    }

    /// Whether a live process on this machine works in `run`.
    pub fn is_attended(&self, run: &str) -> bool {
        self.folder.is_attended(run)
    }

    /// Reads what has been committed. Writers do not hold this up.
    pub async fn read(&self) -> Result<Reader> {
        Ok(Reader(self.pool_to_read().await?.lend(Purpose::Reading).await?))
    }

    /// Starts a transaction, once no other is under way. Hold none across a subprocess or a request.
    pub async fn write(&self) -> Result<Transaction> {
        self.is_made.get_or_try_init(|| self.make()).await?;
        self.begin().await
    }

    /// A connection for a statement that only adds.
    pub(crate) async fn connection_to_add(&self) -> Result<Connection> {
        self.is_made.get_or_try_init(|| self.make()).await?;
        self.pool().await?.lend(Purpose::Adding).await
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.location.dialect()
    }

    async fn make(&self) -> Result<()> {
        self.folder.settle(&self.location)?;
        self.folder.make()?;
        self.pool().await?;
        fs::write(self.folder.witness(&self.location), "").map_err(|cause| self.folder.error(cause))
    }

    /// Starts a transaction without making the folder.
    pub(crate) async fn begin(&self) -> Result<Transaction> {
        let mut connection = self.pool().await?.lend(Purpose::Transaction).await?;
        schema::begin_in_own_version(&mut connection).await?;
        Ok(Transaction { reader: Reader(connection), last_statements: String::new() })
    }

    /// Reads the store as it is at one moment, however long that takes.
    pub(crate) async fn snapshot(&self) -> Result<Reader> {
        let mut reader = self.read().await?;
        let connection = reader.connection();
        connection.begin(connection.dialect().begin_snapshot().to_owned()).await?;
        Ok(reader)
    }

    fn file(&self) -> PathBuf {
        self.folder().join(DATABASE)
    }

    /// A store that is lost or cannot be reached is an error, so that it is never mistaken for an
    /// empty one.
    async fn exists(&self) -> Result<bool> {
        self.folder.settle(&self.location)?;
        if self.pool.initialized() && self.dialect() == Dialect::Postgres {
            return Ok(true);
        }
        // The witness is written after the store is made, so it has to be looked for first.
        let witness = self.folder.witness(&self.location);
        let was_made = self.pool.initialized() || witness.exists();
        let exists = match &self.location {
            Location::Url(url) => postgres_url::probe(url).await?,
            Location::Folder(_) => self.has_file()?,
        };
        if was_made && !exists {
            return Err(StoreError::Lost { witness });
        }
        Ok(exists)
    }

    fn has_file(&self) -> Result<bool> {
        let file = self.file();
        match file.metadata() {
            Ok(found) if found.len() == 0 => Err(StoreError::Emptied(file)),
            Ok(found) if *self.inode.get_or_init(|| found.ino()) != found.ino() => {
                Err(StoreError::Replaced(file))
            }
            Ok(_) => Ok(true),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(false),
            Err(cause) => Err(self.folder.error(cause)),
        }
    }

    async fn pool_to_read(&self) -> Result<&Arc<Pool>> {
        if self.exists().await? {
            self.pool.get_or_try_init(|| self.open()).await
        } else {
            Ok(self.empty_pool.get_or_init(Pool::empty))
        }
    }

    async fn pool(&self) -> Result<&Arc<Pool>> {
        if !self.exists().await? && self.dialect() == Dialect::Sqlite {
            self.create_file().await?;
        }
        self.pool.get_or_try_init(|| self.open()).await
    }

    /// Makes the database whole under another name, so that an empty file is never a new store.
    async fn create_file(&self) -> Result<()> {
        // It holds restricted findings, and only its owner can read a temporary file.
        let draft = tempfile::Builder::new().prefix(".new-").tempfile_in(self.folder());
        let draft = draft.map_err(|cause| self.folder.error(cause))?.into_temp_path();
        schema::create_sqlite(sqlite_url(&draft)).await?;
        match draft.persist_noclobber(self.file()) {
            Err(failed) if failed.error.kind() != io::ErrorKind::AlreadyExists => {
                Err(self.folder.error(failed.error))
            }
            _ => self.has_file().map(drop),
        }
    }

    async fn open(&self) -> Result<Arc<Pool>> {
        let url = match &self.location {
            Location::Url(url) => postgres_url::secured(url)?,
            Location::Folder(_) => sqlite_url(&self.file()),
        };
        Pool::open(self.dialect(), url).await
    }
}

fn sqlite_url(file: &Path) -> String {
    let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    format!("sqlite:{path}?mode=rw")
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
