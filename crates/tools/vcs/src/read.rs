//! The `read_file` tool.

use std::ffi::OsStr;
use std::fmt;
use std::num::NonZeroUsize;
use std::os::unix::ffi::OsStrExt;

use bon::Builder;
use qarail_context::page::{self, Part};
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_policy::git::{self, RepoPath};
use qarail_prover::marks::require_visible_checkout;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::text::given;
use crate::{altered_text, writes};

const NOT_UTF8: &str = "The file is not UTF-8: writing this text back would damage it.";

/// Read a file of the repository, as it is now or at a commit.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct ReadFile {
    /// Relative to the repository's root.
    pub path: String,
    /// As of this commit; the working tree by default.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// The first line to read, counted from 1.
    pub start_line: Option<NonZeroUsize>,
    /// The last line to read.
    pub end_line: Option<NonZeroUsize>,
    /// How many characters of that to skip.
    pub offset: Option<usize>,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// The result of [`ReadFile`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FilePage {
    /// The file, with links resolved.
    pub path: RepoPath,
    /// Its text.
    pub content: String,
    /// Whether the file is not UTF-8, so that `content` has replacement characters.
    pub lossy: bool,
    /// The size of the whole file.
    pub bytes: usize,
    /// How many lines the whole file has.
    pub lines: usize,
    /// Whether more follows.
    pub truncated: bool,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Tool for ReadFile {
    const NAME: &str = "read_file";
    const EFFECT: Effect = Effect::Reads;
    const OWN_THREAD: bool = true;
    const UNTRUSTED: &[&str] = &["content"];
    type Output = FilePage;

    fn notices(page: &FilePage) -> Vec<String> {
        if page.lossy { vec![NOT_UTF8.to_owned()] } else { Vec::new() }
    }

    async fn run(self, call: &Call) -> Result<FilePage, ToolError> {
        let mut checkout = Checkout::near_branch(call, self.branch.as_ref())?;
        let path = checkout.locate(&self.path)?;
        let mut read = git::ReadFile::new(&checkout.landmarks, path.clone());
        let bytes = if let Some(name) = given(self.revision.as_ref()) {
            let permit = call.permit(read)?;
            checkout.repo.read_committed(permit, &checkout.visible_revision(name).await?)?
        } else {
            require_visible_checkout(&checkout.context).await?;
            if is_persons_ignored_file(&checkout, &path).await? {
                read = read.of_ignored_file(&call.config().vcs.read_ignored);
            }
            checkout.repo.read_file(call.permit(read)?)?
        };

        let whole = String::from_utf8_lossy(&bytes);
        let mut text = self.chosen_lines(&whole)?.to_owned();
        let is_masked = checkout.context.redactor().mask_known(&mut text);
        let Part { text: content, next_offset, .. } =
            page::part(&text, self.offset.unwrap_or(0), page::TEXT);
        altered_text::note_shown(&checkout, &bytes, content, is_masked);
        Ok(FilePage {
            path,
            content: content.to_owned(),
            lossy: str::from_utf8(&bytes).is_err(),
            bytes: bytes.len(),
            lines: whole.lines().count(),
            truncated: next_offset.is_some(),
            next_offset,
        })
    }
}

impl ReadFile {
    /// The part of `text` from `start_line` to `end_line`.
    fn chosen_lines<'t>(&self, text: &'t str) -> Result<&'t str, ToolError> {
        let first = self.start_line.map_or(1, NonZeroUsize::get);
        let last = self.end_line.map_or(usize::MAX, NonZeroUsize::get);
        let count = text.lines().count();
        if last < first || first > count.max(1) {
            let message = format!("no line lies in that range; the file has {count}");
            let remedy = "give a `start_line` that the file has, and no lower `end_line`";
            return Err(ToolError::new(Code::InvalidArgument, message, remedy));
        }
        let end_of = |line| text.split_inclusive('\n').take(line).map(str::len).sum::<usize>();
        Ok(&text[end_of(first - 1)..end_of(last)])
    }
}

/// Whether git ignores `path`, and it is not as the agent wrote it.
async fn is_persons_ignored_file(checkout: &Checkout, path: &RepoPath) -> Result<bool, ToolError> {
    let root = checkout.repo.root();
    let file = root.join(OsStr::from_bytes(path.as_bytes()));
    if !file.is_file() || !qarail_repo::is_ignored(root, &file).await? {
        return Ok(false);
    }
    match writes::own(&checkout.context).await?.marks.get(path) {
        Some(mark) => Ok(mark.digest != checkout.repo.digest(path)?),
        None => Ok(true),
    }
}

impl fmt::Display for FilePage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.content.is_empty() { "[Empty.]" } else { &self.content })?;
        if self.lossy {
            write!(f, "\n[{NOT_UTF8}]")?;
        }
        page::write_more(f, self.next_offset)
    }
}
