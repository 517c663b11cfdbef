//! How the index differs from HEAD.
//!
//! gix finds this by building a second index from the whole of HEAD. Like git, this skips each
//! folder whose tree is cached in the index, so the cost follows what is staged. It also reads a
//! sparse index, which gix refuses.

use std::collections::HashMap;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use gix::index::extension::Tree as CachedTree;
use gix::index::{Entry, State};
use gix::{ObjectId, Repository};
use qarail_policy::git::RepoPath;

use crate::tree::{Sides, diff_trees, repo_path};
use crate::{FileState, Result};

/// One folder, as HEAD and the index have it.
struct Folder<'i> {
    /// Empty, or ending in a slash.
    prefix: BString,
    tree: ObjectId,
    entries: &'i [Entry],
    cached: Option<&'i CachedTree>,
}

pub(crate) fn staged(git: &Repository, index: &State) -> Result<Vec<(RepoPath, FileState)>> {
    let tree = git.head_tree_id_or_empty()?.detach();
    let entries = index.entries();
    let mut pending = vec![Folder { prefix: "".into(), tree, entries, cached: index.tree() }];
    let mut changes = Vec::new();
    while let Some(folder) = pending.pop() {
        if let Some(cached) = folder.cached
            && cached.num_entries.is_some()
            && cached.id == folder.tree
        {
            continue;
        }
        // A sparse index has one entry, a tree, for a folder that is not checked out.
        if let [sparse] = folder.entries
            && sparse.path(index) == folder.prefix
        {
            for (path, sides) in diff_trees(git, folder.tree, sparse.id)? {
                changes.push((folder.path(path.as_bytes())?, state(sides)));
            }
        } else {
            folder.compare(git, index, &mut pending, &mut changes)?;
        }
    }
    Ok(changes)
}

fn state(sides: Sides) -> FileState {
    match (sides.old, sides.new) {
        (None, _) => FileState::Added,
        (_, None) => FileState::Deleted,
        _ => FileState::Modified,
    }
}

impl<'i> Folder<'i> {
    fn compare(
        &self,
        git: &Repository,
        index: &'i State,
        pending: &mut Vec<Self>,
        changes: &mut Vec<(RepoPath, FileState)>,
    ) -> Result<()> {
        let tree = git.find_tree(self.tree)?;
        let committed = tree.decode()?.entries.into_iter();
        let mut committed: HashMap<_, _> =
            committed.map(|entry| ((entry.filename, entry.mode.is_tree()), entry)).collect();
        let cached = self.cached.into_iter().flat_map(|parent| &parent.children);
        let cached: HashMap<_, _> = cached.map(|child| (child.name.as_bstr(), child)).collect();
        let child = |name: &BStr, tree, entries| Self {
            prefix: [&self.prefix[..], name, b"/"].concat().into(),
            tree,
            entries,
            cached: cached.get(name).copied(),
        };

        for Child { name, is_folder, entries } in children(index, self.entries, self.prefix.len()) {
            // `git add --intent-to-add` stages nothing.
            if !is_folder && entries.iter().all(|entry| entry.flags.contains(Flags::INTENT_TO_ADD))
            {
                continue;
            }
            let old = committed.remove(&(name, is_folder));
            if is_folder {
                let tree = old.map_or_else(|| git.empty_tree().id, |old| old.oid.to_owned());
                pending.push(child(name, tree, entries));
            } else if let [new] = entries
                && new.stage_raw() == 0
                && old.is_none_or(|old| new.id != old.oid || new.mode != old.mode.into())
            {
                let state = if old.is_some() { FileState::Modified } else { FileState::Added };
                changes.push((self.path(name)?, state));
            }
        }
        for ((name, is_folder), old) in committed {
            if is_folder {
                pending.push(child(name, old.oid.to_owned(), &[]));
            } else {
                changes.push((self.path(name)?, FileState::Deleted));
            }
        }
        Ok(())
    }

    fn path(&self, name: &[u8]) -> Result<RepoPath> {
        repo_path([&self.prefix, name].concat().as_bstr())
    }
}

/// A file or folder directly inside another folder, as the index has it.
pub(crate) struct Child<'i> {
    pub(crate) name: &'i BStr,
    pub(crate) is_folder: bool,
    /// The index entries at or below it.
    pub(crate) entries: &'i [Entry],
}

/// Groups the `entries` below one folder by child. The folder's path is their first `skip` bytes.
pub(crate) fn children<'i>(
    index: &'i State,
    mut entries: &'i [Entry],
    skip: usize,
) -> impl Iterator<Item = Child<'i>> {
    std::iter::from_fn(move || {
        // In a sparse index, a folder's only entry may be the folder itself.
        let path =
            entries.first().map(|entry| entry.path(index)).filter(|path| path.len() > skip)?;
        let slash = path[skip..].find_byte(b'/').map(|offset| skip + offset);
        let count = match slash {
            Some(slash) => {
                entries.partition_point(|entry| entry.path(index).starts_with(&path[..=slash]))
            }
            // A file in conflict has an entry for each side.
            None => entries.iter().take_while(|entry| entry.path(index) == path).count(),
        };
        let (own, rest) = entries.split_at(count.max(1));
        entries = rest;
        let name = &path[skip..slash.unwrap_or(path.len())];
        Some(Child { name, is_folder: slash.is_some(), entries: own })
    })
}
