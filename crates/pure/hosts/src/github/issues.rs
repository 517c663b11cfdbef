//! GitHub Issues. A project is a repository.

use async_trait::async_trait;
use jiff::Timestamp;
use qarail_forge::inert;
use qarail_tracker::{Event, Filing, Link, ProjectKey, Status, Ticket, TicketKey};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::{Repository, User, evidence, full_pages};
use crate::error::Result;
use crate::tracker::issue::{self, Blocking, LABELS_DROPPED, NewIssue, Relabelling, state_name};
use crate::tracker::whole;
use crate::{Api, Attachment, Created, Creation, HostError, Pages, Request, Selection, Tracker};

#[derive(Debug)]
pub(super) struct Issues {
    pub(super) api: Api,
}

impl Issues {
    fn in_issue(&self, key: &TicketKey, path: &[&str]) -> Request {
        let number = key.number().to_string();
        self.api.in_repository(key.project(), &[&["issues", &number], path].concat())
    }

    /// The issues that `request` lists, as tickets of `project`.
    fn tickets(&self, project: &ProjectKey, request: Request) -> Pages<'_, Ticket> {
        let project = project.clone();
        self.api.pages(full_pages(request), move |issue: Issue| issue.into_ticket(&project))
    }

    /// A search for the phrase `words`. The `repository` must be named as it is now.
    fn search(&self, repository: &str, state: Option<&str>, words: &str) -> Request {
        let state = state.map(|state| format!(" state:{state}")).unwrap_or_default();
        let query = format!("repo:{repository} is:issue{state} in:title,body \"{words}\"");
        self.api.get(&["search", "issues"]).with_query("q", &query).with_query("sort", "created")
    }

    async fn tagged_in(&self, project: &ProjectKey, name: &str, tag: &str) -> Result<Vec<Ticket>> {
        whole(self.tickets(project, self.search(name, None, tag)).at("/items")).await
    }
}

#[async_trait]
impl Tracker for Issues {
    fn name(&self) -> String {
        format!("github {}", self.api.site)
    }

    async fn ticket(&self, key: &TicketKey) -> Result<Ticket> {
        let reply = self.api.send(self.in_issue(key, &[])).await?;
        let issue: Issue = reply.json()?;
        let mut project = key.project().clone();
        // GitHub redirects if the repository was renamed, and also if the issue went to another.
        if reply.was_moved {
            let home =
                issue.home().ok_or(HostError::Redirected("to an issue with no repository"))?;
            let present_name = Repository::read(&self.api, &project).await?.full_name;
            if !home.as_str().eq_ignore_ascii_case(&present_name) {
                project = home;
            }
        }
        issue.into_ticket(&project).ok_or_else(|| HostError::NotFound(key.to_string()))
    }

    async fn comments(&self, key: &TicketKey) -> Result<Vec<Event>> {
        #[derive(Deserialize)]
        struct Comment {
            created_at: Timestamp,
            user: Option<User>,
            body: Option<String>,
        }
        let event = |Comment { created_at, user, body }| {
            Some(Event::comment(created_at, user.map(|user| user.login), body.unwrap_or_default()))
        };
        self.api.pages(full_pages(self.in_issue(key, &["comments"])), event).all().await
    }

    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages<'_, Ticket> {
        let state = selection.is_open.map(state_name);
        if let Some(words) = &selection.words {
            return self.tickets(project, self.search(project.as_str(), state, words)).at("/items");
        }
        let mut request = self
            .api
            .in_repository(project, &["issues"])
            .with_query("state", state.unwrap_or("all"));
        if let Some(label) = &selection.label {
            request = request.with_query("labels", &issue::label(label));
        }
        if let Some(since) = selection.since {
            request = request.with_query("since", &format!("{since:.0}"));
        }
        self.tickets(project, request)
    }

    /// GitHub finds a phrase, so it is asked for the tag itself.
    async fn tagged(&self, projects: &[ProjectKey], tag: &str) -> Result<Vec<Ticket>> {
        // A tag may come from an agent's query, and must not end the phrase.
        let tag = tag.replace(|c: char| !c.is_alphanumeric() && c != '-', " ");
        let mut tickets = Vec::new();
        for project in projects {
            tickets.extend(match self.tagged_in(project, project.as_str(), &tag).await {
                // A search does not follow a rename.
                Err(HostError::Refused(_)) => {
                    let present_name = Repository::read(&self.api, project).await?.full_name;
                    self.tagged_in(project, &present_name, &tag).await?
                }
                found => found?,
            });
        }
        Ok(tickets)
    }

    fn has_slow_index(&self) -> bool {
        true
    }

    /// Refuses an internal repository too: it says that it is private, but a whole enterprise can
    /// read it.
    async fn check_private(&self, project: &ProjectKey) -> Result<()> {
        let repository = Repository::read(&self.api, project).await?;
        if repository.private && repository.visibility != "internal" {
            return Ok(());
        }
        Err(HostError::NotPrivate(project.clone()))
    }

    async fn check_filing(&self, project: &ProjectKey) -> Result<Vec<String>> {
        let repository = Repository::read_for_writing(&self.api, project).await?;
        if repository.has_issues == Some(false) {
            return Err(HostError::not_ready(project, "has its issues switched off"));
        }
        Ok(issue::label_warnings(project, !repository.denies_push()))
    }

    async fn prepare(&self, filing: &Filing, evidence: &[Attachment]) -> Result<Creation> {
        let inlined = evidence::inline(&filing.draft, evidence);
        let NewIssue { title, body, labels } = NewIssue::new(self, filing, inlined.sections);
        let issue = json!({"title": title, "body": body, "labels": labels});
        Ok(Creation { warnings: inlined.warnings, ..Creation::new(filing, issue) })
    }

    async fn create(&self, creation: Creation) -> Result<Created> {
        let Creation { project, body, mut warnings, .. } = creation;
        let has_labels = body["labels"] != json!([]);
        let request = self.api.in_repository(&project, &["issues"]).post(body);
        let issue: Issue = self.api.ask(request).await?;
        if has_labels && issue.labels.is_empty() {
            warnings.push(LABELS_DROPPED.to_owned());
        }
        Ok(Created { key: project.ticket(issue.number), url: issue.html_url, warnings })
    }

    async fn attach(&self, _: &TicketKey, _: Attachment) -> Result<()> {
        Ok(())
    }

    async fn comment(&self, key: &TicketKey, markdown: &str) -> Result<()> {
        let request = self.in_issue(key, &["comments"]).post(json!({"body": inert(markdown)}));
        self.api.send(request).await?;
        Ok(())
    }

    /// Labels are added and removed singly: setting them all would undo what people did meanwhile.
    async fn send_move(&self, ticket: &Ticket, status: Status) -> Result<()> {
        let key = &ticket.key;
        let reason = match status {
            _ if status.is_open() => "reopened",
            Status::WontFix => "not_planned",
            Status::Duplicate => "duplicate",
            _ => "completed",
        };
        let changes_state = ticket.status.is_open() != status.is_open();
        let state = state(status.is_open(), Some(reason));
        let Relabelling { add, remove } = Relabelling::new(ticket, status, state);
        if let Some(label) = add {
            self.api.send(self.in_issue(key, &["labels"]).post(json!({"labels": [label]}))).await?;
        }
        for label in remove {
            self.api.send(self.in_issue(key, &["labels", &label]).delete()).await?;
        }
        if changes_state {
            let change = json!({"state": state_name(status.is_open()), "state_reason": reason});
            self.api.send(self.in_issue(key, &[]).patch(change)).await?;
        }
        Ok(())
    }

    /// Adds a dependency if the link is about blocking. Links are read back from comments alone.
    async fn send_link(&self, key: &TicketKey, link: &Link) -> Result<bool> {
        let Some(Blocking { blocked, blocker }) = Blocking::of(key, link) else { return Ok(false) };
        let blocker: Issue = self.api.ask(self.in_issue(blocker, &[])).await?;
        let request = self.in_issue(blocked, &["dependencies", "blocked_by"]);
        match self.api.send(request.post(json!({"issue_id": blocker.id}))).await {
            // It is there already, or this server has no dependencies.
            Ok(_) | Err(HostError::Refused(_) | HostError::NotFound(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

fn state(is_open: bool, reason: Option<&str>) -> Status {
    match reason {
        Some("not_planned") if !is_open => Status::WontFix,
        Some("duplicate") if !is_open => Status::Duplicate,
        _ => issue::plain_state(is_open),
    }
}

#[derive(Deserialize)]
struct Issue {
    id: u64,
    number: u64,
    title: String,
    body: Option<String>,
    state: String,
    state_reason: Option<String>,
    labels: Vec<Label>,
    html_url: String,
    repository_url: Option<String>,
    user: Option<User>,
    created_at: Timestamp,
    updated_at: Timestamp,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Label {
    Name(String),
    Whole { name: String },
}

impl Issue {
    /// The repository that it is in now.
    fn home(&self) -> Option<ProjectKey> {
        let (_, name) = self.repository_url.as_ref()?.split_once("/repos/")?;
        name.parse().ok()
    }

    /// `None` for a pull request, which GitHub lists among the issues.
    fn into_ticket(self, project: &ProjectKey) -> Option<Ticket> {
        if self.pull_request.is_some() {
            return None;
        }
        let names = self.labels.into_iter().map(|(Label::Name(name) | Label::Whole { name })| name);
        let issue = issue::Issue {
            key: project.ticket(self.number),
            title: self.title,
            body: self.body,
            state: state(self.state == "open", self.state_reason.as_deref()),
            labels: names.collect(),
            url: self.html_url,
            author: self.user.map(|user| user.login),
            created_at: self.created_at,
            updated_at: self.updated_at,
        };
        Some(issue.into())
    }
}
