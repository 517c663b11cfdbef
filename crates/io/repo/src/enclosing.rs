//! What can be told of the repository around a folder, which need not be its top.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::program::Git;
use crate::{RepoError, Result};

const TIMEOUT: Duration = Duration::from_secs(30);

/// A folder's place in its repository.
#[derive(Debug)]
pub struct Enclosing {
    /// The folder that every worktree of the repository shares.
    pub common_dir: PathBuf,
    /// The way from the top of its working tree to the folder.
    pub prefix: PathBuf,
    /// The top of each working tree.
    pub worktrees: Vec<PathBuf>,
}

impl Enclosing {
    /// The place of `folder`, a real path, or `None` if it is in no repository.
    pub fn find(folder: &Path) -> Option<Self> {
        let top = folder.ancestors().find(|top| top.join(".git").exists())?;
        let git = gix::open_opts(top, gix::open::Options::isolated()).ok()?;
        let common_dir = git.common_dir().canonicalize().ok()?;

        let mut worktrees = vec![top.to_owned()];
        worktrees.extend(crate::main_checkout(top));
        for linked in git.worktrees().unwrap_or_default() {
            worktrees.extend(linked.base().ok().and_then(|path| path.canonicalize().ok()));
        }
        worktrees.sort();
        worktrees.dedup();
        Some(Self { common_dir, prefix: folder.strip_prefix(top).ok()?.to_owned(), worktrees })
    }
}

/// Whether git ignores `file`, a real path within `root`. A file that is tracked, or in no repository,
/// is not ignored.
pub async fn is_ignored(root: &Path, file: &Path) -> Result<bool> {
    let mut subject = file;
    // A file of a nested repository is also ignored if that whole repository is.
    for top in file.ancestors().skip(1).filter(|top| top.join(".git").exists()) {
        // The `./` keeps a name that starts with a colon from being read as a pattern.
        let path = Path::new(".").join(subject.strip_prefix(top).unwrap_or(subject));
        let git = Git::new("check-ignore", top, TIMEOUT, &[]).args(["--quiet", "--"]).arg(&path);
        let output = git.output().await?;
        match output.status.code() {
            Some(0) => return Ok(true),
            Some(1) if root.starts_with(top) => break,
            Some(1) => subject = top,
            _ => {
                return Err(RepoError::Git { command: "check-ignore", said: output.output_tail() });
            }
        }
    }
    Ok(false)
}
