//! GitHub, GitHub Enterprise Server and GitHub Enterprise Cloud, through the REST API.

mod refusal;
mod replies;

use http::Method;
use serde_json::json;
use url::Url;

use crate::{Check, Comment, Exchange, FilePatch, Forge, ForgeError, Proposal, PullRequest};

const PUBLIC_HOST: &str = "github.com";
const FULL_PAGES: (&str, &str) = ("per_page", "100");

/// A repository on GitHub.
#[derive(Debug, Clone)]
pub struct GitHub {
    api: Url,
    owner: String,
    name: String,
}

impl GitHub {
    /// The repository that the settings name. What they leave out is taken from the first of the
    /// remote's `urls` that has a host.
    pub fn locate(
        api: Option<Url>,
        repository: Option<&str>,
        urls: &[String],
    ) -> Result<Self, ForgeError> {
        let remote = urls.iter().find_map(|url| remote_url(url));
        let repository = repository.or(remote.as_ref().map(Url::path));
        let repository = repository.ok_or(ForgeError::UnknownRepository)?;
        let path = repository.trim().trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        let (owner, name) = match path.split_once('/') {
            Some((owner, name)) if is_name(owner) && is_name(name) => (owner, name),
            _ => return Err(ForgeError::BadRepository(repository.to_owned())),
        };
        let api = api.or_else(|| api_url(remote.as_ref())).ok_or(ForgeError::Unsendable)?;
        Ok(Self { api, owner: owner.to_owned(), name: name.to_owned() })
    }

    fn get<T>(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        read: fn(&[u8]) -> Result<T, ForgeError>,
    ) -> Exchange<T> {
        let mut url = self.api.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(["repos", &self.owner, &self.name]).extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Exchange::get(url, read, refusal::read)
            .header("accept", "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28")
    }
}

fn is_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        && !matches!(name, "" | "." | "..")
}

/// A remote's address as a URL, unless it is a folder.
fn remote_url(address: &str) -> Option<Url> {
    let url = match address.split_once(':') {
        // The short form for SSH, as in `git@host:owner/name`.
        Some((host, path)) if !path.starts_with("//") && !host.contains('/') => {
            Url::parse(&format!("ssh://{host}/{path}"))
        }
        _ => Url::parse(address),
    };
    url.ok().filter(|url| url.host_str().is_some())
}

/// The API of the GitHub that hosts `remote`, or without one that of github.com.
fn api_url(remote: Option<&Url>) -> Option<Url> {
    let host = remote.and_then(Url::host_str).unwrap_or(PUBLIC_HOST).to_ascii_lowercase();
    let port = remote.filter(|url| url.scheme() == "https").and_then(Url::port);
    // A name without a dot, or one like `github.com-work`, is an alias from an SSH config.
    let is_alias = remote.is_some_and(|url| url.scheme() == "ssh")
        && (!host.contains('.') || host.starts_with("github.com-"));
    let api = match host.trim_start_matches("ssh.").trim_start_matches("www.") {
        host if host == PUBLIC_HOST || is_alias => format!("https://api.{PUBLIC_HOST}"),
        host if host.ends_with(".ghe.com") => format!("https://api.{host}"),
        _ => format!("https://{host}:{}/api/v3", port.unwrap_or(443)),
    };
    api.parse().ok()
}

impl Forge for GitHub {
    fn host(&self) -> &str {
        let host = self.api.host_str().unwrap_or_default();
        host.strip_prefix("api.").unwrap_or(host)
    }

    fn open(&self, proposal: &Proposal) -> Exchange<PullRequest> {
        let Proposal { title, body, branch, base, draft } = proposal;
        let json =
            json!({"title": title, "body": body, "head": branch, "base": base, "draft": draft});
        self.get(&["pulls"], &[], replies::pull_request).send(Method::POST, &json)
    }

    fn edit(&self, number: u64, title: Option<&str>, body: &str) -> Exchange<PullRequest> {
        let json = match title {
            Some(title) => json!({"title": title, "body": body}),
            None => json!({"body": body}),
        };
        self.pull_request(number).send(Method::PATCH, &json)
    }

    fn find(&self, branch: &str) -> Exchange<Vec<PullRequest>> {
        let head = format!("{}:{branch}", self.owner);
        self.get(&["pulls"], &[("state", "open"), ("head", &head)], replies::pull_requests)
    }

    fn pull_request(&self, number: u64) -> Exchange<PullRequest> {
        self.get(&["pulls", &number.to_string()], &[], replies::pull_request)
    }

    fn diff(&self, number: u64) -> Exchange<Vec<FilePatch>> {
        let exchange = self.get(&["pulls", &number.to_string()], &[], replies::diff);
        exchange.header("accept", "application/vnd.github.diff")
    }

    fn files(&self, number: u64) -> Exchange<Vec<FilePatch>> {
        self.get(&["pulls", &number.to_string(), "files"], &[FULL_PAGES], replies::files)
    }

    fn checks(&self, commit: &str) -> Vec<Exchange<Vec<Check>>> {
        vec![
            self.get(&["commits", commit, "check-runs"], &[FULL_PAGES], replies::check_runs),
            self.get(&["commits", commit, "status"], &[FULL_PAGES], replies::statuses),
        ]
    }

    fn log(&self, job: u64) -> Exchange<String> {
        let path = ["actions", "jobs", &job.to_string(), "logs"];
        self.get(&path, &[], |log| Ok(String::from_utf8_lossy(log).into_owned()))
    }

    fn comments(&self, number: u64) -> Vec<Exchange<Vec<Comment>>> {
        let number = number.to_string();
        vec![
            self.get(&["pulls", &number, "reviews"], &[FULL_PAGES], replies::comments),
            self.get(&["pulls", &number, "comments"], &[FULL_PAGES], replies::comments),
            self.get(&["issues", &number, "comments"], &[FULL_PAGES], replies::comments),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_api_follows_from_the_remote() {
        for (remote, api, host) in [
            ("git@github.com:shop/api.git", "https://api.github.com", "github.com"),
            ("ssh://git@ssh.github.com:443/shop/api", "https://api.github.com", "github.com"),
            ("git@work:shop/api.git", "https://api.github.com", "github.com"),
            ("https://u:p@GitHub.com/shop/api/", "https://api.github.com", "github.com"),
            ("https://acme.ghe.com/shop/api.git", "https://api.acme.ghe.com", "acme.ghe.com"),
            ("https://git.test:8443/shop/api", "https://git.test:8443/api/v3", "git.test"),
            ("ssh://git@git.test:22/shop/api.git", "https://git.test/api/v3", "git.test"),
        ] {
            let github = GitHub::locate(None, None, &["/a/folder".into(), remote.into()]).unwrap();
            let request = github.pull_request(1).request(None).unwrap();
            assert_eq!(request.uri().to_string(), format!("{api}/repos/shop/api/pulls/1"));
            assert_eq!(github.host(), host);
        }
    }

    #[test]
    fn a_repository_is_two_plain_names() {
        for bad in ["shop", "shop/api/x", "../api", "shop/a?b"] {
            let error = GitHub::locate(None, Some(bad), &[]).unwrap_err();
            assert_eq!(error, ForgeError::BadRepository(bad.into()));
        }
        let error = GitHub::locate(None, None, &["/a/folder".into()]).unwrap_err();
        assert_eq!(error, ForgeError::UnknownRepository);
    }
}
