//! Naming the Compose project of a run, and finding such projects again.

use std::collections::BTreeSet;
use std::path::Path;

/// The Compose project of one checkout and one run.
///
/// Its name is stable, so that leftovers can be found again, and unique, so that tearing it down
/// removes nothing else.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Project {
    root: String,
    run: String,
    name: String,
}

impl Project {
    pub(crate) const ROOT_LABEL: &str = "qarail.root";
    pub(crate) const RUN_LABEL: &str = "qarail.run";

    /// The project for `run` in the checkout at the absolute path `root`.
    pub fn new(root: impl AsRef<Path>, run: &str) -> Self {
        let folder = root.as_ref().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let hint: String = folder.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
        let root = root.as_ref().to_string_lossy().into_owned();
        let name = format!("qarail-{hint}-{}", crate::digest([&root, run]));
        Self { root, run: run.to_owned(), name }
    }

    /// The projects in the output of [`plan::projects`](crate::plan::projects).
    pub fn parse_all(output: &str) -> BTreeSet<Self> {
        let mut projects = BTreeSet::new();
        for line in output.lines() {
            if let Ok((root, run)) = serde_json::from_str::<(String, String)>(line) {
                projects.insert(Self::new(root, &run));
            }
        }
        projects
    }

    /// The name that Compose knows it by.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The absolute path of the checkout that it belongs to.
    pub fn root(&self) -> &Path {
        Path::new(&self.root)
    }

    /// The name of the run that it belongs to.
    pub fn run(&self) -> &str {
        &self.run
    }

    pub(crate) fn labels(&self) -> [(&'static str, &str); 2] {
        [(Self::ROOT_LABEL, &self.root), (Self::RUN_LABEL, &self.run)]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_valid_stable_and_distinct() {
        let name = |root, run| Project::new(root, run).name;
        assert_eq!(name("/src/My Café_2", "a"), name("/src/My Café_2", "a"));
        assert!(name("/src/My Café_2", "Run 1").starts_with("qarail-mycaf2-"));
        let names = [("/a/shop", "x"), ("/b/shop", "x"), ("/a/shop", "X"), ("/a/sho", "px")];
        assert_eq!(BTreeSet::from(names.map(|(root, run)| name(root, run))).len(), names.len());
    }

    #[test]
    fn each_listed_project_counts_once() {
        let listed = Project::parse_all("[\"/a, b\",\"x\"]\n[\"/a, b\",\"x\"]\n\n");
        assert_eq!(listed, BTreeSet::from([Project::new("/a, b", "x")]));
    }
}
