//! Building a Compose project from a tree of the prover's own.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use qarail_proof::Conditions;
use qarail_repo::scratch::{Files, Tree};
use qarail_stack::{Change, Host, LockedStack, Source};

use super::RUN;
use crate::Result;
use crate::Trust;
use crate::borrowed::{MAX_DEPTH, named_files};
use crate::error::Problem;
use crate::version::text_of;
use crate::work_folder::views::prepare_path;
use crate::workspace::Workspace;

/// Builds and starts `files` on whatever data the stack has. Returns where its API answers.
pub(super) async fn start(
    workspace: &Workspace,
    locked: &LockedStack<'_>,
    tree: &mut Tree,
    files: &Arc<Files>,
) -> Result<Option<String>> {
    // A compose file can mount any folder of this machine, so a stranger's is never run.
    if !workspace.has_own_config
        && workspace.trust != Trust::Reviewed
        && let Some(file) =
            workspace.versions.changed_paths().find(|path| is_compose_file(workspace, path))
    {
        return Err(Problem::ChangedComposeFile(file).into());
    }
    tree.upgrade(files).await?;
    for path in ignored_settings(workspace) {
        let copy = prepare_path(tree.folder(), &path).map_err(Problem::io(&path))?;
        fs::copy(workspace.machine.checkout().join(&path), copy).map_err(Problem::io(&path))?;
    }
    locked.stack().require_self_contained().await?;
    Ok(locked.spin_up(&[], &Source::default(), &mut Vec::new()).await?.api_url)
}

/// Puts the stack into the state of `conditions`. Returns where its API answers, which a restart
/// may have changed.
pub(super) async fn load(
    locked: &LockedStack<'_>,
    conditions: &Conditions,
    is_fresh: bool,
) -> Result<Option<String>> {
    let mut running = locked.running().await?;
    if is_fresh {
        locked.switch(Change::to_conditions(conditions)?).await?;
        for name in conditions.fixtures() {
            running.seed(&locked.stack().fixture(name).await?).await?;
        }
    } else {
        running.restore(conditions).await?;
    }
    Ok(running.api_url())
}

/// Removes the stacks of proofs that were interrupted. A failure here is not this proof's.
pub(super) async fn remove_abandoned(host: &Host<'_>, folder: &Path) {
    for leftover in qarail_stack::leftovers(host, folder).await.unwrap_or_default() {
        if leftover.run() == RUN && !leftover.root().exists() {
            let _ = leftover.remove().await;
        }
    }
}

/// The files of the checkout that Compose needs and no commit has, such as `.env`.
pub(crate) fn ignored_settings(workspace: &Workspace) -> Vec<String> {
    let Workspace { versions, machine, .. } = workspace;
    let mut folders = BTreeSet::from([workspace.project_folder.clone()]);
    for path in versions.base.files.keys() {
        if let Some((folder, _)) = text_of(path).rsplit_once('/')
            && folder.split('/').count() <= MAX_DEPTH
        {
            folders.insert(folder.to_owned());
        }
    }

    let mut settings = named_files(machine.checkout(), &workspace.config);
    settings.retain(|path| !versions.tracks(path));
    for folder in folders {
        for entry in fs::read_dir(machine.checkout().join(&folder)).into_iter().flatten().flatten()
        {
            let name = entry.file_name().display().to_string();
            let path = Path::new(&folder).join(&name).display().to_string();
            let holds_variables = name.starts_with(".env") || name.ends_with(".env");
            if (holds_variables || is_compose_file(workspace, &path))
                && !versions.tracks(&path)
                && entry.path().is_file()
            {
                settings.push(path);
            }
        }
    }
    settings.sort();
    settings
}

fn is_compose_file(workspace: &Workspace, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let has_usual_name = qarail_stack::is_compose_file(name);
    let configured = workspace.environment().compose_files();
    has_usual_name || configured.iter().any(|file| workspace.in_project(file) == path)
}
