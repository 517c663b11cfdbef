//! GitLab, on GitLab.com or self-managed.

mod checks;
mod issues;
mod merge_requests;
mod project;

use jiff::Timestamp;
use qarail_tracker::ProjectKey;
use serde::Deserialize;

use crate::error::Result;
use crate::{Api, CodeHost, HostError, Remote, Reply, Request, Vendor};

const PUBLIC_API: &str = "https://gitlab.com/api/v4";

/// GitLab.
pub static GITLAB: CodeHost = CodeHost {
    vendor: Vendor {
        name: "GitLab",
        headers: &[("accept", "application/json")],
        token_variable: "GITLAB_TOKEN",
        token_variables: |_| &["GITLAB_TOKEN"],
        token_command: &[],
        login_remedy: "ask the operator for a fresh token in `GITLAB_TOKEN`, with the scope `api`",
    },
    backend: "gitlab",
    api_path: "/api/v4",
    public_api: Some(PUBLIC_API),
    own_api,
    host_words: &["gitlab"],
    greeting: ("metadata", &["401 Unauthorized"]),
    has_subgroups: true,
    templates: &[".gitlab/merge_request_templates/default.md"],
    tracker: |api| Box::new(issues::Issues { api }),
    forge: |api, project| Box::new(merge_requests::MergeRequests { api, project }),
};

fn own_api(remote: &Remote) -> Option<String> {
    let host = remote.host().trim_start_matches("altssh.").trim_start_matches("www.");
    let is_public = host == "gitlab.com" || (remote.is_alias() && host.starts_with("gitlab.com-"));
    if is_public { Some(PUBLIC_API.to_owned()) } else { None }
}

/// The `project` is its number, or its whole path, which becomes one segment.
fn in_project(api: &Api, project: &str, path: &[&str]) -> Request {
    api.get(&[&["projects", project], path].concat())
}

fn full_pages(request: Request) -> Request {
    request.with_query("per_page", "100")
}

/// Sends a write to `path` in `project`, which `complete` gives its method and its body.
async fn write(
    api: &Api,
    project: &ProjectKey,
    path: &[&str],
    complete: impl Fn(Request) -> Request,
) -> Result<Reply> {
    match api.send(complete(in_project(api, project.as_str(), path))).await {
        // A project that has moved redirects a read, and refuses a write. Its number stays.
        Err(HostError::NotAllowed(_)) => {
            let number = project::Project::read(api, project).await?.id.to_string();
            api.send(complete(in_project(api, &number, path))).await
        }
        sent => sent,
    }
}

/// `text` with a space before each line that GitLab could run as a quick action, such as `/close`.
///
/// Code is no exception, since GitLab's Markdown ends a block in ways that others do not know.
fn without_quick_actions(text: &str) -> String {
    // GitLab drops every carriage return before it looks.
    let text = text.replace('\r', "");
    let mut safe = String::new();
    for line in text.split_inclusive('\n') {
        let name = line.strip_prefix('/').and_then(|rest| rest.split(char::is_whitespace).next());
        let is_word = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if name.is_some_and(|name| !name.is_empty() && is_word(name)) {
            // GitLab strips the text before it looks, so a space would not stay on the first line.
            safe.push(if safe.trim().is_empty() { qarail_markdown::WORD_JOINER } else { ' ' });
        }
        safe.push_str(line);
    }
    safe
}

#[derive(Deserialize)]
struct User {
    username: String,
}

/// A comment on an issue or a merge request, or an event that is listed among them.
#[derive(Deserialize)]
struct Note {
    author: Option<User>,
    created_at: Timestamp,
    body: String,
    #[serde(default)]
    system: bool,
    /// Whether only members may read it.
    #[serde(default)]
    internal: bool,
    /// The name of `internal` before GitLab 16.
    confidential: Option<bool>,
    position: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    new_path: Option<String>,
    new_line: Option<u64>,
}

impl Note {
    /// An internal note is left out, so that no agent repeats it in public.
    fn is_open_comment(&self) -> bool {
        !self.system && !self.internal && self.confidential != Some(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_could_be_a_quick_action_is_moved() {
        let text = "a\n/close\n\r/Label ~x\n```\n/usr/bin/env\n/merge\n```\n/ 2";
        let expected = "a\n /close\n /Label ~x\n```\n/usr/bin/env\n /merge\n```\n/ 2";
        assert_eq!(without_quick_actions(text), expected);
        assert_eq!(without_quick_actions("\n/close"), "\n\u{2060}/close");
    }
}
