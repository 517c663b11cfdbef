//! Matching many paths against many files and folders, without trying each pair.

use std::collections::HashSet;

use qarail_policy::git::RepoPath;

pub(crate) struct PathSet<'p>(HashSet<&'p [u8]>);

impl<'p> PathSet<'p> {
    pub(crate) fn of(paths: impl IntoIterator<Item = &'p RepoPath>) -> Self {
        Self(paths.into_iter().map(RepoPath::as_bytes).collect())
    }

    /// `paths`, and every folder that holds one.
    pub(crate) fn with_folders(paths: impl IntoIterator<Item = &'p RepoPath>) -> Self {
        Self(paths.into_iter().flat_map(upwards).collect())
    }

    pub(crate) fn contains(&self, path: &RepoPath) -> bool {
        self.0.contains(path.as_bytes())
    }

    /// Whether it has `path`, or a folder above it.
    pub(crate) fn covers(&self, path: &RepoPath) -> bool {
        upwards(path).any(|above| self.0.contains(above))
    }
}

/// `path`, and each folder above it up to the root.
fn upwards(path: &RepoPath) -> impl Iterator<Item = &[u8]> {
    let bytes = path.as_bytes();
    let ends = memchr::memrchr_iter(b'/', bytes);
    [bytes.len()].into_iter().chain(ends).chain([0]).map(|end| &bytes[..end])
}
