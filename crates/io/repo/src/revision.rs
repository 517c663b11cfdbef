//! One commit of whichever repository holds a folder. Unlike a [`Repo`](crate::Repo), this works
//! from any folder inside it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use qarail_policy::git::CommitId;

use crate::program::Git;
use crate::repo::commit_id;
use crate::{RepoError, Result};

const TIMEOUT: Duration = Duration::from_secs(30);

/// The branch that is checked out in the repository that holds `folder`, if there is one.
pub async fn current_branch(folder: &Path) -> Option<String> {
    let git = Git::new("branch", folder, TIMEOUT, &[]).args(["--show-current"]);
    let output = git.output().await.ok()?;
    match output.stdout.text().trim() {
        "" => None,
        name => Some(name.to_owned()),
    }
}

/// A commit that is looked up once, so that all files come from it even if a branch moves.
#[derive(Debug)]
pub struct Revision {
    folder: PathBuf,
    commit: CommitId,
}

impl Revision {
    /// The commit that `name` means in `folder`.
    pub async fn find(folder: &Path, name: &str) -> Result<Self> {
        // An empty path is no folder to start a program in.
        let folder = Path::new(".").join(folder);
        let output = Git::new("rev-parse", &folder, TIMEOUT, &[])
            .args(["--verify", "--end-of-options", &format!("{name}^{{commit}}")])
            .output()
            .await?;
        if !output.status.success() {
            return Err(RepoError::Git { command: "rev-parse", said: output.output_tail() });
        }
        Ok(Self { commit: commit_id(output.stdout.text())?, folder })
    }

    /// The commit that the name meant when it was looked up.
    pub fn commit(&self) -> &CommitId {
        &self.commit
    }

    /// Up to `limit` bytes of the file at `path`, if the commit has it. As in git, a path that
    /// starts with `./` starts at the folder, and any other at the top of the repository.
    pub async fn read(&self, path: &str, limit: usize) -> Result<Option<Vec<u8>>> {
        let output = Git::new("cat-file", &self.folder, TIMEOUT, &[])
            .args(["blob", &format!("{}:{path}", self.commit)])
            .max_output(limit)
            .output()
            .await?;
        if output.status.success() { Ok(Some(output.stdout.bytes)) } else { Ok(None) }
    }
}
