//! The `diff` and `list_changed_files` tools.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_policy::git::{self, CommitId, RepoPath};
use qarail_prover::marks::{require_visible, require_visible_checkout};
use qarail_repo::{Comparison, RemoteRefs, Repo, RepoError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checkout::Checkout;
use crate::path_set::PathSet;
use crate::text::given;

/// Show a patch of the working tree, new files included, or of one branch.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Diff {
    /// What to compare with; HEAD by default.
    #[serde(rename = "ref")]
    pub revision: Option<String>,
    /// Show instead what this branch or commit has changed since it left `ref`.
    pub head: Option<String>,
    /// Only these files or folders.
    #[serde(default)]
    #[builder(default)]
    pub paths: Vec<String>,
    /// How many files to skip.
    pub offset: Option<usize>,
    /// A `next_text_offset`, to go on in one long patch.
    pub text_offset: Option<usize>,
    /// The branch whose worktree is meant; by default the one that you last made or switched to.
    pub branch: Option<String>,
}

/// The result of [`Diff`] and [`PrDiff`](crate::PrDiff): as many whole files as fit.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Patch {
    /// The unified diff.
    pub patch: String,
    /// Whether nothing differs at all.
    pub empty: bool,
    /// How many lines `patch` has.
    pub lines: usize,
    /// Whether anything was left out of this page.
    pub truncated: bool,
    /// How many files differ in all.
    pub total: usize,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
    /// The `text_offset` of the rest, if this page is only a part of one file's patch.
    pub next_text_offset: Option<usize>,
    /// How many more files differ that no agent may read.
    pub withheld: usize,
    /// What else was left out, and how to see it.
    pub notes: Vec<String>,
}

/// Where a page of a patch starts.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    /// How many files come before it.
    pub(crate) offset: usize,
    /// How many characters of its first file's patch come before it.
    pub(crate) text_offset: usize,
}

impl Patch {
    /// The page that starts with `patches`, which are those from `start` on among `total`.
    pub(crate) fn page(
        call: &Call,
        patches: Vec<String>,
        start: Start,
        total: usize,
        withheld: usize,
    ) -> Self {
        let mut patch = String::new();
        let mut shown = 0;
        let mut room = page::TEXT;
        let mut next_text_offset = None;
        for mut file in patches {
            call.context().redactor().mask_known(&mut file);
            let part = page::part(&file, if shown == 0 { start.text_offset } else { 0 }, room);
            // A patch is cut only if a whole page cannot hold it.
            if part.next_offset.is_some() && shown > 0 {
                break;
            }
            patch.push_str(part.text);
            room = room.saturating_sub(page::size(&part.text));
            shown += 1;
            next_text_offset = part.next_offset;
            if next_text_offset.is_some() {
                break;
            }
        }
        let mut notes = Vec::new();
        if let Some(offset) = next_text_offset {
            notes
                .push(format!("This file's patch was cut; `text_offset` {offset} gives the rest."));
        }
        let next_offset = page::next_offset(start.offset, shown, total);
        let is_first_page = start.offset == 0 && start.text_offset == 0;
        Self {
            empty: withheld == 0 && (total == 0 || (is_first_page && patch.is_empty())),
            lines: patch.lines().count(),
            truncated: next_offset.is_some() || next_text_offset.is_some(),
            patch,
            total,
            next_offset,
            next_text_offset,
            withheld,
            notes,
        }
    }

    pub(crate) fn notices(&self) -> Vec<String> {
        if self.withheld == 0 {
            return Vec::new();
        }
        vec![format!("Files withheld, since they may hold credentials: {}.", self.withheld)]
    }
}

impl Tool for Diff {
    const NAME: &str = "diff";
    const EFFECT: Effect = Effect::Reads;
    const OWN_THREAD: bool = true;
    const MORE: &str = "name fewer `paths`";
    const UNTRUSTED: &[&str] = &["patch"];
    type Output = Patch;

    fn notices(patch: &Patch) -> Vec<String> {
        patch.notices()
    }

    async fn run(self, call: &Call) -> Result<Patch, ToolError> {
        let checkout = Checkout::near_branch(call, self.branch.as_ref())?;
        let Checkout { repo, landmarks, .. } = &checkout;
        let may_read = |path: &RepoPath| call.permit(git::ReadFile::new(landmarks, path.clone()));
        let mut folders = Vec::new();
        for path in &self.paths {
            folders.push(may_read(&repo.resolve_entry(path)?)?.redeem().path);
        }
        let comparison = self.comparison(repo).await?;
        require_visible_sides(&checkout, &comparison).await?;
        let mut deltas = repo.deltas(comparison).await?;
        if !folders.is_empty() {
            let folders = PathSet::of(&folders);
            deltas.retain(|delta| folders.covers(&delta.path));
        }
        let asked = deltas.len();
        deltas.retain(|delta| may_read(&delta.path).is_ok());

        let total = deltas.len();
        let offset = self.offset.unwrap_or(0);
        let patches = repo.patches(deltas.split_off(offset.min(total)), page::TEXT).await?;
        let start = Start { offset, text_offset: self.text_offset.unwrap_or(0) };
        Ok(Patch::page(call, patches, start, total, asked - total))
    }
}

impl Diff {
    /// `ref` may also be a range, as git takes it: `A..B` or `A...B`.
    async fn comparison(&self, repo: &Repo) -> Result<Comparison, RepoError> {
        let find = |name: &str| repo.revision(if name.is_empty() { "HEAD" } else { name });
        let base = given(self.revision.as_ref()).unwrap_or_default();
        if let Some(head) = given(self.head.as_ref()) {
            since_fork(repo, &find(base)?, find(head)?).await
        } else if let Some((base, head)) = base.split_once("...") {
            since_fork(repo, &find(base)?, find(head)?).await
        } else if let Some((old, new)) = base.split_once("..") {
            Ok(Comparison::Commits(find(old)?, find(new)?))
        } else if base.is_empty() {
            Ok(Comparison::Worktree(repo.head()?.commit))
        } else {
            Ok(Comparison::Worktree(Some(find(base)?)))
        }
    }
}

async fn require_visible_sides(
    checkout: &Checkout,
    comparison: &Comparison,
) -> Result<(), ToolError> {
    let commits = match comparison {
        Comparison::Commits(old, new) => vec![old, new],
        Comparison::Worktree(old) => {
            require_visible_checkout(&checkout.context).await?;
            old.iter().collect()
        }
    };
    for commit in commits {
        require_visible(&checkout.context, commit).await?;
    }
    Ok(())
}

async fn since_fork(repo: &Repo, base: &CommitId, head: CommitId) -> Result<Comparison, RepoError> {
    Ok(Comparison::Commits(repo.merge_base(base, &head).await?, head))
}

impl fmt::Display for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.patch.as_str() {
            "" if self.empty => f.write_str("No changes.")?,
            "" => write!(f, "Nothing on this page. Files that differ: {}.", self.total)?,
            patch => f.write_str(patch)?,
        }
        for note in self.notices().iter().chain(&self.notes) {
            write!(f, "\n[{note}]")?;
        }
        page::write_more(f, self.next_offset)
    }
}

/// List the files that `head` has changed since it left `base`. A branch is read from the remote if it is there.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct ListChangedFiles {
    /// Such as `main`.
    pub base: String,
    /// Such as `fix/QA-12-total`.
    pub head: String,
    /// How many files to skip.
    pub offset: Option<usize>,
}

/// The result of [`ListChangedFiles`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ChangedFiles {
    /// Their paths, in order. A renamed file is listed under both names.
    pub files: Vec<RepoPath>,
    /// How many there are in all.
    pub count: usize,
    /// The commit that `head` was found at.
    pub sha: CommitId,
    /// The `offset` of the next page, if there is one.
    pub next_offset: Option<usize>,
}

impl Tool for ListChangedFiles {
    const NAME: &str = "list_changed_files";
    const EFFECT: Effect = Effect::Reads;
    const OPEN_WORLD: bool = true;
    type Output = ChangedFiles;

    async fn run(self, call: &Call) -> Result<ChangedFiles, ToolError> {
        let repo = Checkout::open(call.context())?.repo;
        let base = self.base.trim();
        let head = self.head.trim();
        let branches = [base, head].into_iter().filter(|name| git::is_branch_name(name));
        let refs = match repo.remote_refs(&branches.collect::<Vec<_>>()).await {
            Err(RepoError::NoRemote(_)) => None,
            refs => Some(refs?),
        };
        let base = find_commit(&repo, refs.as_ref(), base).await?;
        let sha = find_commit(&repo, refs.as_ref(), head).await?;
        require_visible(call.context(), &sha).await?;
        let deltas = repo.deltas(since_fork(&repo, &base, sha.clone()).await?).await?;

        let count = deltas.len();
        let offset = self.offset.unwrap_or(0);
        let files = page::items(deltas.into_iter().skip(offset).take(1000).map(|delta| delta.path));
        Ok(ChangedFiles {
            next_offset: page::next_offset(offset, files.len(), count),
            files,
            count,
            sha,
        })
    }
}

/// The tip of the branch `name` on the remote, or else the local revision of that name.
async fn find_commit(
    repo: &Repo,
    refs: Option<&RemoteRefs>,
    name: &str,
) -> Result<CommitId, RepoError> {
    if let Some(refs) = refs
        && let Some(tip) = repo.fetch_tip(refs, name).await?
    {
        return Ok(tip);
    }
    repo.revision(name)
}

impl fmt::Display for ChangedFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Files changed as of {}: {}.", self.sha.short(), self.count)?;
        for file in &self.files {
            write!(f, "\n{file}")?;
        }
        page::write_more(f, self.next_offset)
    }
}
