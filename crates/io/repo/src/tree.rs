//! Committed trees, and how two of them differ.

use std::collections::hash_map::Entry as Slot;
use std::collections::{BTreeMap, HashMap};

use gix::bstr::{BStr, BString};
use gix::diff::tree::recorder::Change;
use gix::diff::tree::{Recorder, State};
use gix::objs::TreeRefIter;
use gix::objs::tree::EntryMode;
use gix::{ObjectId, Repository};
use qarail_policy::git::{CommitId, EntryKind, RepoPath};

use crate::repo::object_id;
use crate::{Repo, RepoError, Result};

/// What a tree holds at a path, other than another tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Entry {
    pub(crate) mode: EntryMode,
    pub(crate) id: ObjectId,
}

impl Entry {
    fn new(mode: EntryMode, id: ObjectId) -> Option<Self> {
        if mode.is_tree() { None } else { Some(Self { mode, id }) }
    }
}

pub(crate) fn kind_of(mode: EntryMode) -> EntryKind {
    if mode.is_blob() {
        EntryKind::File
    } else if mode.is_link() {
        EntryKind::Link
    } else {
        EntryKind::Submodule
    }
}

/// What a path held before and after a change.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Sides {
    pub(crate) old: Option<Entry>,
    pub(crate) new: Option<Entry>,
}

/// Each path at which two trees differ.
pub(crate) type TreeDiff = BTreeMap<RepoPath, Sides>;

pub(crate) fn diff_trees(git: &Repository, old: ObjectId, new: ObjectId) -> Result<TreeDiff> {
    let old = git.find_tree(old)?;
    let new = git.find_tree(new)?;
    let old = TreeRefIter::from_bytes(&old.data, old.id.kind());
    let new = TreeRefIter::from_bytes(&new.data, new.id.kind());
    let mut recorder = Recorder::default();
    gix::diff::tree(old, new, State::default(), &git.objects, &mut recorder)
        .map_err(RepoError::unreadable)?;

    let mut diff = TreeDiff::new();
    for change in recorder.records {
        let (path, sides) = match change {
            Change::Addition { path, entry_mode, oid, .. } => {
                (path, Sides { old: None, new: Entry::new(entry_mode, oid) })
            }
            Change::Deletion { path, entry_mode, oid, .. } => {
                (path, Sides { old: Entry::new(entry_mode, oid), new: None })
            }
            Change::Modification { path, previous_entry_mode, previous_oid, entry_mode, oid } => {
                let old = Entry::new(previous_entry_mode, previous_oid);
                (path, Sides { old, new: Entry::new(entry_mode, oid) })
            }
        };
        // A change to a folder itself; its files have records of their own.
        if sides.old.is_none() && sides.new.is_none() {
            continue;
        }
        if diff.insert(repo_path(path.as_ref())?, sides).is_some() {
            return Err(RepoError::Unreadable(format!("a tree holds `{path}` twice")));
        }
    }
    Ok(diff)
}

pub(crate) fn tree_of(git: &Repository, commit: ObjectId) -> Result<ObjectId> {
    Ok(git.find_commit(commit)?.tree_id()?.detach())
}

pub(crate) fn entry_at(git: &Repository, tree: ObjectId, path: &RepoPath) -> Result<Option<Entry>> {
    let segments = path.as_bytes().split(|&byte| byte == b'/');
    let found = git.find_tree(tree)?.lookup_entry(segments)?;
    Ok(found.and_then(|entry| Entry::new(entry.mode(), entry.object_id())))
}

/// Finds many paths in one tree. Unlike [`entry_at`], it reads each folder only once.
pub(crate) struct Lookup<'g> {
    git: &'g Repository,
    tree: ObjectId,
    folders: HashMap<ObjectId, HashMap<BString, Child>>,
}

type Child = (EntryMode, ObjectId);

impl<'g> Lookup<'g> {
    pub(crate) fn new(git: &'g Repository, tree: ObjectId) -> Self {
        Self { git, tree, folders: HashMap::new() }
    }

    pub(crate) fn entry_at(&mut self, path: &RepoPath) -> Result<Option<Entry>> {
        let mut found: Child = (gix::objs::tree::EntryKind::Tree.into(), self.tree);
        for name in path.as_bytes().split(|&byte| byte == b'/') {
            let (mode, id) = found;
            if !mode.is_tree() {
                return Ok(None);
            }
            let Some(child) = self.children(id)?.get(BStr::new(name)) else { return Ok(None) };
            found = *child;
        }
        let (mode, id) = found;
        Ok(Entry::new(mode, id))
    }

    fn children(&mut self, folder: ObjectId) -> Result<&HashMap<BString, Child>> {
        let slot = match self.folders.entry(folder) {
            Slot::Occupied(known) => return Ok(known.into_mut()),
            Slot::Vacant(slot) => slot,
        };
        let mut children = HashMap::new();
        for child in self.git.find_tree(folder)?.iter() {
            let child = child.map_err(RepoError::unreadable)?;
            children.insert(child.filename().to_owned(), (child.mode(), child.object_id()));
        }
        Ok(slot.insert(children))
    }
}

/// A path from git. One with `..` in it, which only a forged tree has, must not pass for another.
pub(crate) fn repo_path(path: &BStr) -> Result<RepoPath> {
    let parsed = RepoPath::from_bytes(path).ok().filter(|parsed| parsed.as_bytes() == &**path);
    parsed.ok_or_else(|| RepoError::Unreadable(format!("git holds the malformed path {path:?}")))
}

impl Repo {
    /// Whether `path` is the same in two commits, or in neither.
    pub fn is_same(&self, path: &RepoPath, one: &CommitId, two: &CommitId) -> Result<bool> {
        let git = self.git();
        let at = |commit| entry_at(&git, tree_of(&git, object_id(commit)?)?, path);
        Ok(at(one)? == at(two)?)
    }

    /// The content of the first of `paths` that `commit` has as a file, ignoring case.
    pub fn first_file(&self, commit: &CommitId, paths: &[&str]) -> Result<Option<Vec<u8>>> {
        let git = self.git();
        let root = tree_of(&git, object_id(commit)?)?;
        let find = |path: &&str| {
            let mut id = root;
            for name in path.split('/') {
                let tree = git.find_tree(id).ok()?;
                let mut entries = tree.iter().flatten().filter(|entry| !entry.mode().is_link());
                let entry =
                    entries.find(|entry| entry.filename().eq_ignore_ascii_case(name.as_bytes()))?;
                id = entry.object_id();
            }
            Some(git.find_blob(id).ok()?.take_data())
        };
        Ok(paths.iter().find_map(find))
    }
}
