//! One proof, from the order to the judgement.

use std::collections::BTreeSet;
use std::env;
use std::sync::Arc;

use qarail_config::Target;
use qarail_proof::experiment::{Experiment, Findings, Purpose, Rules, Side, Trial};
use qarail_proof::{Judgement, Setting};
use qarail_repo::scratch::{Objects, Source};
use qarail_runners::{Loan, Report, Roles, Selection};
use qarail_sandbox::{Confinement, Sandbox, Scratch};

use crate::bench::Bench;
use crate::error::Problem;
use crate::lab::{Benches, Lab, Rig};
use crate::machine::ThisMachine;
use crate::settings::PlannedSuite;
use crate::sides::{self, Sides};
use crate::surroundings::{Surroundings, closed_access};
use crate::version::Versions;
use crate::{Order, Progress, Result, cache, certainty, hints, settings};

/// One run could be chance, so a deciding test runs at least this often on each side.
const MIN_RUNS: u32 = 2;
/// Only the first failures are searched for signs of the confinement.
const MAX_HINTED: usize = 50;

/// Judges the change that `order` names. Dropping the future ends its processes and removes its trees.
pub async fn prove(mut order: Order, progress: Progress<'_>) -> Result<Judgement> {
    progress("reading the change");
    let source = Source::around(&order.folder).await?;
    let machine = ThisMachine::new(&source, std::mem::take(&mut order.variables)).await?;
    let scratch = scratch(&machine)?;
    let objects = Arc::new(Objects::create(&source, scratch.folder().join("git")).await?);
    let versions = Versions::of(&order.subject, &source, &objects, order.config.as_ref()).await?;
    let config = match order.config {
        Some(config) => config,
        None => settings::committed_config(&objects, &versions.base.files).await?,
    };
    if !order.tests.command.is_empty() {
        let folder = order.folder.canonicalize().map_err(Problem::io(&order.folder))?;
        order.tests.folder = machine.in_repository(&folder);
    }
    let suites = settings::suites(&order.tests, &config.target, &versions, &machine)?;

    let mut proof = Proof {
        rules: Rules {
            runs: config.thresholds.flake_runs.max(MIN_RUNS),
            needs_red: !order.needs_no_red,
        },
        target: &config.target,
        folders: suites.iter().map(|planned| planned.suite.folder.as_str()).collect(),
        versions: &versions,
        objects: &objects,
        machine: &machine,
        progress,
        benches: Benches {
            first: Bench::create(scratch.folder().join("1"), &objects)?,
            second: Bench::create(scratch.folder().join("2"), &objects)?,
        },
        findings: Findings::default(),
        hints: BTreeSet::new(),
    };
    let sandbox = Sandbox::best_available(closed_access(&machine), &scratch).await;
    let mut setting = Setting {
        base: versions.base.commit.as_str().to_owned(),
        head: versions.head.commit.as_str().to_owned(),
        uncommitted: versions.is_uncommitted,
        confinement: name_of(sandbox.confinement()),
        ..Setting::default()
    };
    let mut first_lack = None;
    for planned in &suites {
        let name = &planned.suite.name;
        match proof.add_suite(planned, &sandbox).await {
            Ok(()) => setting.suites.push(name.clone()),
            // Someone who works on one half of a repository need not have set up the other.
            Err(error) if planned.is_optional && error.is_lack_of_setup() => {
                let cause = error.cause();
                setting.notes.push(format!(
                    "{name} was not run: {cause}. The change touches none of its files"
                ));
                first_lack.get_or_insert(error);
            }
            Err(error) => return Err(error),
        }
    }
    if let Some(error) = first_lack
        && setting.suites.is_empty()
    {
        return Err(error);
    }

    setting.suites.dedup();
    setting.notes.extend(proof.hints);
    setting.notes.extend(warning_about(&sandbox).map(str::to_owned));
    let manifests = settings::changed(&objects, &versions).await?;
    if manifests.settings.iter().any(|file| file == settings::CONFIG_FILE) {
        let note =
            "the change's own qarail.yaml does not judge it; `--config qarail.yaml` uses that file";
        setting.notes.push(note.to_owned());
    }
    Ok(Judgement::new(setting, proof.findings, &manifests, proof.rules)?)
}

fn scratch(machine: &ThisMachine) -> Result<Scratch> {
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
        Confinement::Landlock if sandbox.leaves_sockets_open() => Some(
            "Landlock on this kernel leaves some or all of the network and of Unix sockets open; install bubblewrap to close them",
        ),
        Confinement::Bubblewrap(_) | Confinement::Seatbelt => None,
        Confinement::Landlock => Some(
            "Landlock limits the network by port only; install bubblewrap to close it altogether",
        ),
        Confinement::None => Some(
            "this machine offers no confinement, so the tests ran with all your rights; install bubblewrap",
        ),
    }
}

/// A proof that is under way.
struct Proof<'a> {
    rules: Rules,
    target: &'a Target,
    /// The folders of all its suites.
    folders: Vec<&'a str>,
    versions: &'a Versions,
    objects: &'a Objects,
    machine: &'a ThisMachine,
    progress: Progress<'a>,
    benches: Benches,
    findings: Findings,
    hints: BTreeSet<String>,
}

impl Proof<'_> {
    async fn add_suite(&mut self, planned: &PlannedSuite, sandbox: &Sandbox) -> Result<()> {
        let Self { versions, machine, .. } = *self;
        let suite = &planned.suite;
        let surroundings = Surroundings::new(suite, self.target, versions, machine)?;
        let sandbox = sandbox.with_access(surroundings.access.clone());
        let loans = surroundings.loans.iter().map(Loan::original);
        let has_overlays =
            sandbox.can_overlay(&Vec::from_iter(loans.filter(|loan| loan.is_dir()))).await;
        let rig = &Rig {
            suite,
            limits: planned.limits,
            surroundings,
            sandbox,
            has_overlays,
            machine,
            versions,
        };

        let folders = self.benches.first.folders(rig);
        let findings = self.experiment(rig).await.map_err(|mut error| {
            error.hint = hints::hint(&error.output, rig, &folders);
            error
        })?;
        let messages = findings.failure_messages().take(MAX_HINTED);
        self.hints.extend(messages.filter_map(|message| hints::hint(message, rig, &folders)));
        self.findings.extend(findings);
        Ok(())
    }

    async fn experiment(&mut self, rig: &Rig<'_>) -> Result<Findings> {
        let versions = self.versions;
        self.benches.first.begin_suite()?;
        self.benches.second.begin_suite()?;
        let (base, green) = self.whole_runs(rig).await?;

        let test_folders = settings::test_folders(self.target);
        let mut roles = Roles::new([&versions.base.project, &versions.head.project], &test_folders);
        roles.learn(&base);
        roles.learn(&green);
        sides::learn_rust_modules(self.objects, versions, &mut roles).await?;
        let sides = Sides::new(self.objects, versions, &roles).await?;
        let change =
            sides.change(self.objects, versions, rig.suite, &self.folders, [&base, &green]).await?;
        let lab = Lab::new(rig, sides, self.progress);

        let mut experiment = Experiment::new(self.rules, change, base, green)?;
        loop {
            let trials = experiment.next_trials();
            if trials.is_empty() {
                return Ok(experiment.conclude()?);
            }
            for (trial, report) in
                lab.run(&mut self.benches, &trials, Some(experiment.green())).await?
            {
                experiment.record(trial, report);
            }
        }
    }

    /// The reports of the whole suite at the base and at the head.
    async fn whole_runs(&mut self, rig: &Rig<'_>) -> Result<(Report, Report)> {
        let entry = cache::Entry::of(&self.versions.base, rig, &mut self.benches.first).await?;
        let cached = entry.as_ref().and_then(cache::Entry::load);
        // The base comes first, so that nothing which the change wrote can reach the cached report.
        let sides = if cached.is_some() { &[Side::Green][..] } else { &[Side::Base, Side::Green] };
        let whole =
            |&side| Trial { side, selection: Selection::All, purpose: Purpose::First, times: 1 };
        let trials: Vec<Trial> = sides.iter().map(whole).collect();

        let lab = Lab::new(rig, Sides::unmixed(self.versions), self.progress);
        let reports = lab.run(&mut self.benches, &trials, cached.as_ref()).await?;
        let mut base = cached.unwrap_or_default();
        let mut green = Report::default();
        for (trial, report) in reports {
            if trial.side == Side::Green {
                green = report;
            } else {
                base = report;
            }
        }
        let missing = self.benches.first.missing_large_file();
        certainty::check(rig.suite, self.versions, &base, &green, missing)?;
        if let Some(entry) = entry
            && sides.contains(&Side::Base)
            && missing.is_none()
        {
            entry.store(&base);
        }
        Ok((base, green))
    }
}
