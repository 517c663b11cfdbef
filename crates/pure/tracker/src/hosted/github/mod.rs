//! GitHub Issues, through the REST API. A project is a repository.

mod create;
mod status;

use jiff::SignedDuration;
use qarail_forge::inert;
use serde_json::{Value, json};
use url::Url;

use super::error::Result;
use super::pages::{PAGE, Pages, Paging};
use super::reply::{items, text, time};
use super::{HostedError, Request, Runner, Selection};
use crate::text::head;
use crate::{Event, Filing, Link, LinkType, ProjectKey, Ticket, TicketKey, tags};

pub(super) const LOGIN: &str =
    "ask the operator for a fresh token in `GITHUB_TOKEN`, or to run `gh auth login`";

const HEADERS: &[(&str, &str)] =
    &[("accept", "application/vnd.github+json"), ("x-github-api-version", "2022-11-28")];
const MAX_LABEL: usize = 50;
/// Of GitHub's 65,536 characters, the rest is for the evidence and the footer.
const MAX_TEXT: usize = 36_000;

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

    fn repository(&self, project: &ProjectKey, path: &[&str]) -> Request {
        let (owner, name) = project.repository().unwrap_or_default();
        Request::get(&self.api, &[&["repos", owner, name], path].concat(), HEADERS)
    }

    fn below(&self, key: &TicketKey, path: &[&str]) -> Request {
        self.repository(key.project(), &[&["issues", &key.number().to_string()], path].concat())
    }

    pub(super) fn issue(&self, key: &TicketKey) -> Request {
        self.below(key, &[])
    }

    pub(super) fn fits(&self, markdown: &str) -> bool {
        inert(markdown).chars().count() <= MAX_TEXT
    }

    pub(super) fn echo(&self, markdown: &str) -> String {
        inert(markdown)
    }

    /// An internal repository says that it is private, and a whole enterprise can read it.
    pub(super) async fn check_private(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
    ) -> Result<()> {
        let repository = runner.send(self.repository(project, &[])).await?.json;
        if repository["private"] == true && repository["visibility"] != "internal" {
            return Ok(());
        }
        Err(HostedError::NotPrivate(project.clone()))
    }

    pub(super) fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages {
        let state = selection.is_open.map(|is_open| if is_open { "open" } else { "closed" });
        if let Some(words) = &selection.words {
            let state = state.map(|state| format!(" state:{state}")).unwrap_or_default();
            let request = Request::get(&self.api, &["search", "issues"], HEADERS)
                .with("q", &format!("repo:{project} is:issue{state} in:title,body \"{words}\""));
            return Pages::new(full(request.with("sort", "created")), Paging::Link, "/items");
        }
        let mut request =
            self.repository(project, &["issues"]).with("state", state.unwrap_or("all"));
        if !selection.labels.is_empty() {
            let labels: Vec<_> = selection.labels.iter().map(|it| label(it)).collect();
            request = request.with("labels", &labels.join(","));
        }
        Pages::new(full(request), Paging::Link, "")
    }

    /// The plain list, which unlike the search does not lag, from shortly before the filing on.
    pub(super) fn places_to_look(&self, filing: &Filing) -> Vec<Pages> {
        const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);
        let since = filing.started_at.checked_sub(CLOCK_SKEW).unwrap_or_default();
        let request = self.repository(&filing.draft.project, &["issues"]).with("state", "all");
        vec![Pages::new(full(request.with("since", &format!("{since:.0}"))), Paging::Link, "")]
    }

    /// `None` for a pull request, which GitHub lists among the issues.
    pub(super) fn ticket(&self, project: &ProjectKey, issue: &Value) -> Result<Option<Ticket>> {
        if issue["pull_request"].is_object() {
            return Ok(None);
        }
        let number = issue["number"].as_u64().filter(|_| issue["state"].is_string());
        let number =
            number.ok_or(HostedError::Unreadable("an issue lacks its number or its state"))?;
        let name = |label: &Value| text(label.get("name").unwrap_or(label)).to_owned();
        let mut labels: Vec<_> = items(&issue["labels"]).iter().map(name).collect();
        labels.sort();
        let (body, hidden_tags) = create::split_tags(text(&issue["body"]));
        let mut ticket = Ticket {
            title: text(&issue["title"]).to_owned(),
            body: body.to_owned(),
            status: status::read(text(&issue["state"]), text(&issue["state_reason"]), &labels),
            url: issue["html_url"].as_str().map(str::to_owned),
            reporter: issue["user"]["login"].as_str().map(str::to_owned),
            updated_at: time(&issue["updated_at"]),
            ..Ticket::blank(project.ticket(number), time(&issue["created_at"]))
        };
        tags::read(&[hidden_tags, labels.clone()].concat(), &mut ticket);
        Ok(Some(Ticket { labels, ..ticket }))
    }

    pub(super) async fn comments(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
    ) -> Result<Vec<Event>> {
        let pages = Pages::new(full(self.below(key, &["comments"])), Paging::Link, "");
        let event = |comment: &Value| Event {
            at: time(&comment["created_at"]),
            status: None,
            by: comment["user"]["login"].as_str().map(str::to_owned),
            comment: text(&comment["body"]).to_owned(),
        };
        Ok(pages.all(runner).await?.iter().map(event).collect())
    }

    pub(super) fn comment(&self, key: &TicketKey, markdown: &str) -> Request {
        self.below(key, &["comments"]).post(json!({"body": inert(markdown)}))
    }

    /// Adds a dependency for a link that is one. Returns `false`: a comment records every link.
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
        let request = self.below(blocked, &["dependencies", "blocked_by"]);
        match runner.send(request.post(json!({"issue_id": id}))).await {
            // It is there already, or this server has no dependencies.
            Ok(_) | Err(HostedError::Refused(_) | HostedError::NotFound(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

fn full(request: Request) -> Request {
    request.with("per_page", &PAGE.to_string())
}

/// `name` as GitHub takes it. A comma would split it in a filter.
fn label(name: &str) -> String {
    head(name, MAX_LABEL).replace(',', "-")
}
