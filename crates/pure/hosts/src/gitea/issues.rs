//! Issues on Gitea. A project is a repository.

use async_trait::async_trait;
use jiff::Timestamp;
use qarail_forge::inert;
use qarail_tracker::{Event, Filing, Link, ProjectKey, Status, Ticket, TicketKey};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::labels::{Label, Lookup};
use super::{Note, Repository, User, check_may_create, full_pages};
use crate::error::Result;
use crate::tracker::issue::{
    self, Blocking, LABELS_DROPPED, NewIssue, Relabelling, plain_state, state_name,
};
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

    async fn add_label(&self, key: &TicketKey, name: String) -> Result<()> {
        let Lookup { mut ids, missing } = self.look_up(key.project(), vec![name]).await?;
        for name in missing {
            ids.push(self.make_label(key.project(), &name).await?);
        }
        self.api.send(self.in_issue(key, &["labels"]).post(json!({"labels": ids}))).await?;
        Ok(())
    }

    async fn remove_labels(&self, key: &TicketKey, names: &[String]) -> Result<()> {
        let issue: Issue = self.api.ask(self.in_issue(key, &[])).await?;
        for label in issue.labels.iter().flatten() {
            if names.contains(&label.name) {
                let request = self.in_issue(key, &["labels", &label.id.to_string()]);
                self.api.send(request.delete()).await?;
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Tracker for Issues {
    fn name(&self) -> String {
        format!("gitea {}", self.api.site)
    }

    async fn ticket(&self, key: &TicketKey) -> Result<Ticket> {
        let issue: Issue = match self.api.ask(self.in_issue(key, &[])).await {
            // Whoever can list a repository's issues can see each of them.
            Err(HostError::NotFound(_)) => {
                self.list(key.project(), &Selection::default()).first().await?;
                return Err(HostError::Gone(format!("there is no `{key}`")));
            }
            issue => issue?,
        };
        issue.into_ticket(key.project()).ok_or_else(|| HostError::NotFound(key.to_string()))
    }

    async fn comments(&self, key: &TicketKey) -> Result<Vec<Event>> {
        let event = |note: Note| {
            Some(Event::comment(note.created_at, note.user.map(|user| user.login), note.body))
        };
        // They come whole, however many there are.
        self.api.pages(self.in_issue(key, &["comments"]), event).first().await
    }

    /// The label is left to the caller. Gitea's filter misses issues once two labels share a name.
    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages<'_, Ticket> {
        let mut request = full_pages(self.api.in_repository(project, &["issues"]))
            .with_query("type", "issues")
            .with_query("state", selection.is_open.map_or("all", state_name));
        if let Some(words) = &selection.words {
            request = request.with_query("q", words);
        }
        if let Some(since) = selection.since {
            request = request.with_query("since", &format!("{since:.0}"));
        }
        let project = project.clone();
        self.api.pages(request, move |issue: Issue| issue.into_ticket(&project))
    }

    async fn check_private(&self, project: &ProjectKey) -> Result<()> {
        if Repository::read(&self.api, project).await?.private {
            return Ok(());
        }
        Err(HostError::NotPrivate(project.clone()))
    }

    async fn check_filing(&self, project: &ProjectKey) -> Result<Vec<String>> {
        let repository = Repository::read_for_writing(&self.api, project).await?;
        if !repository.has_issues {
            return Err(HostError::not_ready(project, "has its issues switched off"));
        }
        check_may_create(&self.api, self.api.in_repository(project, &["issues"])).await?;
        Ok(issue::label_warnings(project, repository.permissions.push))
    }

    async fn prepare(&self, filing: &Filing, _: &[Attachment]) -> Result<Creation> {
        let NewIssue { title, body, labels } = NewIssue::new(self, filing, Vec::new());
        let Lookup { ids, missing } = self.look_up(&filing.draft.project, labels).await?;
        let issue = json!({"title": title, "body": body, "labels": ids});
        Ok(Creation { new_labels: missing, ..Creation::new(filing, issue) })
    }

    async fn create(&self, creation: Creation) -> Result<Created> {
        let Creation { project, mut body, new_labels, mut warnings } = creation;
        let mut ids = body["labels"].as_array().cloned().unwrap_or_default();
        for name in new_labels {
            match self.make_label(&project, &name).await {
                Ok(id) => ids.push(id.into()),
                Err(error) => {
                    warnings.push(format!("the label `{name}` could not be made: {error}"));
                    break;
                }
            }
        }
        let has_labels = !ids.is_empty();
        body["labels"] = ids.into();

        let request = self.api.in_repository(&project, &["issues"]).post(body);
        let issue: Issue = self.api.ask(request).await?;
        if has_labels && issue.labels.is_none_or(|labels| labels.is_empty()) {
            warnings.push(LABELS_DROPPED.to_owned());
        }
        Ok(Created { key: project.ticket(issue.number), url: issue.html_url, warnings })
    }

    async fn attach(&self, key: &TicketKey, mut file: Attachment) -> Result<()> {
        let request = self.in_issue(key, &["assets"]);
        // Each server has its own list of the extensions that it takes.
        match self.api.send(request.clone().upload("attachment", file.clone())).await {
            Err(HostError::Refused(_)) => file.name.push_str(".txt"),
            sent => return sent.map(drop),
        }
        self.api.send(request.upload("attachment", file)).await?;
        Ok(())
    }

    async fn comment(&self, key: &TicketKey, markdown: &str) -> Result<()> {
        let request = self.in_issue(key, &["comments"]).post(json!({"body": inert(markdown)}));
        self.api.send(request).await?;
        Ok(())
    }

    async fn send_move(&self, ticket: &Ticket, status: Status) -> Result<()> {
        let key = &ticket.key;
        let Relabelling { add, remove } =
            Relabelling::new(ticket, status, plain_state(status.is_open()));
        if let Some(label) = &add {
            self.add_label(key, label.clone()).await?;
        }
        if ticket.status.is_open() != status.is_open() {
            let change = json!({"state": state_name(status.is_open())});
            let changed = self.api.send(self.in_issue(key, &[]).patch(change)).await;
            // Gitea refuses to close an issue that is blocked. The label would count once it is closed.
            if let (Err(HostError::Refused(_)), Some(label)) = (&changed, add) {
                self.remove_labels(key, &[label]).await?;
            }
            changed?;
        }
        if !remove.is_empty() {
            self.remove_labels(key, &remove).await?;
        }
        Ok(())
    }

    /// Adds a dependency if the link is about blocking. Links are read back from comments alone.
    async fn send_link(&self, key: &TicketKey, link: &Link) -> Result<bool> {
        let Some(Blocking { blocked, blocker }) = Blocking::of(key, link) else { return Ok(false) };
        let request = self.in_issue(blocked, &["dependencies"]);
        // Gitea fails on a dependency that is there already.
        let blocker: Issue = self.api.ask(self.in_issue(blocker, &[])).await?;
        let mut known = self.api.pages(full_pages(request.clone()), |issue: Issue| Some(issue.id));
        match known.all().await {
            Ok(ids) if !ids.contains(&blocker.id) => {}
            // A repository may have its dependencies switched off.
            Ok(_) | Err(HostError::NotFound(_)) => return Ok(false),
            Err(error) => return Err(error),
        }
        let Some(Home { owner, name }) = blocker.repository else { return Ok(false) };
        let dependency = json!({"owner": owner, "repo": name, "index": blocker.number});
        self.api.send(request.post(dependency)).await?;
        Ok(false)
    }
}

#[derive(Deserialize)]
struct Issue {
    id: u64,
    number: u64,
    title: String,
    body: Option<String>,
    state: String,
    labels: Option<Vec<Label>>,
    html_url: String,
    user: Option<User>,
    created_at: Timestamp,
    updated_at: Timestamp,
    repository: Option<Home>,
    pull_request: Option<IgnoredAny>,
}

/// The repository of an issue, by the name that it has now.
#[derive(Deserialize)]
struct Home {
    owner: String,
    name: String,
}

impl Issue {
    /// `None` for a pull request, which has its number among those of the issues.
    fn into_ticket(self, project: &ProjectKey) -> Option<Ticket> {
        if self.pull_request.is_some() {
            return None;
        }
        let issue = issue::Issue {
            key: project.ticket(self.number),
            title: self.title,
            body: self.body,
            state: plain_state(self.state == "open"),
            labels: self.labels.into_iter().flatten().map(|label| label.name).collect(),
            url: self.html_url,
            author: self.user.map(|user| user.login),
            created_at: self.created_at,
            updated_at: self.updated_at,
        };
        Some(issue.into())
    }
}
