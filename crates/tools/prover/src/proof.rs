//! The entry point: one proof, from the request to the judgement.

use std::collections::BTreeSet;
use std::env;
use std::sync::Arc;

use qarail_proof::experiment::{Findings, Rules};
use qarail_proof::{Judgement, Provenance};
use qarail_repo::scratch::{Objects, Source};
use qarail_sandbox::{Confinement, Sandbox, Scratch};

use crate::environment::default_access;
use crate::error::Problem;
use crate::machine::ThisMachine;
use crate::scheduler::WorkFolders;
use crate::settings::PlannedSuite;
use crate::suite::Prover;
use crate::version::Versions;
use crate::work_folder::WorkFolder;
use crate::{Progress, ProofRequest, Result, settings};

/// One run could be chance, so a deciding test runs at least this often on each side.
const MIN_RUNS: u32 = 2;

/// Judges the change that `request` names. Dropping the future ends its processes and removes its
/// trees.
pub async fn prove(request: ProofRequest, progress: Progress<'_>) -> Result<Judgement> {
    let ProofRequest { folder, revisions, no_regression, config, mut tests, variables } = request;
    progress("reading the change");
    let source = Source::around(&folder).await?;
    let machine = ThisMachine::new(&source, variables).await?;
    let scratch = create_scratch(&machine)?;
    let objects = Arc::new(Objects::create(&source, scratch.folder().join("git")).await?);
    let versions = Versions::of(&revisions, &source, &objects, config.as_ref()).await?;

    let config = match config {
        Some(config) => config,
        None => settings::committed_config(&objects, &versions.base.files).await?,
    };
    if !tests.command.is_empty() {
        let folder = folder.canonicalize().map_err(Problem::io(&folder))?;
        tests.folder = machine.in_repository(&folder);
    }
    let suites = settings::suites(&tests, &config.target, &versions, &machine)?;
    let rules =
        Rules { runs: config.thresholds.flake_runs.max(MIN_RUNS), needs_red: !no_regression };

    let work_folders = WorkFolders {
        first: WorkFolder::create(scratch.folder().join("1"), &objects)?,
        second: WorkFolder::create(scratch.folder().join("2"), &objects)?,
    };
    let sandbox = Sandbox::best_available(default_access(&machine), &scratch).await;
    let mut prover = Prover {
        rules,
        target: &config.target,
        suite_folders: suites.iter().map(|planned| planned.suite.folder.as_str()).collect(),
        versions: &versions,
        objects: &objects,
        machine: &machine,
        sandbox: &sandbox,
        progress,
        work_folders,
        findings: Findings::default(),
        hints: BTreeSet::new(),
    };
    let mut provenance = Provenance {
        base: versions.base.commit.as_str().to_owned(),
        head: versions.head.commit.as_str().to_owned(),
        uncommitted: versions.is_uncommitted,
        confinement: name_of(sandbox.confinement()),
        ..Provenance::default()
    };
    run_suites(&mut prover, &suites, &mut provenance).await?;

    provenance.notes.extend(prover.hints);
    if let Some(warning) = warning_about(&sandbox) {
        provenance.notes.push(warning.to_owned());
    }
    let manifests = settings::changed_manifests(&objects, &versions).await?;
    if manifests.settings.iter().any(|file| file == settings::CONFIG_FILE) {
        let note =
            "the change's own qarail.yaml does not judge it; `--config qarail.yaml` uses that file";
        provenance.notes.push(note.to_owned());
    }
    Ok(Judgement::new(provenance, prover.findings, &manifests, rules)?)
}

/// Runs each suite, and notes in `provenance` which ran and which could not.
async fn run_suites<'a>(
    prover: &mut Prover<'a>,
    suites: &'a [PlannedSuite],
    provenance: &mut Provenance,
) -> Result<()> {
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
            Err(error) => return Err(error),
        }
    }
    if let Some(error) = first_error
        && provenance.suites.is_empty()
    {
        return Err(error);
    }
    provenance.suites.dedup();
    Ok(())
}

fn create_scratch(machine: &ThisMachine) -> Result<Scratch> {
    let temp = env::temp_dir();
    let temp = temp.canonicalize().map_err(Problem::io(temp))?;
    if machine.in_repository(&temp).is_some() {
        return Err(Problem::ScratchInCheckout(temp).into());
    }
    Ok(Scratch::create(&temp).map_err(Problem::io(temp))?)
}

fn name_of(confinement: &Confinement) -> Option<&'static str> {
    match confinement {
        Confinement::Bubblewrap(_) => Some("bubblewrap"),
        Confinement::Landlock => Some("Landlock"),
        Confinement::Seatbelt => Some("Seatbelt"),
        Confinement::None => None,
    }
}

fn warning_about(sandbox: &Sandbox) -> Option<&'static str> {
    match sandbox.confinement() {
        Confinement::Bubblewrap(_) | Confinement::Seatbelt => None,
        Confinement::Landlock if sandbox.leaves_sockets_open() => Some(
            "Landlock on this kernel leaves some or all of the network and of Unix sockets open; install bubblewrap to close them",
        ),
        Confinement::Landlock => Some(
            "Landlock limits the network by port only; install bubblewrap to close it altogether",
        ),
        Confinement::None => Some(
            "this machine offers no confinement, so the tests ran with all your rights; install bubblewrap",
        ),
    }
}
