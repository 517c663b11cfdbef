//! A pull request's diff, file by file.

use crate::HostError;
use crate::error::Result;

const FILE_HEADER: &str = "diff --git ";

/// What a forge shows of a pull request's changes.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Diff {
    /// The patch of each file.
    pub files: Vec<FilePatch>,
    /// Whether it was too large to send whole, and so was read file by file.
    pub was_too_large: bool,
    /// How many more files changed.
    pub unlisted: u64,
}

/// One file's part of a diff.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FilePatch {
    /// Its path as git writes it, then its old path if it was renamed or copied.
    pub paths: Vec<String>,
    /// The patch, from its `diff --git` line on.
    pub patch: String,
}

/// A changed file, from a forge that sends the hunks without git's header.
pub(crate) struct ChangedFile {
    pub(crate) old_path: String,
    pub(crate) new_path: String,
    pub(crate) is_added: bool,
    pub(crate) is_removed: bool,
    pub(crate) hunks: Option<String>,
}

impl Diff {
    /// Splits a diff as git writes it.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        let mut files: Vec<FilePatch> = Vec::new();
        for line in text.split_inclusive('\n') {
            if let Some(names) = line.strip_prefix(FILE_HEADER) {
                files.push(FilePatch { paths: paths(names.trim_end()), patch: String::new() });
            }
            let file = files.last_mut().ok_or_else(|| HostError::unreadable("it is not a diff"))?;
            file.patch.push_str(line);
        }
        Ok(Self { files, ..Self::default() })
    }

    /// The `files` that a forge listed, of the `changed` that it counts.
    pub(crate) fn of_files(files: Vec<ChangedFile>, changed: Option<u64>) -> Self {
        let unlisted = changed.unwrap_or(0).saturating_sub(files.len() as u64);
        Self { files: files.into_iter().map(Into::into).collect(), was_too_large: false, unlisted }
    }
}

impl From<ChangedFile> for FilePatch {
    fn from(file: ChangedFile) -> Self {
        let ChangedFile { old_path: old, new_path: new, is_added, is_removed, hunks } = file;
        let from = if is_added { "/dev/null".to_owned() } else { format!("a/{old}") };
        let to = if is_removed { "/dev/null".to_owned() } else { format!("b/{new}") };
        let hunks = match hunks {
            Some(hunks) => format!("--- {from}\n+++ {to}\n{}", hunks.trim_end_matches('\n')),
            None => "Not shown: the forge sent no patch for this file".to_owned(),
        };
        let patch = format!("{FILE_HEADER}a/{old} b/{new}\n{hunks}\n");
        let mut paths = vec![new, old];
        paths.dedup();
        Self { paths, patch }
    }
}

/// The new and the old path in `a/OLD b/NEW`, either of which git may have quoted.
fn paths(names: &str) -> Vec<String> {
    let (old, new) = split_names(names);
    let mut paths = vec![new.trim_start().replacen("b/", "", 1), old.replacen("a/", "", 1)];
    paths.dedup();
    paths
}

fn split_names(names: &str) -> (&str, &str) {
    // A path may itself hold ` b/`, so first see whether both halves name the same file.
    if let Some((old, new)) = names.split_at_checked(names.len() / 2)
        && old.replacen("a/", "b/", 1) == new.trim_start()
    {
        return (old, new);
    }
    match names.rfind(" \"b/").or_else(|| names.rfind(" b/")) {
        Some(index) => names.split_at(index),
        None => (names, names),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn headers_give_both_names_of_a_file() {
        assert_eq!(paths("a/x b/y.py b/x b/y.py"), ["x b/y.py"]);
        assert_eq!(paths("a/.env b/notes.txt"), ["notes.txt", ".env"]);
        assert_eq!(paths(r#""a/\303\251" "b/\303\251""#), [r#""\303\251""#]);
    }
}
