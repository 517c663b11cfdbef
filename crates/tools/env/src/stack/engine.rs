//! Running the `docker` and Compose programs.

use std::time::Duration;

use qarail_compose::plan::{self, Kind, KnownFailure, Plan, Program};
use qarail_compose::{Project, mask_settings};
use qarail_context::{Context, ToolError};
use qarail_exec::{Command, CommandError, Output};
use tokio::sync::OnceCell;

use super::error::StackError;

/// How long a command that only looks may take.
pub(crate) const GLANCE: Duration = Duration::from_secs(15);

#[derive(Debug, Clone)]
pub(crate) struct Engine {
    context: Context,
    compose: Compose,
}

#[derive(Debug, Clone, Copy)]
enum Compose {
    Plugin,
    Standalone,
}

impl Engine {
    /// Finds the programs, once for each context that has them.
    pub(super) async fn find(context: &Context) -> Result<Self, ToolError> {
        let found = context.shared::<OnceCell<Compose>>();
        let compose = *found.get_or_try_init(|| find_compose(context)).await?;
        Ok(Self { context: context.clone(), compose })
    }

    /// Runs `plan`. Only an engine that cannot be reached turns a failure into an error.
    pub(crate) async fn attempt(&self, plan: Plan, time: Duration) -> Result<Output, ToolError> {
        let command = match (plan.program, self.compose) {
            (Program::Docker, _) => docker(&self.context),
            (Program::Compose, Compose::Plugin) => docker(&self.context).arg("compose"),
            (Program::Compose, Compose::Standalone) => program(&self.context, "docker-compose"),
        };
        let command = command.args(plan.args).envs(plan.variables);
        let command = command.deadline(time).max_output(plan.max_output);
        let output = plan.input.into_iter().fold(command, Command::input).output().await?;
        match trouble(&output) {
            Some(KnownFailure::NoEngine) => {
                Err(StackError::NoEngine(self.output_tail(&output)).into())
            }
            _ => Ok(output),
        }
    }

    /// Runs `plan`, which must succeed.
    pub(crate) async fn run(&self, plan: Plan, time: Duration) -> Result<Output, ToolError> {
        let output = self.attempt(plan, time).await?;
        if output.status.success() {
            Ok(output)
        } else {
            Err(StackError::Docker(self.output_tail(&output)).into())
        }
    }

    /// The names of the project's things of one kind.
    pub(super) async fn list(
        &self,
        project: &Project,
        kind: Kind,
    ) -> Result<Vec<String>, ToolError> {
        let output = self.run(plan::list(project, kind), GLANCE).await?;
        Ok(output.stdout.text().lines().map(str::to_owned).collect())
    }

    /// Removes all that is the project's own, checks that it is gone, and returns its names.
    pub(super) async fn remove(&self, project: &Project) -> Result<Vec<String>, ToolError> {
        const REMOVAL: Duration = Duration::from_secs(60);
        let mut removed = Vec::new();
        for kind in Kind::ALL {
            let names = self.list(project, kind).await?;
            if names.is_empty() {
                continue;
            }
            let output = self.attempt(plan::remove(kind, &names), REMOVAL).await?;
            let left = self.list(project, kind).await?;
            if !left.is_empty() {
                return Err(
                    StackError::Left { names: left, said: self.output_tail(&output) }.into()
                );
            }
            removed.extend(names.iter().map(|name| format!("{} {name}", kind.as_str())));
        }
        Ok(removed)
    }

    /// `text` without credentials. It is masked before it is cut, as half of one would not be found.
    pub(crate) fn mask(&self, text: &str) -> String {
        self.context.redactor().text(&mask_settings(text))
    }

    /// The end of what a command printed. A build fails on one stream and says why on the other.
    pub(super) fn output_tail(&self, output: &Output) -> String {
        let streams =
            [&output.stdout, &output.stderr].map(|stream| self.mask(stream.text().trim()));
        let ends: Vec<_> = streams.iter().map(|text| tail(text, 1500)).collect();
        match ends.join("\n").trim() {
            "" => "(no output)".to_owned(),
            words => words.to_owned(),
        }
    }
}

pub(super) fn trouble(output: &Output) -> Option<KnownFailure> {
    if output.status.success() { None } else { KnownFailure::find(&output.stderr.text()) }
}

/// The last `bytes` of `text`, or a little less.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

pub(super) fn program(context: &Context, name: &str) -> Command {
    Command::new(name).current_dir(context.root()).envs(context.variables().iter())
}

fn docker(context: &Context) -> Command {
    program(context, context.variables().get("QAAS_DOCKER_BIN").unwrap_or("docker"))
}

async fn find_compose(context: &Context) -> Result<Compose, ToolError> {
    match docker(context).args(["compose", "version"]).output().await {
        Ok(plugin) if plugin.status.success() => return Ok(Compose::Plugin),
        Err(CommandError::NotFound { program }) => return Err(StackError::NoDocker(program).into()),
        other => other?,
    };
    let output =
        match program(context, "docker-compose").args(["version", "--short"]).output().await {
            Err(CommandError::NotFound { .. }) => return Err(StackError::NoCompose.into()),
            other => other?,
        };
    // Some builds of later versions print no number at all.
    match output.stdout.text().trim() {
        version if version.starts_with("1.") => Err(StackError::OldCompose(version.into()).into()),
        _ if output.status.success() => Ok(Compose::Standalone),
        _ => Err(StackError::NoCompose.into()),
    }
}
