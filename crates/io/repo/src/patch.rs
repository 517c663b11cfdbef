//! One file's change as a patch that `git apply` accepts.

use std::fmt::Write;
use std::io;

use gix::diff::blob::unified_diff::{ConsumeHunk, ContextSize, DiffLineKind, HunkHeader};
use gix::diff::blob::{Algorithm, InternedInput, UnifiedDiff, diff_with_slider_heuristics};
use qarail_policy::git::RepoPath;

use crate::content::{Version, bytes_of};

/// The patch from `old` to `new`; empty if they are the same.
pub(crate) fn render(path: &RepoPath, old: Option<&Version>, new: Option<&Version>) -> String {
    if old == new {
        return String::new();
    }
    let mut patch = header(path);
    let mode = |version: &Version| version.mode.value();
    patch += &match (old.map(mode), new.map(mode)) {
        (None, Some(new)) => format!("new file mode {new:o}\n"),
        (Some(old), None) => format!("deleted file mode {old:o}\n"),
        (Some(old), Some(new)) if old != new => format!("old mode {old:o}\nnew mode {new:o}\n"),
        _ => String::new(),
    };
    if bytes_of(old) == bytes_of(new) {
        return patch;
    }
    let from = if old.is_some() { name("a/", path) } else { "/dev/null".to_owned() };
    let to = if new.is_some() { name("b/", path) } else { "/dev/null".to_owned() };
    if [old, new].into_iter().flatten().any(Version::is_binary) {
        return format!("{patch}Binary files {from} and {to} differ\n");
    }
    let input = InternedInput::new(bytes_of(old), bytes_of(new));
    let diff = diff_with_slider_heuristics(Algorithm::Myers, &input);
    let hunks = UnifiedDiff::new(&diff, &input, Hunks::default(), ContextSize::default()).consume();
    format!("{patch}--- {from}\n+++ {to}\n{}", hunks.unwrap_or_default())
}

pub(crate) fn header(path: &RepoPath) -> String {
    format!("diff --git {} {}\n", name("a/", path), name("b/", path))
}

fn name(side: &str, path: &RepoPath) -> String {
    let path = path.to_string();
    match path.strip_prefix('"') {
        Some(quoted) => format!("\"{side}{quoted}"),
        None => format!("{side}{path}"),
    }
}

#[derive(Default)]
struct Hunks(String);

impl ConsumeHunk for Hunks {
    type Out = String;

    fn consume_hunk(
        &mut self,
        hunk: HunkHeader,
        lines: &[(DiffLineKind, &[u8])],
    ) -> io::Result<()> {
        let range = |start: u32, length| match length {
            0 => format!("{},0", start.saturating_sub(1)),
            1 => start.to_string(),
            _ => format!("{start},{length}"),
        };
        let before = range(hunk.before_hunk_start, hunk.before_hunk_len);
        let after = range(hunk.after_hunk_start, hunk.after_hunk_len);
        writeln!(self.0, "@@ -{before} +{after} @@").map_err(io::Error::other)?;
        for (kind, line) in lines {
            self.0.push(kind.to_prefix());
            self.0.push_str(&String::from_utf8_lossy(line));
            if !line.ends_with(b"\n") {
                self.0.push_str("\n\\ No newline at end of file\n");
            }
        }
        Ok(())
    }

    fn finish(self) -> String {
        self.0
    }
}
