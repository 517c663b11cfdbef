//! The `log` tool.

use std::fmt;

use bon::Builder;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use qarail_policy::git::CommitId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::text::given;

const MAX_LINE: usize = 200;

/// List commits, newest first.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Log {
    /// Where to start; HEAD by default.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// Only commits that changed this file or folder.
    pub path: Option<String>,
    /// 20 by default.
    pub limit: Option<Bounded<1, 200>>,
    /// How many to skip.
    pub offset: Option<usize>,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// The result of [`Log`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LogPage {
    /// The commits.
    pub commits: Vec<LogEntry>,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
}

/// One commit.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct LogEntry {
    /// Its name.
    pub sha: CommitId,
    /// Who wrote it.
    pub author: String,
    /// When, in ISO 8601.
    pub date: String,
    /// The first line of its message.
    pub subject: String,
}

impl Tool for Log {
    const NAME: &str = "log";
    const EFFECT: Effect = Effect::Reads;
    const UNTRUSTED: &[&str] = &["commits"];
    type Output = LogPage;

    async fn run(self, call: &Call) -> Result<LogPage, ToolError> {
        let checkout = Checkout::near_branch(call, self.branch.as_ref())?;
        let head =
            checkout.visible_revision(given(self.revision.as_ref()).unwrap_or("HEAD")).await?;
        let repo = checkout.repo;
        let path = given(self.path.as_ref()).map(|path| repo.resolve_entry(path)).transpose()?;
        let limit = self.limit.map_or(20, Bounded::get) as usize;
        let offset = self.offset.unwrap_or(0);
        // One more than the limit shows whether there is a next page.
        let found = repo.log(&head, path.filter(|path| !path.is_root()), offset, limit + 1).await?;

        let known = offset.saturating_add(found.len());
        let commits = page::items(found.into_iter().take(limit).map(|commit| LogEntry {
            sha: commit.id,
            author: page::head(&commit.author, MAX_LINE).to_owned(),
            date: commit.date,
            subject: call.masked_head(&commit.subject, MAX_LINE),
        }));
        Ok(LogPage { next_offset: page::next_offset(offset, commits.len(), known), commits })
    }
}

impl fmt::Display for LogPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Commits: {}.", self.commits.len())?;
        for LogEntry { sha, author, date, subject } in &self.commits {
            write!(f, "\n{} {} {author}: {subject}", sha.short(), page::head(date, 10))?;
        }
        page::write_more(f, self.next_offset)
    }
}
