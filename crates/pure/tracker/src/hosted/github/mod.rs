//! GitHub Issues, through the REST API. A project is a repository.

mod create;
mod status;

use jiff::SignedDuration;
use qarail_fault::first_chars;
use qarail_forge::inert;
use serde_json::{Value, json};
use url::Url;

use super::error::Result;
use super::pages::{PAGE_SIZE, Pages, Paging};
use super::reply::{items, text, time};
use super::search::Selection;
use super::{HostedError, Request, Runner};
use crate::{Event, Filing, Link, LinkType, ProjectKey, Ticket, TicketKey, tags};

pub(super) const LOGIN_REMEDY: &str =
    "ask the operator for a fresh token in `GITHUB_TOKEN`, or to run `gh auth login`";

const HEADERS: &[(&str, &str)] =
    &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];
const MAX_LABEL_CHARS: usize = 50;
/// Of GitHub's 65,536 characters, the rest is for the evidence and the footer.
const MAX_BODY_CHARS: usize = 36_000;

/// GitHub, GitHub Enterprise Server or GitHub Enterprise Cloud.
#[derive(Debug)]
pub struct GitHub {
    api: Url,
}

impl GitHub {
    /// The GitHub whose API is at `api`.
    pub fn new(api: Url) -> Self {
        Self { api }
    }

    pub(super) fn name(&self) -> String {
        format!("github {}", self.api.as_str().trim_end_matches('/'))
    }

    fn in_repository(&self, project: &ProjectKey, path: &[&str]) -> Request {
        let (owner, name) = project.repository().unwrap_or_default();
        Request::get(&self.api, &[&["repos", owner, name], path].concat(), HEADERS)
    }

    fn in_issue(&self, key: &TicketKey, path: &[&str]) -> Request {
        self.in_repository(key.project(), &[&["issues", &key.number().to_string()], path].concat())
    }

    pub(super) fn issue(&self, key: &TicketKey) -> Request {
        self.in_issue(key, &[])
    }

    pub(super) fn fits(&self, markdown: &str) -> bool {
        inert(markdown).chars().count() <= MAX_BODY_CHARS
    }

    pub(super) fn as_read_back(&self, markdown: &str) -> String {
        inert(markdown)
    }

    /// Refuses an internal repository too: it says that it is private, but a whole enterprise can
    /// read it.
    pub(super) async fn check_private(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
    ) -> Result<()> {
        let repository = runner.send(self.in_repository(project, &[])).await?.json;
        if repository["private"] == true && repository["visibility"] != "internal" {
            return Ok(());
        }
        Err(HostedError::NotPrivate(project.clone()))
    }

    pub(super) fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages {
        let state = selection.is_open.map(|is_open| if is_open { "open" } else { "closed" });
        if let Some(words) = &selection.words {
            let state = state.map(|state| format!(" state:{state}")).unwrap_or_default();
            let query = format!("repo:{project} is:issue{state} in:title,body \"{words}\"");
            let request = Request::get(&self.api, &["search", "issues"], HEADERS)
                .with_query("q", &query)
                .with_query("sort", "created");
            return pages(request, "/items");
        }
        let mut request =
            self.in_repository(project, &["issues"]).with_query("state", state.unwrap_or("all"));
        if !selection.labels.is_empty() {
            let labels: Vec<_> = selection.labels.iter().map(|name| github_label(name)).collect();
            request = request.with_query("labels", &labels.join(","));
        }
        pages(request, "")
    }

    /// Lists all issues from shortly before the filing on. Unlike GitHub's search, that does not lag.
    pub(super) fn marker_searches(&self, filing: &Filing) -> Vec<Pages> {
        const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);
        let since = filing.started_at.checked_sub(CLOCK_SKEW).unwrap_or_default();
        let request = self
            .in_repository(&filing.draft.project, &["issues"])
            .with_query("state", "all")
            .with_query("since", &format!("{since:.0}"));
        vec![pages(request, "")]
    }

    /// `None` for a pull request, which GitHub lists among the issues.
    pub(super) fn ticket(&self, project: &ProjectKey, issue: &Value) -> Result<Option<Ticket>> {
        if issue["pull_request"].is_object() {
            return Ok(None);
        }
        let (Some(number), Some(state)) = (issue["number"].as_u64(), issue["state"].as_str())
        else {
            return Err(HostedError::Unreadable("an issue lacks its number or its state"));
        };
        // A label comes as an object or as its name alone.
        let name = |label: &Value| text(label.get("name").unwrap_or(label)).to_owned();
        let mut labels: Vec<_> = items(&issue["labels"]).iter().map(name).collect();
        labels.sort();
        let (body, mut all_tags) = create::split_tags(text(&issue["body"]));
        all_tags.extend_from_slice(&labels);

        let mut ticket = Ticket {
            title: text(&issue["title"]).to_owned(),
            body: body.to_owned(),
            status: status::read(state, text(&issue["state_reason"]), &labels),
            url: issue["html_url"].as_str().map(str::to_owned),
            labels,
            reporter: issue["user"]["login"].as_str().map(str::to_owned),
            updated_at: time(&issue["updated_at"]),
            ..Ticket::blank(project.ticket(number), time(&issue["created_at"]))
        };
        tags::read(&all_tags, &mut ticket);
        Ok(Some(ticket))
    }

    pub(super) async fn comments(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
    ) -> Result<Vec<Event>> {
        let comments = pages(self.in_issue(key, &["comments"]), "").all(runner).await?;
        let event = |comment: &Value| Event {
            at: time(&comment["created_at"]),
            status: None,
            by: comment["user"]["login"].as_str().map(str::to_owned),
            comment: text(&comment["body"]).to_owned(),
        };
        Ok(comments.iter().map(event).collect())
    }

    pub(super) fn comment(&self, key: &TicketKey, markdown: &str) -> Request {
        self.in_issue(key, &["comments"]).post(json!({"body": inert(markdown)}))
    }

    /// Adds a dependency if the link is about blocking. Always returns `false`, since links are read
    /// back from comments alone.
    pub(super) async fn link(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
        link: &Link,
    ) -> Result<bool> {
        let (blocked, blocker) = match link.kind {
            LinkType::Blocks => (&link.to, key),
            LinkType::BlockedBy => (key, &link.to),
            _ => return Ok(false),
        };
        let id = runner.send(self.issue(blocker)).await?.json["id"].take();
        let request = self.in_issue(blocked, &["dependencies", "blocked_by"]);
        match runner.send(request.post(json!({"issue_id": id}))).await {
            // It is there already, or this server has no dependencies.
            Ok(_) | Err(HostedError::Refused(_) | HostedError::NotFound(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// The pages of `request`, whose items are at the JSON pointer `list`.
fn pages(request: Request, list: &'static str) -> Pages {
    Pages::new(request.with_query("per_page", &PAGE_SIZE.to_string()), Paging::Link, list)
}

/// `name` as GitHub takes it. A comma would split it in a filter.
fn github_label(name: &str) -> String {
    first_chars(name, MAX_LABEL_CHARS).replace(',', "-")
}
