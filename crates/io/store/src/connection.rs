//! A borrowed connection, which knows whether it can be lent again as it is.

use std::task::Poll;

use futures_util::future::BoxFuture;
use futures_util::stream::{self, BoxStream};
use futures_util::{StreamExt, TryStreamExt};
use sqlx::any::{AnyQueryResult, AnyRow, AnyStatement, AnyTypeInfo};
use sqlx::{Any, AssertSqlSafe, Connection as _, Either, Execute, Executor, SqlStr};
use tokio::runtime::Handle;

use crate::dialect::Dialect;
use crate::pool::Loan;

#[derive(Debug)]
pub(crate) struct Connection {
    /// `None` only once it is closed or dropped.
    loan: Option<Loan>,
    dialect: Dialect,
    /// Whether its last statement ran to its end. One that failed or was given up has not.
    is_settled: bool,
    is_in_transaction: bool,
}

impl Connection {
    pub(crate) fn new(loan: Loan, dialect: Dialect) -> Self {
        Self { loan: Some(loan), dialect, is_settled: true, is_in_transaction: false }
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.dialect
    }

    /// Runs `statements`, which begin a transaction, and returns their rows.
    pub(crate) async fn begin(&mut self, statements: String) -> sqlx::Result<Vec<AnyRow>> {
        self.is_in_transaction = true;
        sqlx::raw_sql(AssertSqlSafe(statements)).fetch_all(self).await
    }

    /// Runs `statements`, which end the transaction.
    pub(crate) async fn end(&mut self, statements: String) -> sqlx::Result<()> {
        sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut *self).await?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub(crate) async fn close(mut self) -> sqlx::Result<()> {
        self.loan.take().ok_or(sqlx::Error::PoolClosed)?.connection.close().await
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let Some(loan) = self.loan.take() else { return };
        if self.is_settled && !self.is_in_transaction {
            loan.give_back();
        } else if let Ok(runtime) = Handle::try_current() {
            let statement = if self.is_in_transaction { "ROLLBACK" } else { "SELECT 1" };
            runtime.spawn(loan.give_back_after(statement));
        }
    }
}

impl<'c> Executor<'c> for &'c mut Connection {
    type Database = Any;

    fn fetch_many<'e, 'q: 'e, E>(
        self,
        query: E,
    ) -> BoxStream<'e, sqlx::Result<Either<AnyQueryResult, AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let Some(loan) = &mut self.loan else {
            return stream::iter([Err(sqlx::Error::PoolClosed)]).boxed();
        };
        let is_settled = &mut self.is_settled;
        *is_settled = false;
        // Whoever reads the results stops at an error, and never gets this far.
        let end = stream::poll_fn(move |_| {
            *is_settled = true;
            Poll::Ready(None)
        });
        loan.connection.fetch_many(query).chain(end).boxed()
    }

    /// sqlx would stop at the first row, and leave the rest of the answer to the next borrower.
    fn fetch_optional<'e, 'q: 'e, E>(self, query: E) -> BoxFuture<'e, sqlx::Result<Option<AnyRow>>>
    where
        'c: 'e,
        E: 'q + Execute<'q, Any>,
    {
        let rows = self.fetch(query).try_collect::<Vec<_>>();
        Box::pin(async move { Ok(rows.await?.into_iter().next()) })
    }

    fn prepare_with<'e>(
        self,
        sql: SqlStr,
        parameters: &'e [AnyTypeInfo],
    ) -> BoxFuture<'e, sqlx::Result<AnyStatement>>
    where
        'c: 'e,
    {
        Box::pin(async move {
            let loan = self.loan.as_mut().ok_or(sqlx::Error::PoolClosed)?;
            self.is_settled = false;
            loan.connection.prepare_with(sql, parameters).await
        })
    }
}
