//! Whose work each uncommitted file of a working tree is.

use std::collections::BTreeMap;

use qarail_context::{Call, Context, ToolError};
use qarail_policy::AgentName;
use qarail_policy::git::{Author, RepoPath};
use qarail_store::{StoreError, WriteMark, Writes};

use crate::checkout::Checkout;
use crate::tickets::is_restricted;

/// What the calling agent has written in the working tree of `context`.
pub(crate) async fn own(context: &Context) -> Result<Writes, StoreError> {
    context.store().writes(&context.checkout_key()?, context.agent().name()).await
}

/// Records that the calling agent gives `path` the content that has `digest`.
pub(crate) async fn record(
    call: &Call,
    checkout: &Checkout,
    branch: &str,
    path: &RepoPath,
    digest: Option<String>,
) -> Result<(), ToolError> {
    let key = checkout.context.checkout_key()?;
    let mark = mark(checkout, branch, path, digest)?;
    let mut transaction = call.write().await?;
    transaction.add_write(&key, call.agent().name(), path.clone(), mark).await?;
    Ok(transaction.commit().await?)
}

/// Records that `path` holds no work of the calling agent any more.
pub(crate) async fn forget(
    call: &Call,
    checkout: &Checkout,
    path: &RepoPath,
) -> Result<(), ToolError> {
    let mut writes = own(&checkout.context).await?;
    writes.retain(|written| written != path);
    save(call, checkout, &writes).await
}

async fn save(call: &Call, checkout: &Checkout, writes: &Writes) -> Result<(), ToolError> {
    let key = checkout.context.checkout_key()?;
    let mut transaction = call.write().await?;
    transaction.put_writes(&key, call.agent().name(), writes).await?;
    Ok(transaction.commit().await?)
}

fn mark(
    checkout: &Checkout,
    branch: &str,
    path: &RepoPath,
    digest: Option<String>,
) -> Result<WriteMark, ToolError> {
    let earlier_digest = checkout.repo.digest(path)?;
    Ok(WriteMark { branch: branch.to_owned(), process: std::process::id(), digest, earlier_digest })
}

/// What the store knows of the uncommitted files of one working tree, while `branch` is checked out.
pub(crate) struct Authors<'a> {
    checkout: &'a Checkout,
    branch: &'a str,
    /// The calling agent's record, which [`save`](Self::save) stores.
    pub(crate) own: Writes,
    others: BTreeMap<RepoPath, AgentName>,
}

impl<'a> Authors<'a> {
    pub(crate) async fn read(checkout: &'a Checkout, branch: &'a str) -> Result<Self, StoreError> {
        let context = &checkout.context;
        let me = context.agent().name();
        let names: Vec<_> = context.config().agents.keys().filter(|name| *name != me).collect();
        let others = context.store().authors(&context.checkout_key()?, &names).await?;
        Ok(Self { checkout, branch, own: own(context).await?, others })
    }

    pub(crate) async fn save(&self, call: &Call) -> Result<(), ToolError> {
        save(call, self.checkout, &self.own).await
    }

    /// Where the content of `path` came from. The file must differ from its last commit.
    pub(crate) fn of(&self, path: &RepoPath) -> Result<Author, ToolError> {
        let repo = &self.checkout.repo;
        if self.own.paths.contains(path) {
            let Some(mark) = self.own.marks.get(path) else { return Ok(Author::Caller) };
            if mark.branch != self.branch {
                return Ok(Author::Branch(mark.branch.clone()));
            }
            let digest = repo.digest(path)?;
            if digest == mark.digest || (digest.is_some() && digest == mark.earlier_digest) {
                return Ok(Author::Caller);
            }
        }
        if let Some(other) = self.others.get(path) {
            Ok(Author::Agent(other.clone()))
        } else if repo.is_qarails_worktree() {
            Ok(Author::Caller)
        } else if self.own.found.contains(path) {
            Ok(Author::Person)
        } else {
            Ok(Author::Unknown)
        }
    }

    /// Notes that the agent takes over `path` as it is.
    pub(crate) fn adopt(&mut self, path: &RepoPath) -> Result<(), ToolError> {
        let digest = self.checkout.repo.digest(path)?;
        self.own.insert(path.clone(), mark(self.checkout, self.branch, path, digest)?);
        Ok(())
    }

    /// Notes that the agent is about to come to its branch from `left`. What this process wrote comes
    /// along. What it finds on a branch that qarail did not make is a person's.
    pub(crate) async fn note_arrival(&mut self, left: Option<&str>) -> Result<(), ToolError> {
        let Checkout { context, repo, .. } = self.checkout;
        for mark in self.own.marks.values_mut() {
            if mark.process == std::process::id()
                && mark.branch != self.branch
                && (!is_restricted(context, &mark.branch).await?
                    || is_restricted(context, self.branch).await?)
            {
                mark.branch = self.branch.to_owned();
            }
        }

        if let Some(left) = left
            && context.store().binding(left).await?.start.is_some()
        {
            return Ok(());
        }
        self.own.found.clear();
        for file in repo.status().await? {
            if !self.own.paths.contains(&file.path) && !self.others.contains_key(&file.path) {
                self.own.found.insert(file.path);
            }
        }
        Ok(())
    }
}
