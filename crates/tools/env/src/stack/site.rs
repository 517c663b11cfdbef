//! One run's Compose project: where it is, and what Compose and the store say of it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use qarail_compose::plan::{self, KnownFailure};
use qarail_compose::{Container, Database, DatabaseError, Details, Model, Project};
use qarail_config::{Environment, Mode};
use qarail_context::{Call, Context, ToolError};
use qarail_store::{Record, Stage};
use serde::{Deserialize, Serialize};

use super::engine::{self, Engine, GLANCE};
use super::error::StackError;

/// A stack that can be looked at. Changing it takes a [`Job`](super::job::Job).
#[derive(Debug, Clone)]
pub(crate) struct Site {
    pub(crate) call: Call,
    pub(crate) engine: Engine,
    pub(super) project: Project,
}

/// What these tools remember of a stack, beside its [`Stage`].
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Memo {
    /// Its [`identity`], by which an operator's command finds this record.
    pub(super) stack: String,
    /// The tool that began work on it and has not ended.
    pub(super) working: Option<String>,
    /// The fixture that `reset` goes back to. Unlike the stage's, it outlasts a failed reset.
    pub(super) last_fixture: Option<String>,
    pub(super) pristine: Option<Pristine>,
    /// The version of the API's container that was seen to reconnect to the database by itself.
    pub(super) reconnects: Option<String>,
    /// The version of the code that its services are known to run.
    pub(super) built: Option<String>,
}

/// How things stood when the database was new and just migrated.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pristine {
    /// PostgreSQL's mark.
    pub(super) mark: String,
    /// A mounted file that is newer than this may not be the one that migrated it.
    pub(super) began: SystemTime,
}

impl Record for Memo {
    const KIND: &'static str = "stack";
}

/// The service that serves the API, and the port of its container.
#[derive(Debug, Clone, Copy)]
pub(super) struct Api<'a> {
    pub(super) service: &'a str,
    port: u16,
}

impl Site {
    pub(super) async fn open(call: &Call) -> Result<Self, ToolError> {
        match call.context().mode() {
            Mode::Compose => {}
            Mode::External => return Err(StackError::External.into()),
            _ => return Err(StackError::NoStack.into()),
        }
        let engine = Engine::find(call.context()).await?;
        Ok(Self { call: call.clone(), engine, project: project(call).await? })
    }

    pub(super) fn settings(&self) -> &Environment {
        &self.call.config().target.environment
    }

    /// The folder that Compose reads `.env` from.
    pub(super) fn project_folder(&self) -> PathBuf {
        let root = self.call.context().root();
        let first = self.settings().compose_files().first().map(Path::new);
        first.and_then(Path::parent).map_or_else(|| root.to_owned(), |folder| root.join(folder))
    }

    /// `services` and what they depend on; with none named, all that Compose would start.
    pub(super) async fn model(&self, services: &[String]) -> Result<Model, ToolError> {
        let files = self.settings().compose_files();
        let output =
            self.engine.attempt(plan::config(&self.project, files, services), GLANCE).await?;
        if let Some(KnownFailure::NoService(name)) = engine::trouble(&output) {
            let all = self.engine.run(plan::services(&self.project, files), GLANCE).await?;
            let known = all.stdout.text().lines().map(str::to_owned).collect();
            return Err(StackError::NoService { name, known }.into());
        }
        if !output.status.success() {
            return Err(StackError::BrokenProject(self.engine.output_tail(&output)).into());
        }
        let model = Model::parse(&output.stdout.bytes)?;
        self.hide(model.secrets());
        Ok(model)
    }

    /// The model of just the services that have `containers`, which is often `guess`.
    pub(super) async fn model_of(
        &self,
        containers: &[Container],
        guess: Model,
    ) -> Result<Model, ToolError> {
        let mut present = BTreeSet::from_iter(containers.iter().map(|it| it.service.clone()));
        if present.iter().eq(guess.services().keys()) {
            return Ok(guess);
        }
        // A container outlives the removal of its service from the file.
        let all = plan::services(&self.project, self.settings().compose_files());
        let declared = self.engine.run(all, GLANCE).await?;
        present.retain(|service| declared.stdout.text().lines().any(|line| line == service));
        self.model(&Vec::from_iter(present)).await
    }

    pub(super) async fn containers(&self) -> Result<Vec<Container>, ToolError> {
        let output = self.engine.run(plan::ps(&self.project), GLANCE).await?;
        Ok(Container::parse_all(&output.stdout.bytes)?)
    }

    pub(super) async fn details(
        &self,
        containers: &[Container],
    ) -> Result<Vec<Details>, ToolError> {
        let output =
            self.engine.run(plan::inspect(containers.iter().map(|it| &it.id)), GLANCE).await?;
        let details = Details::parse_all(&output.stdout.bytes)?;
        self.hide(details.iter().flat_map(Details::secrets));
        Ok(details)
    }

    /// The last `lines` that `service`, or every service, printed.
    pub(super) async fn logs(
        &self,
        service: Option<&str>,
        lines: usize,
    ) -> Result<String, ToolError> {
        let output = self.engine.run(plan::logs(&self.project, service, lines), GLANCE).await?;
        Ok(self.engine.mask(&(output.stdout.text() + output.stderr.text())))
    }

    pub(super) fn database(&self, model: &Model) -> Result<Database, DatabaseError> {
        let Environment { db_service, db_user, db_name, .. } = self.settings();
        model.database(db_service.as_deref(), db_user.as_deref(), db_name.as_deref())
    }

    pub(super) fn api<'a>(&'a self, model: &'a Model) -> Option<Api<'a>> {
        let Environment { api_service, api_url, .. } = self.settings();
        // The configured address is that of the developer's own stack, so it names a service too.
        let usual_port = api_url.as_ref().and_then(|url| url.as_url().port_or_known_default());
        let addressed = usual_port.and_then(|port| model.publisher_of(port));
        let service = api_service.as_deref().or(addressed.map(|(service, _)| service));
        let service = service.or_else(|| model.likely_api())?;
        let port = addressed.filter(|(name, _)| *name == service).map(|(_, port)| port);
        Some(Api { service, port: port.or_else(|| model.services().get(service)?.http_port())? })
    }

    /// Where the API answers, if it runs.
    pub(super) fn api_url(&self, model: &Model, containers: &[Container]) -> Option<String> {
        let api = self.api(model)?;
        let address = running(containers, api.service)?.address(api.port)?;
        Some(self.url_at(&address))
    }

    /// Where the API answers the stack's own containers.
    pub(crate) fn inner_api_url(&self, model: &Model) -> Option<String> {
        self.api(model).map(|Api { service, port }| self.url_at(&format!("{service}:{port}")))
    }

    fn url_at(&self, address: &str) -> String {
        let usual = self.settings().api_url.as_ref().map(|url| url.as_url());
        let (scheme, prefix) = usual.map_or(("http", ""), |url| (url.scheme(), url.path()));
        format!("{scheme}://{address}{}", prefix.trim_end_matches('/'))
    }

    pub(super) async fn memo(&self) -> Result<Memo, ToolError> {
        let key = self.call.stage_key().await?;
        Ok(self.call.context().store().read().await?.record(&key).await?.unwrap_or_default())
    }

    /// Changes the stage and the memo in one step.
    pub(super) async fn update(
        &self,
        change: impl FnOnce(&mut Stage, &mut Memo),
    ) -> Result<(), ToolError> {
        let key = self.call.stage_key().await?;
        let mut transaction = self.call.write().await?;
        let mut stage = transaction.record(&key).await?.unwrap_or_default();
        let mut memo: Memo = transaction.record(&key).await?.unwrap_or_default();
        memo.stack = identity(self.call.context(), &self.project)?;
        change(&mut stage, &mut memo);
        transaction.put_record(&key, &stage).await?;
        transaction.put_record(&key, &memo).await?;
        Ok(transaction.commit().await?)
    }

    fn hide(&self, secrets: impl IntoIterator<Item = String>) {
        secrets.into_iter().for_each(|secret| self.call.context().redactor().learn(&secret));
    }
}

pub(super) async fn project(call: &Call) -> Result<Project, ToolError> {
    Ok(Project::new(call.context().root(), call.run().await?.as_str()))
}

/// Names a stack in the store. Machines that share one may each have a project of the same name.
pub(super) fn identity(context: &Context, project: &Project) -> Result<String, ToolError> {
    Ok(format!("{}{}", context.store().machine()?, project.name()))
}

/// The folder for the project's locks and generated files.
pub(super) fn folder(context: &Context, project: &Project) -> PathBuf {
    context.state_dir().join("env").join(project.name())
}

pub(crate) fn running<'a>(containers: &'a [Container], service: &str) -> Option<&'a Container> {
    containers.iter().find(|container| container.service == service && container.is_running())
}

/// The branch that is checked out, where there is one.
pub(super) async fn branch(context: &Context) -> Option<String> {
    let git = engine::program(context, "git").args(["branch", "--show-current"]);
    let output = git.output().await.ok()?;
    Some(output.stdout.text().trim().to_owned()).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    #[tokio::test]
    async fn what_the_first_release_stored_is_read_whole() {
        let mut frozen = qarail_testkit::FrozenStore::open().await.unwrap();
        frozen.check_records::<super::Memo>().await.unwrap();
    }
}
