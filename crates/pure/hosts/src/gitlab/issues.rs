//! Issues on GitLab.

use async_trait::async_trait;
use jiff::Timestamp;
use qarail_forge::inert;
use qarail_tracker::{Event, Filing, Link, LinkType, ProjectKey, Status, Ticket, TicketKey};
use serde::Deserialize;
use serde_json::{Value, json};

use super::project::Project;
use super::{Note, User, full_pages, in_project, without_quick_actions, write};
use crate::error::Result;
use crate::tracker::issue::{self, LABELS_DROPPED, NewIssue, Relabelling, plain_state};
use crate::{Api, Attachment, Created, Creation, HostError, Pages, Request, Selection, Tracker};

/// The files that GitLab may serve with no login, even from a private project.
const PICTURES: [&str; 9] = ["png", "jpg", "jpeg", "gif", "bmp", "tiff", "ico", "webp", "svg"];

#[derive(Debug)]
pub(super) struct Issues {
    pub(super) api: Api,
}

impl Issues {
    fn in_issue(&self, key: &TicketKey, path: &[&str]) -> Request {
        let number = key.number().to_string();
        in_project(&self.api, key.project().as_str(), &[&["issues", &number], path].concat())
    }

    async fn post(&self, key: &TicketKey, list: &str, body: Value) -> Result<()> {
        let path = ["issues", &key.number().to_string(), list];
        write(&self.api, key.project(), &path, |request| request.post(body.clone())).await?;
        Ok(())
    }
}

#[async_trait]
impl Tracker for Issues {
    fn name(&self) -> String {
        format!("gitlab {}", self.api.site)
    }

    fn as_read_back(&self, markdown: &str) -> String {
        without_quick_actions(&inert(markdown))
    }

    async fn ticket(&self, key: &TicketKey) -> Result<Ticket> {
        match self.api.ask::<Issue>(self.in_issue(key, &[])).await {
            // A confidential issue is hidden only from those who may not manage issues.
            Err(error @ HostError::NotFound(_)) => {
                let project = Project::read(&self.api, key.project()).await?;
                if project.may_label() && project.issues_enabled != Some(false) {
                    return Err(HostError::Gone(format!("there is no `{key}`")));
                }
                Err(error)
            }
            issue => Ok(issue?.into_ticket(key.project())),
        }
    }

    async fn comments(&self, key: &TicketKey) -> Result<Vec<Event>> {
        let event = |note: Note| {
            if !note.is_open_comment() {
                return None;
            }
            Some(Event::comment(note.created_at, note.author.map(|it| it.username), note.body))
        };
        let request = full_pages(self.in_issue(key, &["notes"])).with_query("sort", "desc");
        let mut comments = self.api.pages(request, event).all().await?;
        comments.reverse();
        Ok(comments)
    }

    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages<'_, Ticket> {
        let mut request = full_pages(in_project(&self.api, project.as_str(), &["issues"]));
        if let Some(is_open) = selection.is_open {
            request = request.with_query("state", if is_open { "opened" } else { "closed" });
        }
        if let Some(label) = &selection.label {
            request = request.with_query("labels", &issue::label(label));
        }
        if let Some(words) = &selection.words {
            request = request.with_query("search", words);
        }
        if let Some(since) = selection.since {
            request = request.with_query("updated_after", &format!("{since:.0}"));
        }
        let project = project.clone();
        self.api.pages(request, move |issue: Issue| Some(issue.into_ticket(&project)))
    }

    /// A confidential issue would not do: in a public project, anyone may fetch its uploads.
    async fn check_private(&self, project: &ProjectKey) -> Result<()> {
        if Project::read(&self.api, project).await?.is_private() {
            return Ok(());
        }
        Err(HostError::NotPrivate(project.clone()))
    }

    async fn check_filing(&self, project: &ProjectKey) -> Result<Vec<String>> {
        let settings = Project::read_for_writing(&self.api, project).await?;
        if settings.issues_enabled == Some(false) {
            return Err(HostError::not_ready(project, "has its issues switched off"));
        }
        Ok(issue::label_warnings(project, settings.may_label() || settings.has_unseen_role()))
    }

    async fn prepare(&self, filing: &Filing, _: &[Attachment]) -> Result<Creation> {
        let NewIssue { title, body, labels } = NewIssue::new(self, filing, Vec::new());
        let issue = json!({
            "title": title,
            "description": without_quick_actions(&body),
            "labels": labels,
            "confidential": filing.draft.restricted,
        });
        Ok(Creation::new(filing, issue))
    }

    async fn create(&self, creation: Creation) -> Result<Created> {
        let Creation { project, body, mut warnings, .. } = creation;
        let reply = write(&self.api, &project, &["issues"], |it| it.post(body.clone())).await?;
        let issue: Issue = reply.json()?;
        if body["labels"] != json!([]) && issue.labels.is_empty() {
            warnings.push(LABELS_DROPPED.to_owned());
        }
        Ok(Created { key: project.ticket(issue.iid), url: issue.web_url, warnings })
    }

    /// An upload belongs to the project, so a comment ties it to the issue.
    async fn attach(&self, key: &TicketKey, mut file: Attachment) -> Result<()> {
        #[derive(Deserialize)]
        struct Upload {
            markdown: String,
        }
        let project = key.project();
        let extension = file.name.rsplit('.').next().unwrap_or_default().to_lowercase();
        if PICTURES.contains(&extension.as_str())
            && Project::read(&self.api, project).await?.exposes_pictures()
        {
            file.name.push_str(".bin");
        }
        let upload = |request: Request| request.upload("file", file.clone());
        let upload: Upload = write(&self.api, project, &["uploads"], upload).await?.json()?;
        self.comment(key, &format!("Attached: {}", upload.markdown)).await
    }

    async fn comment(&self, key: &TicketKey, markdown: &str) -> Result<()> {
        self.post(key, "notes", json!({"body": self.as_read_back(markdown)})).await
    }

    async fn send_move(&self, ticket: &Ticket, status: Status) -> Result<()> {
        let Relabelling { add, remove } =
            Relabelling::new(ticket, status, plain_state(status.is_open()));
        let mut change = json!({"add_labels": Vec::from_iter(add), "remove_labels": remove});
        if ticket.status.is_open() != status.is_open() {
            change["state_event"] = if status.is_open() { "reopen" } else { "close" }.into();
        }
        let path = ["issues", &ticket.key.number().to_string()];
        write(&self.api, ticket.key.project(), &path, |it| it.put(change.clone())).await?;
        Ok(())
    }

    /// Links are read back from comments alone.
    async fn send_link(&self, key: &TicketKey, link: &Link) -> Result<bool> {
        let link_type = match link.kind {
            LinkType::Blocks => "blocks",
            LinkType::BlockedBy => "is_blocked_by",
            _ => "relates_to",
        };
        let body = json!({
            "target_project_id": link.to.project(),
            "target_issue_iid": link.to.number().to_string(),
            "link_type": link_type,
        });
        match self.post(key, "links", body).await {
            // It is there already, or the plan has no links that block.
            Ok(())
            | Err(
                HostError::Conflict(_)
                | HostError::Forbidden(_)
                | HostError::Refused(_)
                | HostError::NotFound(_),
            ) => Ok(false),
            Err(error) => Err(error),
        }
    }
}

#[derive(Deserialize)]
struct Issue {
    iid: u64,
    title: String,
    description: Option<String>,
    state: String,
    labels: Vec<String>,
    web_url: String,
    author: Option<User>,
    created_at: Timestamp,
    updated_at: Timestamp,
    confidential: Option<bool>,
    moved_to_id: Option<u64>,
    #[serde(rename = "_links")]
    links: Option<Links>,
}

#[derive(Deserialize)]
struct Links {
    closed_as_duplicate_of: Option<String>,
}

impl Issue {
    fn into_ticket(self, project: &ProjectKey) -> Ticket {
        let is_open = self.state != "closed";
        // An issue that was moved stays behind as closed, though nothing was fixed.
        let lives_elsewhere = self.moved_to_id.is_some()
            || self.links.is_some_and(|links| links.closed_as_duplicate_of.is_some());
        let state =
            if lives_elsewhere && !is_open { Status::Duplicate } else { plain_state(is_open) };
        let mut ticket = Ticket::from(issue::Issue {
            key: project.ticket(self.iid),
            title: self.title,
            body: self.description,
            state,
            labels: self.labels,
            url: self.web_url,
            author: self.author.map(|author| author.username),
            created_at: self.created_at,
            updated_at: self.updated_at,
        });
        ticket.restricted = self.confidential == Some(true);
        ticket
    }
}
