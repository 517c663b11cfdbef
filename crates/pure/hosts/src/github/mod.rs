//! GitHub, GitHub Enterprise Server and GitHub Enterprise Cloud, through the REST API.

mod checks;
mod evidence;
mod issues;
mod pulls;

use qarail_tracker::ProjectKey;
use serde::Deserialize;

use crate::error::Result;
use crate::{Api, CodeHost, HostError, Remote, Request, Site, Vendor};

const PUBLIC_HOST: &str = "github.com";
const PUBLIC_API: &str = "https://api.github.com";
/// Enterprise Cloud gives each customer a host that ends so.
const CLOUD_DOMAIN: &str = ".ghe.com";

/// GitHub in all its editions.
pub static GITHUB: CodeHost = CodeHost {
    vendor: Vendor {
        name: "GitHub",
        headers: &[
            ("accept", "application/vnd.github+json"),
            ("x-github-api-version", "2022-11-28"),
        ],
        token_variable: "GITHUB_TOKEN",
        token_variables,
        token_command: &["gh", "auth", "token", "--hostname"],
        login_remedy: "ask the operator for a fresh token in `GITHUB_TOKEN`, or to run \
                       `gh auth login`; for an Enterprise Server, it is `GH_ENTERPRISE_TOKEN`",
    },
    backend: "github",
    api_path: "/api/v3",
    public_api: Some(PUBLIC_API),
    own_api,
    host_words: &["github", CLOUD_DOMAIN],
    greeting: ("meta", &["verifiable_password_authentication", "Must authenticate to access"]),
    has_subgroups: false,
    templates: &[],
    tracker: |api| Box::new(issues::Issues { api }),
    forge: |api, repository| Box::new(pulls::Pulls { api, repository }),
};

/// As in the `gh` program, `GITHUB_TOKEN` is for GitHub's own services. It goes to an Enterprise
/// Server only if the operator has named that server.
fn token_variables(site: &Site) -> &'static [&'static str] {
    if site.host() == PUBLIC_HOST || site.host().ends_with(CLOUD_DOMAIN) {
        &["GITHUB_TOKEN", "GH_TOKEN"]
    } else if site.is_named {
        &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITHUB_TOKEN", "GH_TOKEN"]
    } else {
        &["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"]
    }
}

fn own_api(remote: &Remote) -> Option<String> {
    let host = remote.host().trim_start_matches("ssh.").trim_start_matches("www.");
    if host == PUBLIC_HOST || remote.is_alias() {
        return Some(PUBLIC_API.to_owned());
    }
    if host.ends_with(CLOUD_DOMAIN) { Some(format!("https://api.{host}")) } else { None }
}

fn full_pages(request: Request) -> Request {
    request.with_query("per_page", "100")
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Repository {
    full_name: String,
    private: bool,
    visibility: String,
    archived: bool,
    has_issues: Option<bool>,
    /// The rights of the token's owner. For the token of an app, all are false.
    permissions: Option<Permissions>,
}

#[derive(Deserialize)]
struct Permissions {
    #[serde(default)]
    pull: bool,
    push: bool,
}

impl Repository {
    async fn read(api: &Api, name: &ProjectKey) -> Result<Self> {
        api.ask(api.in_repository(name, &[])).await
    }

    /// The repository `name`, unless something shows that the token cannot write there.
    async fn read_for_writing(api: &Api, name: &ProjectKey) -> Result<Self> {
        let reply = api.send(api.in_repository(name, &[])).await?;
        let repository: Self = reply.json()?;
        if repository.archived {
            return Err(HostError::not_ready(name, "is archived"));
        }
        // Only a classic token lists its scopes.
        if let Some(scopes) = reply.header("x-oauth-scopes")
            && !scopes.is_empty()
            && !scopes.split(',').any(|scope| matches!(scope.trim(), "repo" | "public_repo"))
        {
            return Err(HostError::Forbidden("it needs the scope `repo`".to_owned()));
        }
        Ok(repository)
    }

    fn denies_push(&self) -> bool {
        self.permissions.as_ref().is_some_and(|rights| rights.pull && !rights.push)
    }
}
