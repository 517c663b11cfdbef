//! Small pieces of state that are only ever found by their key.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::dialect::Dialect;
use crate::error::Result;
use crate::transaction::parse_row;
use crate::{Reader, Transaction};

/// A type that the store keeps as JSON under a key. Later releases must still read that JSON, so a
/// field that is added needs a default.
pub trait Record: Serialize + DeserializeOwned + Send + Sync {
    /// Keeps this type's keys apart from those of every other.
    const KIND: &'static str;
}

impl Reader {
    /// The record of this type under `key`.
    pub async fn record<R: Record>(&mut self, key: &str) -> Result<Option<R>> {
        let query = sqlx::query_scalar("SELECT body FROM records WHERE kind = $1 AND key = $2");
        Ok(self.bodies(query.bind(R::KIND).bind(key)).await?.pop())
    }

    /// Every record of this type, by key.
    pub async fn records<R: Record>(&mut self) -> Result<BTreeMap<String, R>> {
        let query = sqlx::query_as("SELECT key, body FROM records WHERE kind = $1").bind(R::KIND);
        let rows: Vec<(String, String)> = query.fetch_all(self.connection()).await?;
        let mut records = BTreeMap::new();
        for (key, body) in rows {
            let record = parse_row(&format!("{} {key}", R::KIND), &body)?;
            records.insert(key, record);
        }
        Ok(records)
    }

    /// The JSON of the records of this type under `keys`, by key, in one round trip.
    pub(crate) async fn bodies_under<R: Record>(
        &mut self,
        keys: &[&str],
    ) -> Result<BTreeMap<String, String>> {
        let query = match self.connection().dialect() {
            Dialect::Sqlite => {
                "SELECT key, body FROM records
                 WHERE kind = $1 AND key IN (SELECT value FROM json_each($2))"
            }
            Dialect::Postgres => {
                "SELECT key, body FROM records
                 WHERE kind = $1 AND key = ANY (ARRAY(SELECT json_array_elements_text($2::JSON)))"
            }
        };
        let query = sqlx::query_as(query).bind(R::KIND).bind(serde_json::to_string(keys)?);
        Ok(query.fetch_all(self.connection()).await?.into_iter().collect())
    }
}

impl Transaction {
    /// Stores `record` under `key`, in place of any that is there.
    pub async fn put_record<R: Record>(&mut self, key: &str, record: &R) -> Result<()> {
        sqlx::query(
            "INSERT INTO records (kind, key, body) VALUES ($1, $2, $3)
             ON CONFLICT (kind, key) DO UPDATE SET body = excluded.body",
        )
        .bind(R::KIND)
        .bind(key)
        .bind(serde_json::to_string(record)?)
        .execute(self.connection())
        .await?;
        Ok(())
    }

    /// Removes the record of this type under `key`, if there is one.
    pub async fn remove_record<R: Record>(&mut self, key: &str) -> Result<()> {
        let query = sqlx::query("DELETE FROM records WHERE kind = $1 AND key = $2");
        query.bind(R::KIND).bind(key).execute(self.connection()).await?;
        Ok(())
    }
}
