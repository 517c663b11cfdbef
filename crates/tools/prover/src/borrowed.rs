//! The person's ignored files that a Compose project needs, and that no commit or worktree has.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path};

use qarail_config::{Config, Mode};
use qarail_context::Context;
use qarail_policy::git::is_env_file;
use qarail_sandbox::remove_tree;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::Result;
use crate::dependencies::Stamp;
use crate::error::Problem;
use crate::work_folder::views::prepare_path;

/// Compose's own files are looked for this many folders below the top of the repository.
pub(crate) const MAX_DEPTH: usize = 2;

/// A lent file and its copy, as they were when that was made.
#[derive(PartialEq, Serialize, Deserialize)]
struct Loan {
    original: Option<Stamp>,
    copy: Option<Stamp>,
}

impl Loan {
    fn of(path: &str, home: &Path, worktree: &Path) -> Self {
        Self { original: Stamp::of(&home.join(path)), copy: Stamp::of(&worktree.join(path)) }
    }
}

/// The files of `checkout` that `confinement.read` names, by their paths from its top.
pub(crate) fn named_files(checkout: &Path, config: &Config) -> Vec<String> {
    let mut files = Vec::new();
    for entry in &config.target.confinement.read {
        let is_inside = Path::new(entry)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if is_inside {
            files.extend(files_of(
                checkout,
                WalkDir::new(checkout.join(entry)).into_iter().flatten(),
            ));
        }
    }
    files
}

/// Gives a worktree that qarail made the `.env` files, the compose overrides and the named files of the
/// person's checkout, where git ignores them.
pub async fn lend_to_worktree(context: &Context) -> Result<()> {
    let home = context.home();
    let worktree = context.root();
    if home == worktree || context.mode() != Mode::Compose || !context.repo()?.is_qarails_worktree()
    {
        return Ok(());
    }
    let record = context.repo()?.git_dir().join("qarail-loans.json");
    let stored = fs::read(&record).unwrap_or_default();
    let mut loans: BTreeMap<String, Loan> = serde_json::from_slice(&stored).unwrap_or_default();
    for (path, loan) in &loans {
        // A copy that has been edited since is not taken back, since it is somebody's work.
        let now = Loan::of(path, home, worktree);
        if now.original != loan.original && now.copy.is_some() && now.copy == loan.copy {
            remove_tree(&worktree.join(path)).map_err(Problem::io(path))?;
        }
    }

    // Settings always follow the person's, even over an edit.
    let mut has_lent = false;
    for path in files_to_lend(home, worktree, context.config()) {
        let is_current = fs::read(home.join(&path)).ok() == fs::read(worktree.join(&path)).ok();
        if !is_current && qarail_repo::is_ignored(worktree, &worktree.join(&path)).await? {
            let copy = prepare_path(worktree, &path).map_err(Problem::io(&path))?;
            fs::copy(home.join(&path), copy).map_err(Problem::io(&path))?;
            loans.insert(path.clone(), Loan::of(&path, home, worktree));
            has_lent = true;
        }
    }
    if has_lent {
        let write = || qarail_exec::write_atomically(&record, &serde_json::to_vec(&loans)?);
        write().map_err(Problem::io(&record))?;
    }
    Ok(())
}

fn files_to_lend(home: &Path, worktree: &Path, config: &Config) -> Vec<String> {
    let name_of = |entry: &DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let is_searched = |entry: &DirEntry| {
        let is_foreign = name_of(entry).starts_with('.') || name_of(entry) == "node_modules";
        entry.depth() == 0 || !entry.file_type().is_dir() || !is_foreign
    };
    let is_setting = |entry: &DirEntry| {
        is_env_file(&name_of(entry)) || qarail_stack::is_compose_file(&name_of(entry))
    };
    let walk = WalkDir::new(home).max_depth(MAX_DEPTH + 1).into_iter().filter_entry(is_searched);
    let mut files = files_of(home, walk.flatten().filter(is_setting));
    files
        .extend(named_files(home, config).into_iter().filter(|path| !worktree.join(path).exists()));
    files
}

fn files_of(top: &Path, entries: impl Iterator<Item = DirEntry>) -> Vec<String> {
    let files = entries.filter(|entry| entry.path().is_file());
    files
        .filter_map(|file| Some(file.path().strip_prefix(top).ok()?.display().to_string()))
        .collect()
}
