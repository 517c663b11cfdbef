use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::data::{Data, Rows};
use super::fixture::{Fixture, Loader, note_loaded};
use super::job::{self, Job, Work};
use super::{quoted, spin_up};

/// Load a fixture on top of what the database holds. To start from empty, use `reset`.
#[derive(Debug, Deserialize, JsonSchema, bon::Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct Seed {
    /// Its name, such as `default`.
    pub fixture: String,
}

/// A fixture that was loaded.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Seeded {
    /// Its name.
    pub fixture: String,
    /// The rows inserted, updated or deleted, by table. Empty where they cannot be known.
    pub rows_affected: BTreeMap<String, u64>,
    /// Its SQL file; null for a command.
    pub path: Option<String>,
    /// The services that were restarted, having lost their connections to the database.
    pub restarted: Vec<String>,
    /// What `reset` and `replay` would not bring back.
    pub warnings: Vec<String>,
}

impl Tool for Seed {
    const NAME: &str = "seed";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = Seeded;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        spin_up::LONGEST + job::AFTERMATH
    }

    async fn run(self, call: &Call) -> Result<Seeded, ToolError> {
        Ok(job::run(call, self, spin_up::usual_time(call)).await?.output)
    }
}

impl Work for Seed {
    async fn perform(self, job: &Job) -> Result<Seeded, ToolError> {
        let fixture = Fixture::find(job.call.context(), &self.fixture).await?;
        let mut data = Data::open(job).await?;
        let is_pristine = is_pristine(&data).await?;
        let earlier = job.call.stage().await?.fixture.filter(|name| *name != self.fixture);
        if fixture.sql().is_none() {
            // A command that fails may leave any part of its work.
            job.update(|stage, _| stage.fixture = None).await?;
        }

        let (rows_affected, restarted) = if is_pristine {
            // This is the state that `reset` would have to make, so it is kept for that.
            let base = data.base().await?;
            data.keep(&base, &Rows::new()).await?;
            let loaded = data.load_and_keep(&base, &fixture).await;
            let restarted = data.reconnect().await;
            (loaded?, restarted?)
        } else {
            (data.load(&fixture).await?, Vec::new())
        };

        job.update(|stage, memo| note_loaded(stage, memo, Some(&fixture))).await?;
        let event = EnvEvent::Seed { fixture: self.fixture.clone(), rows: rows_affected.clone() };
        job.call.record(Event::Env(event)).await?;
        let path = match fixture.loader {
            Loader::Sql { path, .. } => Some(path.display().to_string()),
            Loader::Command(_) => None,
        };
        let warnings = Vec::from_iter(earlier.map(|name| {
            format!(
                "`{name}` is loaded too, but `reset` and `replay` restore only the last fixture"
            )
        }));
        Ok(Seeded { fixture: self.fixture, rows_affected, path, restarted, warnings })
    }
}

/// Whether the database is the run's own PostgreSQL, with nothing written since it was migrated,
/// and would be migrated no differently now.
async fn is_pristine(data: &Data<'_>) -> Result<bool, ToolError> {
    let is_own = data.database().is_ok_and(|database| database.shared_storage.is_none());
    let Some(then) = data.job.memo().await?.pristine.filter(|_| is_own) else { return Ok(false) };
    let is_unwritten = data.ask(|postgres| postgres.mark()).await?.mark() == Some(&then.mark);
    Ok(is_unwritten && !data.was_edited_after(then.began).await?)
}

impl fmt::Display for Seeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Loaded fixture `{}`.", self.fixture)?;
        describe(f, &self.rows_affected, &self.restarted)?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}."))
    }
}

pub(super) fn describe(
    f: &mut fmt::Formatter<'_>,
    rows: &Rows,
    restarted: &[String],
) -> fmt::Result {
    if !rows.is_empty() {
        let counts: Vec<_> = rows.iter().map(|(table, count)| format!("{table} {count}")).collect();
        write!(f, " Rows affected: {}.", counts.join(", "))?;
    }
    if !restarted.is_empty() {
        write!(f, " Restarted {}.", quoted(restarted))?;
    }
    Ok(())
}
