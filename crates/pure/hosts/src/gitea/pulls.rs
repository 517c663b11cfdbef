//! Pull requests on Gitea.

use async_trait::async_trait;
use jiff::Timestamp;
use qarail_forge::visible;
use qarail_tracker::ProjectKey;
use serde::Deserialize;
use serde_json::json;

use super::{Note, Repository, User, check_may_create, full_pages};
use crate::error::Result;
use crate::forge::marked_title;
use crate::{Api, Check, Comment, Diff, Forge, HostError, Listed, Proposal, PullRequest, Request};

/// Gitea ignores the argument `draft`, and goes by the title alone.
const DRAFT_MARK: &str = "WIP:";

#[derive(Debug)]
pub(super) struct Pulls {
    pub(super) api: Api,
    pub(super) repository: ProjectKey,
}

impl Pulls {
    pub(super) fn get(&self, path: &[&str]) -> Request {
        self.api.in_repository(&self.repository, path)
    }

    fn in_pull(&self, number: u64, path: &[&str]) -> Request {
        self.get(&[&["pulls", &number.to_string()], path].concat())
    }
}

#[async_trait]
impl Forge for Pulls {
    async fn check_opening(&self) -> Result<()> {
        let repository = Repository::read_for_writing(&self.api, &self.repository).await?;
        if repository.empty {
            return Err(HostError::not_ready(&self.repository, "has no commits yet"));
        }
        if !repository.has_pull_requests {
            return Err(HostError::not_ready(&self.repository, "has pull requests switched off"));
        }
        if !repository.permissions.push {
            return Err(HostError::Forbidden(format!("it may only read `{}`", self.repository)));
        }
        check_may_create(&self.api, self.get(&["pulls"])).await
    }

    async fn create(&self, proposal: &Proposal) -> Result<PullRequest> {
        let Proposal { title, body, branch, base, draft } = proposal;
        let title = marked_title(DRAFT_MARK, *draft, title);
        let pull = json!({"title": title, "body": body, "head": branch, "base": base});
        match self.api.ask::<Pull>(self.get(&["pulls"]).post(pull)).await {
            Err(HostError::NotFound(_)) => {
                Err(HostError::NotFound(format!("{}:{base}...{branch}", self.repository)))
            }
            pull => Ok(pull?.into()),
        }
    }

    async fn edit(&self, pull: &PullRequest, title: Option<&str>, body: &str) -> Result<()> {
        let mut change = json!({"body": body});
        if let Some(title) = title {
            change["title"] = marked_title(DRAFT_MARK, pull.draft, title).into();
        }
        self.api.send(self.in_pull(pull.number, &[]).patch(change)).await?;
        Ok(())
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.api.send(self.in_pull(number, &[]).patch(json!({"state": "closed"}))).await?;
        Ok(())
    }

    /// The list cannot be filtered by branch.
    async fn pulls_from(&self, branch: &str) -> Result<Vec<PullRequest>> {
        let list = |state| {
            let request = full_pages(self.get(&["pulls"])).with_query("state", state);
            self.api.pages(request.with_query("sort", "recentupdate"), move |pull: Option<Pull>| {
                // One that Gitea fails to load is listed as null.
                let pull = pull?;
                let is_own = pull.head.repo_id == pull.base.repo_id;
                if is_own && pull.head.label == branch { Some(pull.into()) } else { None }
            })
        };
        let mut open = list("open");
        while let Some(page) = open.next().await? {
            if !page.is_empty() {
                return Ok(page);
            }
        }
        list("closed").first().await
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        Ok(self.api.ask::<Pull>(self.in_pull(number, &[])).await?.into())
    }

    async fn diff(&self, number: u64) -> Result<Diff> {
        let reply = self.api.send(self.get(&["pulls", &format!("{number}.diff")])).await?;
        Diff::parse(&reply.text())
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Listed<Check>> {
        self.checks_on(&pull.head).await
    }

    async fn log(&self, job: u64) -> Result<String> {
        let request = self.get(&["actions", "jobs", &job.to_string(), "logs"]).download();
        Ok(self.api.send(request).await?.text())
    }

    async fn comments(&self, number: u64) -> Result<Listed<Comment>> {
        let mut comments = Listed::new("comments");
        let mut lists = vec![self.get(&["issues", &number.to_string(), "comments"])];
        let reviews = self.api.pages(full_pages(self.in_pull(number, &["reviews"])), Some);
        for review in comments.read::<Review>(reviews).await? {
            // Its author has not submitted it yet.
            if review.state == "PENDING" {
                continue;
            }
            if review.comments_count > 0 {
                lists.push(self.in_pull(number, &["reviews", &review.id.to_string(), "comments"]));
            }
            comments.items.push(review.into());
        }
        for request in lists {
            comments.add(self.api.pages(request, |note: Note| Some(note.into()))).await?;
        }
        comments.items.retain(Comment::says_something);
        Ok(comments)
    }
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    html_url: String,
    title: String,
    body: Option<String>,
    state: String,
    merged: bool,
    #[serde(default)]
    draft: bool,
    head: Tip,
    base: Tip,
    mergeable: bool,
    changed_files: Option<u64>,
}

#[derive(Deserialize)]
struct Tip {
    /// The branch's name. Unlike `ref`, it stays when the branch is deleted.
    label: String,
    sha: String,
    repo_id: i64,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        // Gitea calls no draft mergeable, with or without a conflict.
        let is_judged = pull.state == "open" && !pull.draft;
        Self {
            number: pull.number,
            url: pull.html_url,
            title: visible(&pull.title),
            body: pull.body.unwrap_or_default(),
            state: if pull.merged { "merged".to_owned() } else { pull.state },
            draft: pull.draft,
            branch: pull.head.label,
            base: pull.base.label,
            head: pull.head.sha,
            mergeable: if is_judged { Some(pull.mergeable) } else { None },
            changed_files: pull.changed_files,
            pipeline: None,
        }
    }
}

#[derive(Deserialize)]
struct Review {
    id: u64,
    user: Option<User>,
    state: String,
    body: String,
    comments_count: u64,
    #[serde(default)]
    dismissed: bool,
    submitted_at: Timestamp,
}

impl From<Review> for Comment {
    fn from(review: Review) -> Self {
        let verdict = match review.state.as_str() {
            "APPROVED" | "REQUEST_CHANGES" if review.dismissed => Some("dismissed"),
            "APPROVED" => Some("approved"),
            "REQUEST_CHANGES" => Some("changes_requested"),
            _ => None,
        };
        Self {
            author: author(review.user),
            at: Some(review.submitted_at.to_string()),
            verdict: verdict.map(str::to_owned),
            body: visible(&review.body),
            ..Self::default()
        }
    }
}

impl From<Note> for Comment {
    fn from(note: Note) -> Self {
        Self {
            author: author(note.user),
            at: Some(note.created_at.to_string()),
            path: note.path,
            line: note.position.filter(|line| *line > 0),
            body: visible(&note.body),
            ..Self::default()
        }
    }
}

fn author(user: Option<User>) -> String {
    user.map_or_else(|| "ghost".to_owned(), |user| user.login)
}
