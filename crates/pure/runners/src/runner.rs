//! What qarail asks of a test runner.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::io::BufRead;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::{Ending, Project, Report, ReportError, Test, junit, messages, path};

/// What the name of a canary holds. A canary is a test that qarail adds, and that has to fail.
pub const CANARY: &str = "qarail_canary";

/// A command line that names more than this is too long, so more tests are run instead.
const MAX_NAMED: usize = 200;

/// A test runner, as one project uses it.
pub trait Runner: Debug + Send + Sync {
    /// What to run so that at least the tests of `request` are reported on.
    fn plan(&self, request: &Request<'_>) -> Plan;

    /// Adds one of the reports that the plan names to `report`.
    fn read(
        &self,
        source: &mut dyn BufRead,
        _folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        junit::read_junit(source, report)
    }

    /// Adds what the way the runner ended says, once every report has been read.
    fn finish(&self, exit: &Exit<'_>, report: &mut Report) {
        exit.conclude(report);
    }

    /// Whether a change to the test file `file` reaches the tests of `unit`.
    fn reaches(&self, file: &str, unit: &str) -> bool {
        file == unit
    }

    /// What to append to the test file `source` to give it a [canary](CANARY). It is `None` where
    /// the code under test cannot hook into the runner.
    fn canary(&self, _source: &str) -> Option<String> {
        None
    }

    /// Whether it compiles the code. Its runs then take turns in one tree, and share their build.
    fn compiles(&self) -> bool {
        true
    }
}

/// Which tests a run is for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Selection {
    /// The whole suite.
    All,
    /// Every test of these units.
    Units(BTreeSet<String>),
    /// These functions, by unit.
    Functions(BTreeMap<String, BTreeSet<String>>),
}

impl Selection {
    /// The units that hold `tests`.
    pub fn units_of<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Self {
        Self::Units(tests.into_iter().map(|test| test.unit.to_string()).collect())
    }

    /// The functions that `tests` are rows of.
    pub fn functions_of<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Self {
        let mut functions: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for test in tests {
            functions
                .entry(test.unit.to_string())
                .or_default()
                .insert(test.function_name().to_owned());
        }
        Self::Functions(functions)
    }

    /// Whether it asks for no test.
    pub fn is_empty(&self) -> bool {
        match self {
            Self::All => false,
            Self::Units(units) => units.is_empty(),
            Self::Functions(functions) => functions.is_empty(),
        }
    }

    /// Whether it asks for `test`.
    pub fn includes(&self, test: &Test) -> bool {
        match self {
            Self::All => true,
            Self::Units(units) => units.contains(&*test.unit),
            Self::Functions(functions) => {
                functions.get(&*test.unit).is_some_and(|names| names.contains(test.function_name()))
            }
        }
    }

    /// The units to run, unless that is all of them or too many to name.
    pub fn units(&self) -> Option<Vec<&str>> {
        let units: Vec<&str> = match self {
            Self::All => return None,
            Self::Units(units) => units.iter().map(String::as_str).collect(),
            Self::Functions(functions) => functions.keys().map(String::as_str).collect(),
        };
        if units.len() > MAX_NAMED || units.contains(&"") { None } else { Some(units) }
    }

    /// The names of the functions to run, unless that is all of them or too many to name.
    pub(crate) fn functions(&self) -> Option<BTreeSet<&str>> {
        let Self::Functions(functions) = self else { return None };
        let names: BTreeSet<&str> = functions.values().flatten().map(String::as_str).collect();
        let is_too_long = names.len() > MAX_NAMED || names.iter().any(|name| name.len() > 500);
        if is_too_long { None } else { Some(names) }
    }

    /// A regular expression for exactly those names.
    pub(crate) fn pattern(&self) -> Option<String> {
        let names: Vec<String> = self.functions()?.into_iter().map(regex::escape).collect();
        Some(format!("^(?:{})$", names.join("|")))
    }
}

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
    /// Stands in for the person's home folder.
    pub home: String,
}

impl Folders {
    pub(crate) fn in_exchange(&self, name: &str) -> String {
        format!("{}/{name}", self.exchange)
    }

    /// The path from the top of the tree to `file`, which is absolute or starts at the project.
    pub(crate) fn unit(&self, file: &str) -> String {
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
    pub fn new(pattern: &str) -> Result<Self, globset::Error> {
        let files = Self(pattern.trim_start_matches("./").trim_end_matches('/').to_owned());
        files.glob()?;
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

/// How the runner's process ended.
#[derive(Debug, Clone, Copy)]
pub struct Exit<'a> {
    /// Its exit status, unless a signal ended it.
    pub code: Option<i32>,
    /// The end of what it printed.
    pub output: &'a str,
}

impl Exit<'_> {
    /// A runner that fails without a report could not load the tests. One that succeeds without a
    /// report was made to exit early.
    pub(crate) fn conclude(&self, report: &mut Report) {
        if !report.has_ended() && self.code != Some(0) {
            self.blame_the_build(report);
        }
        if report.ending() == Ending::Crashed && self.code == Some(0) {
            report.end(Ending::CutShort);
        }
    }

    pub(crate) fn blame_the_build(&self, report: &mut Report) {
        report.fail_to_load("", messages::from_first_error(self.output));
        report.end(Ending::Complete);
    }
}

/// What a runner needs of the machine.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Installed dependencies, which it only reads.
    pub readable: Vec<PathBuf>,
    /// Installed dependencies that it also writes to, and so gets a view of its own of.
    pub loans: Vec<Loan>,
    /// Folders of programs, to come before the person's `PATH`.
    pub path: Vec<PathBuf>,
    /// The person's variables that name an installation of its tools, which it reads.
    pub installations: Vec<&'static str>,
    /// Other variables of the person's that its tools go by.
    pub variables: Vec<&'static str>,
    /// A command that prints its version, and anything else installed that can change a result.
    pub version: Vec<String>,
    /// Git's patterns for what it builds in the tree, which a repeat on the same code may reuse.
    pub build_outputs: Vec<&'static str>,
    /// Whether it is Python, which is much quicker where it can keep bytecode beside what it imports.
    pub writes_bytecode: bool,
}

/// A file or folder of the person's that the tests get a private view of.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Loan {
    /// It appears at `to` in the tree.
    Tree {
        /// The person's own.
        from: PathBuf,
        /// The path from the top of the tree.
        to: String,
    },
    /// It stays where it is. Where no private view can be had, it is only read.
    InPlace(PathBuf),
    /// It appears at `to` in the cache folder.
    Cache {
        /// The person's own.
        from: PathBuf,
        /// The path from the cache folder.
        to: &'static str,
        /// Whether the runner cannot do without it. If it can, it is not worth copying.
        is_required: bool,
    },
}

impl Loan {
    /// The person's own file or folder.
    pub fn original(&self) -> &Path {
        let (Self::Tree { from, .. } | Self::Cache { from, .. } | Self::InPlace(from)) = self;
        from
    }
}

/// `parts` as a command.
pub(crate) fn words<S: AsRef<str>>(parts: impl IntoIterator<Item = S>) -> Vec<String> {
    parts.into_iter().map(|part| part.as_ref().to_owned()).collect()
}
