//! How the index differs from HEAD.
//!
//! gix finds this by building a second index from the whole of HEAD. Like git, this skips each
//! folder whose tree the index remembers, so the cost follows what is staged. It also reads a
//! sparse index, which gix refuses.

use std::collections::HashMap;

use gix::bstr::{BStr, BString, ByteSlice};
use gix::index::entry::Flags;
use gix::index::extension::Tree as Remembered;
use gix::index::{Entry, State};
use gix::{ObjectId, Repository};
use qarail_policy::git::RepoPath;

use crate::tree::{diff_trees, repo_path};
use crate::{FileState, Result};

/// One folder, as HEAD and the index have it.
struct Folder<'i> {
    /// Empty, or ending in a slash.
    prefix: BString,
    tree: ObjectId,
    entries: &'i [Entry],
    remembered: Option<&'i Remembered>,
}

pub(crate) fn staged(git: &Repository, index: &State) -> Result<Vec<(RepoPath, FileState)>> {
    let (tree, entries) = (git.head_tree_id_or_empty()?.detach(), index.entries());
    let mut pending = vec![Folder { prefix: "".into(), tree, entries, remembered: index.tree() }];
    let mut changes = Vec::new();
    while let Some(folder) = pending.pop() {
        let is_known = |known: &Remembered| known.num_entries.is_some() && known.id == folder.tree;
        match folder.entries {
            _ if folder.remembered.is_some_and(is_known) => {}
            [sparse] if sparse.path(index) == folder.prefix => {
                for (path, sides) in diff_trees(git, folder.tree, sparse.id)? {
                    changes
                        .push((folder.path(path.as_bytes())?, state(sides.map(|at| at.is_some()))));
                }
            }
            _ => folder.compare(git, index, &mut pending, &mut changes)?,
        }
    }
    Ok(changes)
}

fn state(exists: [bool; 2]) -> FileState {
    match exists {
        [false, _] => FileState::Added,
        [_, false] => FileState::Deleted,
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
            committed.map(|at| ((at.filename, at.mode.is_tree()), at)).collect();

        for (name, is_folder, entries) in children(index, self.entries, self.prefix.len()) {
            // `git add --intent-to-add` stages nothing.
            if !is_folder && entries.iter().all(|at| at.flags.contains(Flags::INTENT_TO_ADD)) {
                continue;
            }
            let old = committed.remove(&(name, is_folder));
            if is_folder {
                let tree = old.map_or_else(|| git.empty_tree().id, |old| old.oid.to_owned());
                pending.push(self.child(name, tree, entries));
            } else if let [new] = entries
                && new.stage_raw() == 0
                && old.is_none_or(|old| new.id != old.oid || new.mode != old.mode.into())
            {
                changes.push((self.path(name)?, state([old.is_some(), true])));
            }
        }
        for ((name, is_folder), old) in committed {
            match is_folder {
                true => pending.push(self.child(name, old.oid.to_owned(), &[])),
                false => changes.push((self.path(name)?, FileState::Deleted)),
            }
        }
        Ok(())
    }

    fn child(&self, name: &BStr, tree: ObjectId, entries: &'i [Entry]) -> Self {
        let mut remembered = self.remembered.into_iter().flat_map(|known| &known.children);
        let remembered = remembered.find(|known| known.name.as_bstr() == name);
        Self { prefix: [&self.prefix[..], name, b"/"].concat().into(), tree, entries, remembered }
    }

    fn path(&self, name: &[u8]) -> Result<RepoPath> {
        repo_path([&self.prefix, name].concat().as_bstr())
    }
}

/// The name of each file and folder in a folder, whether it is a folder, and its part of `entries`.
/// `entries` are all those in that folder, whose path takes up their first `skip` bytes.
pub(crate) fn children<'i>(
    index: &'i State,
    mut entries: &'i [Entry],
    skip: usize,
) -> impl Iterator<Item = (&'i BStr, bool, &'i [Entry])> {
    std::iter::from_fn(move || {
        // In a sparse index, a folder's only entry may be the folder itself.
        let path = entries.first().map(|at| at.path(index)).filter(|path| path.len() > skip)?;
        let slash = path[skip..].find_byte(b'/').map(|at| skip + at);
        let count = match slash {
            Some(slash) => {
                entries.partition_point(|at| at.path(index).starts_with(&path[..=slash]))
            }
            // A file in conflict has an entry for each side.
            None => entries.iter().take_while(|at| at.path(index) == path).count(),
        };
        let own;
        (own, entries) = entries.split_at(count.max(1));
        Some((&path[skip..slash.unwrap_or(path.len())], slash.is_some(), own))
    })
}
