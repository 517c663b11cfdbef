//! Filings, on whichever tracker: what caps count, and how a repeat is known.

use qarail_policy::ticket::FileTicket;
use qarail_policy::{AgentName, Permit};
use qarail_tracker::{Filing, FilingState};

use crate::error::Result;
use crate::{Reader, RunName, Transaction};

impl Reader {
    /// The filing `id`.
    pub async fn filing(&mut self, id: &str) -> Result<Option<Filing>> {
        let query = sqlx::query_scalar("SELECT body FROM filings WHERE id = $1").bind(id);
        Ok(self.bodies(query).await?.pop())
    }

    /// The filings on `tracker` that have this `identity` or `fingerprint` and are not void.
    pub async fn filings_about(
        &mut self,
        tracker: &str,
        identity: Option<&str>,
        fingerprint: Option<&str>,
    ) -> Result<Vec<Filing>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM filings
             WHERE (identity = $1 OR fingerprint = $2) AND tracker = $3 AND state <> $4
             ORDER BY position",
        );
        // Neither ever holds a NUL, and PostgreSQL refuses to look for one.
        let identity = identity.filter(|text| !text.contains('\0')).unwrap_or_default();
        let fingerprint = fingerprint.filter(|text| !text.contains('\0')).unwrap_or_default();
        let query = query.bind(identity).bind(fingerprint);
        self.bodies(query.bind(tracker).bind(FilingState::Void.to_string())).await
    }

    /// The filings on `tracker` whose outcome is unknown, oldest first.
    pub async fn pending_filings(&mut self, tracker: &str) -> Result<Vec<Filing>> {
        let query = sqlx::query_scalar(
            "SELECT body FROM filings WHERE tracker = $1 AND state IN ($2, $3) ORDER BY position",
        );
        let sending = FilingState::Sending.to_string();
        let in_doubt = FilingState::InDoubt.to_string();
        self.bodies(query.bind(tracker).bind(sending).bind(in_doubt)).await
    }

    /// How many filings count against the cap of `agent` in `run`. Rehearsed ones count only in a
    /// dry run.
    pub async fn count_filings(
        &mut self,
        run: &RunName,
        agent: &AgentName,
        is_dry_run: bool,
    ) -> Result<u32> {
        let uncounted = if is_dry_run { FilingState::Void } else { FilingState::Rehearsed };
        let query = sqlx::query_scalar(
            "SELECT COUNT(*) FROM filings WHERE run = $1 AND agent = $2 AND state NOT IN ($3, $4)",
        );
        let query = query.bind(run.as_str()).bind(agent.as_str());
        self.count(query.bind(FilingState::Void.to_string()).bind(uncounted.to_string())).await
    }
}

impl Transaction {
    /// Stores a new filing on `tracker`, which takes a place under its agent's cap.
    pub async fn add_filing(
        &mut self,
        _: Permit<FileTicket>,
        tracker: &str,
        filing: &Filing,
    ) -> Result<()> {
        sqlx::query(
            "INSERT INTO filings (id, tracker, run, agent, state, identity, fingerprint, body)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        )
        .bind(filing.id.as_str())
        .bind(tracker)
        .bind(filing.run.as_str())
        .bind(filing.agent.as_str())
        .bind(filing.state.to_string())
        .bind(filing.draft.identity.as_str())
        .bind(filing.draft.fingerprint.clone())
        .bind(serde_json::to_string(filing)?)
        .execute(self.connection())
        .await?;
        Ok(())
    }

    /// Replaces a stored filing with a later state of itself.
    pub async fn update_filing(&mut self, filing: &Filing) -> Result<()> {
        sqlx::query("UPDATE filings SET state = $1, body = $2 WHERE id = $3")
            .bind(filing.state.to_string())
            .bind(serde_json::to_string(filing)?)
            .bind(filing.id.as_str())
            .execute(self.connection())
            .await?;
        Ok(())
    }
}
