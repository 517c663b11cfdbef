//! Chooses the files of a commit, so that it takes in nobody else's work.

use qarail_context::ToolError;
use qarail_policy::Denial;
use qarail_policy::git::{self, Author, RepoPath};
use qarail_repo::{FileState, FileStatus};

use crate::checkout::Checkout;
use crate::commit::LeftFile;
use crate::path_set::PathSet;
use crate::writes::Authors;

const MAX_LEFT: usize = 20;
const NOT_BY_TOOLS: &str =
    "it has changes that the tools did not make; if they are all yours, name it in `paths`";

/// Which files go into a commit.
#[derive(Default)]
pub(crate) struct Selection {
    /// The files and folders that the agent named, or else those that it changed.
    pub(crate) asked: Vec<RepoPath>,
    /// The changed files among them that may be committed.
    pub(crate) files: Vec<RepoPath>,
    /// The first of those that were left out.
    pub(crate) left: Vec<LeftFile>,
}

impl Selection {
    /// The files among `changed` that `paths` stand for. A file that is named and refused fails the
    /// commit. Any other is left out, unless no file remains.
    pub(crate) fn new(
        checkout: &Checkout,
        authors: &Authors<'_>,
        changed: &[FileStatus],
        paths: &[String],
    ) -> Result<Self, ToolError> {
        let Checkout { context, repo, landmarks, .. } = checkout;
        let mut selection = Self::default();
        for path in paths {
            let path = repo.resolve_entry(path)?;
            if repo.is_file(&path) {
                landmarks.may_write(context.agent(), &path)?;
            }
            selection.asked.push(path);
        }
        let named = selection.asked.clone();
        if named.is_empty() {
            selection.ask_for_own_work(checkout, authors, changed);
        }

        let named = PathSet::of(&named);
        let asked = selection.asked.clone();
        let asked_set = PathSet::of(&asked);
        let mut refusal: Option<Denial> = None;
        for file in changed {
            let path = &file.path;
            if !asked_set.covers(path) {
                continue;
            }
            let author = authors.of(path)?;
            let allowed = landmarks.may_write(context.agent(), path).and(author.check_commit(path));
            // A folder stands for the files that git tracks, unless someone has changed what the tools wrote.
            let is_untracked = file.unstaged == Some(FileState::Untracked);
            let is_in_named_folder =
                !paths.is_empty() && !is_untracked && !authors.own.paths.contains(path);
            let is_vouched_for = named.contains(path) || is_in_named_folder;
            match allowed {
                Ok(()) if author == Author::Unknown && !is_vouched_for => {
                    selection.leave(path, NOT_BY_TOOLS)
                }
                Ok(()) => selection.files.push(path.clone()),
                Err(denial) if named.contains(path) => return Err(denial.into()),
                Err(denial) => {
                    selection.leave(path, &denial);
                    refusal.get_or_insert(denial);
                }
            }
        }
        let changed = PathSet::with_folders(changed.iter().map(|file| &file.path));
        for path in &asked {
            if !changed.contains(path) {
                let is_written = authors.own.paths.contains(path);
                selection.leave(
                    path,
                    if is_written { "git ignores it" } else { "git sees no change in it" },
                );
            }
        }
        match refusal {
            Some(denial) if selection.files.is_empty() => Err(denial.into()),
            _ => Ok(selection),
        }
    }

    /// Asks for what the agent wrote, and in a worktree that was made for it for every change.
    fn ask_for_own_work(
        &mut self,
        checkout: &Checkout,
        authors: &Authors<'_>,
        changed: &[FileStatus],
    ) {
        let mut own = authors.own.paths.clone();
        if checkout.repo.is_qarails_worktree() {
            own.extend(changed.iter().map(|file| file.path.clone()));
        }
        // Scratch files are not part of a fix, so they are committed only if nothing else changed.
        let policy = checkout.context.agent().policy();
        let (scratch, work): (Vec<_>, Vec<_>) =
            own.into_iter().partition(|path| git::is_scratch(policy, path));
        if changed.iter().any(|file| work.binary_search(&file.path).is_ok()) {
            for path in &scratch {
                self.leave(path, "it is a scratch file; name it in `paths` to commit it");
            }
            self.asked = work;
        } else {
            self.asked = [scratch, work].concat();
        }
    }

    fn leave(&mut self, path: &RepoPath, reason: impl ToString) {
        if self.left.len() < MAX_LEFT {
            self.left.push(LeftFile { path: path.clone(), reason: reason.to_string() });
        }
    }
}
