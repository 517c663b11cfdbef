//! What an import did, and what it could not.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

pub(super) struct Account {
    root: PathBuf,
    done: Vec<String>,
    skipped: Vec<String>,
    left: Vec<String>,
    advice: Vec<String>,
}

impl Account {
    pub(super) fn new(root: &Path) -> Self {
        let (done, skipped, left, advice) = Default::default();
        Self { root: root.to_owned(), done, skipped, left, advice }
    }

    /// `path` as the operator would type it in the root.
    pub(super) fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.root).unwrap_or(path).display().to_string()
    }

    pub(super) fn did(&mut self, sentence: String) {
        self.done.push(sentence);
    }

    pub(super) fn count(&mut self, things: &str, new: usize, known: usize) {
        let known = if known > 0 { format!(", {known} there already") } else { String::new() };
        self.did(format!("{things}: {new} imported{known}."));
    }

    /// The file should have been imported, and was not.
    pub(super) fn skip(&mut self, path: &Path, cause: impl Display) {
        self.skipped.push(format!("{}: {cause}", self.name(path)));
    }

    /// Something at `path` has no place in qarail, or had to be changed to get one.
    pub(super) fn leave(&mut self, path: &Path, what: impl Display) {
        self.left.push(format!("{}: {what}", self.name(path)));
    }

    /// The operator has something to do.
    pub(super) fn advise(&mut self, advice: String) {
        self.advice.push(advice);
    }

    pub(super) fn has_skipped(&self) -> bool {
        !self.skipped.is_empty()
    }
}

impl Display for Account {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.done.join("\n"))?;
        let lists =
            [("Skipped", &self.skipped), ("Not carried over", &self.left), ("To do", &self.advice)];
        for (heading, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
            write!(f, "\n\n{heading}:")?;
            // They quote files that agents wrote, which must not steer the terminal.
            for line in lines {
                write!(f, "\n  {}", line.replace(char::is_control, " "))?;
            }
        }
        Ok(())
    }
}

/// `a`, `b`, `c`
pub(super) fn quoted(names: impl IntoIterator<Item = impl Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
