//! The half of a proof that needs the application: checks, migrations, its live description, and the
//! tests that run in its containers.

mod container_suite;
pub(crate) mod description;
mod old_side;
mod plan;

use futures_util::future::join;
use qarail_config::{Mode, TestCommand};
use qarail_proof::experiment::{CheckRole, ComparedCheck, Findings, Rules};
use qarail_proof::{Conditions, Hosting, Reason, ReasonKind, Tally};

use self::old_side::OldSide;
use crate::application::Place;
use crate::check_run::{CheckRunner, PlannedCheck};
use crate::workspace::Workspace;
use crate::{Progress, Result};

/// What is to be tried. The default tries nothing.
#[derive(Debug, Default)]
pub(crate) struct Trial {
    checks: Vec<PlannedCheck>,
    /// The test commands that name a service, each with its own name.
    container_suites: Vec<(String, TestCommand)>,
    /// Whether the application is started at all. A check of tests on this machine needs none.
    has_application: bool,
    /// Whether the change may alter a database that exists.
    may_migrate: bool,
    /// The state for all that no check gives one.
    usual_state: Conditions,
}

/// The old and the new application.
struct Sides<'a> {
    old: CheckRunner<'a>,
    new: CheckRunner<'a>,
    /// Whether only one of them can be up at a time, as they share a fixed port.
    take_turns: bool,
}

impl<'a> Sides<'a> {
    async fn old_code(&mut self) -> Result<&mut CheckRunner<'a>> {
        if self.take_turns {
            self.new.application.remove().await?;
        }
        Ok(&mut self.old)
    }

    async fn new_code(&mut self) -> Result<&mut CheckRunner<'a>> {
        if self.take_turns {
            self.old.application.remove().await?;
        }
        Ok(&mut self.new)
    }
}

impl Trial {
    /// Whether it runs anything that can pass or fail.
    pub(crate) fn has_tests(&self) -> bool {
        !self.checks.is_empty() || self.has_container_tests()
    }

    pub(crate) fn has_container_tests(&self) -> bool {
        !self.container_suites.is_empty()
    }

    /// What it runs, for the list of a proof's suites.
    pub(crate) fn names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for (name, _) in &self.container_suites {
            names.push(format!("{name} in its container"));
        }
        match self.checks.iter().filter(|check| check.role != CheckRole::Former).count() {
            0 => {}
            1 => names.push("1 check".to_owned()),
            count => names.push(format!("{count} checks")),
        }
        names
    }

    pub(crate) fn hosting(&self, workspace: &Workspace) -> Option<Hosting> {
        match workspace.mode() {
            Mode::Compose if self.has_application => Some(Hosting::Compose),
            Mode::Process if self.has_application => Some(Hosting::Process),
            _ => None,
        }
    }

    /// Tries it all, and removes the applications however that ends.
    pub(crate) async fn run(
        &self,
        workspace: &Workspace,
        rules: Rules,
        progress: Progress<'_>,
    ) -> Result<Findings> {
        if !self.has_application && self.checks.is_empty() {
            return Ok(Findings::default());
        }
        let old_place = Place::new(workspace, "old");
        let new_place = Place::new(workspace, "new");
        let mut sides = Sides {
            old: CheckRunner::new(workspace, &old_place, "old")?,
            new: CheckRunner::new(workspace, &new_place, "new")?,
            take_turns: !workspace.environment().keep_ports.is_empty(),
        };
        let outcome = Box::pin(self.compare(workspace, &mut sides, rules, progress)).await;
        let (old, new) = join(sides.old.application.remove(), sides.new.application.remove()).await;
        let findings = outcome?;
        old.and(new)?;
        Ok(findings)
    }

    async fn compare(
        &self,
        workspace: &Workspace,
        sides: &mut Sides<'_>,
        rules: Rules,
        progress: Progress<'_>,
    ) -> Result<Findings> {
        let head = &workspace.versions.head.files;
        progress("trying the old code");
        let Sides { old, new, take_turns } = sides;
        let start_early = async {
            if self.has_application && !*take_turns {
                match self.checks.iter().find(|check| check.needs_application(workspace)) {
                    Some(first) => new.application.prepare(head, &first.conditions).await?,
                    None => new.application.run(head).await?,
                }
            }
            Result::<()>::Ok(())
        };
        let (old, started) = join(OldSide::try_out(self, workspace, old, rules), start_early).await;
        started.map_err(|error| error.on("the new code"))?;
        let old = old.map_err(|error| error.on("the old code"))?;

        progress("trying the new code");
        let new = sides.new_code().await?;
        let mut compared = Vec::new();
        for (check, old) in self.checks.iter().zip(old.tallies) {
            let tally = run_on_new_code(workspace, new, check, &old, rules).await;
            compared.push(ComparedCheck {
                name: check.name.clone(),
                role: check.role,
                requests: check.requests(),
                old,
                new: tally.map_err(|error| error.on("the new code"))?,
            });
        }
        let mut findings = Findings::of_checks(&compared, rules);
        let mut reasons = old.reasons;
        if self.has_application {
            new.application.run(head).await.map_err(|error| error.on("the new code"))?;
            let live = description::fetch(workspace, &new.application).await?;
            reasons.extend(description::compare_live(workspace, old.description, live));
        }
        reasons.extend(self.altered_fixture_commands(workspace));
        for reason in reasons {
            findings.add_reason(reason);
        }

        for (name, command) in &self.container_suites {
            let suite = container_suite::ContainerSuite { name, command, state: &self.usual_state };
            findings.extend(Box::pin(suite.run(workspace, sides, rules, progress)).await?);
        }
        Ok(findings)
    }

    /// A fixture's program is code, so the old side cannot be given the new one. A change to it
    /// could make a check pass by its data alone.
    fn altered_fixture_commands(&self, workspace: &Workspace) -> Vec<Reason> {
        let fixtures = &workspace.environment().fixtures;
        let used = self.checks.iter().flat_map(|check| check.conditions.fixtures());
        let commands: Vec<_> = used.filter_map(|name| fixtures.get(name)).collect();
        let mut reasons = Vec::new();
        for path in workspace.versions.changed_paths() {
            if commands.iter().any(|command| plan::names_file(command, &path)) {
                let detail = "the change alters the program that loads a check's fixture";
                reasons.push(Reason::new(ReasonKind::SettingsChanged, detail).about(&path));
            }
        }
        reasons
    }
}

/// A check that has passed on both sides at once decides nothing, and is not repeated.
async fn run_on_new_code(
    workspace: &Workspace,
    runner: &mut CheckRunner<'_>,
    check: &PlannedCheck,
    old: &Tally,
    rules: Rules,
) -> Result<Tally> {
    let files = &workspace.versions.head.files;
    let mut tally = check.empty_tally();
    runner.run(check, files, &mut tally, 1).await?;
    if old.failures == 0 && tally.failures == 0 {
        return Ok(tally);
    }
    match runner.run(check, files, &mut tally, rules.runs).await {
        // A failure that was seen stands, even if a later run could not be judged.
        Err(error) if tally.failures == 0 => Err(error),
        _ => Ok(tally),
    }
}
