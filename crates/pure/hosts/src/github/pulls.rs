//! Pull requests on GitHub.

use async_trait::async_trait;
use qarail_forge::visible;
use qarail_tracker::ProjectKey;
use serde::Deserialize;
use serde_json::json;

use super::{Repository, User, full_pages};
use crate::error::Result;
use crate::forge::ChangedFile;
use crate::{Api, Check, Comment, Diff, Forge, HostError, Listed, Proposal, PullRequest, Request};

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

    fn list_for(&self, owner: &str, branch: &str) -> Request {
        let head = format!("{owner}:{branch}");
        full_pages(self.get(&["pulls"])).with_query("state", "all").with_query("head", &head)
    }
}

#[async_trait]
impl Forge for Pulls {
    async fn check_opening(&self) -> Result<()> {
        if Repository::read_for_writing(&self.api, &self.repository).await?.denies_push() {
            return Err(HostError::Forbidden(format!("it may only read `{}`", self.repository)));
        }
        self.pulls_from("main").await?;
        Ok(())
    }

    async fn create(&self, proposal: &Proposal) -> Result<PullRequest> {
        let Proposal { title, body, branch, base, draft } = proposal;
        let pull =
            json!({"title": title, "body": body, "head": branch, "base": base, "draft": draft});
        match self.api.ask::<Pull>(self.get(&["pulls"]).post(pull)).await {
            // GitHub tells this from other refusals only in words.
            Err(HostError::Refused(said)) if said.contains("Draft pull requests are not") => {
                Err(HostError::NoDrafts)
            }
            pull => Ok(pull?.into()),
        }
    }

    async fn edit(&self, pull: &PullRequest, title: Option<&str>, body: &str) -> Result<()> {
        let mut change = json!({"body": body});
        if let Some(title) = title {
            change["title"] = title.into();
        }
        self.api.send(self.in_pull(pull.number, &[]).patch(change)).await?;
        Ok(())
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.api.send(self.in_pull(number, &[]).patch(json!({"state": "closed"}))).await?;
        Ok(())
    }

    async fn pulls_from(&self, branch: &str) -> Result<Vec<PullRequest>> {
        let (owner, _) = self.repository.owner_and_name();
        let mut reply = self.api.send(self.list_for(owner, branch)).await?;
        // The filter names the owner, who is another after a transfer.
        if reply.was_moved {
            let present_name = Repository::read(&self.api, &self.repository).await?.full_name;
            let owner = present_name.split('/').next().unwrap_or(owner);
            reply = self.api.send(self.list_for(owner, branch)).await?;
        }
        let pulls = reply.json::<Vec<Pull>>()?.into_iter().map(PullRequest::from);
        Ok(pulls.filter(|pull| pull.branch == branch).collect())
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        Ok(self.api.ask::<Pull>(self.in_pull(number, &[])).await?.into())
    }

    async fn diff(&self, number: u64) -> Result<Diff> {
        let whole = self.in_pull(number, &[]).accepting("application/vnd.github.diff");
        match self.api.send(whole).await {
            Err(HostError::TooLarge { .. }) => {}
            reply => return Diff::parse(&reply?.text()),
        }
        let request = full_pages(self.in_pull(number, &["files"]));
        let files = self.api.pages(request, |file: File| Some(file.into())).all().await?;
        let changed = self.pull_request(number).await?.changed_files;
        Ok(Diff { was_too_large: true, ..Diff::of_files(files, changed) })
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
        for request in [
            self.in_pull(number, &["reviews"]),
            self.in_pull(number, &["comments"]),
            self.get(&["issues", &number.to_string(), "comments"]),
        ] {
            comments.add(self.api.pages(full_pages(request), Note::into_comment)).await?;
        }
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
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    head: Tip,
    base: Tip,
    mergeable: Option<bool>,
    changed_files: Option<u64>,
}

#[derive(Deserialize)]
struct Tip {
    r#ref: String,
    sha: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            url: pull.html_url,
            title: visible(&pull.title),
            body: pull.body.unwrap_or_default(),
            state: if pull.merged_at.is_some() { "merged".to_owned() } else { pull.state },
            draft: pull.draft,
            branch: pull.head.r#ref,
            base: pull.base.r#ref,
            head: pull.head.sha,
            mergeable: pull.mergeable,
            changed_files: pull.changed_files,
            pipeline: None,
        }
    }
}

#[derive(Deserialize)]
struct File {
    filename: String,
    previous_filename: Option<String>,
    status: String,
    patch: Option<String>,
}

impl From<File> for ChangedFile {
    fn from(file: File) -> Self {
        Self {
            old_path: file.previous_filename.unwrap_or_else(|| file.filename.clone()),
            new_path: file.filename,
            is_added: file.status == "added",
            is_removed: file.status == "removed",
            hunks: file.patch,
        }
    }
}

/// A review, a comment on a line or a comment in the conversation, which share most fields.
#[derive(Deserialize)]
struct Note {
    user: Option<User>,
    author_association: Option<String>,
    created_at: Option<String>,
    submitted_at: Option<String>,
    state: Option<String>,
    path: Option<String>,
    line: Option<u64>,
    body: Option<String>,
}

impl Note {
    fn into_comment(self) -> Option<Comment> {
        let comment = Comment {
            author: self.user.map_or_else(|| "ghost".to_owned(), |user| user.login),
            standing: self.author_association.map(|standing| standing.to_lowercase()),
            at: self.submitted_at.or(self.created_at),
            verdict: self.state.map(|state| state.to_lowercase()).filter(|it| it != "commented"),
            path: self.path,
            line: self.line,
            body: visible(&self.body.unwrap_or_default()),
        };
        // GitHub wraps each batch of line comments in a review that says nothing.
        if comment.says_something() { Some(comment) } else { None }
    }
}
