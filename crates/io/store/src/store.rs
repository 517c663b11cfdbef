//! Connections and transactions.

use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::{Timestamp, Unit};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use serde::de::DeserializeOwned;
use sqlx::any::{AnyArguments, AnyPoolOptions};
use sqlx::pool::PoolConnection;
use sqlx::query::QueryScalar;
use sqlx::{Any, AnyConnection, AnyPool};
use tokio::sync::OnceCell;

use crate::error::{Result, StoreError};
use crate::schema;

/// How long a writer waits for the others.
const PATIENCE: Duration = Duration::from_secs(10);

/// Takes the write lock at once. A transaction that took it only at its first write could have read
/// a count that no longer holds.
pub(crate) const BEGIN_WRITING: &str = "BEGIN IMMEDIATE";

/// The present time, as precisely as stored times are kept.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    now.round(Unit::Microsecond).unwrap_or(now)
}

/// A store. Nothing is opened before it is used, and nothing is made before the first write.
#[derive(Debug)]
pub struct Store {
    folder: PathBuf,
    pool: OnceCell<AnyPool>,
    /// An empty store in memory, which answers reads until the real one exists.
    blank: OnceCell<AnyPool>,
}

impl Store {
    /// The SQLite store in `folder`.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), pool: OnceCell::new(), blank: OnceCell::new() }
    }

    /// The folder that holds it.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Reads what has been committed. Writers do not hold this up.
    pub async fn read(&self) -> Result<Reader> {
        // Only a file known to be absent is an empty store: one that cannot be seen is an error.
        let pool = if !self.pool.initialized() && matches!(self.file().try_exists(), Ok(false)) {
            self.blank.get_or_try_init(|| connect("sqlite::memory:", 1)).await?
        } else {
            self.pool().await?
        };
        Ok(Reader(Link::Plain(pool.acquire().await?)))
    }

    /// Starts a transaction, waiting for other writers. Hold none across a subprocess or a request.
    pub async fn write(&self) -> Result<Transaction> {
        let transaction = self.pool().await?.begin_with(BEGIN_WRITING).await?;
        Ok(Transaction(Reader(Link::InTransaction(transaction))))
    }

    fn file(&self) -> PathBuf {
        self.folder.join("qarail.db")
    }

    async fn pool(&self) -> Result<&AnyPool> {
        self.pool.get_or_try_init(|| self.open()).await
    }

    async fn open(&self) -> Result<AnyPool> {
        make_folder(&self.folder)
            .map_err(|cause| StoreError::Folder { folder: self.folder.clone(), cause })?;
        let file = self.file();
        let path = percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let url = format!("sqlite:{path}?mode=rwc");
        let started = Instant::now();
        loop {
            match connect(&url, 8).await {
                // SQLite does not wait when two processes give a new file its journal mode at once.
                Err(StoreError::Locked) if started.elapsed() < PATIENCE => {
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

async fn connect(url: &str, connections: u32) -> Result<AnyPool> {
    sqlx::any::install_default_drivers();
    let pool = AnyPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE)
        .test_before_acquire(false)
        .idle_timeout(None)
        .max_lifetime(None)
        // Nothing here may read the file: the pool would retry a damaged one, and hide the cause.
        .after_connect(|connection, _| {
            let settings = format!("PRAGMA busy_timeout = {}", PATIENCE.as_millis());
            Box::pin(async move {
                sqlx::raw_sql(sqlx::AssertSqlSafe(settings)).execute(connection).await.map(drop)
            })
        })
        .connect(url)
        .await?;
    schema::bring_up_to_date(&pool).await?;
    Ok(pool)
}

/// A connection for reading.
#[derive(Debug)]
pub struct Reader(Link);

#[derive(Debug)]
enum Link {
    Plain(PoolConnection<Any>),
    InTransaction(sqlx::Transaction<'static, Any>),
}

impl Reader {
    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.0 {
            Link::Plain(connection) => connection,
            Link::InTransaction(transaction) => transaction,
        }
    }

    /// Runs a query whose one column is JSON.
    pub(crate) async fn bodies<T: DeserializeOwned>(
        &mut self,
        query: QueryScalar<'_, Any, String, AnyArguments>,
    ) -> Result<Vec<T>> {
        let bodies = query.fetch_all(self.connection()).await?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    /// Runs a `COUNT(*)`.
    pub(crate) async fn count(
        &mut self,
        query: QueryScalar<'_, Any, i64, AnyArguments>,
    ) -> Result<u32> {
        Ok(query.fetch_one(self.connection()).await?.try_into().unwrap_or(u32::MAX))
    }
}

/// Writes that happen together or not at all. It reads too, and sees its own writes.
#[derive(Debug)]
#[must_use = "dropping a transaction undoes it"]
pub struct Transaction(Reader);

impl Transaction {
    /// Makes the writes durable and visible.
    pub async fn commit(self) -> Result<()> {
        if let Link::InTransaction(transaction) = self.0.0 {
            transaction.commit().await?;
        }
        Ok(())
    }
}

impl Deref for Transaction {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.0
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.0
    }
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
