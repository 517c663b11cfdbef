//! Replays, which are only ever added: a failure must not be forgotten.

use qarail_proof::Replay;

use crate::error::Result;
use crate::{Reader, Transaction};

impl Reader {
    /// The replays of the envelope `id`, from every run, oldest first.
    pub async fn replays(&mut self, id: &str) -> Result<Vec<Replay>> {
        let query =
            sqlx::query_scalar("SELECT body FROM replays WHERE envelope = $1 ORDER BY position");
        self.bodies(query.bind(id)).await
    }
}

impl Transaction {
    /// Stores a replay of the envelope `id`.
    pub async fn add_replay(&mut self, id: &str, replay: &Replay) -> Result<()> {
        let query = sqlx::query("INSERT INTO replays (envelope, body) VALUES ($1, $2)");
        query.bind(id).bind(serde_json::to_string(replay)?).execute(self.connection()).await?;
        Ok(())
    }
}
