//! The file operations that put a private view, such as that of `node_modules`, into a work folder.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use qarail_sandbox::remove_tree;
use walkdir::WalkDir;

/// Copies `from` to `to`, links as links. One that leads into `checkout` by an absolute path, as
/// that of a workspace's package may, is made to lead into `tree`.
pub(super) fn copy(from: &Path, to: &Path, checkout: &Path, tree: &Path) -> io::Result<()> {
    let from = from.canonicalize()?;
    for entry in WalkDir::new(&from) {
        let entry = entry?;
        let rest = entry.path().strip_prefix(&from).map_err(io::Error::other)?;
        let copy: PathBuf = to.components().chain(rest.components()).collect();
        if entry.file_type().is_dir() {
            fs::create_dir_all(copy)?;
        } else if entry.file_type().is_symlink() {
            let mut target = fs::read_link(entry.path())?;
            if let Ok(in_checkout) = target.strip_prefix(checkout) {
                target = tree.join(in_checkout);
            }
            symlink(target, copy)?;
        } else if entry.file_type().is_file() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// Returns `top/path`, once only real folders lead to it and it is no link itself.
///
/// The code under test may have left links anywhere in its folders, and qarail must not write
/// through one.
pub(crate) fn prepare_path(top: &Path, path: &str) -> io::Result<PathBuf> {
    let destination = top.join(path);
    let mut current = top.to_owned();
    for part in Path::new(path).components() {
        current.push(part);
        let is_parent = current != destination;
        if let Ok(metadata) = fs::symlink_metadata(&current)
            && (metadata.is_symlink() || (is_parent && !metadata.is_dir()))
        {
            remove_tree(&current)?;
        }
        if is_parent {
            fs::create_dir_all(&current)?;
        }
    }
    Ok(destination)
}

/// Git's pattern for exactly `path`, from the top of the tree.
pub(super) fn exact_pattern(path: &str) -> String {
    let mut pattern = "/".to_owned();
    for c in path.chars() {
        if "\\*?[ ".contains(c) {
            pattern.push('\\');
        }
        pattern.push(c);
    }
    pattern
}
