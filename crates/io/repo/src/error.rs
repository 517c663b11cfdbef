//! What can go wrong with a checkout, and the remedy for each.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use qarail_exec::CommandError;
use qarail_fault::{Code, Fault};
use qarail_policy::git::RepoPath;

/// Something that kept the checkout from being read or changed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant and field is")]
pub enum RepoError {
    #[error("`{}` is not the top of a git checkout: {cause}", root.display())]
    NotACheckout { root: PathBuf, cause: String },
    #[error("could not read the repository: {0}")]
    Unreadable(String),
    #[error("this repository keeps its refs in the format `{0}`, and qarail reads only `files`")]
    RefFormat(String),
    #[error("HEAD is detached at {0}, so there is no branch to work on")]
    Detached(String),
    #[error("the branch `{0}` is unborn: it has no commits yet")]
    Unborn(String),
    #[error("a {0} is in progress in this checkout")]
    InProgress(&'static str),
    #[error("`{}` exists, so git is running or has crashed here", .0.display())]
    Locked(PathBuf),
    #[error("another call is still changing this working tree")]
    Busy,
    #[error("could not lock `{}`: {cause}", path.display())]
    CannotLock { path: PathBuf, cause: io::Error },
    #[error("the branch `{0}` exists already")]
    BranchExists(String),
    #[error("there is no branch `{0}`")]
    NoBranch(String),
    #[error("`{branch}` is checked out in another worktree, `{}`", worktree.display())]
    CheckedOutElsewhere { branch: String, worktree: PathBuf },
    #[error("`{}` is not checked out in any worktree", .0.escape_debug())]
    NotCheckedOut(String),
    #[error("the worktree of `{branch}`, `{}`, has been deleted; its commits are safe", worktree.display())]
    WorktreeDeleted { branch: String, worktree: PathBuf },
    #[error("`{}` is not a revision: it is blank, or git would read it as an option", .0.escape_debug())]
    BadRevision(String),
    #[error("`{}` names no commit", .0.escape_debug())]
    NoRevision(String),
    #[error("the two revisions have no common ancestor")]
    Unrelated,
    #[error("the default branch `{0}` was not found, so the branch's changes cannot be counted")]
    DefaultBranchMissing(String),
    #[error("`{}` is in no git checkout: {cause}", folder.display())]
    NoRepository { folder: PathBuf, cause: String },
    #[error("`{}` names no commit{}", revision.escape_debug(), if *is_shallow { " of this shallow clone" } else { "" })]
    UnknownRevision { revision: String, is_shallow: bool },
    #[error("this clone is shallow, and lacks the commit that the change starts from")]
    Shallow,
    #[error("{0} is the first commit, so there is no older code to compare it with")]
    NoParent(String),
    #[error("the two revisions have no merge base")]
    NoMergeBase,
    #[error("the default branch was not found")]
    NoDefaultBranch,
    #[error("the repository lacks the object {0}, as a partial clone may")]
    MissingObject(String),
    #[error("the branch has more than {0} commits")]
    HistoryTooLong(usize),
    #[error("the changes add more than {mebibytes} MiB, which is too much to judge")]
    TooMuchAdded { mebibytes: usize },

    #[error("`{}` leads outside the repository", .0.escape_debug())]
    Outside(String),
    #[error("`{}` is not a usable path: {cause}", path.escape_debug())]
    BadPath { path: String, cause: &'static str },
    #[error("`{0}` lies in a submodule or another repository")]
    Nested(RepoPath),
    #[error("there is no file `{0}`")]
    NoFile(RepoPath),
    #[error("`{0}` is a folder or a device, not a file")]
    NotAFile(RepoPath),
    #[error("`{path}` is larger than {} MiB", limit >> 20)]
    TooLarge { path: RepoPath, limit: u64 },
    #[error("could not use `{}`: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },

    #[error(transparent)]
    Program(#[from] CommandError),
    #[error("`git {command}` failed: {said}")]
    Git { command: &'static str, said: String },
    #[error("{who} did not finish within {after:.0?}; it may be waiting for a person")]
    Stalled { who: String, after: Duration },
    #[error("the `{hook}` hook failed: {said}")]
    Hook { hook: &'static str, said: String },
    #[error("the commit could not be signed: {0}")]
    Signing(String),

    #[error("the repository has no remote `{0}`")]
    NoRemote(String),
    #[error("could not reach the remote `{remote}`: {said}")]
    Unreachable { remote: String, said: String },
    #[error("the remote `{remote}` did not accept the credentials: {said}")]
    Unauthorized { remote: String, said: String },
    #[error("the remote has no default branch `{0}`, so a push would publish the whole history")]
    DefaultBranchNotPushed(String),
    #[error("the push was rejected: the remote's `{0}` has commits that this checkout lacks")]
    Diverged(String),
    #[error("the remote rejected the push: {0}")]
    Rejected(String),
    #[error("the push got no answer within {after:.0?}{}", if *hook { "; the `pre-push` hook may be waiting" } else { "" })]
    PushUnanswered { after: Duration, hook: bool },
    #[error("the branch has Git LFS files, which could not be uploaded: {0}")]
    LargeFiles(String),
}

impl RepoError {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    pub(crate) fn unreadable(error: impl std::fmt::Display) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<gix::Error> for RepoError {
    fn from(error: gix::Error) -> Self {
        let causes: Vec<_> = error.iter_errors().map(ToString::to_string).collect();
        Self::Unreadable(causes.join(": "))
    }
}

impl Fault for RepoError {
    fn code(&self) -> Code {
        use RepoError::*;
        match self {
            Outside(_) | Nested(_) => Code::Denied,
            BadRevision(_) | BadPath { .. } | NotAFile(_) => Code::InvalidArgument,
            NoBranch(_) | NoRevision(_) | NoFile(_) => Code::NotFound,
            NoRepository { .. } | UnknownRevision { .. } | Shallow | NoParent(_) => Code::NotFound,
            NoMergeBase | NoDefaultBranch | MissingObject(_) => Code::NotFound,
            HistoryTooLong(_) | TooMuchAdded { .. } | TooLarge { .. } => Code::Limit,
            Detached(_) | Unborn(_) | InProgress(_) | Locked(_) | BranchExists(_) => Code::Conflict,
            CheckedOutElsewhere { .. } | Unrelated | DefaultBranchMissing(_) | Git { .. } => {
                Code::Conflict
            }
            Hook { .. } | DefaultBranchNotPushed(_) | Diverged(_) | Rejected(_) => Code::Conflict,
            NotACheckout { .. } | Unreadable(_) | Io { .. } | Signing(_) => Code::Unavailable,
            NoRemote(_) | Unreachable { .. } | Unauthorized { .. } => Code::Unavailable,
            LargeFiles(_) | CannotLock { .. } | RefFormat(_) => Code::Unavailable,
            Busy | NotCheckedOut(_) | WorktreeDeleted { .. } => Code::Conflict,
            Stalled { .. } => Code::Timeout,
            PushUnanswered { .. } => Code::OutcomeUnknown,
            Program(error) => error.code(),
        }
    }

    fn remedy(&self) -> String {
        use RepoError::*;
        let remedy = match self {
            NotACheckout { .. } => "start the server with `--root` at the top of a git checkout",
            Unreadable(_) => {
                "ask a person to check the repository with `git status` and `git fsck`"
            }
            RefFormat(_) => {
                "ask a person to clone again with `git clone --ref-format=files`, or with Git 2.48 or \
                 later to run `git refs migrate --ref-format=files`"
            }
            Detached(_) => "call `create_branch`, or `switch_branch` for a branch that exists",
            Unborn(_) => "ask a person to make the first commit on the default branch",
            Busy => "try again once it has ended",
            CannotLock { .. } => "check that git's folder is writable",
            InProgress(_) => "ask a person to finish or abort it",
            Locked(_) => "try again; if no git is running, a person should delete that file",
            BranchExists(_) => "call `switch_branch` to go on with it, or choose another name",
            NoBranch(_) => {
                "call `list_branches`; if only the remote has it, ask a person to fetch it"
            }
            CheckedOutElsewhere { .. } => {
                "if it is yours, call `switch_branch` with `worktree: true` to work there; \
                 otherwise call `create_branch` with it as `from_ref`"
            }
            NotCheckedOut(_) | WorktreeDeleted { .. } => {
                "call the vcs server's `switch_branch` with its name and `worktree: true`"
            }
            BadRevision(_) | NoRevision(_) => "name a branch, tag or commit; see `list_branches`",
            Unrelated => "name two revisions of one history, or deepen a shallow clone",
            DefaultBranchMissing(_) => {
                "ask the operator to fetch it, or to set `target.default_branch`"
            }
            NoRepository { .. } => "run it inside the repository, or name that with `--root`",
            UnknownRevision { is_shallow: false, .. } => {
                "name a branch, tag or commit that `git log --all` shows, or fetch it first"
            }
            UnknownRevision { is_shallow: true, .. } | Shallow => {
                "fetch the history with `git fetch --unshallow`; in GitHub Actions, check out with \
                 `fetch-depth: 0`"
            }
            NoParent(_) | NoMergeBase | NoDefaultBranch => {
                "name the change as BASE..HEAD, with two commits of one history"
            }
            MissingObject(_) => "check that commit out once, so that git fetches its files",
            HistoryTooLong(_) => "start a new branch from the default branch",
            TooMuchAdded { .. } => "keep the large files out of the branch's commits",
            Outside(_) | BadPath { .. } => "give a path relative to the repository's root",
            Nested(_) => "leave it as it is, and say in your report what should change there",
            NoFile(_) | NotAFile(_) => "name a file, relative to the repository's root",
            TooLarge { .. } => "leave this file to a person",
            Io { .. } => "check that its folders are folders, and that the server may use them",
            Git { .. } => "mend what git names, or report it, then try again",
            Stalled { .. } => {
                "ask the operator to make it run unattended, or raise `vcs.timeout_s`"
            }
            Hook { .. } => "mend what the hook names, then try again",
            Signing(_) => "ask the operator to make the signing key usable without a prompt",
            NoRemote(_) => "ask the operator to add it, or to set `vcs.remote`",
            Unreachable { .. } => "check the remote's address and the network, then try again",
            Unauthorized { .. } => "ask the operator to renew git's token or key for this remote",
            DefaultBranchNotPushed(_) => {
                "ask a person to push it first, or to set `target.default_branch`"
            }
            Diverged(_) => {
                "there is no force-push: push under a new name, or ask a person to merge"
            }
            Rejected(_) => "meet the rule that the remote names, or report it",
            PushUnanswered { .. } => {
                "call `push` again, which is harmless; a large push may need a longer `vcs.timeout_s`"
            }
            LargeFiles(_) => "ask the operator to install git-lfs and check its access",
            Program(error) => return error.remedy(),
        };
        remedy.to_owned()
    }

    fn rule(&self) -> Option<&'static str> {
        match self {
            Self::Outside(_) => Some("inside_repository"),
            Self::Nested(_) => Some("submodules"),
            _ => None,
        }
    }
}
