//! The experiment on a suite of tests that runs in a service's container.
//!
//! qarail does not know where the image keeps the repository's files, so it cannot select tests
//! there. Each run is of the whole suite.

use std::sync::Arc;

use qarail_config::TestCommand;
use qarail_proof::experiment::{Experiment, Findings, Purpose, Rules, Side};
use qarail_proof::{Conditions, Tests};
use qarail_repo::scratch::Files;
use qarail_runners::{Configured, Ending, NoMachine, Report, Suite};

use super::Sides;
use super::old_side::cache_key;
use crate::cache::Entry;
use crate::change::Diff;
use crate::error::Problem;
use crate::workspace::Workspace;
use crate::{Progress, Result, mixed, scheduler};

pub(super) struct ContainerSuite<'a> {
    pub(super) name: &'a str,
    pub(super) command: &'a TestCommand,
    /// The state that the application is put into before each run.
    pub(super) state: &'a Conditions,
}

impl ContainerSuite<'_> {
    pub(super) async fn run(
        &self,
        workspace: &Workspace,
        sides: &mut Sides<'_>,
        rules: Rules,
        progress: Progress<'_>,
    ) -> Result<Findings> {
        let Workspace { versions, objects, .. } = workspace;
        let base = self.base_report(workspace, sides, rules, progress).await?;
        let green = self.run_once(sides, Side::Green, &versions.head.files, progress).await?;

        let configured = Configured { command: &self.command.command, folder: "", junit: None };
        let suite = Suite::of_any_command(configured, &versions.base.project, &NoMachine)
            .map_err(Problem::Command)?;
        let (mixed, files) = mixed::split_change(workspace, &[]).await?;
        let diff =
            Diff { versions, mixed: &mixed, files: &files, suite: &suite, suite_folders: &[] };
        let change = diff.summarise(objects, &base, &green).await?;

        let mut experiment = Experiment::new(rules, change, base, green)?;
        loop {
            let requests = experiment.next_runs();
            if requests.is_empty() {
                return Ok(experiment.conclude()?);
            }
            // A canary would have to be written into the image.
            for request in requests.iter().filter(|request| request.purpose != Purpose::Canary) {
                let files = mixed.files(request.side, versions);
                for _ in 0..request.times {
                    let mut report = self.run_once(sides, request.side, files, progress).await?;
                    report.retain(|test| request.selection.includes(test));
                    experiment.record(request, report);
                }
            }
        }
    }

    /// With this in the cache too, the old application need not be started at all.
    async fn base_report(
        &self,
        workspace: &Workspace,
        sides: &mut Sides<'_>,
        rules: Rules,
        progress: Progress<'_>,
    ) -> Result<Report> {
        let files = &workspace.versions.base.files;
        let entry = cache_key(workspace, files, rules)?.map(|mut key| {
            key.add(&(self.name, self.state));
            key.entry()
        });
        if let Some(report) = entry.as_ref().and_then(Entry::load) {
            return Ok(report);
        }
        let report = self.run_once(sides, Side::Base, files, progress).await?;
        if let Some(entry) = entry
            && report.ending() == Ending::Complete
            && report.load_errors.is_empty()
        {
            entry.store(&report);
        }
        Ok(report)
    }

    async fn run_once(
        &self,
        sides: &mut Sides<'_>,
        side: Side,
        files: &Arc<Files>,
        progress: Progress<'_>,
    ) -> Result<Report> {
        let description = scheduler::describe(side);
        progress(&format!("{} in its container: {description}", self.name));
        let runner = match side {
            Side::Base | Side::Red => sides.old_code().await?,
            Side::Green | Side::Cross => sides.new_code().await?,
        };
        let application = &mut runner.application;
        application.prepare(files, self.state).await.map_err(|error| error.on(description))?;
        let report = application.run_in_container(self.command, &Tests::new(self.name, None)).await;
        report.map_err(|error| error.on(description))
    }
}
