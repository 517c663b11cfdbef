//! Gives the tests a private view of folders such as `node_modules`, which they write in.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use qarail_sandbox::remove_tree;
use walkdir::WalkDir;

/// Copies `from` to `to`, links as links. One that leads into `checkout` by an absolute path, as
/// that of a workspace's package may, is made to lead into `tree`.
pub(crate) fn copy(from: &Path, to: &Path, checkout: &Path, tree: &Path) -> io::Result<()> {
    let from = from.canonicalize()?;
    for entry in WalkDir::new(&from) {
        let entry = entry?;
        let rest = entry.path().strip_prefix(&from).map_err(io::Error::other)?;
        let copy: PathBuf = to.components().chain(rest.components()).collect();
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_symlink() {
            let target = fs::read_link(entry.path())?;
            symlink(
                target.strip_prefix(checkout).map_or(target.clone(), |rest| tree.join(rest)),
                copy,
            )?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// The place `path` below `top`, with real folders leading to it and no link at it.
///
/// The code under test may have left links anywhere in its folders, and qarail must not write
/// through one.
pub(crate) fn clear_way(top: &Path, path: &str) -> io::Result<PathBuf> {
    let place = top.join(path);
    let mut folder = top.to_owned();
    for part in Path::new(path).components() {
        folder.push(part);
        let found = fs::symlink_metadata(&folder).ok();
        if found
            .as_ref()
            .is_some_and(|found| found.is_symlink() || (folder != place && !found.is_dir()))
        {
            remove_tree(&folder)?;
        }
        if folder != place {
            fs::create_dir_all(&folder)?;
        }
    }
    Ok(place)
}

/// Git's pattern for exactly `path`, from the top of the tree.
pub(crate) fn exact_pattern(path: &str) -> String {
    let mut pattern = "/".to_owned();
    for c in path.chars() {
        if "\\*?[ ".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}
