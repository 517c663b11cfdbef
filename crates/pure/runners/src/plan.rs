//! The request for one run, and the runner's answer: its commands, and where its reports will be.

use std::collections::BTreeMap;
use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

use crate::{Project, Selection, SuiteError, path};

/// No file has a longer path.
const MAX_PATH: usize = 4096;

/// The folders of a run, as the runner sees them.
#[derive(Debug, Clone, Default)]
pub struct Folders {
    /// The top of the tree under test.
    pub tree: String,
    /// Where in the tree the runner starts.
    pub project: String,
    /// Holds the plan's files, and takes its reports. It is new for each run.
    pub exchange: String,
    /// For what the runner builds. It is kept from run to run.
    pub cache: String,
    /// Stands in for the user's home folder. In a container there is none, as the image has its own.
    pub home: Option<String>,
}

impl Folders {
    pub(crate) fn in_exchange(&self, name: &str) -> String {
        format!("{}/{name}", self.exchange)
    }

    /// The path from the top of the tree to `file`, which is absolute or starts at the project.
    pub(crate) fn unit(&self, file: &str) -> String {
        // A longer one is made up, and would be copied into the name of each test.
        let file = &file[..file.floor_char_boundary(MAX_PATH)];
        if !file.starts_with('/') {
            return path::join(&self.project, file);
        }
        path::below(file, &self.tree).unwrap_or(file).to_owned()
    }
}

/// One run that is wanted.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    /// The tests.
    pub selection: &'a Selection,
    /// The files of the tree under test.
    pub project: &'a Project,
    /// Where it happens.
    pub folders: &'a Folders,
    /// Whether to run one test at a time, so that a crash can be blamed on one.
    pub is_serial: bool,
}

/// How to make one run.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Plan {
    /// Run one after another, in the project's folder.
    pub commands: Vec<Vec<String>>,
    /// Variables for them.
    pub variables: BTreeMap<String, String>,
    /// Files to put in the exchange folder first, by name.
    pub files: BTreeMap<String, String>,
    /// Where the results are afterwards.
    pub reports: Reports,
}

impl Plan {
    pub(crate) fn new(command: Vec<String>, reports: Reports) -> Self {
        Self { commands: vec![command], reports, ..Self::default() }
    }

    #[must_use]
    pub(crate) fn variable(mut self, name: &str, value: impl Into<String>) -> Self {
        self.variables.insert(name.to_owned(), value.into());
        self
    }

    #[must_use]
    pub(crate) fn file(mut self, name: &str, content: impl Into<String>) -> Self {
        self.files.insert(name.to_owned(), content.into());
        self
    }
}

/// Where a runner leaves its results.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Reports {
    /// In what it prints.
    #[default]
    Output,
    /// In the file of this name in the exchange folder.
    Exchange(&'static str),
    /// In files of the tree.
    Tree(ReportFiles),
}

/// A file, a folder of XML files, or a glob.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ReportFiles(String);

impl ReportFiles {
    /// The files that `pattern` names.
    pub fn new(pattern: &str) -> Result<Self, SuiteError> {
        // globset panics on a pattern that is too large to compile.
        if pattern.len() > MAX_PATH {
            return Err(SuiteError::LongGlob(MAX_PATH));
        }
        let files = Self(pattern.trim_start_matches("./").trim_end_matches('/').to_owned());
        files.glob().map_err(SuiteError::Glob)?;
        Ok(files)
    }

    pub(crate) fn known(pattern: &'static str) -> Self {
        Self(pattern.to_owned())
    }

    /// The file or folder that holds them all: the pattern up to its first wildcard.
    pub fn start(&self) -> &str {
        match self.0.find(['*', '?', '[', '{']) {
            Some(wildcard) => path::parent(&self.0[..wildcard]),
            None => &self.0,
        }
    }

    /// Those of `files` that are reports. They are written as the pattern is.
    pub fn among<F: AsRef<Path>>(&self, files: impl IntoIterator<Item = F>) -> Vec<F> {
        let Ok(glob) = self.glob() else { return Vec::new() };
        let is_report = |file: &Path| {
            let is_xml = file.extension().is_some_and(|name| name.eq_ignore_ascii_case("xml"));
            glob.is_match(file) || (is_xml && file.ancestors().any(|above| glob.is_match(above)))
        };
        files.into_iter().filter(|file| is_report(file.as_ref())).collect()
    }

    fn glob(&self) -> Result<GlobMatcher, globset::Error> {
        Ok(GlobBuilder::new(&self.0).literal_separator(true).build()?.compile_matcher())
    }
}

/// `parts` as a command.
pub(crate) fn words<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> Vec<String> {
    parts.into_iter().map(|part| part.as_ref().to_owned()).collect()
}
