//! The checkout as one call sees it: the repository, and the facts about it that every rule needs.

use std::path::{Path, PathBuf};
use std::time::Duration;

use qarail_context::{Call, Context, ToolError};
use qarail_policy::git::{
    CommitId, FileChange, History, Landmarks, RepoPath, Reserved, Spending, is_scratch,
};
use qarail_prover::marks::require_visible;
use qarail_repo::{CheckoutLock, DefaultBranch, Repo, RepoError};
use qarail_store::Provenance;

use crate::text::given;
use crate::writes;

/// The deadline of a tool that runs git. It is long, since `vcs.timeout_s` bounds each run of git.
pub(crate) const GIT_TOOL_DEADLINE: Duration = Duration::from_secs(3600);

pub(crate) struct Checkout {
    pub(crate) context: Context,
    pub(crate) repo: Repo,
    pub(crate) landmarks: Landmarks,
    remote_default: Option<String>,
    _lock: Option<CheckoutLock>,
}

pub(crate) struct BranchHistory {
    pub(crate) history: History,
    /// Whether any of its commits was made for a restricted ticket.
    pub(crate) restricted: bool,
}

impl Checkout {
    /// Opens the checkout for reading. It never touches the network.
    pub(crate) fn open(context: &Context) -> Result<Self, ToolError> {
        let repo = context.repo()?;
        let remote_default =
            repo.noted_default_branch().or_else(|| repo.remembered_remote_default());
        let mut landmarks = landmarks(context, &repo)?;
        landmarks.default_branches.extend(remote_default.clone());
        Ok(Self { context: context.clone(), repo, landmarks, remote_default, _lock: None })
    }

    /// Opens the checkout for judging a branch, and asks the remote for its default branch if
    /// needed.
    pub(crate) async fn open_with_remote_default(context: &Context) -> Result<Self, ToolError> {
        let checkout = Self::open(context)?;
        if checkout.remote_default.is_some() || context.agent().policy().branch_patterns.is_empty()
        {
            return Ok(checkout);
        }
        checkout.repo.ask_remote_default().await;
        Self::open(context)
    }

    /// Opens the checkout for changing. No other call, in any process, changes it until this is
    /// dropped.
    pub(crate) async fn locked(context: &Context) -> Result<Self, ToolError> {
        let lock = context.repo()?.lock().await?;
        Ok(Self { _lock: Some(lock), ..Self::open_with_remote_default(context).await? })
    }

    /// Opens the working tree that holds the branch which a call means, for reading.
    pub(crate) fn near_branch(call: &Call, asked: Option<&String>) -> Result<Self, ToolError> {
        Self::open(&call.context().near_branch(given(asked))?)
    }

    /// The commit that `name` means, if the agent may see it.
    pub(crate) async fn visible_revision(&self, name: &str) -> Result<CommitId, ToolError> {
        let commit = self.repo.revision(name)?;
        require_visible(&self.context, &commit).await?;
        Ok(commit)
    }

    /// Opens the working tree that holds the branch which a call means, for changing.
    pub(crate) async fn locked_on_branch(
        call: &Call,
        asked: Option<&String>,
    ) -> Result<Self, ToolError> {
        let branch = call.context().meant_branch(given(asked));
        let checkout = Self::locked(&call.context().on_branch(branch.as_deref())?).await?;
        // Another call may have switched while this one waited for the lock.
        match branch {
            Some(branch) if checkout.repo.head()?.branch.as_ref() != Some(&branch) => {
                Err(RepoError::NotCheckedOut(branch).into())
            }
            _ => Ok(checkout),
        }
    }

    /// Whether a merge that `sync_branch` began is under way on `branch`.
    pub(crate) async fn is_syncing(&self, branch: &str) -> Result<bool, ToolError> {
        let Some(merge_head) = self.repo.merge_head() else { return Ok(false) };
        Ok(self.context.store().binding(branch).await?.merging == Some(merge_head))
    }

    /// The file that an agent means by `path`. The name that it used counts for deny rules too.
    pub(crate) fn locate(&mut self, path: &str) -> Result<RepoPath, ToolError> {
        let file = self.repo.resolve(path)?;
        let names = [self.repo.resolve_entry(path).ok(), path.parse().ok()];
        let names = names.into_iter().flatten().filter(|name| *name != file);
        for name in names {
            self.landmarks.links.push((name, file.clone()));
        }
        Ok(file)
    }

    /// The current branch and its commit, if the agent may work there now.
    pub(crate) async fn writable_branch(&self) -> Result<(String, CommitId), ToolError> {
        let head = self.repo.head()?;
        let mut is_syncing = false;
        if let Some(branch) = &head.branch {
            self.landmarks.may_work_on(self.context.agent(), branch)?;
            is_syncing = self.is_syncing(branch).await?;
        }
        if !is_syncing {
            self.repo.check_no_operation()?;
        }
        Ok(head.attached()?)
    }

    /// The default branch as the checkout knows it.
    pub(crate) fn default_branch(&self) -> Result<DefaultBranch, RepoError> {
        self.repo.default_branch(self.remote_default.as_deref())
    }

    /// The commits from `default_branch` to `head`, with what the store knows about them.
    pub(crate) async fn history(
        &self,
        head: &CommitId,
        default_branch: &DefaultBranch,
    ) -> Result<BranchHistory, ToolError> {
        let mut history = self.repo.history(head, default_branch).await?;
        let mut restricted = false;
        let mut store = self.context.store().read().await?;
        for commit in &mut history.commits {
            if let Some(provenance) = store.record::<Provenance>(commit.id.as_str()).await? {
                restricted |= provenance.restricted;
                commit.made_by = Some(provenance.agent);
                for change in &mut commit.changes {
                    change.is_generated = provenance.generated.contains(&change.path);
                }
            }
            commit.holds_secret = self.context.redactor().finds_known(&commit.message);
            self.mark_secrets(&mut commit.changes);
        }
        Ok(BranchHistory { history, restricted })
    }

    pub(crate) fn mark_secrets(&self, changes: &mut [FileChange]) {
        for change in changes {
            change.holds_secret = self.context.redactor().finds_known(&change.added);
        }
    }

    /// What the commits up to `head` have cost the agent.
    pub(crate) async fn spent(&self, head: &CommitId) -> Result<Spending, ToolError> {
        let agent = self.context.agent();
        if !Spending::is_limited(agent) {
            return Ok(Spending::default());
        }
        let history = self.history(head, &self.default_branch()?).await?.history;
        Ok(Spending::of(agent, &self.landmarks, &history))
    }

    /// The agent's writes that still differ from `head`, and that count against its budgets.
    pub(crate) async fn charged(&self, head: &CommitId) -> Result<Vec<FileChange>, ToolError> {
        let policy = self.context.agent().policy();
        self.uncommitted(head, |path| !is_scratch(policy, path)).await
    }

    /// The agent's writes that `is_wanted`, and that still differ from `head`.
    pub(crate) async fn uncommitted(
        &self,
        head: &CommitId,
        is_wanted: impl Fn(&RepoPath) -> bool,
    ) -> Result<Vec<FileChange>, ToolError> {
        let written = writes::own(&self.context).await?.paths;
        let paths = written.into_iter().filter(is_wanted).collect();
        Ok(self.repo.working_changes(head, paths).await?)
    }

    /// The config file, if checking out `commit` would bring in a version that is not in force.
    pub(crate) fn replaced_config(&self, commit: &CommitId) -> Result<Option<RepoPath>, ToolError> {
        let Some(config) = self.repo.place(config_path(&self.context)) else { return Ok(None) };
        let default_tips = self.default_branch().map(|branch| branch.tips).unwrap_or_default();
        for trusted in self.repo.head()?.commit.iter().chain(&default_tips) {
            if self.repo.is_same(&config, commit, trusted)? {
                return Ok(None);
            }
        }
        Ok(Some(config))
    }
}

/// The configuration's path from the top of a working tree, since every worktree has a copy of it.
fn config_path(context: &Context) -> &Path {
    let file = context.config_file();
    file.strip_prefix(context.home()).unwrap_or(file)
}

fn landmarks(context: &Context, repo: &Repo) -> Result<Landmarks, RepoError> {
    let config = context.config();
    let policy = context.agent().policy();
    let mut landmarks = Landmarks::default();
    landmarks.default_branches.extend(config.target.default_branch.clone());
    landmarks.default_branches.extend(default_base(context).map(str::to_owned));
    landmarks.remotes = repo.remotes();
    landmarks.tests = config.target.layout.tests.clone();

    let mut reserved = vec![
        (config_path(context).to_owned(), Reserved::Config),
        (context.state_dir().to_owned(), Reserved::State),
        (repo.common_dir(), Reserved::Git),
        (repo.hooks_folder(), Reserved::Hooks),
    ];
    for file in config.target.environment.compose_files() {
        reserved.push((PathBuf::from(file), Reserved::Compose));
    }
    for (path, role) in reserved {
        if let Some(path) = repo.place(&path)
            && !path.is_root()
        {
            landmarks.reserved.push((path, role));
        }
    }

    // A denied path may be a link, and then its target has to be denied too.
    landmarks.links = repo.top_links()?;
    for entry in policy.protected_paths.iter().chain(&policy.forbidden_paths) {
        if !entry.contains('*')
            && let Ok(name) = entry.parse::<RepoPath>()
            && let Some(target) = repo.place(Path::new(entry))
            && name != target
        {
            landmarks.links.push((name, target));
        }
    }
    Ok(landmarks)
}

/// The base of pull requests, where the environment names one.
pub(crate) fn default_base(context: &Context) -> Option<&str> {
    context.variables().get("QARAIL_GITHUB_DEFAULT_BRANCH").map(str::trim)
}
