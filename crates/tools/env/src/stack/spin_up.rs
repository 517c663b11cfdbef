use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use qarail_compose::plan::{self, Kind};
use qarail_compose::postgres::{Postgres, Report};
use qarail_compose::{Container, Model, Readiness};
use qarail_context::{Bounded, Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_repo::CheckoutLock;
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::engine::GLANCE;
use super::error::StackError;
use super::job::{self, Job, Work};
use super::site::{self, Pristine, running};
use super::start::Start;
use super::status::{self, ServiceStatus};
use super::switches::{self, Change};
use super::tear_down;
use super::worktree::Worktree;

/// Build and start the app's Compose stack, isolated for this run, migrate it, and wait until it is
/// ready. Call it again after changing code, or to join a start that you stopped waiting for.
#[derive(Debug, Default, Deserialize, JsonSchema, bon::Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(_, into))]
#[non_exhaustive]
pub struct SpinUp {
    /// The branch that must be checked out already.
    pub branch: Option<String>,
    /// The services to start; by default all outside profiles.
    #[builder(default)]
    pub services: Vec<String>,
    /// Seconds to wait; by default 600.
    pub timeout_s: Option<Bounded<10, 900>>,
}

/// A stack that is up.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct SpunUp {
    /// Its services, by name.
    pub services: BTreeMap<String, ServiceStatus>,
    /// The branch that it was built from.
    pub branch: Option<String>,
    /// Where its API answers.
    pub api_url: Option<String>,
    /// Its Compose project.
    pub project: String,
    /// What could not be isolated, or was left undone.
    pub warnings: Vec<String>,
    /// Whether an earlier call began this start, so that later edits are not in it.
    pub joined: bool,
}

const DEFAULT_TIMEOUT_S: u32 = 600;

/// How long a start may take unless its call says.
pub(crate) fn usual_time(call: &Call) -> Duration {
    let configured = call.config().target.environment.startup_timeout_s;
    Duration::from_secs(configured.unwrap_or(DEFAULT_TIMEOUT_S).into()).min(LONGEST)
}

/// The longest that a start may be given.
pub(crate) const LONGEST: Duration = Duration::from_secs(3600);

impl Tool for SpinUp {
    const NAME: &str = "spin_up";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    type Output = SpunUp;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        LONGEST + job::AFTERMATH
    }

    async fn run(mut self, call: &Call) -> Result<SpunUp, ToolError> {
        // Taken out, so that a repeat with more patience is still the same work.
        let asked = self.timeout_s.take().map(|seconds| Duration::from_secs(seconds.get().into()));
        let done = job::run(call, self, asked.unwrap_or_else(|| usual_time(call))).await?;
        Ok(SpunUp { joined: done.was_joined, ..done.output })
    }
}

impl Work for SpinUp {
    async fn perform(self, job: &Job) -> Result<SpunUp, ToolError> {
        let chosen =
            if self.services.is_empty() { &job.settings().services } else { &self.services };
        let (model, before, volumes, branch) = tokio::join!(
            job.model(chosen),
            job.containers(),
            job.engine.list(&job.project, Kind::Volume),
            site::branch(job.call.context()),
        );
        let (model, before) = (model?, before?);
        let is_new = before.is_empty() && volumes?.is_empty();
        if model.services().is_empty() {
            return Err(StackError::EmptyProject.into());
        }
        if let Some(wanted) = self.branch.filter(|wanted| Some(wanted) != branch.as_ref()) {
            let actual = branch.map_or_else(|| "no branch".to_owned(), |name| format!("`{name}`"));
            return Err(StackError::OtherBranch { wanted, actual }.into());
        }
        refuse_data_in_use(job, &model).await?;
        prepare(job, is_new).await?;

        let migrator = job.settings().migrate.as_ref().map(|migrate| &migrate.service);
        let left_out =
            migrator.filter(|it| !self.services.is_empty() && !model.services().contains_key(*it));
        let mut warnings = model.shared();
        warnings.extend(model.moved_ports(&job.settings().keep_ports));
        warnings.extend(
            left_out.map(|it| format!("`migrate` was not run, as `{it}` was not asked for")),
        );
        if self.services.is_empty() {
            warnings.extend(misnamed(job, &model));
        }

        let (began, context) = (SystemTime::now(), job.call.context());
        // A checkout that git cannot read can still be built.
        let (turn, worktree) = (
            CheckoutLock::generation(context.state_dir()),
            Worktree::find(context).await.ok().flatten(),
        );
        let version = job.version(worktree.as_ref(), &model).await?;
        if version.is_none() || version != job.memo().await?.built {
            job.reload(&model, &before).await?;
        }
        job.update(|_, memo| memo.built = None).await?;
        let start =
            Start { model: &model, before: &before, builds: true, migrates: left_out.is_none() };
        let started = tokio::select! {
            started = job.start(start) => started,
            () = tear_down::is_asked_for(job) => Err(StackError::TornDown.into()),
        };
        let problem = started.as_ref().err().and_then(|error| error.message().lines().next());
        let event = EnvEvent::SpinUp {
            services: model.services().keys().cloned().collect(),
            problem: problem.map(str::to_owned),
        };
        job.call.record(Event::Env(event)).await?;

        // Even a failed start may have moved or stopped the API.
        let containers = match &started {
            Ok(containers) => containers.clone(),
            Err(error) => job.containers().await.map_err(|_| error.clone())?,
        };
        let model =
            if containers.is_empty() { model } else { job.model_of(&containers, model).await? };
        let api_url = job.api_url(&model, &containers);
        let is_pristine = is_new && started.is_ok() && left_out.is_none();
        let pristine = if is_pristine { mark(job, &model, &containers).await } else { None };
        job.update(|stage, memo| {
            stage.api_url.clone_from(&api_url);
            stage.branch = branch.clone().filter(|_| started.is_ok());
            memo.built = version.filter(|_| {
                started.is_ok() && turn == CheckoutLock::generation(context.state_dir())
            });
            memo.pristine = pristine.map(|mark| Pristine { mark, began });
        })
        .await?;

        let services = status::services(job, &started?, Some(&model));
        warnings.extend(silent_api(job, &model, &containers).await);
        let project = job.project.name().to_owned();
        Ok(SpunUp { services, branch, api_url, project, warnings, joined: false })
    }
}

/// A database's own lock file does not keep out a server in another container.
async fn refuse_data_in_use(job: &Job, model: &Model) -> Result<(), ToolError> {
    for (service, storage) in model.shared_data(job.settings().db_service.as_deref()) {
        let users = job.engine.run(plan::mounting(&storage), GLANCE).await?.stdout;
        if let Some(user) = users.text().lines().find(|name| !name.starts_with(job.project.name()))
        {
            let (service, user) = (service.to_owned(), user.to_owned());
            return Err(StackError::DataInUse { service, storage, user }.into());
        }
    }
    Ok(())
}

/// A start does not fail for want of the API, since which service that is may be a guess.
async fn silent_api(job: &Job, model: &Model, containers: &[Container]) -> Option<String> {
    let service = job.api(model)?.service;
    let flaw = match containers.iter().find(|it| it.service == service)?.readiness() {
        Readiness::Finished => "has exited",
        Readiness::Running if job.ask_health(&job.api_url(model, containers)?).await.is_none() => {
            "does not answer"
        }
        _ => return None,
    };
    Some(format!("`{service}` is taken for the API, and {flaw}; read its `logs`"))
}

/// Writes the files that are about to be mounted, and forgets what a vanished stack held.
async fn prepare(job: &Job, is_new: bool) -> Result<(), ToolError> {
    let mut change = Change::default();
    if is_new {
        change.clock = Some(switches::clock(&job.call.stage().await?)?);
        job.update(tear_down::forget).await?;
    }
    change.apply(&job.call, job.call.permit(ControlEnvironment)?).await.map(drop)
}

/// What lets `seed` tell that nothing has been written since now.
async fn mark(job: &Job, model: &Model, containers: &[Container]) -> Option<String> {
    let database = job.database(model).ok()?;
    let container = running(containers, &database.service)?;
    let plan = Postgres::new(&container.id, &database.postgres?).mark();
    let output = job.engine.run(plan, GLANCE).await.ok()?;
    Report::new(output.stdout.text()).mark().map(str::to_owned)
}

fn misnamed(job: &Job, model: &Model) -> Vec<String> {
    let settings = job.settings();
    let lists = [
        ("api_service", settings.api_service.as_slice()),
        ("keep_ports", &settings.keep_ports),
        ("faketime", &settings.faketime),
        ("restart_on_reset", settings.restart_on_reset.as_deref().unwrap_or_default()),
    ];
    let named =
        lists.into_iter().flat_map(|(key, names)| names.iter().map(move |name| (key, name)));
    let absent = named.filter(|(_, name)| !model.services().contains_key(*name));
    absent
        .map(|(key, name)| format!("`{key}` names `{name}`, which is not among these services"))
        .collect()
}

impl fmt::Display for SpunUp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "The stack is up, as Compose project {}.", self.project)?;
        if self.joined {
            f.write_str(" This call joined a start under way, which lacks any edit made since.")?;
        }
        status::list(f, &self.services)?;
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}."))
    }
}
