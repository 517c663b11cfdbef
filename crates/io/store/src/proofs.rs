//! The proofs of each ticket. They belong to no run.

use qarail_proof::TicketProofs;
use qarail_tracker::TicketKey;

use crate::error::Result;
use crate::{Reader, Record, Transaction};

impl Record for TicketProofs {
    const KIND: &'static str = "ticket_proofs";
}

impl Reader {
    /// The proofs of the ticket `key`, which may be none.
    pub async fn proofs(&mut self, key: &TicketKey) -> Result<TicketProofs> {
        Ok(self.record(&key.to_string()).await?.unwrap_or_default())
    }
}

impl Transaction {
    /// Replaces the proofs of the ticket `key`.
    pub async fn put_proofs(&mut self, key: &TicketKey, proofs: &TicketProofs) -> Result<()> {
        self.put_record(&key.to_string(), proofs).await
    }
}
