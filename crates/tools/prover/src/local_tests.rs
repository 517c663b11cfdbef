//! Runs chosen tests once on this machine, confined, for a check and not for an experiment.

use std::sync::Arc;

use qarail_config::{TestCommand, Variables, WebUrl};
use qarail_proof::Tests;
use qarail_repo::scratch::Files;
use qarail_runners::{Report, Selection};
use qarail_sandbox::Port;

use crate::error::Problem;
use crate::settings::{self, PlannedSuite, SELECTOR};
use crate::work_folder::{Run, WorkFolder};
use crate::workspace::Workspace;
use crate::{Requester, Result, Revisions};

/// An application that qarail started on this machine, and that tests may call.
#[derive(Clone)]
#[expect(missing_debug_implementations, reason = "it holds a credential")]
pub struct Reach {
    /// The tests get it as `QARAIL_TARGET_BASE_URL`.
    pub url: WebUrl,
    /// The tests get it as `QARAIL_TARGET_TOKEN`.
    pub token: Option<String>,
}

/// Runs `tests` by `command`, on a copy of the working tree.
pub async fn run_tests_here(
    requester: &Requester,
    command: &TestCommand,
    tests: &Tests,
    reach: Option<Reach>,
) -> Result<Report> {
    let workspace = Workspace::open(requester, &Revisions::Uncommitted).await?;
    let mut work = workspace.work_folder("tests")?;
    run(&workspace, &mut work, &workspace.versions.head.files, command, tests, reach).await
}

/// The name of each suite that is recognised in the working tree, and the setting that runs just it.
pub async fn recognise_tests(requester: &Requester) -> Result<Vec<(String, TestCommand)>> {
    let Workspace { versions, machine, project_folder, .. } =
        &Workspace::open(requester, &Revisions::Uncommitted).await?;
    let mut everything = TestCommand::default();
    everything.folder =
        Some(if project_folder.is_empty() { "." } else { project_folder }.to_owned());
    let mut found = Vec::new();
    for PlannedSuite { suite, .. } in settings::suites_of(&everything, versions, machine)? {
        let mut command = TestCommand::default();
        command.folder = Some(suite.folder);
        // What the project's own script adds would be lost from a command, so it is left to be recognised.
        if suite.setup.is_empty() && suite.variables.is_empty() {
            command.command = suite.command;
        }
        found.push((suite.name, command));
    }
    Ok(found)
}

pub(crate) async fn run(
    workspace: &Workspace,
    work: &mut WorkFolder,
    files: &Arc<Files>,
    command: &TestCommand,
    tests: &Tests,
    reach: Option<Reach>,
) -> Result<Report> {
    let mut selector = tests.selector.as_ref().map(ToString::to_string);
    let mut generated = None;
    if let Some(name) = &selector
        && let Some(source) = &tests.source
    {
        generated = Some((name.clone(), source.clone()));
        selector = Some(work.exchanged_file(workspace.sandbox()?, name).display().to_string());
    }
    let planned = plan(workspace, command, &tests.name, selector.as_deref())?;

    let mut context = workspace.context_for(&planned.suite, planned.limits)?;
    // A proof's suites may be running beside these tests.
    context.sandbox = context.sandbox.apart_in(&workspace.folder("checks"));
    context.prefer_overlays().await;
    context.extra_files.extend(generated);
    if let Some(Reach { url, token }) = reach {
        context.port = url.as_url().port().map(Port::Reaches);
        let variables = &mut context.environment.variables;
        for name in Variables::names("QARAIL_TARGET_BASE_URL") {
            variables.insert(name.to_owned(), url.to_string());
        }
        if let Some(token) = token {
            for name in Variables::names("QARAIL_TARGET_TOKEN") {
                variables.insert(name.to_owned(), token.clone());
            }
        }
    }

    work.begin_suite()?;
    let run = Run {
        name: &format!("the run of `{}`", tests.title()),
        files,
        project: &workspace.versions.head.project,
        selection: &Selection::All,
        has_canary: false,
    };
    work.run(&context, run).await
}

/// The one suite that runs what `selector` picks of the command `name`.
fn plan(
    workspace: &Workspace,
    command: &TestCommand,
    name: &str,
    selector: Option<&str>,
) -> Result<PlannedSuite> {
    let Workspace { versions, machine, .. } = workspace;
    let mut command = command.clone();
    let mut recognised = None;
    if command.command.is_empty() {
        let suite = only_one(settings::suites_of(&command, versions, machine)?)?.suite;
        command.command = suite.command.clone();
        command.folder = Some(suite.folder.clone());
        recognised = Some(suite);
    }
    command.command = with_selector(&command.command, selector)
        .ok_or_else(|| Problem::NoSelector(name.to_owned()))?;

    let mut planned = only_one(settings::suites_of(&command, versions, machine)?)?;
    if let Some(suite) = recognised {
        // These came from the project's own script, which the runner's command no longer names.
        planned.suite.setup = suite.setup;
        planned.suite.variables = suite.variables;
    }
    Ok(planned)
}

fn only_one(mut suites: Vec<PlannedSuite>) -> Result<PlannedSuite> {
    if suites.len() > 1 {
        let names = suites.into_iter().map(|planned| planned.suite.name).collect();
        return Err(Problem::SeveralSuites(names).into());
    }
    Ok(suites.pop().ok_or(Problem::NoRunner)?)
}

/// `command` with `selector` in its place, or `None` if it needs one and there is none.
pub(crate) fn with_selector(command: &[String], selector: Option<&str>) -> Option<Vec<String>> {
    if command.iter().any(|word| word.contains(SELECTOR)) {
        let selector = selector?;
        return Some(command.iter().map(|word| word.replace(SELECTOR, selector)).collect());
    }
    let mut words = command.to_vec();
    words.extend(selector.map(str::to_owned));
    Some(words)
}
