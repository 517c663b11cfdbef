//! Which server and which repository the settings and the remote mean.

use std::time::Duration;

use qarail_config::{Config, Vcs, VcsBackend};
use qarail_exec::HttpClient;
use qarail_hosts::{CODE_HOSTS, CodeHost, HostError, Remote, Site};
use qarail_tracker::ProjectKey;

use crate::{Client, Login};

/// How long a server has to say what it is.
const GREETING_DEADLINE: Duration = Duration::from_secs(3);

/// The vendor that a value of `backend` names, unless that hosts no repositories.
pub fn code_host(backend: &str) -> Option<&'static CodeHost> {
    CODE_HOSTS.into_iter().find(|host| host.backend == backend)
}

/// The server that hosts the pull requests.
pub fn forge_site(
    host: &'static CodeHost,
    vcs: &Vcs,
    remote: Option<&Remote>,
) -> Result<Site, HostError> {
    match (&vcs.api_url, remote) {
        (Some(api), _) => Site::named(host, api.as_url().clone()),
        (None, Some(remote)) => Site::of_remote(host, remote),
        (None, None) => Site::public(host),
    }
}

/// The repository that the pull requests are in.
pub fn repository(
    host: &CodeHost,
    site: &Site,
    vcs: &Vcs,
    remote: Option<&Remote>,
) -> Result<ProjectKey, HostError> {
    match (&vcs.repository, remote) {
        (Some(name), _) => host.repository(name).ok_or(HostError::BadRepository(name.clone())),
        (None, Some(remote)) => site.repository_of(remote),
        (None, None) => Err(HostError::UnknownRepository),
    }
}

/// The server that keeps the tickets. The `remote` is read only if the settings do not say.
///
/// A wrong guess would hand one server the token of another. So where the remote may or may not be on
/// a server of this vendor, the operator has to say.
pub fn tracker_site(
    host: &'static CodeHost,
    config: &Config,
    remote: impl FnOnce() -> Option<Remote>,
) -> Result<Site, HostError> {
    if let Some(api) = &config.tracker.api_url {
        return Site::named(host, api.as_url().clone());
    }
    let Some(remote) = remote() else { return Site::public(host) };
    let remotes_host = match config.vcs.backend {
        VcsBackend::Local => named_by(&remote),
        backend => code_host(backend.as_str()),
    };
    match remotes_host {
        Some(other) if other.backend == host.backend => Site::of_remote(host, &remote),
        Some(_) => Site::public(host),
        None if remote.is_on_other_service() => Site::public(host),
        None => Err(HostError::UnknownApi(host.vendor.name)),
    }
}

/// The vendor of the server that hosts `remote`. If its name does not tell, the server is asked, with
/// no token.
pub async fn recognise(remote: &Remote, http: &HttpClient) -> Option<&'static CodeHost> {
    if let Some(host) = named_by(remote) {
        return Some(host);
    }
    if remote.is_on_other_service() || remote.is_alias() {
        return None;
    }
    let asking = async {
        for host in CODE_HOSTS {
            let Ok(site) = Site::of_remote(host, remote) else { continue };
            if host.answers_at(&Client::api(site, Login::Anonymous, http)).await {
                return Some(host);
            }
        }
        None
    };
    tokio::time::timeout(GREETING_DEADLINE, asking).await.ok().flatten()
}

fn named_by(remote: &Remote) -> Option<&'static CodeHost> {
    CODE_HOSTS.into_iter().find(|host| host.is_named_by(remote))
}
