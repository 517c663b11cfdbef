//! Runs checks on one version of the code, or on an external target, and compares nothing.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use qarail_context::Context;
use qarail_proof::experiment::CheckRole;
use qarail_proof::{CheckFile, Tally};
use walkdir::WalkDir;

use crate::application::Place;
use crate::check_run::{self, CheckKind, CheckRunner, PlannedCheck};
use crate::error::Problem;
use crate::requester::Identity;
use crate::workspace::Workspace;
use crate::{Progress, Requester, Result, Revisions};

/// Runs each check file at or under `paths` `runs` times, on an application that is built from the
/// working tree, or on the external target.
pub async fn replay_files(
    context: &Context,
    paths: &[PathBuf],
    runs: u32,
    progress: Progress<'_>,
) -> Result<Vec<Tally>> {
    let mut checks = Vec::new();
    for path in paths {
        checks.extend(read_files(path)?);
    }
    let mut tallies = Vec::new();
    if context.is_external() {
        on_target(context, &checks, runs, &mut tallies).await?;
    } else {
        let workspace = Workspace::open(&Requester::of(context), &Revisions::Uncommitted).await?;
        on_head(&workspace, &checks, runs, &mut tallies, progress).await?;
    }
    Ok(tallies)
}

fn read_files(top: &Path) -> Result<Vec<PlannedCheck>> {
    let mut checks = Vec::new();
    for entry in WalkDir::new(top).sort_by_file_name() {
        let entry = entry.map_err(|cause| Problem::io(top)(cause.into()))?;
        let path = entry.path().display().to_string();
        if entry.path().is_file() && (entry.depth() == 0 || CheckFile::is_named_as_check(&path)) {
            let bytes = qarail_exec::read_at_most(entry.path(), CheckFile::MAX_BYTES + 1)
                .map_err(Problem::io(entry.path()))?;
            checks.push(PlannedCheck::in_file(&path, &bytes, CheckRole::Unchanged)?);
        }
    }
    if checks.is_empty() {
        return Err(Problem::NoCheckFile(top.to_owned()).into());
    }
    Ok(checks)
}

/// Runs `checks` on the new version of `workspace`. After an error, `tallies` hold the runs that ended.
pub(crate) async fn on_head(
    workspace: &Workspace,
    checks: &[PlannedCheck],
    runs: u32,
    tallies: &mut Vec<Tally>,
    progress: Progress<'_>,
) -> Result<()> {
    let place = Place::new(workspace, "new");
    let mut runner = CheckRunner::new(workspace, &place, "new")?;
    let mut outcome = Ok(());
    for check in checks {
        progress(&format!("running `{}`", check.name));
        let tally = tallies.push_mut(check.empty_tally());
        outcome = Box::pin(runner.run(check, &workspace.versions.head.files, tally, runs)).await;
        if outcome.is_err() {
            break;
        }
    }
    let removed = runner.application.remove().await;
    outcome.and(removed)
}

/// Runs `checks` on the external target, whose state nothing restores. After an error, `tallies`
/// hold the runs that ended.
pub(crate) async fn on_target(
    context: &Context,
    checks: &[PlannedCheck],
    runs: u32,
    tallies: &mut Vec<Tally>,
) -> Result<()> {
    let config = &context.config().target;
    let url = config.environment.external_url().ok_or(Problem::NoApplication)?;
    let mut requests = Vec::new();
    for check in checks {
        let CheckKind::Requests(check) = &check.kind else { return Err(Problem::NoStack.into()) };
        requests.push(check);
    }

    let identity = Identity::of(&Requester::of(context), &config.auth);
    let target =
        identity.target(url.clone(), &config.auth, Arc::default(), context.write_to_target());
    for (check, requests) in checks.iter().zip(requests) {
        let tally = tallies.push_mut(check.empty_tally());
        for _ in 0..runs {
            check_run::send(&target, requests, tally).await?;
        }
    }
    Ok(())
}
