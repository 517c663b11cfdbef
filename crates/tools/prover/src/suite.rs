//! Runs the experiment on each suite of a proof, and gathers the findings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use qarail_proof::Provenance;
use qarail_proof::experiment::{Experiment, Findings, Purpose, Rules, RunRequest, Side};
use qarail_runners::{Ending, PrivateView, Report, Selection, Suite};
use qarail_sandbox::{Limits, Port, Sandbox};

use crate::change::Diff;
use crate::environment::TestEnvironment;
use crate::machine::ThisMachine;
use crate::mixed::{self, MixedVersions};
use crate::scheduler::{Scheduler, WorkFolders};
use crate::settings::PlannedSuite;
use crate::version::Versions;
use crate::workspace::Workspace;
use crate::{Progress, Result, cache, hints, validate};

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
    /// The port of the application, for tests that call it.
    pub(crate) port: Option<Port>,
    /// Files that each run finds in its exchange folder, by name.
    pub(crate) extra_files: BTreeMap<String, String>,
    pub(crate) machine: &'a ThisMachine,
    pub(crate) versions: &'a Versions,
}

impl SuiteContext<'_> {
    /// Has its private views mounted as overlays, if this machine can do that.
    pub(crate) async fn prefer_overlays(&mut self) {
        let originals = self.environment.private_views.iter().map(PrivateView::original);
        let folders: Vec<&Path> = originals.filter(|original| original.is_dir()).collect();
        self.has_overlays = self.sandbox.can_overlay(&folders).await;
    }
}

/// Runs each of `suites`, and notes in `provenance` which ran and which could not. If `has_checks`,
/// the proof has other evidence, and can do without a suite that was only recognised.
pub(crate) async fn run_all(
    workspace: &Workspace,
    suites: &[PlannedSuite],
    rules: Rules,
    has_checks: bool,
    provenance: &mut Provenance,
    progress: Progress<'_>,
) -> Result<Findings> {
    let mut prover = Prover {
        workspace,
        rules,
        suite_folders: suites.iter().map(|planned| planned.suite.folder.as_str()).collect(),
        progress,
        work_folders: WorkFolders {
            first: workspace.work_folder("1")?,
            second: workspace.work_folder("2")?,
        },
        findings: Findings::default(),
        hints: BTreeSet::new(),
    };
    let mut first_error = None;
    for planned in suites {
        let name = &planned.suite.name;
        match prover.run_suite(planned).await {
            Ok(()) => provenance.suites.push(name.clone()),
            // Someone who works on one half of a repository need not have set up the other.
            Err(error) if planned.is_optional && error.is_missing_setup() => {
                let cause = error.cause();
                provenance.notes.push(format!(
                    "{name} was not run: {cause}. The change touches none of its files"
                ));
                first_error.get_or_insert(error);
            }
            // Nor need someone whose application runs in containers have set up anything here.
            Err(error) if has_checks && planned.is_recognised && error.has_never_run() => {
                let cause = error.cause();
                provenance
                    .notes
                    .push(format!("{name} was not run, and so was not compared: {cause}"));
            }
            Err(error) => return Err(error),
        }
    }
    if let Some(error) = first_error
        && provenance.suites.is_empty()
        && !has_checks
    {
        return Err(error);
    }
    provenance.suites.dedup();
    provenance.notes.extend(prover.hints);
    Ok(prover.findings)
}

/// What the suites of one proof share, and what they have shown so far.
struct Prover<'a> {
    workspace: &'a Workspace,
    rules: Rules,
    suite_folders: Vec<&'a str>,
    progress: Progress<'a>,
    work_folders: WorkFolders,
    findings: Findings,
    /// The confinement's settings that failing tests seem to need.
    hints: BTreeSet<String>,
}

struct WholeRuns {
    base: Report,
    green: Report,
}

impl<'a> Prover<'a> {
    /// Runs one suite's experiment, and adds its findings and hints to the others.
    async fn run_suite(&mut self, planned: &'a PlannedSuite) -> Result<()> {
        let mut context = self.workspace.context_for(&planned.suite, planned.limits)?;
        context.prefer_overlays().await;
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

    async fn run_experiment(&mut self, context: &SuiteContext<'_>) -> Result<Findings> {
        let Workspace { versions, objects, .. } = self.workspace;
        self.work_folders.first.begin_suite()?;
        self.work_folders.second.begin_suite()?;
        let WholeRuns { base, green } = self.run_base_and_green(context).await?;

        let (mixed, files) = mixed::split_change(self.workspace, &[&base, &green]).await?;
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
        let cached: Option<Report> = cache_entry.as_ref().and_then(cache::Entry::load);
        let is_cached = cached.is_some();

        // The base comes first, so that nothing which the change wrote can reach the cached report.
        let mut requests = Vec::new();
        if !is_cached {
            requests.push(RunRequest::once(Side::Base, Selection::All, Purpose::First));
        }
        requests.push(RunRequest::once(Side::Green, Selection::All, Purpose::First));
        let unmixed = MixedVersions::unmixed(context.versions);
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
        validate::check(context.suite, context.versions, &base, &green, missing_large_file)?;
        if let Some(entry) = cache_entry
            && !is_cached
            && missing_large_file.is_none()
            && base.ending() == Ending::Complete
            && base.load_errors.is_empty()
        {
            entry.store(&base);
        }
        Ok(WholeRuns { base, green })
    }
}
