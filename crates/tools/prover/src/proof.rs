//! The entry point: one proof, from the request to the judgement.

use futures_util::future::join;
use qarail_config::{Config, Mode, TestCommand};
use qarail_proof::experiment::{ComparedCheck, Findings, Rules};
use qarail_proof::{Hosting, Judgement, Provenance};

use crate::check_run::PlannedCheck;
use crate::error::Problem;
use crate::trial::{self, Trial};
use crate::workspace::Workspace;
use crate::{Progress, ProofRequest, Result, settings, suite};

/// One run could be chance, so a deciding test runs at least this often on each side.
const MIN_RUNS: u32 = 2;

/// What a ticket brings to the proof of its fix.
#[derive(Debug, Default)]
pub(crate) struct TicketEvidence {
    /// Its checks, which are still to be run.
    pub(crate) checks: Vec<PlannedCheck>,
    /// Those that it had before others replaced them.
    pub(crate) replaced: Vec<PlannedCheck>,
    /// What its checks have shown on an external target.
    pub(crate) observed: Vec<ComparedCheck>,
}

/// Judges the change that `request` names. Dropping the future ends its processes and removes its
/// trees.
pub async fn prove(request: ProofRequest, progress: Progress<'_>) -> Result<Judgement> {
    prove_with(request, TicketEvidence::default(), progress).await
}

/// How often a deciding test has to run on each side.
pub(crate) fn runs(config: &Config) -> u32 {
    config.thresholds.flake_runs.max(MIN_RUNS)
}

pub(crate) async fn prove_with(
    request: ProofRequest,
    evidence: TicketEvidence,
    progress: Progress<'_>,
) -> Result<Judgement> {
    let ProofRequest { requester, revisions, no_regression, mut tests } = request;
    progress("reading the change");
    let workspace = Workspace::open(&requester, &revisions).await?;
    let Workspace { config, versions, machine, objects, .. } = &workspace;
    let rules = Rules { runs: runs(config), needs_red: !no_regression };
    let mut provenance = Provenance {
        base: versions.base.commit.as_str().to_owned(),
        head: versions.head.commit.as_str().to_owned(),
        uncommitted: versions.is_uncommitted,
        ..Provenance::default()
    };

    let mut trial = Trial::default();
    if tests.command.is_empty() {
        trial = Trial::plan(&workspace, evidence.checks, &evidence.replaced, &mut provenance.notes)
            .await?;
    } else {
        let folder = requester.folder.canonicalize().map_err(Problem::io(&requester.folder))?;
        tests.folder = machine.in_repository(&folder);
    }
    let has_checks = trial.has_tests() || !evidence.observed.is_empty();
    let suites = plan_suites(&workspace, &tests, &trial, has_checks)?;

    // Both halves run to their end, so that the applications are removed whatever the suites do.
    let (of_suites, of_trial) = join(
        suite::run_all(&workspace, &suites, rules, has_checks, &mut provenance, progress),
        Box::pin(trial.run(&workspace, rules, progress)),
    )
    .await;
    let mut findings = of_suites?;
    findings.extend(of_trial?);

    provenance.application = trial.hosting(&workspace);
    if !evidence.observed.is_empty() {
        provenance.application = Some(Hosting::External);
        findings.extend(Findings::of_checks(&evidence.observed, rules));
    }
    let has_run_here = !provenance.suites.is_empty()
        || provenance.application == Some(Hosting::Process)
        || provenance.application.is_none();
    if provenance.suites.is_empty() && !versions.changed.is_empty() {
        findings.note_changed_code();
    }
    provenance.suites.extend(trial.names());
    if has_run_here {
        workspace.describe_confinement(&mut provenance);
    }
    for reason in trial::description::compare_committed(&workspace, &mut provenance.notes).await? {
        findings.add_reason(reason);
    }

    let mut manifests = settings::changed_manifests(objects, versions).await?;
    if workspace.mode() == Mode::Compose && !has_run_here {
        // Each side's image was built with its own.
        manifests.dependencies.clear();
    }
    if manifests.settings.iter().any(|file| file == settings::CONFIG_FILE)
        && !workspace.has_own_config
    {
        let note =
            "the change's own qarail.yaml does not judge it; `--config qarail.yaml` uses that file";
        provenance.notes.push(note.to_owned());
    }
    if workspace.has_own_config && settings::tests_differ_from_base(&workspace).await {
        let note = "the tests were not run as the base's qarail.yaml says, so `qarail prove` in \
                    another clone may give another verdict";
        provenance.notes.push(note.to_owned());
    }
    Ok(Judgement::new(provenance, findings, &manifests, rules)?)
}

fn plan_suites(
    workspace: &Workspace,
    overrides: &TestCommand,
    trial: &Trial,
    has_checks: bool,
) -> Result<Vec<settings::PlannedSuite>> {
    let Workspace { config, versions, machine, .. } = workspace;
    let suites = settings::suites(
        overrides,
        &config.target,
        trial.has_container_tests(),
        versions,
        machine,
    )?;
    if suites.is_empty() && !has_checks {
        return Err(Problem::NoRunner.into());
    }
    Ok(suites)
}
