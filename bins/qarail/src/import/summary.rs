//! What an import did, and what it could not.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(super) struct Summary {
    root: PathBuf,
    done: Vec<String>,
    skipped: Vec<String>,
    not_carried_over: Vec<String>,
    advice: Vec<String>,
}

impl Summary {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), ..Self::default() }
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
    pub(super) fn not_carried_over(&mut self, path: &Path, what: impl Display) {
        self.not_carried_over.push(format!("{}: {what}", self.name(path)));
    }

    /// The operator has something to do.
    pub(super) fn advise(&mut self, advice: String) {
        self.advice.push(advice);
    }

    pub(super) fn has_skipped(&self) -> bool {
        !self.skipped.is_empty()
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.done.join("\n"))?;
        let lists = [
            ("Skipped", &self.skipped),
            ("Not carried over", &self.not_carried_over),
            ("To do", &self.advice),
        ];
        for (heading, lines) in lists {
            if lines.is_empty() {
                continue;
            }
            write!(f, "\n\n{heading}:")?;
            // The lines quote files that agents wrote, and a terminal would obey a control
            // character.
            for line in lines {
                write!(f, "\n  {}", line.replace(char::is_control, " "))?;
            }
        }
        Ok(())
    }
}
