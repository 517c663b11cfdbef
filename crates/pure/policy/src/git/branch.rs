//! Rules for the names of branches, and for making and switching them.

use qarail_fault::quoted_list;

use super::{CommitId, Landmarks, RepoPath, glob, is_scratch};
use crate::permit::Judge;
use crate::{Agent, Denial};

const PROTECTED: [&str; 4] = ["main", "master", "trunk", "develop"];
const PROTECTED_PREFIX: &str = "release";
/// Folders that git searches when it resolves a short name.
const NAMESPACES: [&str; 4] = ["refs", "heads", "tags", "remotes"];

/// Whether git can read `name` only as a branch, and not as an option, a refspec or a revision.
pub fn is_branch_name(name: &str) -> bool {
    let is_segment = |segment: &str| {
        !(segment.is_empty() || segment.starts_with('.') || segment.ends_with(".lock"))
    };
    name.len() <= 200
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
        && name.split('/').all(is_segment)
        && !(name.starts_with('-') || name.ends_with('.') || name.contains(".."))
}

impl Landmarks {
    /// Judges `branch` as one to create, write on, commit to or publish.
    pub fn may_work_on(&self, agent: &Agent, branch: &str) -> Result<(), Denial> {
        CreateBranch::admit(agent)?;
        let patterns = &agent.policy().branch_patterns;
        let refuse = |rule, reason: String| {
            let remedy = format!(
                "work on a branch that matches {}: call `create_branch` or `switch_branch`",
                quoted_list(patterns)
            );
            Err(Denial::new(rule, reason, remedy))
        };
        let lower = branch.to_lowercase();
        if self.is_protected(&lower) {
            let reason = format!("`{branch}` is a protected branch, which no agent may change");
            return refuse("protected_branch", reason);
        }
        if !is_branch_name(branch) {
            let reason = format!(
                "`{}` is not a plain branch name of letters, digits and `._/-`",
                branch.escape_debug()
            );
            return refuse("branch_name", reason);
        }
        // Such a branch would shadow the ref that people mean by its name.
        let is_pseudo_ref = lower == "head" || (lower.ends_with("_head") && !lower.contains('/'));
        let is_object_id = lower.len() >= 40 && lower.chars().all(|c| c.is_ascii_hexdigit());
        if is_pseudo_ref || is_object_id || self.without_namespace(&lower).is_some() {
            return refuse("branch_name", format!("git reads `{branch}` as another ref's name"));
        }
        if !patterns.iter().any(|pattern| glob::matches(pattern, branch)) {
            let reason = format!("agent `{}` may not work on the branch `{branch}`", agent.name());
            return refuse("branch_patterns", reason);
        }
        Ok(())
    }

    /// Tries the name with each leading namespace removed in turn, so that `refs/heads/main` and
    /// `origin/main` are protected as `main` is.
    fn is_protected(&self, lower: &str) -> bool {
        let mut names = std::iter::successors(Some(lower), |name| self.without_namespace(name));
        names.any(|name| {
            PROTECTED.contains(&name)
                || name.starts_with(PROTECTED_PREFIX)
                || self.default_branches.iter().any(|default| default.to_lowercase() == name)
        })
    }

    /// The rest of `name`, if its first segment is a remote or one of git's ref folders.
    fn without_namespace<'n>(&self, name: &'n str) -> Option<&'n str> {
        let (first, rest) = name.split_once('/')?;
        let is_remote = self.remotes.iter().any(|remote| remote.eq_ignore_ascii_case(first));
        if is_remote || NAMESPACES.contains(&first) { Some(rest) } else { None }
    }
}

/// Checking out another version of the config would change the policy at the next start.
fn check_config_is_kept(replaced: Option<&RepoPath>) -> Result<(), Denial> {
    let Some(config) = replaced else { return Ok(()) };
    Err(Denial::new(
        "never_write",
        format!(
            "that would replace `{config}` with a version that the default branch does not have"
        ),
        "start from the default branch, or ask a person to bring that branch up to date",
    ))
}

/// Git takes uncommitted changes along, and on another branch they could be published.
fn check_no_restricted_work(carried: &[RepoPath]) -> Result<(), Denial> {
    if carried.is_empty() {
        return Ok(());
    }
    let reason = format!(
        "your uncommitted changes to {} are for a restricted ticket, and would leave its branch",
        quoted_list(carried)
    );
    Err(Denial::new(
        Denial::RESTRICTED_TICKET,
        reason,
        "call `commit` first, or undo those changes",
    ))
}

/// Making a branch and checking it out.
#[derive(Debug)]
pub struct CreateBranch<'a> {
    landmarks: &'a Landmarks,
    /// The short name of the new branch, without `refs/heads/`.
    pub branch: &'a str,
    /// The commit that it starts at.
    pub start: CommitId,
    /// The config file, if `start` has a version that is neither HEAD's nor the default branch's.
    pub replaced_config: Option<RepoPath>,
    /// The agent's uncommitted writes, if they are for a restricted ticket and `branch` is not.
    pub restricted_work: Vec<RepoPath>,
}

impl<'a> CreateBranch<'a> {
    /// A new `branch` at `start`.
    pub fn new(landmarks: &'a Landmarks, branch: &'a str, start: CommitId) -> Self {
        Self { landmarks, branch, start, replaced_config: None, restricted_work: Vec::new() }
    }

    /// Refuses an agent that may work on no branch.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        let granted = !agent.policy().branch_patterns.is_empty();
        Denial::unless(granted, agent, "branch_patterns", "work on branches")
    }
}

impl Judge for CreateBranch<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.landmarks.may_work_on(agent, self.branch)?;
        check_config_is_kept(self.replaced_config.as_ref())?;
        check_no_restricted_work(&self.restricted_work)
    }
}

/// Checking out a branch that exists. Even a protected one is allowed, since a checkout does not
/// change the branch.
#[derive(Debug)]
pub struct SwitchBranch<'a> {
    landmarks: &'a Landmarks,
    /// The short name of the branch to check out.
    pub branch: &'a str,
    /// The agent's uncommitted writes, which git would carry along.
    pub uncommitted: Vec<RepoPath>,
    /// The config file, if `branch` has a version that is neither HEAD's nor the default branch's.
    pub replaced_config: Option<RepoPath>,
    /// The agent's uncommitted writes, if they are for a restricted ticket and `branch` is not.
    pub restricted_work: Vec<RepoPath>,
}

impl<'a> SwitchBranch<'a> {
    /// A switch to `branch`.
    pub fn new(landmarks: &'a Landmarks, branch: &'a str) -> Self {
        Self {
            landmarks,
            branch,
            uncommitted: Vec::new(),
            replaced_config: None,
            restricted_work: Vec::new(),
        }
    }

    /// Refuses an agent that neither works on branches nor runs the code on them.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        if agent.policy().may_control_env {
            return Ok(());
        }
        CreateBranch::admit(agent)
    }
}

impl Judge for SwitchBranch<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        Self::admit(agent)?;
        check_config_is_kept(self.replaced_config.as_ref())?;
        check_no_restricted_work(&self.restricted_work)?;
        let carried: Vec<_> =
            self.uncommitted.iter().filter(|path| !is_scratch(agent.policy(), path)).collect();
        if carried.is_empty() || self.landmarks.may_work_on(agent, self.branch).is_ok() {
            return Ok(());
        }
        let reason = format!(
            "your uncommitted changes to {} would be carried onto `{}`, where you may not write",
            quoted_list(&carried),
            self.branch
        );
        Err(Denial::new("branch_patterns", reason, "call `commit` first, or undo those changes"))
    }
}

/// Bringing the default branch's commits into a branch.
#[derive(Debug)]
pub struct MergeDefault<'a> {
    landmarks: &'a Landmarks,
    /// The branch that takes them.
    pub branch: &'a str,
    /// The default branch's commit.
    pub commit: CommitId,
}

impl<'a> MergeDefault<'a> {
    /// A merge of `commit`, which the default branch is at, into `branch`.
    pub fn new(landmarks: &'a Landmarks, branch: &'a str, commit: CommitId) -> Self {
        Self { landmarks, branch, commit }
    }
}

impl Judge for MergeDefault<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.landmarks.may_work_on(agent, self.branch)
    }
}
