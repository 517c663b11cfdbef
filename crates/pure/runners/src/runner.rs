//! What qarail asks of a test runner.

use std::fmt::Debug;
use std::io::BufRead;

use crate::{Canary, Ending, Folders, Plan, Report, ReportError, Request, Units, junit, messages};

/// A test runner, as one project uses it.
pub trait Runner: Debug + Send + Sync {
    /// What to run so that at least the tests of `request` are reported on.
    fn plan(&self, request: &Request<'_>) -> Plan;

    /// Adds one of the reports that the plan names to `report`.
    fn read(
        &self,
        source: &mut dyn BufRead,
        _folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        junit::read_junit(source, report)
    }

    /// Completes `report` from the way that the process ended, once every report has been read.
    fn finish(&self, exit: &Exit<'_>, report: &mut Report) {
        // A runner that fails without a report could not load the tests.
        if !report.has_ended() && exit.code != Some(0) {
            exit.record_build_failure(report);
        }
        // A process that ends in a test with status 0 did not crash: it was made to exit early.
        if report.ending() == Ending::Crashed && exit.code == Some(0) {
            report.end(Ending::CutShort);
        }
    }

    /// Those of `units` whose tests a change to the test file `file` reaches.
    fn reached_by<'r>(&self, file: &str, units: &Units<'r>) -> Vec<&'r str> {
        Vec::from_iter(units.get(file))
    }

    /// How to write a canary for it. It needs none if the code under test cannot hook into it.
    fn canary(&self) -> Option<Canary> {
        None
    }

    /// Whether it compiles the code. Its runs then take turns in one tree, and share their build.
    fn compiles(&self) -> bool {
        true
    }
}

/// How the runner's process ended.
#[derive(Debug, Clone, Copy)]
pub struct Exit<'a> {
    /// Its exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// The end of what it printed.
    pub output: &'a str,
}

impl Exit<'_> {
    pub(crate) fn record_build_failure(&self, report: &mut Report) {
        report.fail_to_load_suite(messages::from_first_error(self.output));
        report.end(Ending::Complete);
    }
}
