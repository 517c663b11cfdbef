//! Runs one check again and again on one version of the code, and counts how it ends.

use std::sync::Arc;

use qarail_checks::Check;
use qarail_config::Mode;
use qarail_proof::experiment::CheckRole;
use qarail_proof::{CheckFile, Conditions, RecordedTests, StoredCheck, Tally, TestReport};
use qarail_repo::scratch::Files;
use qarail_stack::Redact;
use qarail_target::Target;

use crate::application::{Application, Place};
use crate::checks::{judge_tests, test_command};
use crate::error::Problem;
use crate::work_folder::WorkFolder;
use crate::workspace::Workspace;
use crate::{Reach, Result, local_tests};

const IGNORED_FILES: &str = "read the log; if the application needs a file that git ignores, ask the \
                             operator to name it in `target.confinement.read`";

/// A check that is to be run.
#[derive(Debug, Clone)]
pub(crate) struct PlannedCheck {
    /// Its title, or the path of its file if it is only a file.
    pub(crate) name: String,
    /// Its address in the store, or else the path of its file.
    pub(crate) uri: String,
    pub(crate) role: CheckRole,
    /// The state that the application has to be in.
    pub(crate) conditions: Conditions,
    pub(crate) kind: CheckKind,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum CheckKind {
    Requests(Check),
    Tests(Box<RecordedTests>),
}

impl PlannedCheck {
    pub(crate) fn stored(uri: String, check: &StoredCheck, role: CheckRole) -> Self {
        let kind = match check {
            StoredCheck::Requests(record) => CheckKind::Requests(record.check.clone()),
            StoredCheck::Tests(record) => CheckKind::Tests(Box::new(record.clone())),
        };
        Self { name: check.title(), uri, role, conditions: check.conditions().state(), kind }
    }

    /// The check in the file at `path`, which holds `bytes`.
    pub(crate) fn in_file(path: &str, bytes: &[u8], role: CheckRole) -> Result<Self> {
        let CheckFile { check, conditions } = CheckFile::parse(bytes)
            .map_err(|cause| Problem::CheckFile { path: path.to_owned(), cause })?;
        let kind = CheckKind::Requests(check);
        Ok(Self { name: path.to_owned(), uri: path.to_owned(), role, conditions, kind })
    }

    /// Whether `other` does the same, in the same state.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        self.kind == other.kind && self.conditions == other.conditions
    }

    pub(crate) fn empty_tally(&self) -> Tally {
        Tally::new(&self.uri, &self.name)
    }

    /// A `curl` command for each of its requests, with the role that sends it.
    pub(crate) fn requests(&self) -> Vec<String> {
        let CheckKind::Requests(check) = &self.kind else { return Vec::new() };
        let mut requests = Vec::new();
        for step in &check.steps {
            let curl = step.curl("http://localhost");
            requests.push(match &step.role {
                Some(role) => format!("{curl} # as {role}"),
                None => curl,
            });
        }
        requests
    }

    /// Whether it needs the application. Tests on this machine do only if they are known to call it.
    pub(crate) fn needs_application(&self, workspace: &Workspace) -> bool {
        let CheckKind::Tests(record) = &self.kind else { return true };
        let command = workspace.config.target.tests.get(&record.tests.name);
        command.is_some_and(|command| command.service.is_some())
            || record.tests.role.is_some()
            || record.tests.source.is_some()
    }
}

/// One side of an experiment: an application, and a place for tests that run on this machine.
#[derive(Debug)]
pub(crate) struct CheckRunner<'a> {
    workspace: &'a Workspace,
    pub(crate) application: Application<'a>,
    work: WorkFolder,
}

impl<'a> CheckRunner<'a> {
    /// `name` keeps its folders apart from those of the other side.
    pub(crate) fn new(workspace: &'a Workspace, place: &'a Place, name: &str) -> Result<Self> {
        let work = workspace.work_folder(&format!("{name}-tests"))?;
        Ok(Self { workspace, application: Application::new(workspace, place), work })
    }

    /// Runs `check` on `files` until `tally` has `runs` runs. After an error, the tally holds those
    /// that ended.
    pub(crate) async fn run(
        &mut self,
        check: &PlannedCheck,
        files: &Arc<Files>,
        tally: &mut Tally,
        runs: u32,
    ) -> Result<()> {
        while tally.runs < runs {
            if check.needs_application(self.workspace) {
                self.application.prepare(files, &check.conditions).await?;
            }
            let outcome = match &check.kind {
                CheckKind::Requests(requests) => {
                    if !requests.steps.iter().all(|step| step.request.is_safe()) {
                        self.application.expect_writes();
                    }
                    send(&self.application.target()?, requests, tally).await
                }
                CheckKind::Tests(record) => {
                    let report = self.run_tests(check, record, files).await;
                    report.map(|report| tally.add_tests(record, report))
                }
            };
            for reason in &mut tally.reasons {
                *reason = self.workspace.identity.secrets.redact(reason);
            }
            if let Err(mut error) = outcome {
                if error.is_unanswered() {
                    error.output = self.application.log().await;
                    error.hint = Some(IGNORED_FILES.to_owned());
                }
                return Err(error);
            }
        }
        Ok(())
    }

    async fn run_tests(
        &mut self,
        check: &PlannedCheck,
        record: &RecordedTests,
        files: &Arc<Files>,
    ) -> Result<TestReport> {
        let Self { workspace, application, work } = self;
        let tests = &record.tests;
        let command = test_command(&workspace.config.target, &tests.name)?;
        if command.service.is_some() {
            if workspace.mode() != Mode::Compose {
                return Err(Problem::NoStack.into());
            }
            return judge_tests(&application.run_in_container(&command, tests).await?);
        }

        let mut reach = None;
        if check.needs_application(workspace) {
            application.expect_writes();
            let url = application.target()?.url().clone();
            reach = Some(Reach { url, token: application.token_for(tests).await? });
        }
        judge_tests(&local_tests::run(workspace, work, files, &command, tests, reach).await?)
    }
}

/// Runs `check` once on `target`, and counts that in `tally`.
pub(crate) async fn send(target: &Target<'_>, check: &Check, tally: &mut Tally) -> Result<()> {
    let steps = target.run(check).await?;
    let observed: Vec<_> = steps.into_iter().map(|(observed, _)| observed).collect();
    tally.add_requests(check, &observed);
    Ok(())
}
