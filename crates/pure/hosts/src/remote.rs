//! The address of a git remote, from which a host and a repository follow.

use url::Url;

/// Well-known services that are none of the vendors here.
const OTHER_SERVICES: [&str; 4] = ["bitbucket.org", "dev.azure.com", "visualstudio.com", "sr.ht"];

/// A remote on another machine.
#[derive(Debug, Clone)]
pub struct Remote {
    url: Url,
    host: String,
}

impl Remote {
    /// The first of `addresses` that is no folder.
    pub fn first_of(addresses: &[String]) -> Option<Self> {
        addresses.iter().find_map(|address| Self::parse(address))
    }

    fn parse(address: &str) -> Option<Self> {
        let mut url = match address.split_once(':') {
            // The short form for SSH, as in `git@host:owner/name`.
            Some((host, path)) if !path.starts_with("//") && !host.contains('/') => {
                Url::parse(&format!("ssh://{host}/{path}")).ok()?
            }
            _ => Url::parse(address).ok()?,
        };
        let host = url.host_str()?.to_ascii_lowercase();
        url.set_password(None).ok()?;
        url.set_username("").ok()?;
        Some(Self { url, host })
    }

    /// The name of its host, in lower case.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Whether it is on a well-known service that qarail cannot talk to.
    pub fn is_on_other_service(&self) -> bool {
        OTHER_SERVICES.iter().any(|service| self.host.ends_with(service))
    }

    /// Whether its host is a name from an SSH config, such as `work` or `github.com-work`.
    pub fn is_alias(&self) -> bool {
        let is_domain = self.host.contains('.') && !self.host.contains(".com-");
        !self.is_web() && !is_domain && self.host != "localhost"
    }

    pub(crate) fn is_web(&self) -> bool {
        matches!(self.url.scheme(), "http" | "https")
    }

    /// Where the host's web pages are. The port of an SSH address says nothing about that.
    pub(crate) fn web_origin(&self) -> String {
        if self.is_web() && self.url.port().is_some() {
            return self.url.origin().ascii_serialization();
        }
        format!("https://{}", self.host)
    }

    pub(crate) fn path(&self) -> &str {
        self.url.path().trim_matches('/')
    }
}
