//! Rules for reading and writing files.

use qarail_fault::quoted_list;

use super::path::fold;
use super::{Landmarks, RepoPath, Spending, glob};
use crate::permit::Judge;
use crate::{Agent, Denial, Policy};

const LEAVE_TO_A_PERSON: &str =
    "leave it as it is, and say in your report what a person should change";

/// Showing a file's content to an agent.
#[derive(Debug)]
pub struct ReadFile<'a> {
    landmarks: &'a Landmarks,
    /// The file, with links resolved.
    pub path: RepoPath,
    is_ignored: bool,
}

impl<'a> ReadFile<'a> {
    /// A read of `path`.
    pub fn new(landmarks: &'a Landmarks, path: RepoPath) -> Self {
        Self { landmarks, path, is_ignored: false }
    }

    /// The same read of a file that git ignores. It is refused unless one of `named` includes it.
    #[must_use]
    pub fn of_ignored_file(self, named: &[String]) -> Self {
        Self { is_ignored: !named.iter().any(|entry| grants(entry, &self.path)), ..self }
    }
}

impl Judge for ReadFile<'_> {
    fn judge(&self, _: &Agent) -> Result<(), Denial> {
        let roles = self.landmarks.roles(&self.path);
        if let Some(role) = roles.into_iter().find(|role| role.is_hidden()) {
            let reason =
                format!("`{}` is {}, which no agent may read", self.path, role.description());
            return Err(Denial::new(
                "never_read",
                reason,
                "work without it; it may hold credentials",
            ));
        }
        if self.is_ignored {
            return Err(Denial::new(
                "read_ignored",
                format!("git ignores `{}`, so it may hold a person's secrets", self.path),
                "work without it, or ask the operator to name it in `vcs.read_ignored`",
            ));
        }
        Ok(())
    }
}

/// Replacing, making or deleting one file in the working tree.
#[derive(Debug)]
pub struct WriteFile<'a> {
    landmarks: &'a Landmarks,
    branch: &'a str,
    /// The file, with links resolved.
    pub path: RepoPath,
    /// Its new bytes. `None` deletes it.
    pub content: Option<Vec<u8>>,
    spending: SpendingChange,
}

/// What a branch has spent of its budget, without a write and with it.
#[derive(Debug)]
pub struct SpendingChange {
    /// What is spent now.
    pub before: Spending,
    /// What would be spent once the file is written.
    pub after: Spending,
}

impl<'a> WriteFile<'a> {
    /// A write to `path` while `branch` is checked out.
    pub fn new(
        landmarks: &'a Landmarks,
        branch: &'a str,
        path: RepoPath,
        content: Option<Vec<u8>>,
        spending: SpendingChange,
    ) -> Self {
        Self { landmarks, branch, path, content, spending }
    }

    /// Refuses an agent that may never write.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        check_has_write_paths(agent)?;
        super::CreateBranch::admit(agent)
    }
}

impl Judge for WriteFile<'_> {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        self.landmarks.may_write(agent, &self.path)?;
        self.landmarks.may_work_on(agent, self.branch)?;
        // Only growth is refused, so that an agent that is over budget can shrink its change.
        self.spending.after.judge_growth(agent, &self.spending.before)
    }
}

fn check_has_write_paths(agent: &Agent) -> Result<(), Denial> {
    Denial::unless(!agent.policy().write_paths.is_empty(), agent, "write_paths", "write files")
}

impl Landmarks {
    /// Judges `path` alone, whatever the branch and the budgets.
    pub fn may_write(&self, agent: &Agent, path: &RepoPath) -> Result<(), Denial> {
        check_has_write_paths(agent)?;
        self.check_not_reserved(path)?;
        let name = agent.name();
        let policy = agent.policy();
        if let Some(entry) = self.forbidden_entry(policy, path) {
            let reason = format!("`{path}` is left to people: it matches `{entry}`");
            return Err(Denial::new("forbidden_paths", reason, LEAVE_TO_A_PERSON));
        }
        let protects = |entry: &str, path: &str| glob::covers(entry, path) || path.ends_with(entry);
        if let Some(entry) = self.first_match(&policy.protected_paths, path, protects) {
            let reason =
                format!("`{path}` is protected by `{entry}`: it defines what a fix must do");
            let remedy = "change the code so that it meets this file as it stands";
            return Err(Denial::new("protected_paths", reason, remedy));
        }
        if path.is_root() || !policy.write_paths.iter().any(|entry| grants(entry, path)) {
            let reason = format!("`{path}` is outside the paths that agent `{name}` may write");
            let remedy =
                format!("write in {}, or {LEAVE_TO_A_PERSON}", quoted_list(&policy.write_paths));
            return Err(Denial::new("write_paths", reason, remedy));
        }
        Ok(())
    }

    pub(super) fn check_not_reserved(&self, path: &RepoPath) -> Result<(), Denial> {
        let Some(role) = self.roles(path).into_iter().next() else { return Ok(()) };
        let reason = format!("`{path}` is {}, which no agent may write", role.description());
        Err(Denial::new("never_write", reason, LEAVE_TO_A_PERSON))
    }

    /// The entry of `forbidden_paths` that matches `path`.
    pub(super) fn forbidden_entry<'p>(
        &self,
        policy: &'p Policy,
        path: &RepoPath,
    ) -> Option<&'p String> {
        self.first_match(&policy.forbidden_paths, path, |entry, path| {
            glob::covers(entry, path) || glob::matches_segments(entry, path)
        })
    }

    /// The first of `entries` that `is_match` accepts for some spelling of `path`. Both the entry
    /// and the path are folded first.
    fn first_match<'e>(
        &self,
        entries: &'e [String],
        path: &RepoPath,
        is_match: impl Fn(&str, &str) -> bool,
    ) -> Option<&'e String> {
        let spellings: Vec<_> = self.spellings(path).map(|path| path.folded()).collect();
        entries.iter().find(|entry| {
            let entry = match entry.parse::<RepoPath>() {
                Ok(parsed) => parsed.folded(),
                Err(_) => fold(entry),
            };
            // Elsewhere `**/` also stands for no folder at all, and a deny rule must not say less here.
            let without_folders = entry.replace("**/", "");
            spellings.iter().any(|path| is_match(&entry, path) || is_match(&without_folders, path))
        })
    }
}

/// Whether `entry`, a folder, file or glob, includes `path`. Unlike a deny rule, it is
/// case-sensitive.
pub(super) fn grants(entry: &str, path: &RepoPath) -> bool {
    let Ok(entry) = entry.parse::<RepoPath>() else { return false };
    let pattern = String::from_utf8_lossy(entry.as_bytes());
    let text = String::from_utf8_lossy(path.as_bytes());
    path.is_within(&entry) || (glob::is_glob(&pattern) && glob::matches(&pattern, &text))
}

/// Whether `path` lies in a scratch folder, and so costs no budget.
pub fn is_scratch(policy: &Policy, path: &RepoPath) -> bool {
    let mut folders = policy.scratch_paths.iter().filter_map(|entry| entry.parse().ok());
    folders.any(|folder| *path != folder && path.is_within(&folder))
}
