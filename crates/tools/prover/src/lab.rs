//! Makes the runs of one suite's experiment.

use std::sync::{Arc, Mutex, PoisonError};
use std::thread::available_parallelism;

use futures_util::future::try_join;
use qarail_proof::experiment::{Purpose, Side, Trial};
use qarail_repo::scratch::Files;
use qarail_runners::{CANARY, Report, Selection, Suite};
use qarail_sandbox::{Limits, Sandbox};

use crate::bench::{Bench, Run};
use crate::machine::ThisMachine;
use crate::sides::Sides;
use crate::surroundings::Surroundings;
use crate::version::Versions;
use crate::{Progress, Result};

/// What every run of one suite shares.
#[derive(Debug)]
pub(crate) struct Rig<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) limits: Limits,
    pub(crate) surroundings: Surroundings,
    pub(crate) sandbox: Sandbox,
    /// Whether the loans can be mounted, and need no copy.
    pub(crate) has_overlays: bool,
    pub(crate) machine: &'a ThisMachine,
    pub(crate) versions: &'a Versions,
}

impl Rig<'_> {
    /// Whether the old and the new code can run at the same time without meeting. A compiler is
    /// better off with one tree, in which it builds the dependencies once.
    fn runs_side_by_side(&self) -> bool {
        self.sandbox.can_move()
            && !self.sandbox.access().is_shared()
            && !self.suite.runner.compiles()
            && available_parallelism().is_ok_and(|cores| cores.get() > 1)
    }
}

/// The new code always runs on `first`, and the old code on `second` where both can run at once.
#[derive(Debug)]
pub(crate) struct Benches {
    pub(crate) first: Bench,
    pub(crate) second: Bench,
}

pub(crate) struct Lab<'a> {
    rig: &'a Rig<'a>,
    sides: Sides,
    progress: Progress<'a>,
    /// The runs that are under way.
    running: Mutex<Vec<String>>,
}

impl<'a> Lab<'a> {
    pub(crate) fn new(rig: &'a Rig<'a>, sides: Sides, progress: Progress<'a>) -> Self {
        Self { rig, sides, progress, running: Mutex::default() }
    }

    /// Makes the runs of `trials`, and returns each report with its trial. `known` is an earlier
    /// report, whose names they share.
    pub(crate) async fn run<'t>(
        &self,
        benches: &mut Benches,
        trials: &'t [Trial],
        known: Option<&Report>,
    ) -> Result<Vec<(&'t Trial, Report)>> {
        if !self.rig.runs_side_by_side() {
            return self.run_on(&mut benches.first, trials.iter().collect(), known).await;
        }
        let (old, new) =
            trials.iter().partition(|trial| matches!(trial.side, Side::Base | Side::Red));
        let (mut reports, more) = try_join(
            self.run_on(&mut benches.second, old, known),
            self.run_on(&mut benches.first, new, known),
        )
        .await?;
        reports.extend(more);
        Ok(reports)
    }

    async fn run_on<'t>(
        &self,
        bench: &mut Bench,
        trials: Vec<&'t Trial>,
        known: Option<&Report>,
    ) -> Result<Vec<(&'t Trial, Report)>> {
        let mut reports = Vec::new();
        for trial in trials {
            let has_canary = trial.purpose == Purpose::Canary;
            if has_canary && self.rig.suite.runner.canary("").is_none() {
                continue;
            }
            let version = match trial.side {
                Side::Base | Side::Cross => &self.rig.versions.base,
                Side::Red | Side::Green => &self.rig.versions.head,
            };
            let name = format!("the run of {} with {}", self.rig.suite.name, describe(trial.side));
            let files = self.files(trial.side);
            let run = Run {
                name: &name,
                files,
                project: &version.project,
                selection: &trial.selection,
                has_canary,
            };
            for time in 1..=trial.times {
                let step = match trial.times {
                    1 => describe(trial.side).to_owned(),
                    times => {
                        format!("{} (run {} of {})", describe(trial.side), time + 1, times + 1)
                    }
                };
                self.announce(|running| running.push(step.clone()));
                let mut report = bench.run(self.rig, run).await?;
                // A runner may report on more than it was asked for, and reports can be large.
                if trial.selection != Selection::All {
                    report
                        .retain(|test| trial.selection.includes(test) || test.id.contains(CANARY));
                }
                if let Some(known) = known.or(reports.first().map(|(_, first)| first)) {
                    report.share_names_with(known);
                }
                self.announce(|running| running.retain(|other| *other != step));
                reports.push((trial, report));
            }
        }
        Ok(reports)
    }

    fn files(&self, side: Side) -> &Arc<Files> {
        match side {
            Side::Base => &self.rig.versions.base.files,
            Side::Red => &self.sides.red,
            Side::Green => &self.rig.versions.head.files,
            Side::Cross => &self.sides.cross,
        }
    }

    fn announce(&self, change: impl FnOnce(&mut Vec<String>)) {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        change(&mut running);
        if !running.is_empty() {
            (self.progress)(&format!("{}: {}", self.rig.suite.name, running.join(", and ")));
        }
    }
}

fn describe(side: Side) -> &'static str {
    match side {
        Side::Base => "old tests on old code",
        Side::Red => "new tests on old code",
        Side::Green => "new tests on new code",
        Side::Cross => "old tests on new code",
    }
}
