//! The store's format, and the way from each version to the next.

use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::dialect::Dialect;
use crate::error::{Result, StoreError};

/// The store's version is the number of these that it has had. A released one is never edited.
const MIGRATIONS: &[Migration] = &[Migration {
    shared: include_str!("../schema/1.sql"),
    sqlite_only: include_str!("../schema/1-sqlite-only.sql"),
}];

struct Migration {
    shared: &'static str,
    sqlite_only: &'static str,
}

/// Gives the empty SQLite file at `url` the schema. All of it is in that one file afterwards.
pub(crate) async fn create_sqlite(url: &str) -> Result<()> {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await?;
    bring_up_to_date(&mut connection).await?;
    // WAL lets readers work beside a writer. The mode is stored in the file, so once is enough.
    sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut connection).await?;
    Ok(connection.close().await?)
}

pub(crate) async fn bring_up_to_date(connection: &mut AnyConnection) -> Result<()> {
    if version(connection).await? == MIGRATIONS.len() {
        return Ok(());
    }
    let dialect = Dialect::of(connection);
    let mut transaction = connection.begin_with(dialect.begin_writing()).await?;
    sqlx::raw_sql("CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)")
        .execute(&mut *transaction)
        .await?;
    // Another process may have done it while this one waited.
    let done = version(&mut transaction).await?;
    for migration in MIGRATIONS.iter().skip(done) {
        sqlx::raw_sql(AssertSqlSafe(dialect.translate(migration.shared)))
            .execute(&mut *transaction)
            .await?;
        if dialect == Dialect::Sqlite {
            sqlx::raw_sql(migration.sqlite_only).execute(&mut *transaction).await?;
        }
    }
    set_meta(&mut transaction, "version", &MIGRATIONS.len().to_string()).await?;
    dialect.commit(transaction).await
}

/// Every table, each after those that it refers to.
pub(crate) fn tables() -> impl Iterator<Item = &'static str> {
    let lines = MIGRATIONS.iter().flat_map(|migration| migration.shared.lines());
    lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next())
}

async fn version(connection: &mut AnyConnection) -> Result<usize> {
    let has_meta = sqlx::query(Dialect::of(connection).find_meta());
    if has_meta.fetch_optional(&mut *connection).await?.is_none() {
        return Ok(0);
    }
    stored_version(connection).await
}

/// Refuses a store that another release has changed since it was opened.
pub(crate) async fn require_own_version(connection: &mut AnyConnection) -> Result<()> {
    match stored_version(connection).await? {
        version if version == MIGRATIONS.len() => Ok(()),
        version => Err(StoreError::Damaged(format!("its version has gone back to {version}"))),
    }
}

async fn stored_version(connection: &mut AnyConnection) -> Result<usize> {
    let Some(version) = meta(connection, "version").await? else { return Ok(0) };
    match version.parse() {
        Ok(found) if found <= MIGRATIONS.len() => Ok(found),
        Ok(found) => Err(StoreError::Newer { found, known: MIGRATIONS.len() }),
        Err(_) => Err(StoreError::Damaged(format!("its version is `{version}`"))),
    }
}

pub(crate) async fn meta(connection: &mut AnyConnection, key: &str) -> Result<Option<String>> {
    let query = sqlx::query_scalar("SELECT value FROM meta WHERE key = $1").bind(key);
    Ok(query.fetch_optional(connection).await?)
}

pub(crate) async fn set_meta(connection: &mut AnyConnection, key: &str, value: &str) -> Result<()> {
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
