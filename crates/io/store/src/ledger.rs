//! The ledger: what each agent did or was refused, in order. Entries are only ever added.

use futures_util::TryStreamExt;
use qarail_policy::AgentName;
use serde::Serialize;
use serde_json::Value;

use crate::chain::Row;
use crate::dialect::Dialect;
use crate::error::Result;
use crate::event::Stored;
use crate::{Event, Reader, RunName, Transaction, now, time};

/// The call that an entry comes from.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Origin {
    /// The run that it belongs to.
    pub run: RunName,
    /// The agent that made it.
    pub agent: AgentName,
    /// The tool that was called.
    pub tool: &'static str,
    /// Shared by the call's entries, its log lines and its error.
    pub correlation_id: String,
}

impl Origin {
    /// Describes one call of `tool` by `agent`.
    pub fn new(run: RunName, agent: AgentName, tool: &'static str, correlation_id: String) -> Self {
        Self { run, agent, tool, correlation_id }
    }
}

/// An entry, as it was stored.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// Its place in its run, from 1.
    pub seq: i64,
    /// When it was written.
    pub at: String,
    /// The name of its [`Event`]'s variant, which may be one from a later release.
    pub kind: String,
    /// The run whose ledger holds it.
    pub run: RunName,
    /// The agent that made the call.
    pub agent: String,
    /// The tool that was called.
    pub tool: String,
    /// Shared by the call's entries, its log lines and its error.
    pub correlation_id: String,
    /// The rest of its event, for showing as it is. To decide anything, use [`Self::event`].
    pub detail: Value,
    /// A digest of this entry and of all before it in its run.
    pub hash: String,
}

impl Entry {
    fn parse(run: RunName, row: Row, hash: String) -> Result<Self> {
        let Row { seq, at, kind, agent, tool, correlation_id, detail } = row;
        let detail = serde_json::from_str(&detail)?;
        Ok(Self { seq, at, kind, run, agent, tool, correlation_id, detail, hash })
    }

    /// What happened.
    pub fn event(&self) -> Event {
        Event::from_stored(&self.kind, &self.detail)
    }
}

impl Reader {
    /// Up to `limit` entries of `run`, from the one after `after`.
    pub async fn ledger(&mut self, run: &RunName, after: i64, limit: u32) -> Result<Vec<Entry>> {
        let rows = self.rows(run, after, limit).await?;
        rows.into_iter().map(|(row, hash)| Entry::parse(run.clone(), row, hash)).collect()
    }

    /// Hands `visit` the entries of every run that are about tickets, proofs or branches, oldest
    /// first. The others are not read at all.
    pub async fn visit_entries_of_work(&mut self, mut visit: impl FnMut(Entry)) -> Result<()> {
        let query = sqlx::query_as(
            "SELECT run, seq, at, kind, agent, tool, correlation_id, detail, hash FROM ledger
             WHERE kind IN ('ticket', 'filing', 'dry_run', 'replay', 'proof', 'vcs') ORDER BY id",
        );
        let mut rows = query.fetch(self.connection());
        while let Some(columns) = rows.try_next().await? {
            let (run, seq, at, kind, agent, tool, correlation_id, detail, hash) = columns;
            let row = Row { seq, at, kind, agent, tool, correlation_id, detail };
            visit(Entry::parse(RunName::stored(run), row, hash)?);
        }
        Ok(())
    }

    /// The same entries as they are stored, each with its hash.
    pub(crate) async fn rows(
        &mut self,
        run: &RunName,
        after: i64,
        limit: u32,
    ) -> Result<Vec<(Row, String)>> {
        let query = sqlx::query_as(
            "SELECT seq, at, kind, agent, tool, correlation_id, detail, hash FROM ledger
             WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT $3",
        );
        let query = query.bind(run.as_str()).bind(after).bind(i64::from(limit));
        let row = |(seq, at, kind, agent, tool, correlation_id, detail, hash)| {
            (Row { seq, at, kind, agent, tool, correlation_id, detail }, hash)
        };
        Ok(query.fetch_all(self.connection()).await?.into_iter().map(row).collect())
    }
}

/// The run, time, kind, agent, tool, correlation id and detail of a new entry, in the order in which
/// PostgreSQL's `link_entry` takes them.
pub(crate) fn columns(origin: &Origin, event: &Event) -> Result<[String; 7]> {
    let Stored { kind, detail } = event.to_stored()?;
    Ok([
        origin.run.to_string(),
        time::text(now()),
        kind,
        origin.agent.as_str().to_owned(),
        origin.tool.to_owned(),
        origin.correlation_id.clone(),
        detail.to_string(),
    ])
}

impl Transaction {
    /// Adds an entry, beginning its run if this is the first. `event` must hold no credential.
    pub async fn append(&mut self, origin: &Origin, event: &Event) -> Result<()> {
        let columns = columns(origin, event)?;
        if self.connection().dialect() == Dialect::Postgres {
            // Linking an entry locks its run, so that waits for the commit. Statements that travel
            // together cannot have parameters, and in hexadecimal no text can end its quotes.
            let arguments = columns.map(|text| {
                format!("convert_from(decode('{}', 'hex'), 'UTF8')", hex::encode(text))
            });
            self.last_statements += &format!("SELECT 1 FROM link_entry({});", arguments.join(", "));
            return Ok(());
        }

        let [_, at, kind, agent, tool, correlation_id, detail] = columns;
        let run = &origin.run;
        let last =
            sqlx::query_as("SELECT seq, hash FROM ledger WHERE run = $1 ORDER BY seq DESC LIMIT 1");
        let last = last.bind(run.as_str()).fetch_optional(self.connection()).await?;
        if last.is_none() {
            self.ensure_run(run).await?;
        }
        let (seq, previous): (i64, String) = last.unwrap_or_default();
        let seq = seq.saturating_add(1);
        let row = Row { seq, at, kind, agent, tool, correlation_id, detail };
        sqlx::query(
            "INSERT INTO ledger (run, hash, seq, at, kind, agent, tool, correlation_id, detail)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        )
        .bind(run.as_str())
        .bind(row.hash(run, &previous))
        .bind(row.seq)
        .bind(row.at)
        .bind(row.kind)
        .bind(row.agent)
        .bind(row.tool)
        .bind(row.correlation_id)
        .bind(row.detail)
        .execute(self.connection())
        .await?;
        Ok(())
    }
}
