//! The bytes of one version of a file, and what changed between two versions.

use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use gix::Repository;
use gix::diff::blob::{Algorithm, Diff, InternedInput};
use gix::objs::tree::{EntryKind as Mode, EntryMode};
use gix::worktree::IndexPersistedOrInMemory;
use qarail_policy::git::{FileChange, RepoPath};

use crate::files::is_executable;
use crate::tree::{Entry, Sides, kind_of};
use crate::{Repo, RepoError, Result};

/// The largest file that is read, compared or judged.
pub(crate) const MAX_FILE: u64 = 32 << 20;

/// A file as git stores it, or would.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub(crate) mode: EntryMode,
    pub(crate) bytes: Vec<u8>,
}

impl Version {
    pub(crate) fn stored(git: &Repository, path: &RepoPath, entry: Entry) -> Result<Self> {
        let Entry { mode, id } = entry;
        if mode.is_commit() {
            return Ok(Self { mode, bytes: format!("Subproject commit {id}\n").into() });
        }
        check_size(path, git.find_header(id)?.size())?;
        Ok(Self { mode, bytes: git.find_blob(id)?.take_data() })
    }

    /// Stricter than git, for which any NUL makes a file binary. By that rule a NUL in a comment
    /// would hide a source file from the line budget and from `diff`.
    pub(crate) fn is_binary(&self) -> bool {
        self.bytes.contains(&0) && str::from_utf8(&self.bytes).is_err()
    }
}

fn check_size(path: &RepoPath, size: u64) -> Result<()> {
    if size > MAX_FILE {
        return Err(RepoError::TooLarge { path: path.clone(), limit: MAX_FILE });
    }
    Ok(())
}

pub(crate) fn bytes_of(version: Option<&Version>) -> &[u8] {
    version.map_or(&[], |version| &version.bytes)
}

/// The change from `old` to `new`. A file that is binary throughout counts no lines, but is searched
/// like any other.
pub(crate) fn change(path: RepoPath, old: Option<&Version>, new: Option<&Version>) -> FileChange {
    let before = old.map(|version| kind_of(version.mode));
    let after = new.map(|version| kind_of(version.mode));
    let mut change = FileChange::new(path, before, after);
    let input = InternedInput::new(bytes_of(old), bytes_of(new));
    let diff = Diff::compute(Algorithm::Myers, &input);
    if ![old, new].into_iter().flatten().all(Version::is_binary) {
        change.lines = diff.count_additions() + diff.count_removals();
    }
    let added = (0..).zip(&input.after).filter(|(line, _)| diff.is_added(*line));
    change.added =
        added.map(|(_, token)| String::from_utf8_lossy(input.interner[*token])).collect();
    change
}

/// The change between two stored versions of `path`.
pub(crate) fn stored_change(git: &Repository, path: &RepoPath, sides: Sides) -> Result<FileChange> {
    let old = sides.old.map(|entry| Version::stored(git, path, entry)).transpose()?;
    let new = sides.new.map(|entry| Version::stored(git, path, entry)).transpose()?;
    Ok(change(path.clone(), old.as_ref(), new.as_ref()))
}

/// Reads working files as git would store them, after line ending conversion and filters.
pub(crate) struct Worktree<'r> {
    repo: &'r Repo,
    filters: gix::filter::Pipeline<'r>,
    index: IndexPersistedOrInMemory,
    trusts_modes: bool,
}

impl<'r> Worktree<'r> {
    pub(crate) fn new(repo: &'r Repo, git: &'r Repository) -> Result<Self> {
        let (filters, index) = git.filter_pipeline(None)?;
        let trusts_modes = git.config_snapshot().boolean("core.fileMode").unwrap_or(true);
        Ok(Self { repo, filters, index, trusts_modes })
    }

    /// The file at `path`, whose committed version is `old`.
    pub(crate) fn version(
        &mut self,
        path: &RepoPath,
        old: Option<Entry>,
    ) -> Result<Option<Version>> {
        let Some((file, metadata)) = self.repo.entry(path)? else { return Ok(None) };
        if metadata.is_symlink() {
            let target = fs::read_link(&file).map_err(RepoError::io(file))?;
            let bytes = target.into_os_string().into_vec();
            return Ok(Some(Version { mode: Mode::Link.into(), bytes }));
        }
        if !metadata.is_file() {
            // A folder counts only if it is a repository, which git stores as its HEAD commit.
            let Ok(nested) = gix::open(&file) else { return Ok(None) };
            let Ok(head) = nested.head_id() else { return Ok(None) };
            let entry = Entry { mode: Mode::Commit.into(), id: head.detach() };
            return Version::stored(self.filters.repo(), path, entry).map(Some);
        }
        check_size(path, metadata.len())?;
        let is_executable = if self.trusts_modes {
            is_executable(&metadata)
        } else {
            old.is_some_and(|old| old.mode.is_executable())
        };
        let mut version = self.converted(path, &fs::read(&file).map_err(RepoError::io(file))?)?;
        if is_executable {
            version.mode = Mode::BlobExecutable.into();
        }
        Ok(Some(version))
    }

    /// A plain file at `path` with `content`.
    pub(crate) fn converted(&mut self, path: &RepoPath, content: &[u8]) -> Result<Version> {
        let name = OsStr::from_bytes(path.as_bytes());
        let mut bytes = Vec::with_capacity(content.len());
        let mut converted = self.filters.convert_to_git(content, name.as_ref(), &self.index)?;
        converted.read_to_end(&mut bytes).map_err(RepoError::io(name))?;
        Ok(Version { mode: Mode::Blob.into(), bytes })
    }
}
