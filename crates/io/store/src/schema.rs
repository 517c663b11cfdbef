//! The store's format, and the way from each version to the next.

use sqlx::{AssertSqlSafe, Row};

use crate::connection::Connection;
use crate::dialect::Dialect;
use crate::error::{Result, StoreError};
use crate::pool::{Pool, Purpose};

/// The store's version is the number of these that it has had. A released one is never edited.
const MIGRATIONS: &[Migration] = &[
    Migration {
        shared: include_str!("../schema/1.sql"),
        sqlite_only: Some(include_str!("../schema/1-sqlite-only.sql")),
        postgres_only: None,
    },
    Migration {
        shared: include_str!("../schema/2.sql"),
        sqlite_only: Some(include_str!("../schema/2-sqlite-only.sql")),
        postgres_only: Some(include_str!("../schema/2-postgres-only.sql")),
    },
];

/// The version that this release writes.
pub(crate) const VERSION: usize = MIGRATIONS.len();

struct Migration {
    shared: &'static str,
    sqlite_only: Option<&'static str>,
    postgres_only: Option<&'static str>,
}

/// Gives the empty SQLite file at `url` the schema. All of it is in that one file afterwards.
pub(crate) async fn create_sqlite(url: String) -> Result<()> {
    let mut connection = Pool::open(Dialect::Sqlite, url).await?.lend(Purpose::Transaction).await?;
    // WAL lets readers work beside a writer. The mode is stored in the file, so once is enough.
    sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut connection).await?;
    Ok(connection.close().await?)
}

pub(crate) async fn bring_up_to_date(connection: &mut Connection) -> Result<()> {
    if version(connection).await? == VERSION {
        return Ok(());
    }
    let dialect = connection.dialect();
    connection.begin(dialect.begin_writing().to_owned()).await?;
    sqlx::raw_sql("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        .execute(&mut *connection)
        .await?;
    // Another process may have done it while this one waited.
    let done = version(connection).await?;
    for migration in MIGRATIONS.iter().skip(done) {
        let shared = AssertSqlSafe(dialect.translate(migration.shared));
        sqlx::raw_sql(shared).execute(&mut *connection).await?;
        let own = match dialect {
            Dialect::Sqlite => migration.sqlite_only,
            Dialect::Postgres => migration.postgres_only,
        };
        if let Some(own) = own {
            sqlx::raw_sql(own).execute(&mut *connection).await?;
        }
    }
    set_meta(connection, "version", &VERSION.to_string()).await?;
    dialect.commit(connection, "").await
}

/// Every table, each after those that it refers to.
pub(crate) fn tables() -> impl Iterator<Item = &'static str> {
    let lines = MIGRATIONS.iter().flat_map(|migration| migration.shared.lines());
    lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next())
}

async fn version(connection: &mut Connection) -> Result<usize> {
    let has_meta = sqlx::query(connection.dialect().find_meta());
    if has_meta.fetch_optional(&mut *connection).await?.is_none() {
        return Ok(0);
    }
    match meta(connection, "version").await? {
        Some(version) => parse_version(&version),
        None => Ok(0),
    }
}

/// Begins a transaction, unless another release has changed the store since it was opened.
pub(crate) async fn begin_in_own_version(connection: &mut Connection) -> Result<()> {
    let begin = connection.dialect().begin_writing();
    let version = "SELECT COALESCE(MAX(value), '0') FROM meta WHERE key = 'version'";
    let rows = connection.begin(format!("{begin}; {version}")).await?;
    require_own_version(&rows.last().ok_or(sqlx::Error::RowNotFound)?.try_get::<String, _>(0)?)
}

pub(crate) fn require_own_version(stored: &str) -> Result<()> {
    match parse_version(stored)? {
        VERSION => Ok(()),
        version => Err(StoreError::Damaged(format!("its version has gone back to {version}"))),
    }
}

fn parse_version(version: &str) -> Result<usize> {
    match version.parse() {
        Ok(found) if found <= VERSION => Ok(found),
        Ok(found) => Err(StoreError::Newer { found, known: VERSION }),
        Err(_) => Err(StoreError::Damaged(format!("its version is `{version}`"))),
    }
}

pub(crate) async fn meta(connection: &mut Connection, key: &str) -> Result<Option<String>> {
    let query = sqlx::query_scalar("SELECT value FROM meta WHERE key = $1").bind(key);
    Ok(query.fetch_optional(connection).await?)
}

pub(crate) async fn set_meta(connection: &mut Connection, key: &str, value: &str) -> Result<()> {
    sqlx::query(
        "INSERT INTO meta (key, value) VALUES ($1, $2)
         ON CONFLICT (key) DO UPDATE SET value = excluded.value",
    )
    .bind(key)
    .bind(value)
    .execute(connection)
    .await?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Store;

    #[tokio::test]
    async fn a_store_from_a_newer_release_is_refused_untouched() {
        let folder = tempfile::tempdir().unwrap();
        let newer = Store::in_folder(folder.path());
        let mut transaction = newer.write().await.unwrap();
        set_meta(transaction.connection(), "version", "99").await.unwrap();
        transaction.commit().await.unwrap();

        let store = Store::in_folder(folder.path());
        assert!(matches!(store.write().await, Err(StoreError::Newer { found: 99, .. })));
        assert!(matches!(store.read().await, Err(StoreError::Newer { found: 99, .. })));
        assert!(matches!(newer.write().await, Err(StoreError::Newer { found: 99, .. })));
        let version = meta(newer.read().await.unwrap().connection(), "version").await.unwrap();
        assert_eq!(version.as_deref(), Some("99"));
    }
}
