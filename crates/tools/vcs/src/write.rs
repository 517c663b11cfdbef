//! The `write_file`, `edit_file` and `delete_file` tools.

use std::fmt;

use bon::Builder;
use memchr::memmem;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_policy::git::{self, CommitId, RepoPath, Spending, SpendingChange};
use qarail_policy::{Agent, Denial};
use qarail_store::event::{Event, FileChange, VcsEvent};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::altered_text;
use crate::checkout::Checkout;
use crate::status::Budget;
use crate::writes::{self, Authors};

/// The most that one call may write, or add to a file.
const MAX_WRITE: usize = 512_000;

const LINE_ENDINGS_CHANGED: &str = "Its line endings changed, so every line may count as changed.";

/// Make or replace a file, within your write paths and budgets. Call `create_branch` first.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct WriteFile {
    /// Relative to the repository's root.
    pub path: String,
    /// The whole text, written exactly.
    pub content: String,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// Replace exact text in a file.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct EditFile {
    /// Relative to the repository's root.
    pub path: String,
    /// Text that the file has exactly once.
    pub old_string: String,
    /// What takes its place.
    pub new_string: String,
    /// Replace it wherever it occurs.
    #[serde(default)]
    #[builder(default)]
    pub replace_all: bool,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// Delete one file.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct DeleteFile {
    /// Relative to the repository's root.
    pub path: String,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// The result of [`WriteFile`], [`EditFile`] and [`DeleteFile`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Written {
    /// The file, with links resolved.
    pub path: RepoPath,
    /// The branch that is checked out.
    pub branch: String,
    /// The file's size now; null once it is deleted.
    pub bytes: Option<usize>,
    /// Whether CRLF became LF or the reverse, so that every line counts as changed.
    pub line_endings_changed: bool,
    /// What the branch now uses of this agent's budgets, if it has any.
    pub budget: Option<Budget>,
}

impl Tool for WriteFile {
    const NAME: &str = "write_file";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    type Output = Written;

    fn notices(written: &Written) -> Vec<String> {
        if written.line_endings_changed {
            vec![LINE_ENDINGS_CHANGED.to_owned()]
        } else {
            Vec::new()
        }
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::WriteFile::admit(agent)
    }

    async fn run(self, call: &Call) -> Result<Written, ToolError> {
        check_size(self.content.len())?;
        let file = WritableFile::to_write(call, &self.path, self.branch.as_ref()).await?;
        let old = file.read().unwrap_or_default();
        let new = self.content.into_bytes();
        altered_text::refuse_copy(&file.checkout, &old, &new)?;
        let line_endings_changed = match (is_crlf(&old), is_crlf(&new)) {
            (Some(before), Some(after)) => before != after,
            _ => false,
        };
        Ok(Written { line_endings_changed, ..file.write(VcsEvent::WriteFile, Some(new)).await? })
    }
}

impl Tool for EditFile {
    const NAME: &str = "edit_file";
    const EFFECT: Effect = Effect::Overwrites;
    type Output = Written;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::WriteFile::admit(agent)
    }

    async fn run(self, call: &Call) -> Result<Written, ToolError> {
        let file = WritableFile::to_write(call, &self.path, self.branch.as_ref()).await?;
        let old = file.read()?;
        let edited = self.apply(&file.path, &old)?;
        altered_text::refuse_copy(&file.checkout, &old, &edited)?;
        file.write(VcsEvent::EditFile, Some(edited)).await
    }
}

impl EditFile {
    /// Works on bytes, so that a byte order mark or another encoding elsewhere in the file survives.
    fn apply(&self, path: &RepoPath, content: &[u8]) -> Result<Vec<u8>, ToolError> {
        let uses_crlf = is_crlf(content) == Some(true);
        let with_line_endings = |text: &str| {
            if uses_crlf {
                text.replace("\r\n", "\n").replace('\n', "\r\n")
            } else {
                text.to_owned()
            }
        };
        let old = with_line_endings(&self.old_string);
        let new = with_line_endings(&self.new_string);
        if old.is_empty() {
            let remedy = "quote the text to replace, or call `write_file`";
            return Err(ToolError::new(Code::InvalidArgument, "`old_string` is empty", remedy));
        }
        let places: Vec<_> = memmem::find_iter(content, &old).collect();
        let Some(first) = places.first() else {
            let why = if str::from_utf8(content).is_ok() { "" } else { "; the file is not UTF-8" };
            let message = format!("`{path}` does not contain `old_string`{why}");
            let remedy = "call `read_file`, and copy the text with its white space";
            return Err(ToolError::new(Code::NotFound, message, remedy));
        };
        // Search again, since `places` leaves out an occurrence that overlaps the first.
        if !self.replace_all && memmem::find(&content[first + 1..], old.as_bytes()).is_some() {
            let message = format!("`{path}` contains `old_string` {} times", places.len().max(2));
            let remedy = "quote more of the text around it, or pass `replace_all: true`";
            return Err(ToolError::new(Code::Conflict, message, remedy));
        }
        check_size(places.len().saturating_mul(new.len()))?;
        let mut edited = Vec::with_capacity(content.len());
        let mut done = 0;
        for place in places {
            edited.extend(&content[done..place]);
            edited.extend(new.as_bytes());
            done = place + old.len();
        }
        edited.extend(&content[done..]);
        Ok(edited)
    }
}

impl Tool for DeleteFile {
    const NAME: &str = "delete_file";
    const EFFECT: Effect = Effect::Overwrites;
    const IDEMPOTENT: bool = true;
    type Output = Written;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        git::WriteFile::admit(agent)
    }

    async fn run(self, call: &Call) -> Result<Written, ToolError> {
        let file = WritableFile::to_delete(call, &self.path, self.branch.as_ref()).await?;
        file.write(VcsEvent::DeleteFile, None).await
    }
}

/// A file that the agent may change, budgets aside.
struct WritableFile<'c> {
    call: &'c Call,
    checkout: Checkout,
    path: RepoPath,
    branch: String,
    head: CommitId,
}

impl<'c> WritableFile<'c> {
    async fn to_write(
        call: &'c Call,
        path: &str,
        branch: Option<&String>,
    ) -> Result<Self, ToolError> {
        let mut checkout = Checkout::locked_on_branch(call, branch).await?;
        let path = checkout.locate(path)?;
        let file = Self::new(call, checkout, path).await?;
        file.checkout.repo.check_writable(&file.path)?;
        Ok(file)
    }

    /// A link is not followed, so that the link is deleted and not its target.
    async fn to_delete(
        call: &'c Call,
        path: &str,
        branch: Option<&String>,
    ) -> Result<Self, ToolError> {
        let checkout = Checkout::locked_on_branch(call, branch).await?;
        let path = checkout.repo.resolve_entry(path)?;
        let file = Self::new(call, checkout, path).await?;
        file.checkout.repo.check_deletable(&file.path)?;
        Ok(file)
    }

    async fn new(call: &'c Call, checkout: Checkout, path: RepoPath) -> Result<Self, ToolError> {
        checkout.landmarks.may_write(call.agent(), &path)?;
        let (branch, head) = checkout.writable_branch().await?;
        Ok(Self { call, checkout, path, branch, head })
    }

    fn read(&self) -> Result<Vec<u8>, ToolError> {
        let read = git::ReadFile::new(&self.checkout.landmarks, self.path.clone());
        Ok(self.checkout.repo.read_file(self.call.permit(read)?)?)
    }

    /// Gives the file `content`, or deletes it if that is `None`, and records that as `event`.
    async fn write(
        self,
        event: fn(FileChange) -> VcsEvent,
        content: Option<Vec<u8>>,
    ) -> Result<Written, ToolError> {
        let repo = &self.checkout.repo;
        let was_changed =
            !repo.working_changes(&self.head, vec![self.path.clone()]).await?.is_empty();
        if was_changed {
            let authors = Authors::read(&self.checkout, &self.branch).await?;
            authors.of(&self.path)?.check_overwrite(&self.path)?;
        }
        let spending = self.spending(content.as_deref()).await?;
        // A file in conflict stays the agent's, even if it is given its old content.
        let is_undone = was_changed
            && repo.merge_head().is_none()
            && repo
                .proposed_change(&self.head, self.path.clone(), content.clone())
                .await?
                .is_none();

        let Self { call, checkout, path, branch, .. } = self;
        let repo = &checkout.repo;
        let budget = Budget::of(call.agent(), &spending.after);
        let bytes = content.as_ref().map(Vec::len);
        let digest = content.as_deref().map(|bytes| repo.digest_of(bytes)).transpose()?;
        let landmarks = &checkout.landmarks;
        let write = git::WriteFile::new(landmarks, &branch, path.clone(), content, spending);
        let permit = call.permit(write)?;

        // The record comes first, so that a call which fails has not changed the file.
        writes::record(call, &checkout, &branch, &path, digest).await?;
        call.must_finish();
        repo.write_file(permit).await?;
        if is_undone {
            writes::forget(call, &checkout, &path).await?;
        }
        let change = FileChange { path: path.to_string(), branch: branch.clone() };
        call.record_done(Event::Vcs(event(change))).await;
        Ok(Written { path, branch, bytes, line_endings_changed: false, budget })
    }

    /// What the agent has spent, and would have if the file held `content`. With no budget, nothing
    /// is counted.
    async fn spending(&self, content: Option<&[u8]>) -> Result<SpendingChange, ToolError> {
        let Self { call, checkout, path, head, .. } = self;
        let agent = call.agent();
        if !Spending::is_limited(agent) {
            return Ok(SpendingChange { before: Spending::default(), after: Spending::default() });
        }
        let spent = checkout.spent(head).await?;
        let mut changes = checkout.charged(head).await?;
        let before = spent.plus(agent, &changes);
        changes.retain(|change| change.path != *path);
        let content = content.map(<[u8]>::to_vec);
        changes.extend(checkout.repo.proposed_change(head, path.clone(), content).await?);
        Ok(SpendingChange { before, after: spent.plus(agent, &changes) })
    }
}

fn check_size(bytes: usize) -> Result<(), ToolError> {
    if bytes > MAX_WRITE {
        let message = format!("that would write {bytes} bytes, and the limit is {MAX_WRITE}");
        return Err(ToolError::new(Code::Limit, message, "write less; `edit_file` changes a part"));
    }
    Ok(())
}

/// Whether every line of `content` ends in CRLF. `None` if no line ends.
fn is_crlf(content: &[u8]) -> Option<bool> {
    let mut ends = memchr::memchr_iter(b'\n', content).peekable();
    ends.peek()?;
    Some(ends.all(|end| content[..end].ends_with(b"\r")))
}

impl fmt::Display for Written {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, branch, .. } = self;
        match self.bytes {
            Some(bytes) => write!(f, "Wrote `{path}` ({bytes} bytes) on `{branch}`.")?,
            None => write!(f, "Deleted `{path}` on `{branch}`.")?,
        }
        if self.line_endings_changed {
            write!(f, " {LINE_ENDINGS_CHANGED}")?;
        }
        if let Some(budget) = &self.budget {
            write!(f, "\n{budget}")?;
        }
        Ok(())
    }
}
