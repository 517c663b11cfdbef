//! What every query runs on: a reader, or a transaction that reads too.

use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use sqlx::Any;
use sqlx::any::AnyArguments;
use sqlx::query::{QueryAs, QueryScalar};

use crate::connection::Connection;
use crate::error::{Result, StoreError};

/// A connection for reading.
#[derive(Debug)]
pub struct Reader(pub(crate) Connection);

impl Reader {
    pub(crate) fn connection(&mut self) -> &mut Connection {
        &mut self.0
    }

    /// Runs a query whose one column is JSON.
    pub(crate) async fn bodies<T: DeserializeOwned>(
        &mut self,
        query: QueryScalar<'_, Any, String, AnyArguments>,
    ) -> Result<Vec<T>> {
        let bodies = query.fetch_all(self.connection()).await?;
        bodies.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }

    /// Runs a query whose columns are a row's name and its JSON.
    pub(crate) async fn named_bodies<T: DeserializeOwned>(
        &mut self,
        query: QueryAs<'_, Any, (String, String), AnyArguments>,
    ) -> Result<Vec<T>> {
        let rows = query.fetch_all(self.connection()).await?;
        rows.iter().map(|(name, body)| parse_row(name, body)).collect()
    }

    /// Runs a `COUNT(*)`.
    pub(crate) async fn count(
        &mut self,
        query: QueryScalar<'_, Any, i64, AnyArguments>,
    ) -> Result<u32> {
        Ok(query.fetch_one(self.connection()).await?.try_into().unwrap_or(u32::MAX))
    }
}

/// Reads `body`, the JSON of the row that is called `name`.
pub(crate) fn parse_row<T: DeserializeOwned>(name: &str, body: &str) -> Result<T> {
    serde_json::from_str(body).map_err(|cause| StoreError::Damaged(format!("`{name}`: {cause}")))
}

/// Writes that happen together or not at all. It reads too, and sees its own writes, but for those
/// to the ledger.
#[derive(Debug)]
#[must_use = "dropping a transaction undoes it"]
pub struct Transaction {
    pub(crate) reader: Reader,
    /// Statements that are sent together with the commit.
    pub(crate) last_statements: String,
}

impl Transaction {
    /// Makes the writes durable and visible.
    pub async fn commit(mut self) -> Result<()> {
        let connection = self.reader.connection();
        connection.dialect().commit(connection, &self.last_statements).await
    }
}

impl Deref for Transaction {
    type Target = Reader;

    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl DerefMut for Transaction {
    fn deref_mut(&mut self) -> &mut Reader {
        &mut self.reader
    }
}
