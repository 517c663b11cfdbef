//! The working trees of one repository: finding the one that holds a branch, and making and removing
//! qarail's own.

use std::fs;
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;
use qarail_policy::Permit;
use qarail_policy::git::{CommitId, CreateBranch, SwitchBranch};

use crate::{Repo, RepoError, Result};

/// qarail's worktrees are in this folder of the main checkout. An assistant's own editor may write
/// there, as it may not beside the checkout or inside `.git`.
const FOLDER: &str = ".qarail-worktrees";

/// One working tree of a repository.
#[derive(Debug, Clone)]
pub struct Worktree {
    /// Its top. Git still lists one whose folder was deleted.
    pub path: PathBuf,
    /// The branch that is checked out there.
    pub branch: Option<String>,
}

impl Worktree {
    /// Whether its folder is still there.
    pub fn exists(&self) -> bool {
        self.path.join(".git").exists()
    }

    /// Whether qarail made it, so that it holds nobody's work but an agent's.
    pub fn is_qarails(&self) -> bool {
        is_qarails(&self.path)
    }
}

/// Whether qarail made the working tree whose top is `worktree`.
pub fn is_qarails(worktree: &Path) -> bool {
    worktree.parent().is_some_and(|folder| folder.ends_with(FOLDER))
}

/// The folder that all worktrees share with the one at `root`: the main checkout, or a bare
/// repository. It is `None` unless `root` is a linked worktree.
pub fn main_checkout(root: &Path) -> Option<PathBuf> {
    if !root.join(".git").is_file() {
        return None;
    }
    let git = gix::open(root).ok()?;
    if git.git_dir() == git.common_dir() {
        return None;
    }
    let main = git.main_repo().ok()?;
    main.workdir().unwrap_or(main.git_dir()).canonicalize().ok()
}

impl Repo {
    /// Whether qarail made this working tree, so that it holds nobody's work but an agent's.
    pub fn is_qarails_worktree(&self) -> bool {
        is_qarails(&self.root)
    }

    /// Every working tree, the main one first.
    pub fn worktrees(&self) -> Result<Vec<Worktree>> {
        let git = self.git();
        let mut worktrees = Vec::new();
        let main = git.main_repo()?;
        if let Some(path) = main.workdir() {
            worktrees.push(describe(path, main.git_dir()));
        }
        for linked in git.worktrees().map_err(RepoError::unreadable)? {
            if let Ok(path) = linked.base() {
                worktrees.push(describe(&path, linked.git_dir()));
            }
        }
        Ok(worktrees)
    }

    /// The working tree in which `branch` is checked out, if there is one.
    pub fn worktree_of(&self, branch: &str) -> Result<Option<Worktree>> {
        if self.head()?.branch.as_deref() == Some(branch) {
            let branch = Some(branch.to_owned());
            return Ok(Some(Worktree { path: self.root.to_path_buf(), branch }));
        }
        let mut worktrees = self.worktrees()?.into_iter();
        Ok(worktrees.find(|worktree| worktree.branch.as_deref() == Some(branch)))
    }

    /// Makes the branch in a new worktree, and returns the top of that.
    pub async fn create_branch_in_worktree(
        &self,
        permit: Permit<CreateBranch<'_>>,
    ) -> Result<PathBuf> {
        let CreateBranch { branch, start, .. } = permit.redeem();
        self.add_worktree(branch, Some(&start)).await
    }

    /// Checks the branch out in a new worktree, and returns the top of that. A worktree that held the
    /// branch and was deleted is forgotten.
    pub async fn check_out_in_worktree(&self, permit: Permit<SwitchBranch<'_>>) -> Result<PathBuf> {
        let branch = permit.redeem().branch;
        if let Some(deleted) = self.worktree_of(branch)?.filter(|worktree| !worktree.exists()) {
            self.remove_worktree(&deleted).await?;
        }
        match self.tip(branch) {
            Ok(_) => self.add_worktree(branch, None).await,
            Err(error) => {
                let start = self.tracked_tip(branch).ok_or(error)?;
                self.add_worktree(branch, Some(&start)).await
            }
        }
    }

    /// Removes `worktree`, and keeps its branch. Git refuses if a file there is changed or untracked.
    pub async fn remove_worktree(&self, worktree: &Worktree) -> Result<()> {
        let _lock = self.lock_worktrees().await?;
        let remove = self.program_with("worktree", &["status.showUntrackedFiles=normal"]);
        remove.args(["remove", "--"]).arg(&worktree.path).run().await?;
        Ok(())
    }

    /// With a `start`, the branch is made there first.
    async fn add_worktree(&self, branch: &str, start: Option<&CommitId>) -> Result<PathBuf> {
        let lock = self.lock_worktrees().await?;
        let path = self.new_worktree_path(branch)?;
        let add = self.program("worktree").args(["add", "--quiet", "--no-checkout"]);
        let add = match start {
            Some(start) => {
                add.args(["--no-track", "-b", branch, "--"]).arg(&path).arg(start.as_str())
            }
            None => add.arg("--").arg(&path).arg(branch),
        };
        add.run().await?;
        drop(lock);

        // The files take long to write, and other worktrees need not wait for that.
        let worktree = Self::open(&path, (*self.settings).clone())?;
        let _lock = worktree.lock().await?;
        let fill = worktree.program("reset").args(["--hard", "--quiet", "--no-recurse-submodules"]);
        if let Err(error) = fill.run().await {
            // The missing files would look like deletions that are waiting to be committed.
            let _ =
                self.program("worktree").args(["remove", "--force", "--"]).arg(&path).run().await;
            return Err(error);
        }
        worktree.after_checkout(&worktree.revision("HEAD")?).await;
        Ok(path)
    }

    fn new_worktree_path(&self, branch: &str) -> Result<PathBuf> {
        let main = main_checkout(&self.root).unwrap_or_else(|| self.root.to_path_buf());
        let folder = main.join(FOLDER);
        if folder.is_symlink() {
            return Err(RepoError::Outside(FOLDER.to_owned()));
        }
        let ignore_file = folder.join(".gitignore");
        if !ignore_file.exists() {
            qarail_exec::write_atomically(&ignore_file, b"*\n")
                .map_err(RepoError::io(&ignore_file))?;
        }

        // `git clean -x` removes that file and spares the worktrees, which `git add` would then take.
        let exclude = self.common_dir().join("info/exclude");
        let rules = fs::read(&exclude).unwrap_or_default();
        if !rules.contains_str(FOLDER) {
            let rules = [&rules[..], format!("\n/{FOLDER}/\n").as_bytes()].concat();
            qarail_exec::write_atomically(&exclude, &rules).map_err(RepoError::io(&exclude))?;
        }

        let listed = self.worktrees()?;
        let name = branch.replace('/', "-");
        let mut path = folder.join(&name);
        let mut number = 1;
        while path.symlink_metadata().is_ok() || listed.iter().any(|other| other.path == path) {
            number += 1;
            path = folder.join(format!("{name}-{number}"));
        }
        Ok(path)
    }
}

fn describe(path: &Path, git_dir: &Path) -> Worktree {
    // gix will not open a worktree whose folder is gone, but its HEAD is still in the git folder.
    let head = fs::read(git_dir.join("HEAD")).unwrap_or_default();
    let branch = head.trim().strip_prefix(b"ref: refs/heads/");
    Worktree {
        path: path.canonicalize().unwrap_or_else(|_| path.to_owned()),
        branch: branch.map(|name| name.to_str_lossy().into_owned()),
    }
}
