//! Runs the experiment on each suite of a proof, and gathers the findings.

use std::collections::BTreeSet;
use std::path::Path;

use qarail_config::Target;
use qarail_proof::experiment::{Experiment, Findings, Purpose, Rules, RunRequest, Side};
use qarail_repo::scratch::Objects;
use qarail_runners::{PrivateView, Report, Roles, Selection, Suite};
use qarail_sandbox::{Limits, Sandbox};

use crate::change::{self, Diff};
use crate::environment::TestEnvironment;
use crate::machine::ThisMachine;
use crate::mixed::{self, MixedVersions};
use crate::scheduler::{Scheduler, WorkFolders};
use crate::settings::PlannedSuite;
use crate::version::Versions;
use crate::{Progress, Result, cache, hints, settings, validate};

/// Only this many failures are searched for signs of the confinement.
const MAX_HINTED: usize = 50;

/// What every run of one suite shares.
#[derive(Debug)]
pub(crate) struct SuiteContext<'a> {
    pub(crate) suite: &'a Suite,
    pub(crate) limits: Limits,
    pub(crate) environment: TestEnvironment,
    pub(crate) sandbox: Sandbox,
    /// Whether private views can be mounted as overlays. If not, they are copies.
    pub(crate) has_overlays: bool,
    pub(crate) machine: &'a ThisMachine,
    pub(crate) versions: &'a Versions,
}

/// What the suites of one proof share, and what they have shown so far.
pub(crate) struct Prover<'a> {
    pub(crate) rules: Rules,
    pub(crate) target: &'a Target,
    pub(crate) suite_folders: Vec<&'a str>,
    pub(crate) versions: &'a Versions,
    pub(crate) objects: &'a Objects,
    pub(crate) machine: &'a ThisMachine,
    pub(crate) sandbox: &'a Sandbox,
    pub(crate) progress: Progress<'a>,
    pub(crate) work_folders: WorkFolders,
    pub(crate) findings: Findings,
    /// The confinement's settings that failing tests seem to need.
    pub(crate) hints: BTreeSet<String>,
}

struct WholeRuns {
    base: Report,
    green: Report,
}

impl<'a> Prover<'a> {
    /// Runs one suite's experiment, and adds its findings and hints to the others.
    pub(crate) async fn run_suite(&mut self, planned: &'a PlannedSuite) -> Result<()> {
        let context = self.context_for(planned).await?;
        let folders = self.work_folders.first.folders(&context);
        let findings = match self.run_experiment(&context).await {
            Ok(findings) => findings,
            Err(mut error) => {
                error.hint = hints::hint(&error.output, &context, &folders);
                return Err(error);
            }
        };
        for message in findings.failure_messages().take(MAX_HINTED) {
            if let Some(hint) = hints::hint(message, &context, &folders) {
                self.hints.insert(hint);
            }
        }
        self.findings.extend(findings);
        Ok(())
    }

    async fn context_for(&self, planned: &'a PlannedSuite) -> Result<SuiteContext<'a>> {
        let suite = &planned.suite;
        let environment = TestEnvironment::new(suite, self.target, self.versions, self.machine)?;
        let sandbox = self.sandbox.with_access(environment.access.clone());
        let originals = environment.private_views.iter().map(PrivateView::original);
        let folders: Vec<&Path> = originals.filter(|original| original.is_dir()).collect();
        let has_overlays = sandbox.can_overlay(&folders).await;
        Ok(SuiteContext {
            suite,
            limits: planned.limits,
            environment,
            sandbox,
            has_overlays,
            machine: self.machine,
            versions: self.versions,
        })
    }

    async fn run_experiment(&mut self, context: &SuiteContext<'_>) -> Result<Findings> {
        let Self { versions, objects, .. } = *self;
        self.work_folders.first.begin_suite()?;
        self.work_folders.second.begin_suite()?;
        let WholeRuns { base, green } = self.run_base_and_green(context).await?;

        let test_folders = settings::test_folders(self.target);
        let mut roles = Roles::new([&versions.base.project, &versions.head.project], &test_folders);
        roles.learn_test_files(&base);
        roles.learn_test_files(&green);
        mixed::learn_rust_modules(objects, versions, &mut roles).await?;

        let files =
            versions.read_changed(objects, |path| change::needs_content(path, &roles)).await?;
        let mixed = MixedVersions::new(objects, versions, &roles, &files).await?;
        let diff = Diff {
            versions,
            mixed: &mixed,
            files: &files,
            suite: context.suite,
            suite_folders: &self.suite_folders,
        };
        let change = diff.summarise(objects, &base, &green).await?;

        let scheduler = Scheduler::new(context, mixed, self.progress);
        let mut experiment = Experiment::new(self.rules, change, base, green)?;
        loop {
            let requests = experiment.next_runs();
            if requests.is_empty() {
                return Ok(experiment.conclude()?);
            }
            let reports =
                scheduler.run(&mut self.work_folders, &requests, Some(experiment.green())).await?;
            for (request, report) in reports {
                experiment.record(request, report);
            }
        }
    }

    /// Runs the whole suite at the head, and at the base unless the cache has that report.
    async fn run_base_and_green(&mut self, context: &SuiteContext<'_>) -> Result<WholeRuns> {
        let cache_entry = cache::Entry::of_base(context, &self.work_folders.first).await;
        let cached = cache_entry.as_ref().and_then(cache::Entry::load);
        let is_cached = cached.is_some();

        // The base comes first, so that nothing which the change wrote can reach the cached report.
        let mut requests = Vec::new();
        if !is_cached {
            requests.push(RunRequest::once(Side::Base, Selection::All, Purpose::First));
        }
        requests.push(RunRequest::once(Side::Green, Selection::All, Purpose::First));
        let unmixed = MixedVersions::unmixed(self.versions);
        let scheduler = Scheduler::new(context, unmixed, self.progress);
        let reports = scheduler.run(&mut self.work_folders, &requests, cached.as_ref()).await?;

        let mut base = cached.unwrap_or_default();
        let mut green = Report::default();
        for (request, report) in reports {
            if request.side == Side::Green {
                green = report;
            } else {
                base = report;
            }
        }

        let missing_large_file = self.work_folders.first.missing_large_file();
        validate::check(context.suite, self.versions, &base, &green, missing_large_file)?;
        if let Some(entry) = cache_entry
            && !is_cached
            && missing_large_file.is_none()
        {
            entry.store(&base);
        }
        Ok(WholeRuns { base, green })
    }
}
