//! The ledger's hash chain. The hashes are not keyed, so anyone who can write to the store can
//! rebuild the chain. That shows only against a head that was recorded somewhere else.

use std::fmt;

use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::error::Result;
use crate::{Reader, RunName};

/// An entry's columns. The hash covers the stored text, not the values that it parses to.
pub(crate) struct Row {
    pub(crate) seq: i64,
    pub(crate) at: String,
    pub(crate) kind: String,
    pub(crate) agent: String,
    pub(crate) tool: String,
    pub(crate) correlation_id: String,
    pub(crate) detail: String,
}

impl Row {
    /// `previous` is the hash of the entry before, and empty for the first.
    ///
    /// On PostgreSQL, `link_entry` in the schema computes the same.
    pub(crate) fn hash(&self, run: &RunName, previous: &str) -> String {
        let Self { seq, at, kind, agent, tool, correlation_id, detail } = self;
        let mut digest = Sha256::new();
        for part in [
            previous,
            run.as_str(),
            &seq.to_string(),
            at,
            kind,
            agent,
            tool,
            correlation_id,
            detail,
        ] {
            digest.update((part.len() as u64).to_be_bytes());
            digest.update(part);
        }
        hex::encode(digest.finalize())
    }
}

/// What a check of one run's chain found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Audit {
    /// How many entries are sound, from the first on.
    pub entries: i64,
    /// The hash of the last of those.
    pub head: Option<String>,
    /// What is wrong with the next.
    pub flaw: Option<Flaw>,
    /// Whether the head that was asked about is the hash of a sound entry.
    pub has_earlier_head: bool,
}

/// The first place where a chain breaks, by the entry's number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Flaw {
    /// The entry is not as it was written.
    Altered(i64),
    /// The entry is gone.
    Missing(i64),
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Altered(seq) => write!(f, "entry {seq} was altered"),
            Self::Missing(seq) => write!(f, "entry {seq} is missing"),
        }
    }
}

impl Reader {
    /// Checks the chain of `run`. A cut-off tail leaves a sound chain, and shows only in that an
    /// `earlier_head` is no longer in it.
    pub async fn audit(&mut self, run: &RunName, earlier_head: Option<&str>) -> Result<Audit> {
        let mut audit = Audit::default();
        let mut after = i64::MIN;
        loop {
            let rows = self.rows(run, after, 1000).await?;
            if rows.is_empty() {
                return Ok(audit);
            }
            for (row, hash) in rows {
                let next = audit.entries + 1;
                if row.seq > next {
                    return Ok(Audit { flaw: Some(Flaw::Missing(next)), ..audit });
                }
                let previous = audit.head.as_deref().unwrap_or_default();
                if row.seq < next || row.hash(run, previous) != hash {
                    return Ok(Audit { flaw: Some(Flaw::Altered(row.seq)), ..audit });
                }
                audit.has_earlier_head |= earlier_head == Some(&hash);
                audit.entries = next;
                audit.head = Some(hash);
                after = next;
            }
        }
    }
}
