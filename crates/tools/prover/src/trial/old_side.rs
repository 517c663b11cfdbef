//! All that is asked of the old application: its checks, its description, and whether the rows that
//! it leaves can be migrated. It is not started if the cache has the answers.

use std::sync::Arc;

use qarail_config::Mode;
use qarail_proof::experiment::{CheckRole, Rules};
use qarail_proof::{Reason, ReasonKind, Tally};
use qarail_repo::scratch::Files;
use qarail_sandbox::Limits;

use super::{Trial, description};
use crate::cache::{Entry, Key};
use crate::check_run::{CheckKind, CheckRunner, PlannedCheck};
use crate::version::text_of;
use crate::workspace::Workspace;
use crate::{Result, application, mixed, process};

const DATA_ENDINGS: [&str; 6] = ["csv", "json", "sql", "xml", "yaml", "yml"];
const FIXTURE_NAMES: [&str; 4] = ["fixture", "fixtures", "seed", "seeds"];

/// What the old code showed.
#[derive(Debug)]
pub(super) struct OldSide {
    /// The runs of each of the trial's checks, in their order.
    pub(super) tallies: Vec<Tally>,
    /// The description that the application published.
    pub(super) description: Option<String>,
    pub(super) reasons: Vec<Reason>,
}

impl OldSide {
    /// Fixtures belong to the tests, so the old code gets the new ones. If it cannot load those, it
    /// gets its own, and a person has to look.
    pub(super) async fn try_out(
        trial: &Trial,
        workspace: &Workspace,
        runner: &mut CheckRunner<'_>,
        rules: Rules,
    ) -> Result<Self> {
        let versions = &workspace.versions;
        let mut files = Arc::clone(&versions.base.files);
        if trial.checks.iter().any(|check| matches!(check.kind, CheckKind::Tests(_))) {
            files = mixed::split_change(workspace, &[]).await?.0.red;
        }
        let fixtures = changed_fixtures(trial, workspace);
        if fixtures.is_empty() {
            return Self::on(&files, trial, workspace, runner, rules).await;
        }

        let mut with_new_fixtures = Files::clone(&files);
        for path in &fixtures {
            mixed::put(&mut with_new_fixtures, path, versions.head.files.get(*path).cloned());
        }
        match Self::on(&Arc::new(with_new_fixtures), trial, workspace, runner, rules).await {
            Err(error) if error.is_of_stack() => runner.application.remove().await?,
            outcome => return outcome,
        }
        let mut side = Self::on(&files, trial, workspace, runner, rules).await?;
        for path in fixtures {
            let detail = "the old code cannot load the new fixture, so each side ran on its own";
            side.reasons
                .push(Reason::new(ReasonKind::SettingsChanged, detail).about(&text_of(path)));
        }
        Ok(side)
    }

    async fn on(
        files: &Arc<Files>,
        trial: &Trial,
        workspace: &Workspace,
        runner: &mut CheckRunner<'_>,
        rules: Rules,
    ) -> Result<Self> {
        // A migration needs the rows that the checks leave, so they have to run.
        let key = if trial.may_migrate { None } else { cache_key(workspace, files, rules)? };
        let entry = |part: &dyn std::fmt::Debug| {
            let mut key = key.clone()?;
            key.add(part);
            Some(key.entry())
        };

        let mut side = Self { tallies: Vec::new(), description: None, reasons: Vec::new() };
        let mut has_migrated = false;
        for check in &trial.checks {
            let entry = match check.kind {
                CheckKind::Requests(_) => entry(&(&check.kind, &check.conditions, check.role)),
                CheckKind::Tests(_) => None,
            };
            if let Some(tally) = entry.as_ref().and_then(Entry::load) {
                side.tallies.push(tally);
                continue;
            }
            let tally = run_check(runner, check, files, rules).await?;
            if let Some(entry) = entry {
                entry.store(&tally);
            }
            // The next check would wipe the rows that this one's defect has made.
            if trial.may_migrate
                && tally.failures > 0
                && check.needs_application(workspace)
                && side.reasons.is_empty()
            {
                side.reasons.extend(migrate(workspace, runner).await?);
                has_migrated = true;
            }
            side.tallies.push(tally);
        }
        if !trial.has_application {
            return Ok(side);
        }

        let entry = entry(&"the description");
        if let Some(cached) = entry.as_ref().and_then(Entry::load) {
            side.description = cached;
        } else {
            runner.application.run(files).await?;
            side.description = description::fetch(workspace, &runner.application).await?;
            if let Some(entry) = entry {
                entry.store(&side.description);
            }
        }
        if trial.may_migrate && !has_migrated {
            if !trial.checks.iter().any(|check| check.needs_application(workspace)) {
                runner.application.prepare(files, &trial.usual_state).await?;
            }
            side.reasons.extend(migrate(workspace, runner).await?);
        }
        Ok(side)
    }
}

/// A check that passes at once is not repeated, unless it is the ticket's.
async fn run_check(
    runner: &mut CheckRunner<'_>,
    check: &PlannedCheck,
    files: &Arc<Files>,
    rules: Rules,
) -> Result<Tally> {
    let mut tally = check.empty_tally();
    runner.run(check, files, &mut tally, 1).await?;
    if tally.failures > 0 || check.role == CheckRole::Cited {
        runner.run(check, files, &mut tally, rules.runs).await?;
    }
    Ok(tally)
}

/// Starts the new code on the data that the old code has left, and returns the reason if that fails.
async fn migrate(workspace: &Workspace, runner: &mut CheckRunner<'_>) -> Result<Option<Reason>> {
    let application = &mut runner.application;
    let outcome = application.run(&workspace.versions.head.files).await;
    // The old code could not run on what is migrated now.
    application.remove().await?;
    match outcome {
        Ok(()) => Ok(None),
        Err(error) if error.is_failed_start() => {
            let detail =
                "the new code does not migrate or start on the data that the old code left";
            let reason = Reason::new(ReasonKind::Regression, detail)
                .with_message(&last_lines(&error.cause()))
                .with_next(
                    "make the migration deal with the rows that exist, the defect's among them",
                );
            Ok(Some(reason))
        }
        Err(error) => Err(error),
    }
}

/// A log ends with its cause, and only the start of a message is shown.
fn last_lines(text: &str) -> String {
    const LINES: usize = 4;
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(LINES)..].join("\n")
}

/// The changed data files that a check's fixture may load.
fn changed_fixtures<'w>(trial: &Trial, workspace: &'w Workspace) -> Vec<&'w Vec<u8>> {
    if trial.checks.iter().all(|check| check.conditions.fixture.is_none()) {
        return Vec::new();
    }
    let sql = workspace.in_project(workspace.environment().seed_sql());
    let sql_folder = sql.rsplit_once('/').map(|(folder, _)| folder);
    let is_fixture = |path: &str| {
        let Some((stem, ending)) = path.rsplit_once('.') else { return false };
        let is_beside_default =
            ending == "sql" && stem.rsplit_once('/').map(|(folder, _)| folder) == sql_folder;
        let is_named_so = stem.split('/').any(|part| FIXTURE_NAMES.contains(&part));
        is_beside_default || (is_named_so && DATA_ENDINGS.contains(&ending))
    };
    workspace.versions.changed.iter().filter(|path| is_fixture(&text_of(path))).collect()
}

/// All that the application on `files` depends on, if what it answers may be cached.
pub(super) fn cache_key(workspace: &Workspace, files: &Files, rules: Rules) -> Result<Option<Key>> {
    let mut key = match workspace.mode() {
        Mode::Process => {
            let suite = process::suite(workspace)?;
            let context = workspace.context_for(&suite, Limits::default())?;
            let Some(key) = Key::of_runs_in(&context) else { return Ok(None) };
            key
        }
        Mode::Compose => {
            let mut key = Key::new(&workspace.machine);
            for path in application::ignored_settings(workspace) {
                key.add_file(&workspace.machine.checkout().join(path));
            }
            // Compose fills in its files from these.
            key.add(&workspace.machine.variables);
            key
        }
        _ => return Ok(None),
    };
    key.add(&(files, &workspace.config.target, rules.runs));
    Ok(Some(key))
}
