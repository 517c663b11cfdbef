//! Bringing a project's services up, and running commands in them.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};

use qarail_compose::plan::{self, KnownFailure};
use qarail_compose::{Container, Isolated, Isolation, Model, Readiness};
use qarail_config::ServiceCommand;
use qarail_context::{Code, ToolError};
use qarail_exec::Output;

use super::engine::trouble;
use super::error::StackError;
use super::job::Job;
use super::ready::Awaited;
use super::site::running;
use super::switches;

/// One start of a project.
#[derive(Debug)]
pub(super) struct Start<'a> {
    pub(super) model: &'a Model,
    /// The containers that there were, whose ports are kept.
    pub(super) before: &'a [Container],
    pub(super) builds: bool,
    pub(super) migrates: bool,
}

impl Job {
    /// Starts the services, migrates, and waits until all are ready.
    pub(super) async fn start(&self, start: Start<'_>) -> Result<Vec<Container>, ToolError> {
        const ATTEMPTS: u32 = 4;
        let Start { model, before, builds, mut migrates } = start;
        let isolated = self.isolate(model, before);
        let database = self.database(model).ok();
        let mut attempt = 0;
        loop {
            attempt += 1;
            let held_back = self.up(model, &isolated, builds && attempt == 1).await?;
            let containers = self.containers().await?;
            let started: BTreeSet<_> = (containers.iter())
                .filter(|it| it.state != "created" && model.services().contains_key(&it.service))
                .map(|it| &*it.service)
                .collect();

            if let Some(database) = &database
                && started.contains(&*database.service)
            {
                self.wait_for_database(database).await?;
            }
            let can_migrate = database.as_ref().is_none_or(|it| started.contains(&*it.service));
            let has_migrated = migrates && can_migrate && self.migrate().await?;
            migrates &= !can_migrate;

            let api_url = self.api_url(model, &containers);
            let awaited = Awaited {
                jobs: started.iter().copied().filter(|name| is_job(model, before, name)).collect(),
                services: started,
                api: self.api(model).map(|api| api.service).zip(api_url.as_deref()),
                trusts_answer: false,
            };
            match (self.wait_for(&awaited).await, held_back) {
                // A service may have died for want of the schema that is there now.
                (Err(error), _) if has_migrated && error.code() != Code::Timeout => {}
                // Compose gave up on a dependency that has come up since.
                (Ok(_), Some(_)) if attempt < ATTEMPTS => {}
                (Ok(_), Some(said)) => return Err(StackError::Docker(said).into()),
                (outcome, _) => return outcome,
            }
        }
    }

    /// Runs the `migrate` command, and says whether there is one.
    pub(super) async fn migrate(&self) -> Result<bool, ToolError> {
        let Some(migrate) = &self.settings().migrate else { return Ok(false) };
        self.step("migrating".to_owned());
        self.execute("`migrate`", migrate).await.map(|()| true)
    }

    /// Runs `command`, which must succeed. `what` names it in an error.
    pub(super) async fn execute(
        &self,
        what: &str,
        command: &ServiceCommand,
    ) -> Result<(), ToolError> {
        let (what, service) = (what.to_owned(), command.service.clone());
        match self.attempt_in(&command.service, &command.command).await {
            Ok(output) if output.status.success() => Ok(()),
            Ok(output) => {
                let (status, said) = (output.status.to_string(), self.engine.output_tail(&output));
                Err(StackError::Command { what, service, status, said }.into())
            }
            Err(_) if self.time_left().is_zero() => {
                Err(StackError::SlowCommand { what, service }.into())
            }
            Err(error) => Err(error),
        }
    }

    /// Runs `command` in the container of `service`, or in a new one if that is not running.
    async fn attempt_in(&self, service: &str, command: &[String]) -> Result<Output, ToolError> {
        const KILLED: Option<i32> = Some(137);
        if let Some(container) = running(&self.containers().await?, service) {
            let output = self.attempt(plan::exec(&container.id, command)).await?;
            let died_with_service = !output.status.success()
                && (output.status.code() == KILLED
                    || running(&self.containers().await?, service).is_none());
            if !died_with_service {
                return Ok(output);
            }
        }
        let isolated = self.isolate(&self.model(&[service.to_owned()]).await?, &[]);
        self.attempt(plan::run(&self.project, &self.project_folder(), &isolated, service, command))
            .await
    }

    /// Starts a container of `service` that only waits for commands, and returns its name.
    pub(crate) async fn start_idle(&self, service: &str) -> Result<String, ToolError> {
        let name = format!("{}-idle-{}", self.project.name(), uuid::Uuid::new_v4().simple());
        let isolated = self.isolate(&self.model(&[service.to_owned()]).await?, &[]);
        let plan = plan::idle(&self.project, &self.project_folder(), &isolated, service, &name);
        self.run(plan).await.map(|_| name)
    }

    /// Returns Compose's words if it held a service back for one that is not ready.
    async fn up(
        &self,
        model: &Model,
        isolated: &Isolated,
        builds: bool,
    ) -> Result<Option<String>, ToolError> {
        self.step(if builds { "building and starting" } else { "starting" }.to_owned());
        let plan = plan::up(&self.project, &self.project_folder(), isolated, builds);
        let output = match self.attempt(plan).await {
            // Compose waits for dependencies without limit, so one of them may be the cause.
            Err(error) if error.code() == Code::Timeout => {
                return Err(self.blame_slow_dependency().await.unwrap_or(error));
            }
            output => output?,
        };
        let said = self.engine.output_tail(&output);
        match trouble(&output) {
            _ if output.status.success() => Ok(None),
            Some(KnownFailure::Dependency) => Ok(Some(said)),
            Some(KnownFailure::PortInUse(port))
                if let Some((service, _)) = model.publisher_of(port) =>
            {
                Err(StackError::PortInUse { service: service.to_owned(), port }.into())
            }
            _ => Err(StackError::Docker(said).into()),
        }
    }

    async fn blame_slow_dependency(&self) -> Option<ToolError> {
        let containers = self.containers().await.ok()?;
        let (waiting, started): (Vec<_>, Vec<_>) =
            containers.iter().partition(|it| it.state == "created");
        // Compose was replacing a container, and the old one is not to blame.
        if waiting.iter().any(|new| started.iter().any(|old| old.service == new.service)) {
            return None;
        }
        let having = |readiness| started.iter().find(|it| it.readiness() == readiness);
        let culprit = having(Readiness::Pending).or(having(Readiness::Running));
        Some(self.blame(culprit.filter(|_| !waiting.is_empty())?).await)
    }

    /// Ports are chosen here, not by Docker, so that a URL outlasts a restart or a rebuild.
    fn isolate(&self, model: &Model, before: &[Container]) -> Isolated {
        let folder = switches::folder(self.call.context(), &self.project);
        let mut isolation = Isolation::new(&self.project, &folder);
        isolation.keep_ports = &self.settings().keep_ports;
        isolation.faketime = &self.settings().faketime;

        // Held until all are chosen, so that none is chosen twice.
        let mut held = Vec::new();
        model.isolate(&isolation, |service, target| {
            running(before, service).and_then(|it| it.host_port(target)).or_else(|| {
                held.push(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?);
                Some(held.last()?.local_addr().ok()?.port())
            })
        })
    }
}

fn is_job(model: &Model, before: &[Container], service: &str) -> bool {
    let has_finished =
        |it: &Container| it.service == service && it.readiness() == Readiness::Finished;
    // In a stack that was stopped as a whole, servers have exited cleanly too.
    let finished_before =
        before.iter().any(Container::is_running) && before.iter().any(has_finished);
    model.is_likely_job(service, finished_before)
}
