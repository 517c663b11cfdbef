//! Where SQLite and PostgreSQL differ.

use std::time::Duration;

use sqlx::any::AnyPoolOptions;
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, Connection, Transaction};

use crate::error::{Result, StoreError};
use crate::schema;

/// How long a writer waits for the others.
pub(crate) const LOCK_TIMEOUT: Duration = Duration::from_secs(10);

/// How long a call waits for a database that is down.
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub(crate) fn of(connection: &AnyConnection) -> Self {
        if connection.backend_name() == "SQLite" { Self::Sqlite } else { Self::Postgres }
    }

    /// A pool on a database whose schema is up to date.
    pub(crate) async fn connect(self, url: &str, connections: u32) -> Result<AnyPool> {
        sqlx::any::install_default_drivers();
        let pool = AnyPoolOptions::new()
            .max_connections(connections)
            .acquire_timeout(if self == Self::Postgres { CONNECT_TIMEOUT } else { LOCK_TIMEOUT })
            .idle_timeout(None)
            .max_lifetime(None)
            // The pool tests a connection on its return, so only one that has lain idle can be dead.
            .test_before_acquire(false)
            .before_acquire(move |connection, metadata| {
                let may_be_dead =
                    self == Self::Postgres && metadata.idle_for > Duration::from_millis(100);
                Box::pin(async move { Ok(!may_be_dead || connection.ping().await.is_ok()) })
            })
            .after_connect(move |connection, _| {
                let settings = sqlx::raw_sql(AssertSqlSafe(self.settings()));
                Box::pin(async move { settings.execute(connection).await.map(drop) })
            })
            .connect(url)
            .await?;
        schema::bring_up_to_date(&mut *pool.acquire().await?).await?;
        Ok(pool)
    }

    /// Statements for each new connection. They must not read the database: if it is damaged, the
    /// pool would retry until it timed out, and hide the cause.
    fn settings(self) -> String {
        let millis = LOCK_TIMEOUT.as_millis();
        match self {
            Self::Sqlite => format!("PRAGMA busy_timeout = {millis}"),
            // The idle timeout frees the write lock of a server whose machine has gone away.
            Self::Postgres => format!(
                "SET lock_timeout = {millis}; SET idle_in_transaction_session_timeout = {millis};
                 SET default_transaction_isolation = 'read committed'"
            ),
        }
    }

    /// How many of one process's writers may be under way. PostgreSQL's overlap while they sync.
    pub(crate) fn writers(self) -> usize {
        match self {
            Self::Sqlite => 1,
            Self::Postgres => 4,
        }
    }

    /// Takes the one write lock at once. A transaction that took it only at its first write could
    /// have read a count that no longer holds.
    pub(crate) fn begin_writing(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN IMMEDIATE",
            // The number is "qarail" in ASCII.
            Self::Postgres => {
                "BEGIN; SET LOCAL synchronous_commit = off;
                 SELECT 1 FROM pg_advisory_xact_lock(124663344753004)"
            }
        }
    }

    /// Returns once the transaction is on disk.
    pub(crate) async fn commit(self, mut transaction: Transaction<'_, Any>) -> Result<()> {
        if self == Self::Sqlite {
            return Ok(transaction.commit().await?);
        }
        // Holding the lock while the disk syncs would make writers sync one by one. So the work
        // commits without waiting, which frees the lock, and a second commit on the same connection
        // then waits for the log, which is written in order.
        let second = "COMMIT; BEGIN; SELECT 1 FROM pg_logical_emit_message(true, 'qarail', '')";
        let committed = async {
            sqlx::raw_sql(second).execute(&mut *transaction).await?;
            transaction.commit().await
        };
        committed.await.map_err(|cause| StoreError::Unconfirmed(cause.to_string()))
    }

    pub(crate) fn begin_snapshot(self) -> &'static str {
        match self {
            Self::Sqlite => "BEGIN",
            Self::Postgres => {
                "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
                 SET LOCAL idle_in_transaction_session_timeout = 0"
            }
        }
    }

    /// A query that has a row where the table `meta` exists.
    pub(crate) fn find_meta(self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT 1 FROM sqlite_schema WHERE name = 'meta'",
            Self::Postgres => "SELECT 1 WHERE to_regclass('meta') IS NOT NULL",
        }
    }

    /// Schemas are written for SQLite, using only types that PostgreSQL has equivalents of.
    pub(crate) fn translate(self, schema: &str) -> String {
        match self {
            Self::Sqlite => schema.to_owned(),
            Self::Postgres => schema
                .replace(
                    "INTEGER PRIMARY KEY",
                    "BIGINT GENERATED BY DEFAULT AS IDENTITY PRIMARY KEY",
                )
                .replace(" BLOB", " BYTEA")
                // SQLite compares bytes, and lists have to come in one order on both.
                .replace(" TEXT", r#" TEXT COLLATE "C""#),
        }
    }

    /// Moves PostgreSQL's sequences past the ids of copied rows, so that new rows get fresh ones.
    pub(crate) async fn skip_used_ids(
        self,
        connection: &mut AnyConnection,
        table: &str,
    ) -> Result<()> {
        if self == Self::Sqlite {
            return Ok(());
        }
        let identities = sqlx::query_scalar::<_, String>(
            "SELECT attname::text FROM pg_attribute WHERE attrelid = $1::regclass AND attidentity <> ''",
        );
        for column in identities.bind(table).fetch_all(&mut *connection).await? {
            let sequence = format!("pg_get_serial_sequence('{table}', '{column}')");
            let skip = format!("SELECT setval({sequence}, MAX({column})) FROM {table}");
            sqlx::raw_sql(AssertSqlSafe(skip)).execute(&mut *connection).await?;
        }
        Ok(())
    }
}
