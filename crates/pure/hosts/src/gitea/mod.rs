//! Gitea, and Forgejo, which is a fork of it with the same API.

mod checks;
mod issues;
mod labels;
mod pulls;

use qarail_tracker::ProjectKey;
use serde::Deserialize;
use serde_json::json;

use crate::error::Result;
use crate::{Api, CodeHost, HostError, Request, Vendor};

/// Gitea and Forgejo.
pub static GITEA: CodeHost = CodeHost {
    vendor: Vendor {
        name: "Gitea",
        headers: &[("accept", "application/json")],
        token_variable: "GITEA_TOKEN",
        token_variables: |_| &["GITEA_TOKEN", "FORGEJO_TOKEN"],
        token_command: &[],
        login_remedy: "ask the operator for a fresh token in `GITEA_TOKEN`, with the scopes \
                       `write:issue` and `write:repository`",
    },
    backend: "gitea",
    api_path: "/api/v1",
    public_api: None,
    own_api: |_| None,
    host_words: &["gitea", "forgejo", "codeberg"],
    greeting: ("version", &[r#"{"version":"#, "Only signed in user is allowed"]),
    has_subgroups: false,
    templates: &[".forgejo/pull_request_template.md", ".gitea/pull_request_template.md"],
    tracker: |api| Box::new(issues::Issues { api }),
    forge: |api, repository| Box::new(pulls::Pulls { api, repository }),
};

fn full_pages(request: Request) -> Request {
    request.with_query("limit", "50")
}

/// Fails unless the token may create something at `list`.
///
/// A token cannot read its own scopes. So this posts an empty object, which can create nothing: Gitea
/// finds fault with the content only after it has checked every right.
async fn check_may_create(api: &Api, list: Request) -> Result<()> {
    match api.send(list.post(json!({}))).await {
        Ok(_) | Err(HostError::Refused(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct Repository {
    private: bool,
    archived: bool,
    empty: bool,
    has_issues: bool,
    has_pull_requests: bool,
    permissions: Permissions,
}

#[derive(Deserialize)]
struct Permissions {
    push: bool,
}

impl Repository {
    async fn read(api: &Api, name: &ProjectKey) -> Result<Self> {
        api.ask(api.in_repository(name, &[])).await
    }

    async fn read_for_writing(api: &Api, name: &ProjectKey) -> Result<Self> {
        let repository = Self::read(api, name).await?;
        if repository.archived {
            return Err(HostError::not_ready(name, "is archived"));
        }
        Ok(repository)
    }
}

/// A comment on an issue or a pull request, or on a line in a review.
#[derive(Deserialize)]
struct Note {
    user: Option<User>,
    created_at: jiff::Timestamp,
    body: String,
    path: Option<String>,
    /// The line in the new file, or 0 for one that was removed.
    position: Option<u64>,
}
