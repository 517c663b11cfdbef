//! Making sure that the application's next request finds the database.
//!
//! Taking or cloning a template cuts every connection. A pool that does not test its connections
//! then fails once for each, unless its service is restarted.

use std::collections::BTreeSet;

use qarail_compose::Details;

use super::postgres::Server;
use crate::compose::{self, Endpoint};
use crate::{Result, RunningStack};

/// Restarts the services that may hold dead connections. Returns them, together with those that
/// were restarted with the database.
pub(super) async fn reconnect(running: &RunningStack<'_>) -> Result<Vec<String>> {
    let services = match &running.locked.compose().environment.restart_on_reset {
        Some(configured) => configured.iter().cloned().collect(),
        None => disconnected_services(running).await?,
    };
    let mut restarted = running.side_effects.restarted.clone();
    let mut containers = Vec::new();
    for container in &running.containers {
        if container.is_running() && services.contains(&container.service) {
            restarted.insert(container.service.clone());
            containers.push(container);
        }
    }
    compose::restart(running, &containers).await?;
    Ok(restarted.into_iter().collect())
}

/// The services that lost a connection, except an API that has reconnected by itself.
async fn disconnected_services(running: &RunningStack<'_>) -> Result<BTreeSet<String>> {
    let mut services = services_at(running, &running.side_effects.disconnected);
    services.remove(&running.database()?.service);
    if let Some(api) = running.locked.compose().endpoint(&running.model, &running.containers)
        && services.contains(&api.service)
        && has_reconnected(running, &api).await?
    {
        services.remove(&api.service);
    }
    Ok(services)
}

/// Whether the API passes its health path at the first try, and has a new connection afterwards.
async fn has_reconnected(running: &RunningStack<'_>, api: &Endpoint) -> Result<bool> {
    let locked = running.locked;
    let status = locked.stack().ask_health(&api.url).await;
    if !status.is_some_and(|status| status.is_success()) {
        return Ok(false);
    }
    // The server is asked for its clients only once for each version of the API.
    let details = running.details.iter().find(|details| details.service() == api.service);
    let version = details.map(Details::version);
    if version.is_some() && locked.records().record().await?.reconnects == version {
        return Ok(true);
    }
    let clients = Server::find(running)?.clients().await?;
    let is_connected = services_at(running, &clients).contains(&api.service);
    let reconnects = if is_connected { version } else { None };
    locked.records().update(|_, record| record.reconnects = reconnects).await?;
    Ok(is_connected)
}

/// The services whose containers have one of the IP `addresses`.
fn services_at<'a>(
    running: &RunningStack<'_>,
    addresses: impl IntoIterator<Item = &'a String>,
) -> BTreeSet<String> {
    let mut services = BTreeSet::new();
    for address in addresses {
        if let Some(owner) = running.details.iter().find(|details| details.has_address(address)) {
            services.insert(owner.service().to_owned());
        }
    }
    services
}
