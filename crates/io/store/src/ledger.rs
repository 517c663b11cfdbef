//! The ledger: what each agent did or was refused, in order. Entries are only ever added.

use std::fmt;

use qarail_policy::AgentName;
use serde::Serialize;
use serde_json::Value;

use crate::error::Result;
use crate::{Reader, RunName, Transaction, now};

/// What a ledger entry is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A call that may change something has begun.
    ToolCall,
    /// Such a call failed.
    ToolError,
    /// Policy refused a call.
    Denial,
    /// A person needs to look.
    Escalation,
    /// A write was rehearsed, not made.
    DryRun,
    /// An envelope was stored.
    Envelope,
    /// An agent stored an artifact.
    Artifact,
    /// A ticket was filed or changed.
    Ticket,
    /// A file, a branch or a pull request changed.
    Vcs,
    /// The environment was changed or called.
    Env,
    /// A contract test was generated.
    ContractTest,
    /// A check was run and stored.
    Check,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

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
    /// The origin with these fields.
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
    /// The name of its [`Kind`], which may be one from a later release.
    pub kind: String,
    /// The run.
    pub run: RunName,
    /// The agent.
    pub agent: String,
    /// The tool.
    pub tool: String,
    /// The call.
    pub correlation_id: String,
    /// The particulars, which depend on the kind.
    pub detail: Value,
}

impl Reader {
    /// Up to `limit` entries of `run`, from the one after `after`.
    pub async fn ledger(&mut self, run: &RunName, after: i64, limit: u32) -> Result<Vec<Entry>> {
        let rows: Vec<(i64, String, String, String, String, String, String)> = sqlx::query_as(
            "SELECT seq, at, kind, agent, tool, correlation_id, detail FROM ledger
             WHERE run = $1 AND seq > $2 ORDER BY seq LIMIT $3",
        )
        .bind(run.as_str())
        .bind(after)
        .bind(i64::from(limit))
        .fetch_all(self.connection())
        .await?;
        rows.into_iter()
            .map(|(seq, at, kind, agent, tool, correlation_id, detail)| {
                let (run, detail) = (run.clone(), serde_json::from_str(&detail)?);
                Ok(Entry { seq, at, kind, run, agent, tool, correlation_id, detail })
            })
            .collect()
    }
}

impl Transaction {
    /// Adds an entry, beginning its run if this is the first. `detail` must hold no credential.
    pub async fn append(&mut self, origin: &Origin, kind: Kind, detail: &Value) -> Result<()> {
        self.ensure_run(&origin.run).await?;
        sqlx::query(
            "INSERT INTO ledger (run, seq, at, kind, agent, tool, correlation_id, detail)
             SELECT $1, COALESCE(MAX(seq), 0) + 1, $2, $3, $4, $5, $6, $7 FROM ledger WHERE run = $1",
        )
        .bind(origin.run.as_str())
        .bind(format!("{:.6}", now()))
        .bind(kind.to_string())
        .bind(origin.agent.as_str())
        .bind(origin.tool)
        .bind(origin.correlation_id.as_str())
        .bind(detail.to_string())
        .execute(self.connection())
        .await?;
        Ok(())
    }
}
