//! A query that is put together from parts.

use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, FromRow};

use crate::connection::Connection;
use crate::error::Result;

/// A query's text and its values, kept in step.
pub(crate) struct Sql {
    text: String,
    values: Vec<String>,
}

impl Sql {
    pub(crate) fn new(start: &str) -> Self {
        Self { text: start.to_owned(), values: Vec::new() }
    }

    /// Adds `part`, in which each `?` stands for the next of `values`.
    pub(crate) fn push(&mut self, part: &str, values: &[&str]) {
        let mut values = values.iter();
        for piece in part.split('?') {
            self.text += piece;
            if let Some(value) = values.next() {
                self.values.push((*value).to_owned());
                self.text += &format!("${}", self.values.len());
            }
        }
    }

    pub(crate) async fn fetch_all<T>(self, connection: &mut Connection) -> Result<Vec<T>>
    where
        T: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        let mut query = sqlx::query_as(AssertSqlSafe(self.text));
        for value in self.values {
            query = query.bind(value);
        }
        Ok(query.fetch_all(connection).await?)
    }
}
