//! What every query runs on: a reader, or a transaction that reads too.

use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use sqlx::any::AnyArguments;
use sqlx::pool::PoolConnection;
use sqlx::query::{QueryAs, QueryScalar};
use sqlx::{Any, AnyConnection};
use tokio::sync::OwnedSemaphorePermit;

use crate::dialect::Dialect;
use crate::error::{Result, StoreError};

/// A connection for reading.
#[derive(Debug)]
pub struct Reader(pub(crate) Handle);

#[derive(Debug)]
pub(crate) enum Handle {
    Plain(PoolConnection<Any>),
    InTransaction(sqlx::Transaction<'static, Any>),
}

impl Reader {
    pub(crate) fn connection(&mut self) -> &mut AnyConnection {
        match &mut self.0 {
            Handle::Plain(connection) => connection,
            Handle::InTransaction(transaction) => transaction,
        }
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

/// Writes that happen together or not at all. It reads too, and sees its own writes.
#[derive(Debug)]
#[must_use = "dropping a transaction undoes it"]
pub struct Transaction {
    pub(crate) reader: Reader,
    pub(crate) _writer_slot: OwnedSemaphorePermit,
}

impl Transaction {
    /// Makes the writes durable and visible.
    pub async fn commit(self) -> Result<()> {
        if let Handle::InTransaction(transaction) = self.reader.0 {
            Dialect::of(&transaction).commit(transaction).await?;
        }
        Ok(())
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
