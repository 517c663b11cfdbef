//! The ledger: what each agent did or was refused, in order. Entries are only ever added.

use qarail_policy::AgentName;
use serde::Serialize;
use serde_json::Value;

use crate::chain::Row;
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
    /// What happened.
    pub fn event(&self) -> Event {
        Event::from_stored(&self.kind, &self.detail)
    }
}

impl Reader {
    /// Up to `limit` entries of `run`, from the one after `after`.
    pub async fn ledger(&mut self, run: &RunName, after: i64, limit: u32) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        for (row, hash) in self.rows(run, after, limit).await? {
            let Row { seq, at, kind, agent, tool, correlation_id, detail } = row;
            let run = run.clone();
            let detail = serde_json::from_str(&detail)?;
            entries.push(Entry { seq, at, kind, run, agent, tool, correlation_id, detail, hash });
        }
        Ok(entries)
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

impl Transaction {
    /// Adds an entry, beginning its run if this is the first. `event` must hold no credential.
    pub async fn append(&mut self, origin: &Origin, event: &Event) -> Result<()> {
        let Stored { kind, detail } = event.to_stored()?;
        let run = &origin.run;
        let last =
            sqlx::query_as("SELECT seq, hash FROM ledger WHERE run = $1 ORDER BY seq DESC LIMIT 1");
        let last = last.bind(run.as_str()).fetch_optional(self.connection()).await?;
        if last.is_none() {
            self.ensure_run(run).await?;
        }
        let (seq, previous): (i64, String) = last.unwrap_or_default();
        let row = Row {
            seq: seq.saturating_add(1),
            at: time::text(now()),
            kind,
            agent: origin.agent.as_str().to_owned(),
            tool: origin.tool.to_owned(),
            correlation_id: origin.correlation_id.clone(),
            detail: detail.to_string(),
        };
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
