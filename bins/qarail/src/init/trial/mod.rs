//! `qarail init --try`: running the project once, to keep only the settings that work.
//!
//! Everything runs through the servers' own tools, as the agent that the client gets, in a run and a
//! store that exist only for the trial.

mod login;
mod paths;
mod start;
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fs};

use qarail_config::Variables;
use qarail_context::{Code, Context, Options, Tool, ToolError};
use qarail_fault::first_chars;
use qarail_sandbox::Scratch;
use qarail_store::{Location, RunName};
use tokio_util::sync::CancellationToken;

use super::detect::Detected;
use super::draft::Draft;
use super::servers::AGENT;
use crate::doctor::Verdict;
use crate::output;
use crate::progress::Progress;

/// It is always the same, so that a trial removes the stack of one that was killed.
const RUN: &str = "init-try";

/// What each step found, in the order in which they are shown.
pub(super) type Report = Vec<(&'static str, Verdict)>;

pub(super) struct Trial<'a> {
    folder: &'a Path,
    detected: &'a Detected,
    variables: Variables,
    scratch: Scratch,
    progress: Arc<Progress>,
    /// It ends the step that is under way, and the trial then goes to its clean-up.
    interrupt: CancellationToken,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        folder: &'a Path,
        detected: &'a Detected,
        variables: &Variables,
        interrupt: CancellationToken,
    ) -> Result<Self, ToolError> {
        // With an address forced on them, the tools would call the person's own application.
        let forced = Variables::names("QARAIL_TARGET_BASE_URL");
        Ok(Self {
            folder,
            detected,
            variables: variables.iter().filter(|(name, _)| !forced.contains(name)).collect(),
            scratch: Scratch::create(&env::temp_dir()).map_err(no_scratch)?,
            progress: Arc::new(Progress::start()),
            interrupt,
        })
    }

    /// Tries each part once, and puts what worked in `draft`.
    pub(super) async fn run(&self, draft: &mut Draft) -> Result<Report, ToolError> {
        let mut report = Report::new();
        let steps = async {
            let application = self.start(draft, &mut report).await?;
            let examined = self.examine(draft, application.as_ref(), &mut report);
            let outcome = self.interrupt.run_until_cancelled(examined).await.unwrap_or(Ok(()));
            if let Some(application) = application
                && let Err(error) = self.stop(&application.context).await
            {
                // After an interrupt the report is not shown.
                if self.interrupt.is_cancelled() {
                    output::warn(format_args!("the application could not be removed: {error}"));
                }
                report.push(("clean-up", error.into()));
            }
            outcome
        };
        self.progress.during(Box::pin(steps)).await?;
        Ok(report)
    }

    async fn examine(
        &self,
        draft: &mut Draft,
        application: Option<&start::Application>,
        report: &mut Report,
    ) -> Result<(), ToolError> {
        if let Some(application) = application {
            self.progress.set("asking the application for its description");
            let (description, inspected) = paths::description(application, draft).await;
            let health = paths::health(application, inspected.as_ref(), draft).await;
            let login = self.login(application, inspected, draft).await;
            let login = login.unwrap_or_else(Verdict::from);
            report.extend([("health", health), ("live spec", description), ("login", login)]);
        }
        // The tests come last, as they may empty the database that holds the account.
        let service = application.and_then(|application| application.service.as_deref());
        self.tests(service, draft, report).await
    }

    /// The project under the settings of `draft`.
    fn open(&self, draft: &Draft) -> Result<Context, ToolError> {
        self.open_with(draft, self.variables.clone())
    }

    fn open_with(&self, draft: &Draft, variables: Variables) -> Result<Context, ToolError> {
        // A context follows its file, so each has one of its own.
        let file = self.path(&format!("{}.yaml", uuid::Uuid::new_v4()));
        fs::write(&file, draft.settings()?).map_err(no_scratch)?;
        let options = Options::builder()
            .root(self.folder)
            .config(file)
            .state(Location::Folder(self.path("state")))
            .run(RUN.parse::<RunName>().map_err(ToolError::internal)?)
            .agent(AGENT)
            .variables(variables);
        Context::open(options.build())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.scratch.folder().join(name)
    }

    async fn call<T: Tool>(&self, context: &Context, tool: T) -> Result<T::Output, ToolError> {
        let caller = self.progress.caller().hurried_by(self.interrupt.clone());
        Box::pin(context.call_for(caller, tool)).await
    }
}

fn no_scratch(cause: std::io::Error) -> ToolError {
    let message = format!("could not write in the temporary folder: {cause}");
    ToolError::new(Code::Unavailable, message, "set TMPDIR to a folder that can be written")
}

/// The verdict on `what` that failed, with only the start and the end of a long error.
fn failure(what: &str, error: &ToolError) -> Verdict {
    const LAST_LINES: usize = 4;
    const MAX_WIDTH: usize = 300;
    let lines = error.message().split(['\n', '\r']).filter(|line| !line.trim().is_empty());
    let mut lines: Vec<_> = lines.map(|line| first_chars(line, MAX_WIDTH)).collect();
    if lines.len() > LAST_LINES + 1 {
        lines.drain(1..lines.len() - LAST_LINES);
    }
    let message = format!("{what}: {}", lines.join("\n"));
    // The trial's application is gone by now, and a person has none of these tools.
    let names_tool =
        ["`spin_up`", "`reset`", "`logs`"].iter().any(|it| error.remedy().contains(it));
    let remedy = if names_tool { "mend the cause, then try again" } else { error.remedy() };
    ToolError::new(error.code(), message, remedy).into()
}
