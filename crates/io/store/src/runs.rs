//! Runs: the spans of work that caps and ledgers belong to.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::{InvalidName, Result, StoreError};
use crate::schema::{meta, set_meta};
use crate::{Reader, Transaction, now, time};

pub(crate) const CURRENT: &str = "current_run";

/// A run's name: any one line. It is not safe to use as a file name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct RunName(String);

impl RunName {
    /// A name that was checked before it was stored.
    pub(crate) fn stored(name: String) -> Self {
        Self(name)
    }

    /// The name, without the white space that was around it.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for RunName {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let name = text.trim();
        if name.is_empty() || name.chars().count() > 200 || name.contains(char::is_control) {
            let expected = "a run's name: one line of 1 to 200 characters";
            return Err(InvalidName { text: text.to_owned(), expected });
        }
        Ok(Self(name.to_owned()))
    }
}

impl TryFrom<String> for RunName {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl fmt::Display for RunName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A run that has begun.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Run {
    /// The name, which is unique in the store.
    pub name: RunName,
    /// When it began.
    pub started_at: String,
    /// The length of its ledger.
    pub entries: i64,
}

impl Reader {
    /// The run that servers use unless told another. It is `default` until one is started.
    pub async fn current_run(&mut self) -> Result<RunName> {
        let name = meta(self.connection(), CURRENT).await?;
        Ok(RunName(name.unwrap_or_else(|| "default".to_owned())))
    }

    /// Every run, oldest first.
    pub async fn runs(&mut self) -> Result<Vec<Run>> {
        let rows: Vec<(String, String, i64)> = sqlx::query_as(
            "SELECT name, started_at, (SELECT COUNT(*) FROM ledger WHERE run = name)
             FROM runs ORDER BY id",
        )
        .fetch_all(self.connection())
        .await?;
        let run = |(name, started_at, entries)| Run { name: RunName(name), started_at, entries };
        Ok(rows.into_iter().map(run).collect())
    }

    /// The name of every run, oldest first, or `only` that one. It is an error if that does not exist.
    pub async fn run_names(&mut self, only: Option<&RunName>) -> Result<Vec<RunName>> {
        let query = sqlx::query_scalar("SELECT name FROM runs ORDER BY id");
        let all: Vec<_> =
            query.fetch_all(self.connection()).await?.into_iter().map(RunName).collect();
        match only {
            None => Ok(all),
            Some(run) if all.contains(run) => Ok(vec![run.clone()]),
            Some(run) => Err(StoreError::NoRun(run.clone())),
        }
    }
}

impl Transaction {
    /// Begins `run` and makes it the current one. Returns `false`, and changes nothing, where a run
    /// of that name exists.
    pub async fn start_run(&mut self, run: &RunName) -> Result<bool> {
        let is_new = self.ensure_run(run).await?;
        if is_new {
            set_meta(self.connection(), CURRENT, run.as_str()).await?;
        }
        Ok(is_new)
    }

    pub(crate) async fn ensure_run(&mut self, run: &RunName) -> Result<bool> {
        let inserted = sqlx::query(
            "INSERT INTO runs (name, started_at) VALUES ($1, $2) ON CONFLICT DO NOTHING",
        )
        .bind(run.as_str())
        .bind(time::text(now()))
        .execute(self.connection())
        .await?;
        Ok(inserted.rows_affected() == 1)
    }
}
