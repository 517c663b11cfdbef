//! The project's own files.

use std::fs;
use std::path::Path;

use ignore::{DirEntry, WalkBuilder};

const MAX_DEPTH: usize = 12;
pub(super) const MAX_BYTES: u64 = 1 << 20;
pub(super) const MAX_FILES: usize = 200_000;

/// Folders of other people's code, which git may not ignore.
const DEPENDENCY_FOLDERS: &str = "node_modules venv site-packages";
/// Folders of build output and samples. Below `src` these are ordinary names, as in `com/example`.
const BUILD_AND_SAMPLE_FOLDERS: &str =
    "vendor third_party dist build target testdata example examples samples";

/// A file, by its path from the root.
pub(super) struct File(String);

impl File {
    pub(super) fn path(&self) -> &str {
        &self.0
    }

    /// Empty at the root.
    pub(super) fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The file's name in lower case.
    pub(super) fn name(&self) -> String {
        self.0.rsplit('/').next().unwrap_or_default().to_lowercase()
    }

    /// The name without its extension, if that is one of `extensions`.
    pub(super) fn stem(&self, extensions: &str) -> Option<String> {
        let name = self.name();
        let (stem, extension) = name.rsplit_once('.')?;
        if is_among(extension, extensions) { Some(stem.to_owned()) } else { None }
    }

    /// The outermost folder above it that has one of `names`.
    pub(super) fn under(&self, names: &str) -> Option<&str> {
        let mut folders = self.0.match_indices('/').map(|(end, _)| &self.0[..end]);
        folders.find(|folder| folder.rsplit('/').next().is_some_and(|name| is_among(name, names)))
    }

    pub(super) fn read(&self, root: &Path) -> String {
        read_text(&root.join(&self.0))
    }

    pub(super) fn depth(&self) -> usize {
        self.0.matches('/').count()
    }
}

/// The text at `path`, which is empty unless that is a file of at most [`MAX_BYTES`].
pub(super) fn read_text(path: &Path) -> String {
    if !path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_BYTES) {
        return String::new();
    }
    encoding_rs::UTF_8.decode(&fs::read(path).unwrap_or_default()).0.into_owned()
}

/// Whether `word`, in any case, is in a list with spaces between its words.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// The files that are neither hidden nor ignored, the shallowest first.
pub(super) fn list(root: &Path) -> Vec<File> {
    let is_own = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_source = entry.path().iter().rev().take(entry.depth()).any(|part| part == "src");
        let is_skipped = is_among(&name, DEPENDENCY_FOLDERS)
            || (is_among(&name, BUILD_AND_SAMPLE_FOLDERS) && !is_source);
        // Names are printed, and a terminal would obey a control character.
        !is_skipped && !name.contains(char::is_control)
    };
    // Ignore files above the root are another project's, and might hide the whole of this one.
    let walk = WalkBuilder::new(root)
        .parents(false)
        .require_git(false)
        .max_depth(Some(MAX_DEPTH))
        .sort_by_file_name(Ord::cmp)
        .filter_entry(is_own)
        .build();
    let paths = walk.flatten().map(DirEntry::into_path).filter(|path| path.is_file());
    let files = paths.filter_map(|path| Some(File(path.strip_prefix(root).ok()?.to_str()?.into())));
    let mut files: Vec<_> = files.take(MAX_FILES).collect();
    files.sort_by_cached_key(File::depth);
    files
}
