//! The stores that the releases wrote, which every later one has to open and read whole.

use std::env;

use anyhow::{Context, Result, ensure};
use qarail_store::Record;
use serde::Serialize;
use serde_json::{Value, json};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::Scratch;

const IN_MEMORY: &str = "sqlite::memory:";

/// A release whose store is in `testdata`. Each went on working in that of the one before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Release {
    /// qarail 0.1.
    First,
    /// qarail 0.2.
    Second,
}

impl Release {
    /// Oldest first.
    pub const ALL: [Self; 2] = [Self::First, Self::Second];

    fn sqlite_dump(self) -> &'static str {
        match self {
            Self::First => include_str!("../../../testdata/store-1.sql"),
            Self::Second => include_str!("../../../testdata/store-2.sql"),
        }
    }

    fn postgres_dump(self) -> &'static str {
        match self {
            Self::First => include_str!("../../../testdata/store-1-postgres.sql"),
            Self::Second => include_str!("../../../testdata/store-2-postgres.sql"),
        }
    }
}

/// A project whose store is that of a [`Release`], beside a copy that no migration touches.
#[derive(Debug)]
pub struct FrozenStore {
    scratch: Scratch,
    original: AnyConnection,
}

impl FrozenStore {
    /// Loads the dump twice: into memory, and into the project's store, which is on PostgreSQL if
    /// that of a [`Scratch`] is.
    pub async fn open(release: Release) -> Result<Self> {
        if env::var_os(Scratch::POSTGRES).is_none() {
            return Self::on_sqlite(release).await;
        }
        let scratch = Scratch::empty()?;
        load(release.postgres_dump(), &scratch.state()).await?.close().await?;
        Ok(Self { scratch, original: load(release.sqlite_dump(), IN_MEMORY).await? })
    }

    /// As [`open`](Self::open), for a test that looks at the store's file.
    pub async fn on_sqlite(release: Release) -> Result<Self> {
        let scratch = Scratch::empty()?.on_sqlite();
        scratch.write(".qarail/qarail.db", "")?;
        let mut stored =
            load(release.sqlite_dump(), &format!("sqlite:{}/qarail.db", scratch.state())).await?;
        sqlx::raw_sql("PRAGMA journal_mode = WAL").execute(&mut stored).await?;
        stored.close().await?;
        Ok(Self { scratch, original: load(release.sqlite_dump(), IN_MEMORY).await? })
    }

    /// The project, whose store is migrated when it is first opened.
    pub fn scratch(&self) -> &Scratch {
        &self.scratch
    }

    /// The secret of the one token that is still valid.
    pub fn token() -> Result<&'static str> {
        Release::First
            .sqlite_dump()
            .lines()
            .find_map(|line| line.strip_prefix("-- FIXER's token: "))
            .context("no token")
    }

    /// The one text column that `query` selects from the original. It must select something.
    pub async fn column(&mut self, query: &str) -> Result<Vec<String>> {
        let rows = sqlx::query_scalar(AssertSqlSafe(query)).fetch_all(&mut self.original).await?;
        ensure!(!rows.is_empty(), "the frozen store has nothing for `{query}`");
        Ok(rows)
    }

    /// Checks that `read` has all that is in the JSON bodies that `query` selects from the original.
    pub async fn check(&mut self, query: &str, read: &[impl Serialize]) -> Result<()> {
        let bodies = self.column(query).await?;
        let stored: Value = serde_json::from_str(&format!("[{}]", bodies.join(",")))?;
        let read = json!(read);
        ensure!(
            has_all(&read, &stored),
            "`{query}` was stored as {stored:#}, and read as {read:#}"
        );
        Ok(())
    }

    /// As [`check`](Self::check), for every record of the type `R` that `since` or a later release stored.
    pub async fn check_records<R: Record>(since: Release) -> Result<()> {
        for release in Release::ALL.into_iter().skip_while(|release| *release != since) {
            let mut frozen = Self::open(release).await?;
            let read = frozen.scratch.store().read().await?.records::<R>().await?;
            let query = format!("SELECT body FROM records WHERE kind = '{}' ORDER BY key", R::KIND);
            frozen.check(&query, &Vec::from_iter(read.into_values())).await?;
        }
        Ok(())
    }
}

async fn load(dump: &'static str, url: &str) -> Result<AnyConnection> {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await?;
    sqlx::raw_sql(dump).execute(&mut connection).await?;
    Ok(connection)
}

/// Whether `read` holds all that was `stored`. It may have more fields, but a field that was renamed
/// would silently take its default, and so counts as lost.
fn has_all(read: &Value, stored: &Value) -> bool {
    match (read, stored) {
        (Value::Object(read), Value::Object(stored)) => stored
            .iter()
            .all(|(key, stored)| read.get(key).is_some_and(|read| has_all(read, stored))),
        (Value::Array(read), Value::Array(stored)) => {
            read.len() == stored.len() && read.iter().zip(stored).all(|(a, b)| has_all(a, b))
        }
        _ => read == stored,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_may_be_added_but_not_lost_or_changed() {
        let stored = json!([{"step": {"role": "admin"}}]);
        assert!(has_all(&json!([{"step": {"role": "admin", "retries": 0}}]), &stored));
        for read in [json!([]), json!([{"step": {"as": null}}]), json!([{"step": {"role": null}}])]
        {
            assert!(!has_all(&read, &stored), "{read}");
        }
    }
}
