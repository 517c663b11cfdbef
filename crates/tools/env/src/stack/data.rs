//! Loading and wiping the database.
//!
//! On PostgreSQL two templates are kept: the base, which is the new database just after `migrate`,
//! and one for each fixture on top of that. Their names are digests of all that went into them, so
//! a stale one is never found.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use qarail_compose::plan::{self, Kind, Plan};
use qarail_compose::postgres::{Postgres, Report, SqlFixture, Template};
use qarail_compose::{Container, Database, DatabaseError, Details, Model, Readiness};
use qarail_context::{Code, ToolError};

use super::engine::{GLANCE, tail};
use super::error::StackError;
use super::fixture::{Fixture, Loader};
use super::job::Job;
use super::site::running;
use super::start::Start;

/// The rows that a fixture affected, by table.
pub(super) type Rows = BTreeMap<String, u64>;

/// A stack that is up, seen for its data.
#[derive(Debug)]
pub(crate) struct Data<'a> {
    pub(crate) job: &'a Job,
    pub(crate) model: Model,
    /// The services that `spin_up` starts by default.
    pub(super) usual: BTreeSet<String>,
    pub(crate) containers: Vec<Container>,
    pub(super) details: Vec<Details>,
    /// The addresses whose connections to the database were cut.
    pub(super) cut_off: BTreeSet<String>,
    pub(super) restarted: BTreeSet<String>,
    /// The server's other databases, which a clone does not put back.
    pub(super) others: BTreeSet<String>,
}

impl<'a> Data<'a> {
    pub(super) async fn open(job: &'a Job) -> Result<Self, ToolError> {
        let inspected = async {
            let containers = job.containers().await?;
            if containers.is_empty() {
                return Err(StackError::Down.into());
            }
            Ok((job.details(&containers).await?, containers))
        };
        let ((details, containers), guess) =
            tokio::try_join!(inspected, job.model(&job.settings().services))?;
        let usual = guess.services().keys().cloned().collect();
        let model = job.model_of(&containers, guess).await?;
        let (cut_off, restarted, others) = Default::default();
        Ok(Self { job, model, usual, containers, details, cut_off, restarted, others })
    }

    pub(super) fn database(&self) -> Result<Database, DatabaseError> {
        self.job.database(&self.model)
    }

    /// Applies `fixture` to the database as it is.
    pub(super) async fn load(&self, fixture: &Fixture) -> Result<Rows, ToolError> {
        self.job.step(format!("loading `{}`", fixture.name));
        match &fixture.loader {
            Loader::Sql { sql, .. } => self.load_sql(&fixture.name, sql).await,
            Loader::Command(command) => {
                let what = format!("fixture `{}`", fixture.name);
                self.job.execute(&what, command).await.map(|()| Rows::new())
            }
        }
    }

    async fn load_sql(&self, name: &str, sql: &SqlFixture) -> Result<Rows, ToolError> {
        let key = uuid::Uuid::new_v4().as_u128();
        let output = match self.job.attempt(self.plan(|postgres| postgres.load(sql, key))?).await {
            Err(error) if error.code() == Code::Timeout => {
                self.job.engine.run(self.plan(|postgres| postgres.abort_load())?, GLANCE).await?;
                return Err(StackError::SlowSql(name.to_owned()).into());
            }
            output => output?,
        };
        let failure = |said| StackError::Sql { name: name.to_owned(), said }.into();
        if !output.status.success() {
            // Only the errors: the rest is whatever the fixture selected.
            let said =
                self.job.engine.mask(&output.stderr.text()).replace("psql:<stdin>:", "line ");
            return Err(failure(tail(said.trim(), 1500).to_owned()));
        }
        match Report::new(output.stdout.text()).rows() {
            Some(rows) if sql.has_exact_counts() => Ok(rows),
            None if !output.stdout.truncated => Err(failure("psql skipped its end".to_owned())),
            _ => Ok(Rows::new()),
        }
    }

    /// Loads `fixture` into a database that is as `base` is, and keeps the result as a template.
    pub(super) async fn load_and_keep(
        &mut self,
        base: &Template,
        fixture: &Fixture,
    ) -> Result<Rows, ToolError> {
        // It brings its own tables, which may be older than the code.
        let is_whole_dump = fixture.sql().is_some_and(SqlFixture::is_whole_dump);
        if is_whole_dump {
            self.restore(&Template::empty()).await?;
        }
        let loaded = self.load(fixture).await;
        match &loaded {
            Ok(_) if is_whole_dump => _ = self.job.migrate().await?,
            Err(_) if is_whole_dump => _ = self.restore(base).await?,
            _ => {}
        }
        let rows = loaded?;
        self.keep(&template(base, Some(fixture)), &rows).await?;
        Ok(rows)
    }

    /// Keeps the database as `template`, if the database's user may make databases.
    pub(super) async fn keep(&mut self, template: &Template, rows: &Rows) -> Result<(), ToolError> {
        let output = self.job.attempt(self.plan(|postgres| postgres.keep(template, rows))?).await?;
        if !output.status.success() {
            tracing::warn!("no template was kept: {}", self.job.engine.output_tail(&output));
            self.reopen().await;
        }
        self.cut_off.extend(Report::new(output.stdout.text()).clients().map(str::to_owned));
        Ok(())
    }

    /// Puts a clone of `template` in the database's place, and returns the rows that its fixture
    /// affected. `None` means that there is no such template.
    pub(super) async fn restore(&mut self, template: &Template) -> Result<Option<Rows>, ToolError> {
        let report = self.ask(|postgres| postgres.restore(template)).await;
        if report.is_err() {
            self.reopen().await;
        }
        let report = report?;
        self.others.extend(report.others().map(str::to_owned));
        self.cut_off.extend(report.clients().map(str::to_owned));
        Ok(report.rows())
    }

    /// Its own failure would only hide the one that made it needed.
    async fn reopen(&self) {
        if let Ok(plan) = self.plan(|postgres| postgres.reopen()) {
            _ = self.job.engine.attempt(plan, GLANCE).await;
        }
    }

    /// Makes the database anew, whichever it is: container, volumes, first-start scripts and all.
    pub(super) async fn recreate(&mut self, database: &Database) -> Result<(), ToolError> {
        let job = self.job;
        job.step(format!("recreating `{}`", database.service));
        let of_database = self.details.iter().filter(|it| it.service() == database.service);
        let mut own = self.model.volumes_of(&database.service, &job.project);
        own.extend(of_database.flat_map(|it| it.volumes_of(&job.project)).map(str::to_owned));
        // A reset that was cut short may have left the volumes without their container, or neither.
        let mut volumes = BTreeSet::from_iter(job.engine.list(&job.project, Kind::Volume).await?);
        volumes.retain(|name| own.contains(name));
        let holds_data = |container: &&Container| {
            let own = self.details.iter().filter(|it| it.service() == container.service);
            let mut mounted = own.flat_map(|it| it.volumes_of(&job.project));
            container.service == database.service || mounted.any(|name| volumes.contains(name))
        };
        let (removed, others): (Vec<_>, Vec<_>) = self.containers.iter().partition(holds_data);

        // Started again with the database, so that those which make tables as they start do so.
        let is_restarted =
            |it: &&Container| it.is_running() && self.model.services().contains_key(&it.service);
        let stopped: Vec<_> = others.into_iter().filter(is_restarted).collect();
        if !stopped.is_empty() {
            job.run(plan::stop(stopped.iter().map(|it| &it.id))).await?;
        }
        if !removed.is_empty() {
            job.run(plan::remove(Kind::Container, removed.iter().map(|it| &it.id))).await?;
        }
        if !volumes.is_empty() {
            job.run(plan::remove(Kind::Volume, &volumes)).await?;
        }
        let gone = stopped.iter().chain(&removed).map(|it| it.service.clone());
        self.restarted.extend(gone.filter(|service| *service != database.service));

        let start =
            Start { model: &self.model, before: &self.containers, builds: false, migrates: true };
        self.containers = job.start(start).await?;
        self.details = job.details(&self.containers).await?;
        self.cut_off.clear();
        Ok(())
    }

    /// The base template of the present images, settings and mounted files.
    pub(super) async fn base(&self) -> Result<Template, ToolError> {
        let versions: BTreeSet<_> = self.details.iter().map(Details::version).collect();
        let migrate = self.job.settings().migrate.iter().flat_map(|it| it.command.iter().cloned());
        let stamps = self.stamps().await?.into_iter().map(|stamp| format!("{stamp:?}"));
        Ok(Template::of(versions.into_iter().chain(migrate).chain(stamps)))
    }

    /// Whether a mounted file that goes into the base template was changed after `time`.
    pub(super) async fn was_edited_after(&self, time: SystemTime) -> Result<bool, ToolError> {
        Ok(self.stamps().await?.iter().any(|(_, _, modified)| *modified > time))
    }

    async fn stamps(&self) -> Result<BTreeSet<Stamp>, ToolError> {
        let settings = self.job.settings();
        let commands = settings.migrate.iter().chain(settings.fixtures.values());
        let mut sources = BTreeSet::new();
        for name in commands.map(|command| &command.service) {
            if self.model.services().contains_key(name) {
                sources.extend(self.mounted_paths(name));
            } else if let Some(service) =
                self.job.model(std::slice::from_ref(name)).await?.services().get(name)
            {
                // It has no container, whose image would show a change.
                sources.extend(service.mounted_paths().chain(service.build_context()));
            }
        }
        let jobs = self.containers.iter().filter(|it| it.readiness() == Readiness::Finished);
        sources.extend(jobs.flat_map(|job| self.mounted_paths(&job.service)));
        sources.extend(self.mounted_paths(&self.database()?.service));

        tokio::task::spawn_blocking(|| stamps(sources)).await.map_err(ToolError::internal)
    }

    /// Drops the database that a clone replaced, without keeping the caller waiting.
    pub(super) fn sweep(&self) {
        if let Ok(plan) = self.plan(|postgres| postgres.sweep()) {
            let engine = self.job.engine.clone();
            tokio::spawn(async move { engine.attempt(plan, GLANCE).await });
        }
    }

    /// Runs one of PostgreSQL's commands, which must succeed.
    pub(super) async fn ask(
        &self,
        command: impl FnOnce(Postgres<'_>) -> Plan,
    ) -> Result<Report, ToolError> {
        Ok(Report::new(self.job.run(self.plan(command)?).await?.stdout.text()))
    }

    fn plan(&self, command: impl FnOnce(Postgres<'_>) -> Plan) -> Result<Plan, ToolError> {
        let Database { service, postgres, .. } = self.database()?;
        let login = postgres.ok_or_else(|| StackError::NotPostgres(service.clone()))?;
        let container =
            running(&self.containers, &service).ok_or(StackError::DatabaseDown(service))?;
        Ok(command(Postgres::new(&container.id, &login)))
    }

    fn mounted_paths(&self, service: &str) -> impl Iterator<Item = PathBuf> {
        self.model.services().get(service).into_iter().flat_map(|service| service.mounted_paths())
    }
}

/// The template of `fixture` on top of `base`.
pub(super) fn template(base: &Template, fixture: Option<&Fixture>) -> Template {
    match fixture.map(|fixture| &fixture.loader) {
        None => base.clone(),
        Some(Loader::Sql { sql, .. }) => base.with([sql.script()]),
        Some(Loader::Command(it)) => {
            base.with([&it.service].into_iter().chain(&it.command).map(String::as_bytes))
        }
    }
}

/// A file's name, size and time.
pub(super) type Stamp = (PathBuf, u64, SystemTime);

/// The stamp of each file under `sources` that git does not ignore.
pub(super) fn stamps(sources: BTreeSet<PathBuf>) -> BTreeSet<Stamp> {
    let stamp = |entry: ignore::DirEntry| {
        let file = entry.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some((entry.into_path(), file.len(), file.modified().ok()?))
    };
    sources.iter().flat_map(ignore::Walk::new).flatten().filter_map(stamp).collect()
}
