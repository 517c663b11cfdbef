//! Making sure that the stack runs the code that is checked out, and building only if it does not.

use std::collections::BTreeSet;
use std::path::PathBuf;

use qarail_compose::{Container, Model, Readiness, plan};
use qarail_context::{Code, ToolError};
use qarail_proof::digest;

use super::data::{Data, stamps};
use super::job::{Job, Work};
use super::spin_up::SpinUp;
use super::worktree::Worktree;

impl Job {
    /// As [`refresh`](Self::refresh), for a caller that is about to wipe the data anyway. Older code
    /// often cannot migrate, or start on, the database that newer code has left.
    pub(crate) async fn refresh_or_remake(
        &self,
        worktree: Option<&Worktree>,
    ) -> Result<Data<'_>, ToolError> {
        let had_data = self.call.stage().await?.api_url.is_some();
        match self.refresh(worktree).await {
            Err(error) if had_data && error.code() == Code::Unavailable => {
                self.engine.remove(&self.project).await?;
                self.refresh(worktree).await
            }
            refreshed => refreshed,
        }
    }

    /// The stack, up and built from `worktree`.
    pub(crate) async fn refresh(&self, worktree: Option<&Worktree>) -> Result<Data<'_>, ToolError> {
        let mut spin_up = SpinUp::default();
        if let Ok(data) = Data::open(self).await {
            if data.is_whole() && self.is_built(worktree, &data.model).await? {
                let branch = worktree.and_then(|worktree| worktree.branch.clone());
                self.update(|stage, _| stage.branch = branch).await?;
                return Ok(data);
            }
            // A service that was started from a profile would otherwise keep its old code.
            let present = data.model.services().keys();
            if present.clone().any(|name| !data.usual.contains(name)) {
                spin_up.services.extend(present.chain(&data.usual).cloned());
            }
        }
        Box::pin(spin_up.perform(self)).await?;
        Data::open(self).await
    }

    /// Restarts those of `containers` that mount code. Compose would leave them as they are.
    pub(super) async fn reload(
        &self,
        model: &Model,
        containers: &[Container],
    ) -> Result<(), ToolError> {
        let mounting: BTreeSet<_> = self.mounted_code(model).map(|(service, _)| service).collect();
        let stale =
            containers.iter().filter(|it| it.is_running() && mounting.contains(&*it.service));
        let ids: Vec<_> = stale.map(|container| &container.id).collect();
        if !ids.is_empty() {
            self.run(plan::restart(ids)).await?;
        }
        Ok(())
    }

    async fn is_built(
        &self,
        worktree: Option<&Worktree>,
        model: &Model,
    ) -> Result<bool, ToolError> {
        let version = self.version(worktree, model).await?;
        Ok(version.is_some() && version == self.memo().await?.built)
    }

    /// Changes whenever a stack of `model` might run other code. `None` where that cannot be told.
    pub(super) async fn version(
        &self,
        worktree: Option<&Worktree>,
        model: &Model,
    ) -> Result<Option<String>, ToolError> {
        let Some(worktree) = worktree else { return Ok(None) };
        let root = self.call.context().root();
        // A process may have read a mounted file that has since been changed back.
        let mut watched = self.mounted_code(model).map(|(_, path)| path).collect::<BTreeSet<_>>();
        watched.extend(worktree.uncommitted.iter().map(|path| root.join(path.to_string())));
        let stamps =
            tokio::task::spawn_blocking(|| stamps(watched)).await.map_err(ToolError::internal)?;
        let parts = (&worktree.tree, &worktree.uncommitted, model.version(), stamps);
        Ok(Some(digest(format!("{parts:?}").as_bytes())))
    }

    /// Each part of the checkout that a service mounts, with that service. The database's own
    /// first-start scripts are left to `reset`.
    fn mounted_code<'a>(&'a self, model: &'a Model) -> impl Iterator<Item = (&'a str, PathBuf)> {
        let database = self.database(model).ok().map(|database| database.service);
        let services =
            model.services().iter().filter(move |(name, _)| Some(*name) != database.as_ref());
        let mounts =
            services.flat_map(|(name, it)| it.mounted_paths().map(|path| (name.as_str(), path)));
        mounts.filter(|(_, path)| path.starts_with(self.call.context().root()))
    }
}

impl Data<'_> {
    fn is_whole(&self) -> bool {
        let is_ready = |readiness| !matches!(readiness, Readiness::Pending | Readiness::Failed);
        let api = self.job.api(&self.model).map(|api| api.service);
        self.usual.iter().all(|name| self.model.services().contains_key(name))
            && self.containers.iter().all(|container| {
                is_ready(container.readiness())
                    && (container.is_running() || api != Some(&container.service))
            })
    }
}
