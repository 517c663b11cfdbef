//! The checkout that a stack is built from.

use std::collections::BTreeSet;
use std::time::SystemTime;

use qarail_context::{Context, ToolError};
use qarail_policy::git::{CommitId, Landmarks, RepoPath, Reserved};
use qarail_repo::{CheckoutLock, Repo, RepoError};
use qarail_stack::{Files, Source};

/// A checkout with a commit, at one moment.
///
/// It is about the application's files only, so qarail's configuration and state never count.
#[derive(Debug)]
struct Worktree {
    lock_generation: Option<SystemTime>,
    head: CommitId,
    tree: String,
    branch: Option<String>,
    /// The files that differ from `head`, sorted.
    uncommitted_paths: Vec<String>,
}

impl Worktree {
    /// Returns `None` where the root is no repository, or has no commit.
    async fn find(context: &Context) -> Result<Option<Self>, ToolError> {
        let lock_generation = CheckoutLock::generation(context.root());
        let repo = match context.repo() {
            Ok(repo) => repo,
            Err(RepoError::NotACheckout { .. }) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let head = repo.head()?;
        let Some(commit) = head.commit else { return Ok(None) };
        let landmarks = landmarks(context, &repo);

        // A file that git ignores still goes into a build, so one that an agent wrote counts too.
        let written = repo.working_changes(&commit, written_by_agents(context).await?).await?;
        let mut uncommitted: BTreeSet<_> = written.into_iter().map(|change| change.path).collect();
        uncommitted.extend(repo.status().await?.into_iter().map(|file| file.path));
        uncommitted.retain(|path| !landmarks.is_setup(path));

        Ok(Some(Self {
            tree: repo.tree(&commit)?,
            head: commit,
            branch: head.branch,
            uncommitted_paths: uncommitted.iter().map(RepoPath::to_string).collect(),
            lock_generation,
        }))
    }
}

/// `context` in the working tree that holds the branch which a call means.
pub(crate) async fn on_branch(
    context: &Context,
    asked: Option<&str>,
) -> Result<Context, ToolError> {
    // The root may be a folder inside a repository, which has no worktrees of its own.
    if asked.is_some() && qarail_repo::current_branch(context.root()).await.as_deref() == asked {
        return Ok(context.clone());
    }
    let context = context.near_branch(asked)?;
    qarail_prover::lend_to_worktree(&context).await?;
    Ok(context)
}

/// What a stack needs to know of the code in the root.
pub(crate) async fn source(context: &Context) -> Source {
    let folder =
        if context.root() == context.home() { None } else { Some(context.root().to_owned()) };
    // A checkout that git cannot read can still be built.
    let Ok(Some(worktree)) = Worktree::find(context).await else {
        // The root may still be a folder inside a repository, or on a branch with no commit.
        let branch = qarail_repo::current_branch(context.root()).await;
        return Source { branch, commit: None, worktree: folder, files: None };
    };
    let Worktree { lock_generation, head, tree, branch, uncommitted_paths } = worktree;
    let files = Files { tree, uncommitted_paths, lock_generation };
    Source { branch, commit: Some(head.to_string()), worktree: folder, files: Some(files) }
}

/// Text that changes whenever the code in the root is edited or committed.
pub(crate) async fn version(context: &Context) -> Result<String, ToolError> {
    let source = source(context).await;
    Ok(format!("{:?} {:?} {}", source.branch, source.commit, source.version(context.root()).await?))
}

/// Where qarail's own files are in the checkout.
fn landmarks(context: &Context, repo: &Repo) -> Landmarks {
    let mut landmarks = Landmarks::default();
    let own = [(context.config_file(), Reserved::Config), (context.state_dir(), Reserved::State)];
    for (path, role) in own {
        if let Some(path) = repo.place(path)
            && !path.is_root()
        {
            landmarks.reserved.push((path, role));
        }
    }
    landmarks
}

/// The paths in this checkout that any agent has written.
async fn written_by_agents(context: &Context) -> Result<Vec<RepoPath>, ToolError> {
    let checkout = context.checkout_key()?;
    let caller = context.agent().name();
    let others: Vec<_> = context.config().agents.keys().filter(|name| *name != caller).collect();
    let by_caller = context.store().writes(&checkout, caller).await?;
    let by_others = context.store().authors(&checkout, &others).await?;
    Ok(by_caller.paths.into_iter().chain(by_others.into_keys()).collect())
}
