//! Merge requests, which are GitLab's pull requests.

use async_trait::async_trait;
use qarail_fault::first_chars;
use qarail_forge::visible;
use qarail_tracker::ProjectKey;
use serde::Deserialize;
use serde_json::{Value, json};

use super::project::Project;
use super::{Note, User, full_pages, in_project, without_quick_actions, write};
use crate::error::Result;
use crate::forge::{ChangedFile, Pipeline, marked_title};
use crate::{Api, Check, Comment, Diff, Forge, HostError, Listed, Proposal, PullRequest, Request};

/// GitLab has no argument for a draft, and goes by the title alone.
const DRAFT_MARK: &str = "Draft:";
const MAX_TITLE_CHARS: usize = 255;

#[derive(Debug)]
pub(super) struct MergeRequests {
    pub(super) api: Api,
    pub(super) project: ProjectKey,
}

impl MergeRequests {
    pub(super) fn get(&self, path: &[&str]) -> Request {
        in_project(&self.api, self.project.as_str(), path)
    }

    fn in_request(&self, number: u64, path: &[&str]) -> Request {
        self.get(&[&["merge_requests", &number.to_string()], path].concat())
    }

    async fn update(&self, number: u64, change: Value) -> Result<()> {
        let path = ["merge_requests", &number.to_string()];
        write(&self.api, &self.project, &path, |request| request.put(change.clone())).await?;
        Ok(())
    }

    /// Who has approved it, and who asks for changes.
    async fn add_verdicts(&self, comments: &mut Listed<Comment>, number: u64) -> Result<()> {
        #[derive(Deserialize)]
        struct Reviewer {
            user: User,
            state: Option<String>,
        }
        let verdict = |user: User, verdict: &str| Comment {
            author: user.username,
            verdict: Some(verdict.to_owned()),
            ..Comment::default()
        };
        let approval = |reviewer: Reviewer| Some(verdict(reviewer.user, "approved"));
        let approvals = self.api.pages(self.in_request(number, &["approvals"]), approval);
        comments.add(approvals.at("/approved_by")).await?;

        let objection = |reviewer: Reviewer| match reviewer.state.as_deref() {
            Some("requested_changes") => Some(verdict(reviewer.user, "changes_requested")),
            _ => None,
        };
        comments.add(self.api.pages(self.in_request(number, &["reviewers"]), objection)).await
    }
}

#[async_trait]
impl Forge for MergeRequests {
    async fn check_opening(&self) -> Result<()> {
        let project = Project::read_for_writing(&self.api, &self.project).await?;
        if project.merge_requests_enabled == Some(false) {
            return Err(HostError::not_ready(&self.project, "has merge requests switched off"));
        }
        if !project.may_open_merge_requests() {
            let need = format!("it needs the role Developer in `{}`", self.project);
            return Err(HostError::Forbidden(need));
        }
        Ok(())
    }

    async fn create(&self, proposal: &Proposal) -> Result<PullRequest> {
        let body = json!({
            "title": title(proposal.draft, &proposal.title),
            "description": without_quick_actions(&proposal.body),
            "source_branch": proposal.branch,
            "target_branch": proposal.base,
        });
        let post = |request: Request| request.post(body.clone());
        let reply = write(&self.api, &self.project, &["merge_requests"], post).await?;
        Ok(reply.json::<MergeRequest>()?.into())
    }

    async fn edit(&self, pull: &PullRequest, new_title: Option<&str>, body: &str) -> Result<()> {
        let mut change = json!({"description": without_quick_actions(body)});
        if let Some(new_title) = new_title {
            change["title"] = title(pull.draft, new_title).into();
        }
        self.update(pull.number, change).await
    }

    async fn close(&self, number: u64) -> Result<()> {
        self.update(number, json!({"state_event": "close"})).await
    }

    async fn pulls_from(&self, branch: &str) -> Result<Vec<PullRequest>> {
        let request = full_pages(self.get(&["merge_requests"])).with_query("source_branch", branch);
        let own = |found: MergeRequest| {
            // A fork may have a branch of the same name.
            let is_own = found.source_project_id == Some(found.target_project_id);
            if is_own && found.source_branch == branch { Some(found.into()) } else { None }
        };
        self.api.pages(request, own).first().await
    }

    async fn pull_request(&self, number: u64) -> Result<PullRequest> {
        Ok(self.api.ask::<MergeRequest>(self.in_request(number, &[])).await?.into())
    }

    async fn diff(&self, number: u64) -> Result<Diff> {
        let changed = self.pull_request(number).await?.changed_files;
        let request = full_pages(self.in_request(number, &["diffs"]));
        let files = self.api.pages(request, |file: File| Some(file.into())).all().await?;
        if files.is_empty() && changed.is_none() {
            return Err(HostError::unreadable("GitLab has not worked out the diff yet"));
        }
        Ok(Diff::of_files(files, changed))
    }

    async fn checks(&self, pull: &PullRequest) -> Result<Listed<Check>> {
        self.checks_on(pull).await
    }

    async fn log(&self, job: u64) -> Result<String> {
        let request = self.get(&["jobs", &job.to_string(), "trace"]).download();
        Ok(self.api.send(request).await?.text())
    }

    async fn comments(&self, number: u64) -> Result<Listed<Comment>> {
        let mut comments = Listed::new("comments");
        self.add_verdicts(&mut comments, number).await?;
        let request = full_pages(self.in_request(number, &["notes"]));
        comments.add(self.api.pages(request, comment)).await?;
        Ok(comments)
    }
}

fn title(is_draft: bool, title: &str) -> String {
    first_chars(&marked_title(DRAFT_MARK, is_draft, title), MAX_TITLE_CHARS).to_owned()
}

fn comment(note: Note) -> Option<Comment> {
    if !note.is_open_comment() {
        return None;
    }
    Some(Comment {
        author: note.author.map_or_else(|| "ghost".to_owned(), |author| author.username),
        at: Some(format!("{:.3}", note.created_at)),
        line: note.position.as_ref().and_then(|position| position.new_line),
        path: note.position.and_then(|position| position.new_path),
        body: visible(&note.body),
        ..Comment::default()
    })
}

#[derive(Deserialize)]
struct MergeRequest {
    iid: u64,
    web_url: String,
    title: String,
    description: Option<String>,
    state: String,
    #[serde(default)]
    draft: bool,
    source_branch: String,
    target_branch: String,
    source_project_id: Option<u64>,
    target_project_id: u64,
    sha: Option<String>,
    merge_status: Option<String>,
    /// A number, which may end in `+`.
    changes_count: Option<String>,
    head_pipeline: Option<HeadPipeline>,
}

#[derive(Deserialize)]
struct HeadPipeline {
    id: u64,
    sha: String,
    r#ref: String,
}

impl From<MergeRequest> for PullRequest {
    fn from(request: MergeRequest) -> Self {
        let head = request.sha.unwrap_or_default();
        // Just after a push, the pipeline is still that of the commit before.
        let pipeline = request.head_pipeline.and_then(|HeadPipeline { id, sha, r#ref }| {
            let is_on_merge = r#ref.ends_with("/merge") || r#ref.ends_with("/train");
            if sha == head || is_on_merge { Some(Pipeline { id, is_on_merge }) } else { None }
        });
        let changed_files = request.changes_count.and_then(|count| match count.strip_suffix('+') {
            Some(listed) => Some(listed.parse::<u64>().ok()?.saturating_add(1)),
            None => count.parse().ok(),
        });
        Self {
            number: request.iid,
            url: request.web_url,
            title: visible(&request.title),
            body: request.description.unwrap_or_default(),
            state: match request.state.as_str() {
                "opened" | "locked" => "open".to_owned(),
                _ => request.state,
            },
            draft: request.draft,
            branch: request.source_branch,
            base: request.target_branch,
            head,
            mergeable: match request.merge_status.as_deref() {
                Some("can_be_merged") => Some(true),
                Some("cannot_be_merged") => Some(false),
                _ => None,
            },
            changed_files,
            pipeline,
        }
    }
}

#[derive(Deserialize)]
struct File {
    old_path: String,
    new_path: String,
    new_file: bool,
    deleted_file: bool,
    /// Empty if the file is too large.
    diff: String,
}

impl From<File> for ChangedFile {
    fn from(file: File) -> Self {
        Self {
            old_path: file.old_path,
            new_path: file.new_path,
            is_added: file.new_file,
            is_removed: file.deleted_file,
            hunks: if file.diff.is_empty() { None } else { Some(file.diff) },
        }
    }
}
