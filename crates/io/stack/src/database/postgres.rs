//! Running commands on the stack's PostgreSQL server.

use qarail_compose::plan::Plan;
use qarail_compose::postgres::{Login, Postgres, Report, SqlFixture, Template};

use super::{Rows, SideEffects};
use crate::compose::{QUERY_TIMEOUT, running_container};
use crate::{LockedStack, Result, RunningStack, StackError, tail};

/// A running PostgreSQL server that holds the application's database.
pub(super) struct Server<'a> {
    locked: &'a LockedStack<'a>,
    container_id: String,
    login: Login,
}

impl<'a> Server<'a> {
    /// Fails if the stack's database is not PostgreSQL, or is not running.
    pub(super) fn find(running: &RunningStack<'a>) -> Result<Self> {
        let database = running.database()?;
        let Some(login) = database.postgres else {
            return Err(StackError::NotPostgres(database.service));
        };
        let Some(container) = running_container(&running.containers, &database.service) else {
            return Err(StackError::DatabaseDown(database.service));
        };
        Ok(Self { locked: running.locked, container_id: container.id.clone(), login })
    }

    /// Applies the fixture `name` whole or not at all, and returns the rows where they are known.
    pub(super) async fn load(&self, name: &str, sql: &SqlFixture) -> Result<Rows> {
        const MAX_ERROR_BYTES: usize = 1500;
        let engine = &self.locked.compose().engine;
        let key = uuid::Uuid::new_v4().as_u128();
        let output = match self.locked.attempt(self.plans().load(sql, key)).await {
            Ok(output) => output,
            Err(error) if error.is_timeout() => {
                engine.query(self.plans().abort_load()).await?;
                return Err(StackError::SlowSql(name.to_owned()));
            }
            Err(error) => return Err(error),
        };
        let failed =
            |cause: &str| StackError::SqlFailed { name: name.to_owned(), cause: cause.to_owned() };
        if !output.status.success() {
            // Only the errors are shown. The standard output holds whatever the fixture selected.
            let errors = engine.redact(&output.stderr.text()).replace("psql:<stdin>:", "line ");
            return Err(failed(tail(errors.trim(), MAX_ERROR_BYTES)));
        }
        // The counts are printed last, so output that was cut off has none.
        match Report::new(output.stdout.text()).rows() {
            Some(rows) if sql.has_exact_counts() => Ok(rows),
            None if !output.stdout.truncated => Err(failed("psql skipped its end")),
            _ => Ok(Rows::new()),
        }
    }

    /// Keeps the database as `template`, if the database's user may make databases.
    pub(super) async fn keep(
        &self,
        template: &Template,
        rows: &Rows,
        side_effects: &mut SideEffects,
    ) -> Result<()> {
        let output = self.locked.attempt(self.plans().keep(template, rows)).await?;
        if !output.status.success() {
            let cause = self.locked.compose().engine.output_tail(&output);
            tracing::warn!("no template was kept: {cause}");
            self.allow_connections().await;
        }
        let report = Report::new(output.stdout.text());
        side_effects.disconnected.extend(report.clients().map(str::to_owned));
        Ok(())
    }

    /// Puts a clone of `template` in the database's place, and returns the rows that its fixture
    /// affected. Returns `None`, and changes nothing, if there is no such template.
    pub(super) async fn restore(
        &self,
        template: &Template,
        side_effects: &mut SideEffects,
    ) -> Result<Option<Rows>> {
        let report = match self.report(self.plans().restore(template)).await {
            Ok(report) => report,
            Err(error) => {
                self.allow_connections().await;
                return Err(error);
            }
        };
        side_effects.other_databases.extend(report.others().map(str::to_owned));
        side_effects.disconnected.extend(report.clients().map(str::to_owned));
        Ok(report.rows())
    }

    /// Drops the database that a clone replaced, without keeping the caller waiting.
    pub(super) fn drop_replaced(&self) {
        self.locked.compose().engine.run_in_background(self.plans().sweep());
    }

    /// Text that stays the same for as long as nothing is written to the server.
    pub(super) async fn mark(&self) -> Result<Option<String>> {
        Ok(self.report(self.plans().mark()).await?.mark().map(str::to_owned))
    }

    /// The IP address of each connection to the database.
    pub(super) async fn clients(&self) -> Result<Vec<String>> {
        Ok(self.report(self.plans().clients()).await?.clients().map(str::to_owned).collect())
    }

    /// Lets clients in again after a failure. An error here would only hide the earlier one.
    async fn allow_connections(&self) {
        _ = self.locked.compose().engine.attempt(self.plans().reopen(), QUERY_TIMEOUT).await;
    }

    async fn report(&self, plan: Plan) -> Result<Report> {
        let output = self.locked.run(plan).await?;
        Ok(Report::new(output.stdout.text()))
    }

    fn plans(&self) -> Postgres<'_> {
        Postgres::new(&self.container_id, &self.login)
    }
}
