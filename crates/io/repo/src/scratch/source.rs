//! The user's repository, which is only ever read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use qarail_policy::git::CommitId;

use super::GIT_TIMEOUT;
use crate::branch::USUAL_DEFAULT_BRANCHES;
use crate::program::{Git, NO_HOOKS, said};
use crate::repo::commit_id;
use crate::{RepoError, Result};

/// A repository to make trees from.
#[derive(Debug, Clone)]
pub struct Source {
    root: PathBuf,
    pub(super) git_dir: PathBuf,
    common_dir: PathBuf,
    pub(super) object_format: String,
    is_shallow: bool,
}

impl Source {
    /// The repository whose working tree holds `folder`.
    pub async fn around(folder: &Path) -> Result<Self> {
        let questions = [
            "--show-toplevel",
            "--absolute-git-dir",
            "--git-common-dir",
            "--show-object-format",
            "--is-shallow-repository",
        ];
        let output = read_only("rev-parse", folder, &[]).args(questions).output().await?;
        let answers: Vec<&OsStr> =
            output.stdout.bytes.split(|&byte| byte == b'\n').map(OsStr::from_bytes).collect();
        let [root, git_dir, common_dir, object_format, is_shallow, _] = answers[..] else {
            return Err(RepoError::NoRepository {
                folder: folder.to_owned(),
                cause: said(&output),
            });
        };
        let real = |path: &OsStr| folder.join(path).canonicalize().map_err(RepoError::io(path));
        Ok(Self {
            root: real(root)?,
            git_dir: real(git_dir)?,
            common_dir: real(common_dir)?,
            object_format: object_format.to_string_lossy().into_owned(),
            is_shallow: is_shallow == "true",
        })
    }

    /// The top of the working tree.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The folder that every worktree of the repository shares.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// This working tree, and then the repository's others.
    pub async fn checkouts(&self) -> Result<Vec<PathBuf>> {
        let listing = self.git("worktree").args(["list", "--porcelain"]).bytes().await?;
        let mut checkouts = vec![self.root.clone()];
        for line in listing.split(|&byte| byte == b'\n') {
            if let Some(path) = line.strip_prefix(b"worktree ")
                && let Ok(path) = Path::new(OsStr::from_bytes(path)).canonicalize()
                && path != self.root
            {
                checkouts.push(path);
            }
        }
        Ok(checkouts)
    }

    /// The commit that `revision` names. A branch that only `origin` has counts too.
    pub async fn commit(&self, revision: &str) -> Result<CommitId> {
        if revision.starts_with('-') || revision.trim().is_empty() {
            return Err(RepoError::BadRevision(revision.to_owned()));
        }
        for name in [revision.to_owned(), format!("refs/remotes/origin/{revision}")] {
            if let Some(commit) = self.find(&name).await? {
                return Ok(commit);
            }
        }
        Err(RepoError::UnknownRevision {
            revision: revision.to_owned(),
            is_shallow: self.is_shallow,
        })
    }

    /// The commit that `commit` was made on.
    pub async fn first_parent(&self, commit: &CommitId) -> Result<CommitId> {
        match self.find(&format!("{}^", commit.as_str())).await? {
            Some(parent) => Ok(parent),
            None if self.is_shallow => Err(RepoError::Shallow),
            None => Err(RepoError::NoParent(commit.short().to_owned())),
        }
    }

    /// The newest commit that `head` shares with any of `tips`.
    pub async fn merge_base(&self, head: &CommitId, tips: &[CommitId]) -> Result<CommitId> {
        let git = self.git("merge-base").arg(head.as_str());
        let output = git.args(tips.iter().map(CommitId::as_str)).output().await?;
        match output.status.code() {
            Some(0) => commit_id(output.stdout.text()),
            Some(1) if self.is_shallow => Err(RepoError::Shallow),
            Some(1) => Err(RepoError::NoMergeBase),
            _ => Err(RepoError::Git { command: "merge-base", said: said(&output) }),
        }
    }

    /// Whether `path` is the same in two commits, or in neither.
    pub async fn is_same(&self, path: &str, one: &CommitId, two: &CommitId) -> Result<bool> {
        let git = self.git("diff-tree").args(["--quiet", one.as_str(), two.as_str(), "--", path]);
        let output = git.output().await?;
        match output.status.code() {
            Some(0) => Ok(true),
            Some(1) => Ok(false),
            _ => Err(RepoError::Git { command: "diff-tree", said: said(&output) }),
        }
    }

    /// The commits that the default branch has reached, on `remote` and here. `name` is that
    /// branch, if the configuration names it.
    pub async fn default_tips(&self, remote: &str, name: Option<&str>) -> Result<Vec<CommitId>> {
        let remotes = format!("refs/remotes/{remote}/");
        let remote_head = self.symbolic_ref(&format!("{remotes}HEAD")).await?;
        let remote_default =
            remote_head.as_deref().and_then(|target| target.strip_prefix(&remotes));
        let candidates = match name.or(remote_default) {
            Some(name) => vec![name],
            None => USUAL_DEFAULT_BRANCHES.to_vec(),
        };

        let checked_out = self.symbolic_ref("HEAD").await?;
        for name in candidates {
            let mut tips = Vec::new();
            if let Some(tip) = self.find(&format!("{remotes}{name}")).await? {
                tips.push(tip);
            }
            // On the default branch itself, the commits that are not pushed yet are the change.
            let local = format!("refs/heads/{name}");
            let is_checked_out = checked_out.as_ref() == Some(&local);
            if (tips.is_empty() || !is_checked_out)
                && let Some(tip) = self.find(&local).await?
            {
                tips.push(tip);
            }
            if !tips.is_empty() {
                return Ok(tips);
            }
        }
        Err(if self.is_shallow { RepoError::Shallow } else { RepoError::NoDefaultBranch })
    }

    async fn find(&self, revision: &str) -> Result<Option<CommitId>> {
        let git = self.git("rev-parse").args(["--quiet", "--verify"]);
        let output = git.arg(format!("{revision}^{{commit}}")).output().await?;
        Ok(CommitId::from_hex(output.stdout.text().trim()))
    }

    /// The ref that `name` points to, if it is a symbolic ref.
    async fn symbolic_ref(&self, name: &str) -> Result<Option<String>> {
        let output = self.git("symbolic-ref").args(["--quiet", name]).output().await?;
        let target = output.stdout.text().trim().to_owned();
        Ok(if target.is_empty() { None } else { Some(target) })
    }

    pub(super) fn git(&self, name: &'static str) -> Git {
        read_only(name, &self.root, &[])
    }
}

/// `git NAME` in `folder`, kept from the writes that it makes on its own account.
pub(super) fn read_only(name: &'static str, folder: &Path, config: &[&str]) -> Git {
    let config = [config, &[NO_HOOKS, "core.splitIndex=false"]].concat();
    Git::new(name, folder, GIT_TIMEOUT, &config)
        .env("GIT_OPTIONAL_LOCKS", "0")
        .env("GIT_NO_LAZY_FETCH", "1")
}
