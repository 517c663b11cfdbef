//! A whole start of a stack: what is refused first, what is recorded, and what it warns of.

use std::collections::BTreeMap;
use std::time::SystemTime;

use qarail_compose::postgres::{Postgres, Report};
use qarail_compose::{Container, Model, Readiness, plan};
use qarail_config::Environment;
use qarail_repo::CheckoutLock;

use super::project::{ComposeProject, running_container};
use super::services::{ServiceState, service_states};
use super::start::{Start, start};
use super::version::{is_built, reload_mounted_code, version};
use crate::record::{self, Pristine};
use crate::{Change, LockedStack, Result, Source, Stack, StackError};

/// A stack that has come up.
#[derive(Debug)]
pub struct Started {
    /// Its services, by name.
    pub services: BTreeMap<String, ServiceState>,
    /// Where its API answers.
    pub api_url: Option<String>,
    /// What could not be isolated, or was left undone.
    pub warnings: Vec<String>,
}

/// A start that was tried, for the caller's ledger.
#[derive(Debug)]
pub struct StartAttempt {
    /// The services that were to start.
    pub services: Vec<String>,
    /// The first line of the error, if it failed.
    pub problem: Option<String>,
}

/// What is known before anything is started.
struct Survey {
    model: Model,
    existing: Vec<Container>,
    /// Whether the stack has neither containers nor data yet.
    is_new: bool,
    /// The service of the `migrate` command, if the caller chose services without it.
    omitted_migrator: Option<String>,
}

pub(crate) async fn spin_up(
    locked: &LockedStack<'_>,
    chosen: &[String],
    source: &Source,
    attempts: &mut Vec<StartAttempt>,
) -> Result<Started> {
    let compose = locked.compose();
    let survey = survey(compose, chosen).await?;
    compose.require_confined(&survey.model).await?;
    refuse_data_in_use(compose, &survey.model).await?;
    prepare_switches(locked, survey.is_new).await?;
    let mut warnings = warnings(compose.environment, &survey, chosen);

    if survey.is_new {
        // The stack may have been removed by hand, and its data must not outlast it.
        compose.copy.remove()?;
    }

    let began = SystemTime::now();
    let version = version(compose, source, &survey.model).await?;
    let has_changed = compose.copy.update(survey.model.copied()).await?;
    if has_changed || !is_built(locked, version.as_deref()).await? {
        reload_mounted_code(locked, &survey.model, &survey.existing).await?;
    }
    let containers = match build_and_start(locked, &survey, attempts).await {
        Ok(containers) => containers,
        Err(error) => {
            note_failed_start(locked, survey.model).await?;
            return Err(error);
        }
    };

    let model = model_of_present(compose, &containers, survey.model).await?;
    let api_url = compose.endpoint(&model, &containers).map(|api| api.url);
    let mut pristine = None;
    if survey.is_new && survey.omitted_migrator.is_none() {
        pristine = mark(compose, &model, &containers).await.map(|mark| Pristine { mark, began });
    }
    let lock_generation = CheckoutLock::generation(compose.root);
    let was_undisturbed =
        source.files.as_ref().is_some_and(|files| files.lock_generation == lock_generation);
    locked
        .records()
        .update(|stage, record| {
            stage.api_url = api_url.clone();
            source.note_built(stage);
            record.built = if was_undisturbed { version } else { None };
            record.pristine = pristine;
        })
        .await?;

    if let Some(warning) = silent_api_warning(locked.stack(), &model, &containers).await {
        warnings.push(warning);
    }
    Ok(Started { services: service_states(compose, &containers, Some(&model)), api_url, warnings })
}

async fn survey(compose: &ComposeProject<'_>, chosen: &[String]) -> Result<Survey> {
    let environment = compose.environment;
    let services = if chosen.is_empty() { &environment.services } else { chosen };
    let (model, existing, volumes) =
        tokio::join!(compose.model(services), compose.containers(), compose.volumes());
    let model = model?;
    let existing = existing?;
    let is_new = existing.is_empty() && volumes?.is_empty();
    if model.services().is_empty() {
        return Err(StackError::EmptyProject);
    }
    let mut omitted_migrator = None;
    if let Some(migrate) = &environment.migrate
        && let Some(service) = &migrate.service
        && !chosen.is_empty()
        && !model.services().contains_key(service)
    {
        omitted_migrator = Some(service.clone());
    }
    Ok(Survey { model, existing, is_new, omitted_migrator })
}

/// Refuses to start a database on data that another stack's container has mounted. A database's own
/// lock file does not keep out a server in another container.
async fn refuse_data_in_use(compose: &ComposeProject<'_>, model: &Model) -> Result<()> {
    for (service, storage) in model.shared_data(compose.environment.db_service.as_deref()) {
        let users = compose.engine.names(plan::mounting(&storage)).await?;
        if let Some(user) = users.into_iter().find(|user| !user.starts_with(compose.project.name()))
        {
            return Err(StackError::DataInUse { service: service.to_owned(), storage, user });
        }
    }
    Ok(())
}

/// Writes the files of the flags and the clock, which are about to be mounted.
async fn prepare_switches(locked: &LockedStack<'_>, is_new: bool) -> Result<()> {
    let mut change = Change::default();
    if is_new {
        // A new stack starts at the time that was set. Any record is of one that was removed by hand.
        change.clock = Some(locked.stack().switches().clock().await?);
        locked.records().update(record::note_removed).await?;
    }
    locked.switch(change).await?;
    Ok(())
}

async fn build_and_start(
    locked: &LockedStack<'_>,
    survey: &Survey,
    attempts: &mut Vec<StartAttempt>,
) -> Result<Vec<Container>> {
    // If this process ends half-way, nobody knows which code the services run.
    locked.records().update(|_, record| record.built = None).await?;
    let request = Start {
        model: &survey.model,
        existing: &survey.existing,
        builds: true,
        migrates: survey.omitted_migrator.is_none(),
    };
    let outcome = tokio::select! {
        outcome = start(locked, request) => outcome,
        () = locked.stack().tear_down_requested() => Err(StackError::TornDown),
    };
    let problem = match &outcome {
        Ok(_) => None,
        Err(error) => error.to_string().lines().next().map(str::to_owned),
    };
    let services = survey.model.services().keys().cloned().collect();
    attempts.push(StartAttempt { services, problem });
    outcome
}

/// Records where the API is now, since even a failed start may have moved or stopped it.
async fn note_failed_start(locked: &LockedStack<'_>, model: Model) -> Result<()> {
    let compose = locked.compose();
    // If Docker does not answer, the start's own error says more than this one would.
    let Ok(containers) = compose.containers().await else { return Ok(()) };
    let model = model_of_present(compose, &containers, model).await?;
    let api_url = compose.endpoint(&model, &containers).map(|api| api.url);
    locked
        .records()
        .update(|stage, record| {
            stage.api_url = api_url;
            Source::default().note_built(stage);
            record.pristine = None;
        })
        .await
}

/// The model of all that has a container, which includes what earlier starts brought up.
async fn model_of_present(
    compose: &ComposeProject<'_>,
    containers: &[Container],
    started: Model,
) -> Result<Model> {
    if containers.is_empty() {
        return Ok(started);
    }
    compose.model_of(containers, started).await
}

/// PostgreSQL's present mark, by which a seed can tell that nothing has been written since.
async fn mark(
    compose: &ComposeProject<'_>,
    model: &Model,
    containers: &[Container],
) -> Option<String> {
    let database = compose.database(model).ok()?;
    let container = running_container(containers, &database.service)?;
    let plan = Postgres::new(&container.id, &database.postgres?).mark();
    let output = compose.engine.query(plan).await.ok()?;
    Report::new(output.stdout.text()).mark().map(str::to_owned)
}

fn warnings(environment: &Environment, survey: &Survey, chosen: &[String]) -> Vec<String> {
    let mut warnings = survey.model.shared();
    if let Some(service) = &survey.omitted_migrator {
        warnings.push(format!("`migrate` was not run, as `{service}` was not asked for"));
    }
    // Where the caller chose the services, the settings may well name others.
    if chosen.is_empty() {
        warnings.extend(unknown_service_warnings(environment, &survey.model));
    }
    warnings
}

fn unknown_service_warnings(environment: &Environment, model: &Model) -> Vec<String> {
    let settings = [
        ("api_service", environment.api_service.as_slice()),
        ("keep_ports", &environment.keep_ports),
        ("faketime", &environment.faketime),
        ("restart_on_reset", environment.restart_on_reset.as_deref().unwrap_or_default()),
    ];
    let mut warnings = Vec::new();
    for (key, names) in settings {
        for name in names {
            if !model.services().contains_key(name) {
                warnings.push(format!("`{key}` names `{name}`, which is not among these services"));
            }
        }
    }
    warnings
}

/// An API that does not answer is only a warning, since which service it is may be a guess.
async fn silent_api_warning(
    stack: &Stack<'_>,
    model: &Model,
    containers: &[Container],
) -> Option<String> {
    let service = stack.compose.api(model)?.service;
    let container = containers.iter().find(|container| container.service == service)?;
    let problem = match container.readiness() {
        Readiness::Finished => "has exited",
        Readiness::Running => {
            let api = stack.compose.endpoint(model, containers)?;
            if stack.ask_health(&api.url).await.is_some() {
                return None;
            }
            "does not answer"
        }
        Readiness::Healthy | Readiness::Pending | Readiness::Failed => return None,
    };
    Some(format!("`{service}` is taken for the API, and {problem}; read its `logs`"))
}
