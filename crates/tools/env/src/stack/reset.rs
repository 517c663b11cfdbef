use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_compose::{Database, DatabaseError};
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::Conditions;
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::data::{self, Data, Rows};
use super::error::StackError;
use super::fixture::{Fixture, note_loaded};
use super::job::{self, Job, Work};
use super::site::running;
use super::switches::{self, Change};
use super::{flags, quoted, seed, spin_up};

/// Wipe the database and put the app into a named state: migrated, with a fixture, flags and clock.
#[derive(Debug, Default, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Reset {
    /// By default the one last loaded, else `default`.
    pub fixture: Option<String>,
    /// Replaces all the flags; by default they stay.
    pub flags: Option<BTreeMap<String, Value>>,
    /// As for `set_clock`; by default the time last set.
    pub clock: Option<String>,
}

/// The state that the application was put into.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct WasReset {
    /// The fixture; null where the target has none.
    pub fixture: Option<String>,
    /// The rows that the fixture inserted, updated or deleted, by table, where they are known.
    pub rows_affected: BTreeMap<String, u64>,
    /// The services that were restarted, beside the database.
    pub restarted: Vec<String>,
    /// Whether a template was cloned, rather than the database's container made anew.
    pub cloned: bool,
    /// The flags that are set.
    pub flags: BTreeMap<String, Value>,
    /// The time that the clock was set to; null for the real time.
    pub clock: Option<String>,
    /// What was not wiped.
    pub warnings: Vec<String>,
}

impl Tool for Reset {
    const NAME: &str = "reset";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = WasReset;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        spin_up::LONGEST + job::AFTERMATH
    }

    async fn run(self, call: &Call) -> Result<WasReset, ToolError> {
        Ok(job::run(call, self, spin_up::usual_time(call)).await?.output)
    }
}

impl Work for Reset {
    async fn perform(self, job: &Job) -> Result<WasReset, ToolError> {
        // All that can be refused is, before anything is wiped.
        let (call, context) = (&job.call, job.call.context());
        let clock = match &self.clock {
            Some(clock) => clock.parse()?,
            None => switches::clock(&call.stage().await?)?,
        };
        let name =
            self.fixture.or(job.memo().await?.last_fixture).or(Fixture::default_name(context));
        let fixture = match &name {
            Some(name) => Some(Fixture::find(context, name).await?),
            None => None,
        };
        let clears_flags = self.flags.is_some();
        let flags = self.flags.into_iter().flatten().collect();
        let change = Change { clears_flags, flags, clock: Some(clock), entry: None };
        let was_reset = Data::open(job).await?.reset(fixture.as_ref(), change).await?;
        let event = EnvEvent::Reset {
            fixture: name,
            flags: was_reset.flags.clone(),
            clock: was_reset.clock.clone(),
        };
        call.record(Event::Env(event)).await?;
        Ok(was_reset)
    }
}

impl Data<'_> {
    /// Puts the application back into the `conditions` of a check, whose fixture is `fixture`.
    pub(crate) async fn put_back(
        &mut self,
        fixture: Option<&Fixture>,
        conditions: &Conditions,
    ) -> Result<(), ToolError> {
        let clock = conditions.clock.as_deref().map(str::parse).transpose()?.unwrap_or_default();
        let flags = conditions.flags.clone().into_iter().collect();
        let change = Change { clears_flags: true, flags, clock: Some(clock), entry: None };
        if !matches!(self.database(), Err(DatabaseError::NoneFound)) {
            return self.reset(fixture, change).await.map(drop);
        }
        // With no database there is nothing to wipe, and a fixture's command has to see to that.
        change.apply(&self.job.call, self.job.call.permit(ControlEnvironment)?).await?;
        if let Some(fixture) = fixture {
            self.load(fixture).await?;
        }
        self.job.update(|stage, memo| note_loaded(stage, memo, fixture)).await
    }

    async fn reset(
        &mut self,
        fixture: Option<&Fixture>,
        change: Change,
    ) -> Result<WasReset, ToolError> {
        let (job, database) = (self.job, self.database()?);
        if let Some(storage) = database.shared_storage {
            return Err(StackError::SharedData { service: database.service, storage }.into());
        }
        if database.postgres.is_none() && fixture.and_then(Fixture::sql).is_some() {
            return Err(StackError::NotPostgres(database.service).into());
        }
        let stage = change.apply(&job.call, job.call.permit(ControlEnvironment)?).await?;

        job.update(|stage, memo| (stage.fixture, memo.pristine) = (None, None)).await?;
        self.cut_off.clear();
        let refilled = refill(self, &database, fixture).await;
        let api_url = job.api_url(&self.model, &self.containers);
        let restarted = self.reconnect().await;
        self.sweep();
        let Refilled { rows, cloned } = refilled.map_err(|cause| part_way(&cause))?;
        let mut warnings = self.model.shared();
        if cloned && !self.others.is_empty() {
            warnings.push(format!(
                "the server's other databases were NOT wiped: {}; if the application's is among \
                 them, ask the operator to name it in `db_name`",
                quoted(&self.others)
            ));
        }

        job.update(|stage, memo| {
            stage.api_url = api_url;
            note_loaded(stage, memo, fixture);
        })
        .await?;
        Ok(WasReset {
            fixture: fixture.map(|fixture| fixture.name.clone()),
            rows_affected: rows,
            // Only now, since the fixture is loaded whatever became of the services.
            restarted: restarted?,
            cloned,
            flags: stage.flags,
            clock: stage.clock,
            warnings,
        })
    }
}

/// `cause` alone would suggest that all is as it was.
fn part_way(cause: &ToolError) -> ToolError {
    let message = format!(
        "the reset stopped part-way, with the flags and clock set and the database perhaps empty: {}",
        cause.message()
    );
    let remedy = "mend the cause, call `spin_up` if that changed code or a service is down, then \
                  call `reset` again";
    let details =
        ["service", "state"].into_iter().filter_map(|key| Some((key, cause.detail(key)?)));
    details.fold(ToolError::new(cause.code(), message, remedy), |error, (key, value)| {
        error.with(key, value.clone())
    })
}

struct Refilled {
    rows: Rows,
    cloned: bool,
}

/// Gets to a database that holds only `fixture`, from the nearest template that there is.
async fn refill(
    data: &mut Data<'_>,
    database: &Database,
    fixture: Option<&Fixture>,
) -> Result<Refilled, ToolError> {
    let mut base = None;
    if database.postgres.is_some() && running(&data.containers, &database.service).is_some() {
        let present = data.base().await?;
        if let Some(rows) = data.restore(&data::template(&present, fixture)).await? {
            return Ok(Refilled { rows, cloned: true });
        }
        base = data.restore(&present).await?.map(|_| present);
    }

    let cloned = base.is_some();
    if !cloned {
        data.recreate(database).await?;
        if database.postgres.is_some() {
            let new = data.base().await?;
            data.keep(base.insert(new), &Rows::new()).await?;
        }
    }
    let rows = match (fixture, base) {
        (Some(fixture), Some(base)) => data.load_and_keep(&base, fixture).await?,
        (Some(fixture), None) => data.load(fixture).await?,
        (None, _) => Rows::new(),
    };
    Ok(Refilled { rows, cloned })
}

impl fmt::Display for WasReset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.fixture {
            Some(fixture) => write!(f, "The database was wiped, and holds fixture `{fixture}`.")?,
            None => f.write_str("The database was wiped. The target has no fixture to load.")?,
        }
        seed::describe(f, &self.rows_affected, &self.restarted)?;
        f.write_str(" ")?;
        flags::describe(f, &self.flags, self.clock.as_deref())?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}."))
    }
}
