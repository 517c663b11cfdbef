//! Makes the runs that an experiment asks for, in one work folder or in two at once, and tells the
//! caller which are under way.

use std::sync::{Mutex, PoisonError};
use std::thread::available_parallelism;

use futures_util::future::try_join;
use qarail_proof::experiment::{Purpose, RunRequest, Side};
use qarail_runners::{CANARY, Report, Selection};

use crate::mixed::MixedVersions;
use crate::suite::SuiteContext;
use crate::work_folder::{Run, WorkFolder};
use crate::{Progress, Result};

/// The new code always runs in `first`. So does the old code, unless both can run at once.
#[derive(Debug)]
pub(crate) struct WorkFolders {
    pub(crate) first: WorkFolder,
    pub(crate) second: WorkFolder,
}

pub(crate) struct Scheduler<'a> {
    context: &'a SuiteContext<'a>,
    mixed: MixedVersions,
    progress: Progress<'a>,
    /// The descriptions of the runs that are under way.
    running: Mutex<Vec<String>>,
}

impl<'a> Scheduler<'a> {
    pub(crate) fn new(
        context: &'a SuiteContext<'a>,
        mixed: MixedVersions,
        progress: Progress<'a>,
    ) -> Self {
        Self { context, mixed, progress, running: Mutex::default() }
    }

    /// Makes the runs of `requests`, and returns each report with its request. To save memory,
    /// the reports share the names of their tests with `earlier`.
    pub(crate) async fn run<'r>(
        &self,
        folders: &mut WorkFolders,
        requests: &'r [RunRequest],
        earlier: Option<&Report>,
    ) -> Result<Vec<(&'r RunRequest, Report)>> {
        if !self.can_run_both_at_once() {
            return self.run_in(&mut folders.first, requests.iter().collect(), earlier).await;
        }
        let (on_old_code, on_new_code) =
            requests.iter().partition(|request| matches!(request.side, Side::Base | Side::Red));
        let (mut reports, new_code_reports) = try_join(
            self.run_in(&mut folders.second, on_old_code, earlier),
            self.run_in(&mut folders.first, on_new_code, earlier),
        )
        .await?;
        reports.extend(new_code_reports);
        Ok(reports)
    }

    /// The old and the new code must not share a path, a port or a folder. A compiler is also
    /// quicker with one tree, in which it builds the dependencies once.
    fn can_run_both_at_once(&self) -> bool {
        let SuiteContext { sandbox, suite, .. } = self.context;
        sandbox.can_mount()
            && !sandbox.access().is_shared()
            && !suite.runner.compiles()
            && available_parallelism().is_ok_and(|cores| cores.get() > 1)
    }

    async fn run_in<'r>(
        &self,
        folder: &mut WorkFolder,
        requests: Vec<&'r RunRequest>,
        earlier: Option<&Report>,
    ) -> Result<Vec<(&'r RunRequest, Report)>> {
        let mut reports = Vec::new();
        for request in requests {
            if request.purpose == Purpose::Canary && self.context.suite.runner.canary().is_none() {
                continue;
            }
            for repeat in 1..=request.times {
                let step = describe_repeat(request, repeat);
                self.update_progress(|running| running.push(step.clone()));
                let mut report = self.run_once(folder, request).await?;
                let first = reports.first().map(|(_, report)| report);
                if let Some(earlier) = earlier.or(first) {
                    report.share_names_with(earlier);
                }
                self.update_progress(|running| running.retain(|other| *other != step));
                reports.push((request, report));
            }
        }
        Ok(reports)
    }

    async fn run_once(&self, folder: &mut WorkFolder, request: &RunRequest) -> Result<Report> {
        let SuiteContext { suite, versions, .. } = self.context;
        let tests_version = match request.side {
            Side::Base | Side::Cross => &versions.base,
            Side::Red | Side::Green => &versions.head,
        };
        let run = Run {
            name: &format!("the run of {} with {}", suite.name, describe(request.side)),
            files: self.mixed.files(request.side, versions),
            project: &tests_version.project,
            selection: &request.selection,
            has_canary: request.purpose == Purpose::Canary,
        };
        let mut report = folder.run(self.context, run).await?;
        // A runner may report on more than it was asked for, and reports can be large.
        if request.selection != Selection::All {
            report.retain(|test| request.selection.includes(test) || test.id.contains(CANARY));
        }
        Ok(report)
    }

    fn update_progress(&self, update: impl FnOnce(&mut Vec<String>)) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        update(&mut running);
        if !running.is_empty() {
            (self.progress)(&format!("{}: {}", self.context.suite.name, running.join(", and ")));
        }
    }
}

fn describe_repeat(request: &RunRequest, repeat: u32) -> String {
    let side = describe(request.side);
    if request.times == 1 {
        return side.to_owned();
    }
    // Only repeats are asked for several times, and the run that they repeat counts as the first.
    format!("{side} (run {} of {})", repeat + 1, request.times + 1)
}

pub(crate) fn describe(side: Side) -> &'static str {
    match side {
        Side::Base => "old tests on old code",
        Side::Red => "new tests on old code",
        Side::Green => "new tests on new code",
        Side::Cross => "old tests on new code",
    }
}
