//! One server of a vendor: where its API is, and which token it may see.

use std::fmt;

use qarail_tracker::ProjectKey;
use url::{Host, Url};

use crate::error::Result;
use crate::{CODE_HOSTS, CodeHost, HostError, Remote, Vendor};

/// An API to which a token may be sent.
#[derive(Debug, Clone)]
pub struct Site {
    pub(crate) vendor: &'static Vendor,
    pub(crate) api: Url,
    /// Whether the operator gave this address. Otherwise it follows from the remote.
    pub(crate) is_named: bool,
    has_subgroups: bool,
}

impl Site {
    /// The API at `api`. A token never travels in the clear, so that must be HTTPS or this machine.
    pub fn new(vendor: &'static Vendor, api: Url) -> Result<Self> {
        let is_loopback = match api.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            None => false,
        };
        if api.scheme() != "https" && !is_loopback {
            return Err(HostError::PlainHttp(api.origin().ascii_serialization()));
        }
        Ok(Self { vendor, api, is_named: true, has_subgroups: false })
    }

    /// The API that the operator named. An address with no path is taken for the server's own.
    pub fn named(host: &'static CodeHost, mut api: Url) -> Result<Self> {
        // The APIs are alike enough to work in part, and what fails then is silent: a draft is none.
        for other in CODE_HOSTS {
            let is_others = api.path().trim_end_matches('/').ends_with(other.api_path);
            if is_others && other.backend != host.backend {
                let vendor = other.vendor.name;
                return Err(HostError::OtherVendor { vendor, backend: other.backend });
            }
        }
        let has_own_domain = host.public_api.is_some_and(|api| !api.ends_with(host.api_path));
        if api.path() == "/" && !has_own_domain {
            api.set_path(host.api_path);
        }
        Ok(Self { has_subgroups: host.has_subgroups, ..Self::new(&host.vendor, api)? })
    }

    /// The vendor's own service.
    pub fn public(host: &'static CodeHost) -> Result<Self> {
        let unknown = HostError::UnknownApi(host.vendor.name);
        Self::derived(host, host.public_api.ok_or(unknown)?)
    }

    /// The API of the server that hosts `remote`.
    pub fn of_remote(host: &'static CodeHost, remote: &Remote) -> Result<Self> {
        if let Some(api) = (host.own_api)(remote) {
            return Self::derived(host, &api);
        }
        if remote.is_alias() {
            return Err(HostError::UnknownApi(host.vendor.name));
        }
        // Without subgroups, what stands before the owner is the path that the server lives under.
        let mut address = remote.web_origin();
        if !host.has_subgroups
            && remote.is_web()
            && let Some(server_path) = remote.path().rsplitn(3, '/').nth(2)
        {
            address = format!("{address}/{server_path}");
        }
        Self::derived(host, &format!("{address}{}", host.api_path))
    }

    fn derived(host: &'static CodeHost, api: &str) -> Result<Self> {
        let api = api.parse().map_err(|_| HostError::UnknownApi(host.vendor.name))?;
        Ok(Self { is_named: false, ..Self::named(host, api)? })
    }

    /// The repository on this site that `remote` leads to.
    pub fn repository_of(&self, remote: &Remote) -> Result<ProjectKey> {
        let mut path = remote.path();
        if remote.is_web()
            && let Some((server_path, _)) = self.api.path().rsplit_once("/api/")
            && let Some(rest) = path.strip_prefix(&format!("{}/", server_path.trim_matches('/')))
        {
            path = rest;
        }
        let path = path.strip_suffix(".git").unwrap_or(path);
        let depth = path.split('/').count();
        match path.parse() {
            Ok(repository) if depth == 2 || (depth > 2 && self.has_subgroups) => Ok(repository),
            _ => Err(HostError::BadRepository(path.to_owned())),
        }
    }

    /// The host that people log in to.
    pub fn host(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        host.strip_prefix("api.").unwrap_or(host)
    }

    /// The variables whose token this site may see, in the order in which they are tried.
    pub fn token_variables(&self) -> &'static [&'static str] {
        (self.vendor.token_variables)(self)
    }

    /// The program that prints a token for this site, and its arguments.
    pub fn token_command(&self) -> Option<(&'static str, Vec<&str>)> {
        let (program, arguments) = self.vendor.token_command.split_first()?;
        Some((program, [arguments, &[self.host()]].concat()))
    }

    /// The error for when neither of those gives a token.
    pub fn no_token(&self) -> HostError {
        let variables = self.token_variables();
        let variable = match variables {
            [first, ..] if !variables.contains(&self.vendor.token_variable) => first,
            _ => self.vendor.token_variable,
        };
        HostError::NoToken {
            vendor: self.vendor.name,
            host: self.host().to_owned(),
            variable,
            remedy: self.vendor.login_remedy,
        }
    }
}

impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.api.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GITEA, GITHUB, GITLAB};

    fn remote(address: &str) -> Remote {
        Remote::first_of(&["/a/folder".into(), address.into()]).unwrap()
    }

    #[test]
    fn the_api_follows_from_the_remote() {
        for (host, address, api) in [
            (&GITHUB, "git@github.com:shop/api.git", "https://api.github.com"),
            (&GITHUB, "ssh://git@ssh.github.com:443/shop/api", "https://api.github.com"),
            (&GITHUB, "git@work:shop/api.git", "https://api.github.com"),
            (&GITHUB, "git@github.com-work:shop/api.git", "https://api.github.com"),
            (&GITHUB, "https://u:p@GitHub.com/shop/api/", "https://api.github.com"),
            (&GITHUB, "https://acme.ghe.com/shop/api.git", "https://api.acme.ghe.com"),
            (&GITHUB, "https://git.test:8443/shop/api", "https://git.test:8443/api/v3"),
            (&GITHUB, "ssh://git@git.test:22/shop/api.git", "https://git.test/api/v3"),
            (&GITLAB, "ssh://git@altssh.gitlab.com:443/shop/api.git", "https://gitlab.com/api/v4"),
            (&GITLAB, "http://git.test/shop/api.git", "https://git.test/api/v4"),
            (&GITEA, "http://127.0.0.1:3000/shop/api.git", "http://127.0.0.1:3000/api/v1"),
            (&GITEA, "https://git.test/code/shop/api.git", "https://git.test/code/api/v1"),
        ] {
            let site = Site::of_remote(host, &remote(address)).unwrap();
            assert_eq!(site.to_string(), api);
            assert_eq!(site.repository_of(&remote(address)).unwrap().as_str(), "shop/api");
        }
    }

    #[test]
    fn the_path_that_gitlab_lives_under_is_no_group() {
        let site = Site::named(&GITLAB, "https://git.test/lab/api/v4".parse().unwrap()).unwrap();
        for address in ["https://git.test/lab/shop/web/api.git", "git@git.test:shop/web/api.git"] {
            assert_eq!(site.repository_of(&remote(address)).unwrap().as_str(), "shop/web/api");
        }
    }

    #[test]
    fn no_address_is_guessed_and_none_is_plain() {
        let refusal = |host, address| Site::of_remote(host, &remote(address)).unwrap_err();
        assert!(matches!(refusal(&GITLAB, "git@work:shop/api"), HostError::UnknownApi(_)));
        assert!(matches!(refusal(&GITEA, "http://git.test:3000/a/b"), HostError::PlainHttp(_)));
    }

    #[test]
    fn the_token_for_github_com_reaches_no_server_that_only_the_remote_names() {
        let variables = |site: Result<Site>| site.unwrap().token_variables();
        let enterprise = Site::of_remote(&GITHUB, &remote("git@git.test:shop/api"));
        assert_eq!(variables(enterprise), ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]);
        assert_eq!(variables(Site::public(&GITHUB)), ["GITHUB_TOKEN", "GH_TOKEN"]);
    }

    #[test]
    fn a_repository_is_plain_names() {
        for bad in ["shop", "shop/api/x", "../api", "shop/a?b", "12"] {
            assert_eq!(GITHUB.repository(bad), None, "{bad}");
        }
        for good in ["shop/api", "shop/web/api", "12"] {
            assert_eq!(GITLAB.repository(good).unwrap().as_str(), good);
        }
    }
}
