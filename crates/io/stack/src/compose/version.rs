//! Telling whether a stack runs the code that is in its root, so that it is built only if not.

use std::collections::BTreeSet;
use std::path::PathBuf;

use qarail_compose::{Container, Model, plan};
use qarail_proof::digest;

use super::project::{ComposeProject, ids};
use crate::source::stamps;
use crate::{LockedStack, Result, Source};

/// Whether the stack, whose model is `model`, is known to run `source`.
pub(crate) async fn is_built_from(
    locked: &LockedStack<'_>,
    source: &Source,
    model: &Model,
) -> Result<bool> {
    let version = version(locked.compose(), source, model).await?;
    is_built(locked, version.as_deref()).await
}

/// Whether the stack is known to run this [`version`].
pub(super) async fn is_built(locked: &LockedStack<'_>, version: Option<&str>) -> Result<bool> {
    Ok(version.is_some() && version == locked.records().record().await?.built.as_deref())
}

/// Text that changes whenever a stack of `model` might run other code, if that can be told.
pub(super) async fn version(
    compose: &ComposeProject<'_>,
    source: &Source,
    model: &Model,
) -> Result<Option<String>> {
    if source.files.is_none() {
        return Ok(None);
    }
    // A mounted file counts even if it is as committed: a service may have read it in between.
    let mut mounted = BTreeSet::new();
    for service in model.services().keys() {
        mounted.extend(mounted_code(compose, model, service));
    }
    let code = source.version(compose.root).await?;
    let inputs = format!("{code} {} {:?}", model.version(), stamps(mounted).await?);
    Ok(Some(digest(inputs.as_bytes())))
}

/// Restarts those of `containers` that mount code. Compose would leave them running the old code.
pub(super) async fn reload_mounted_code(
    locked: &LockedStack<'_>,
    model: &Model,
    containers: &[Container],
) -> Result<()> {
    let is_stale = |container: &&Container| {
        container.is_running()
            && !mounted_code(locked.compose(), model, &container.service).is_empty()
    };
    let stale = ids(containers.iter().filter(is_stale));
    if !stale.is_empty() {
        locked.run(plan::restart(stale)).await?;
    }
    Ok(())
}

/// The parts of the root that `service` mounts. The database has none: what it mounts are its
/// first-start scripts, and only a reset runs those again.
fn mounted_code(compose: &ComposeProject<'_>, model: &Model, service: &str) -> Vec<PathBuf> {
    if compose.database(model).is_ok_and(|database| database.service == service) {
        return Vec::new();
    }
    let Some(service) = model.services().get(service) else { return Vec::new() };
    service.mounted_paths().filter(|path| path.starts_with(compose.root)).collect()
}
