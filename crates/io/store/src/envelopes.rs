//! Envelopes: the findings that agents record.

use qarail_envelope::Envelope;
use qarail_policy::ticket::RecordFinding;
use qarail_policy::{AgentName, Permit};

use crate::error::Result;
use crate::{Reader, RunName, Transaction};

impl Reader {
    /// The envelope `id`, from whichever run.
    pub async fn envelope(&mut self, id: &str) -> Result<Option<Envelope>> {
        let query = sqlx::query_as("SELECT id, body FROM envelopes WHERE id = $1").bind(id);
        Ok(self.named_bodies(query).await?.pop())
    }

    /// The envelopes of `run`, oldest first.
    pub async fn envelopes(&mut self, run: &RunName) -> Result<Vec<Envelope>> {
        let query =
            sqlx::query_as("SELECT id, body FROM envelopes WHERE run = $1 ORDER BY position");
        self.named_bodies(query.bind(run.as_str())).await
    }

    /// The envelopes that were filed under `fingerprint`, on whichever tracker.
    pub async fn envelopes_filed_as(&mut self, fingerprint: &str) -> Result<Vec<Envelope>> {
        let query = sqlx::query_as(
            "SELECT id, body FROM envelopes
             WHERE id IN (SELECT identity FROM filings WHERE fingerprint = $1)",
        );
        self.named_bodies(query.bind(fingerprint)).await
    }

    /// How many envelopes `agent` has recorded in `run`.
    pub async fn count_envelopes(&mut self, run: &RunName, agent: &AgentName) -> Result<u32> {
        let query =
            sqlx::query_scalar("SELECT COUNT(*) FROM envelopes WHERE run = $1 AND agent = $2");
        self.count(query.bind(run.as_str()).bind(agent.as_str())).await
    }
}

impl Transaction {
    /// Stores a new envelope.
    pub async fn add_envelope(
        &mut self,
        _: Permit<RecordFinding>,
        envelope: &Envelope,
    ) -> Result<()> {
        sqlx::query("INSERT INTO envelopes (id, run, agent, body) VALUES ($1, $2, $3, $4)")
            .bind(envelope.id.as_str())
            .bind(envelope.run_id.as_str())
            .bind(envelope.discovered_by.as_str())
            .bind(serde_json::to_string(envelope)?)
            .execute(self.connection())
            .await?;
        Ok(())
    }

    /// Replaces a stored envelope with a later state of itself.
    pub async fn update_envelope(&mut self, envelope: &Envelope) -> Result<()> {
        sqlx::query("UPDATE envelopes SET body = $1 WHERE id = $2")
            .bind(serde_json::to_string(envelope)?)
            .bind(envelope.id.as_str())
            .execute(self.connection())
            .await?;
        Ok(())
    }
}
