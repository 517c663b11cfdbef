//! A project's suites of tests: found by their files, or made from a configured command.

use std::collections::BTreeMap;

use crate::invocation::Invocation;
use crate::language::Language;
use crate::runners::{self, Place};
use crate::{Machine, Needs, Project, ReportFiles, Reports, Runner, path};

/// The tests that one command runs.
#[derive(Debug)]
pub struct Suite {
    /// What to call it, such as `pytest in backend`.
    pub name: String,
    /// Where in the repository the command runs.
    pub folder: String,
    /// The command, before the runner adds to it.
    pub command: Vec<String>,
    /// Commands that run once in each tree, before the tests.
    pub setup: Vec<Vec<String>>,
    /// Variables that the project's own script sets for the command.
    pub variables: BTreeMap<String, String>,
    /// What it needs of the machine.
    pub needs: Needs,
    /// Its runner.
    pub runner: Box<dyn Runner>,
    /// It is not known for a command of which qarail only reads the JUnit reports.
    language: Option<Language>,
}

/// A test command that a person gave.
#[derive(Debug, Clone, Copy)]
pub struct Configured<'a> {
    /// The program and its arguments.
    pub command: &'a [String],
    /// Where in the repository it runs.
    pub folder: &'a str,
    /// Where it leaves JUnit reports, from that folder.
    pub junit: Option<&'a str>,
}

impl Suite {
    /// The suites of a change from `base` to `head`. The base decides how they are run, so the head
    /// counts only where it brings the first tests of a language to a folder.
    pub fn recognise(base: &Project, head: &Project, machine: &dyn Machine) -> Vec<Self> {
        let mut suites = Self::found_in(base, machine);
        let known = suites.len();
        for new in Self::found_in(head, machine) {
            let old = suites[..known].iter_mut().find(|old| {
                old.language == new.language && path::below(&new.folder, &old.folder).is_some()
            });
            match old {
                None => suites.push(new),
                // pytest runs all that unittest does, but unittest would miss the new tests.
                Some(old)
                    if old.folder == new.folder && new.runs("pytest") && old.runs("unittest") =>
                {
                    *old = new;
                }
                Some(_) => {}
            }
        }
        suites
    }

    /// The suites that a person's command runs: one, unless it is a script that starts several runners.
    pub fn configured(
        configured: Configured<'_>,
        project: &Project,
        machine: &dyn Machine,
    ) -> Result<Vec<Self>, SuiteError> {
        let folder = checked_folder(configured)?;
        let place = Place { project, machine, folder: &folder };
        let Some(pattern) = configured.junit else {
            let suites = Self::started_by(&place, configured.command);
            if suites.is_empty() {
                return Err(SuiteError::UnknownRunner(configured.command.join(" ")));
            }
            return Ok(suites);
        };
        if pattern.starts_with('/') || path::join(&folder, pattern).starts_with("..") {
            return Err(SuiteError::Outside(pattern.to_owned()));
        }
        let reports = ReportFiles::new(pattern)?;
        Ok(vec![Self::custom(&place, configured.command, Reports::Tree(reports))])
    }

    /// A command of which nothing is known, such as the application's own. It gets what any of the
    /// runners would.
    pub fn of_any_command(
        configured: Configured<'_>,
        project: &Project,
        machine: &dyn Machine,
    ) -> Result<Self, SuiteError> {
        let folder = checked_folder(configured)?;
        let place = Place { project, machine, folder: &folder };
        Ok(Self::custom(&place, configured.command, Reports::Output))
    }

    fn custom(place: &Place<'_>, command: &[String], reports: Reports) -> Self {
        let program = command.first().map_or("", String::as_str);
        Self {
            name: suite_name(path::name(program), place.folder),
            command: command.to_vec(),
            folder: place.folder.to_owned(),
            setup: Vec::new(),
            variables: BTreeMap::new(),
            needs: runners::custom::needs(place),
            runner: runners::custom::runner(place, command, reports),
            language: None,
        }
    }

    fn found_in(project: &Project, machine: &dyn Machine) -> Vec<Self> {
        let mut suites = Vec::new();
        for kind in runners::KINDS {
            for found in (kind.find)(project, machine) {
                let place = Place { project, machine, folder: &found.folder };
                suites.extend(Self::started_by(&place, &found.command));
            }
        }
        suites
    }

    /// A suite for each known runner that `command` starts.
    fn started_by(place: &Place<'_>, command: &[String]) -> Vec<Self> {
        let mut suites = Vec::new();
        for invocation in Invocation::all_in(command, place) {
            for kind in runners::KINDS {
                let Some(runner) = (kind.from_command)(place, &invocation.words) else { continue };
                suites.push(Self {
                    name: suite_name(kind.name, place.folder),
                    folder: place.folder.to_owned(),
                    command: invocation.words,
                    setup: invocation.setup,
                    variables: invocation.variables,
                    needs: (kind.needs)(place),
                    runner,
                    language: Some(kind.language),
                });
                break;
            }
        }
        suites
    }

    /// Whether qarail knows its runner, and does not only read its JUnit reports.
    pub fn is_known(&self) -> bool {
        self.language.is_some()
    }

    /// Whether a change to `file` plainly concerns this suite: the file is in its language, or in
    /// its own folder below the root.
    pub fn is_concerned_by(&self, file: &str) -> bool {
        let is_in_folder = !self.folder.is_empty() && path::below(file, &self.folder).is_some();
        let is_in_language = self.language.is_some() && self.language == Language::of(file);
        is_in_folder || is_in_language
    }

    /// The package that holds the JavaScript `file`, if it has tests that none of `suites` runs.
    pub fn unknown_package<'f>(
        file: &'f str,
        project: &Project,
        suites: &[Self],
    ) -> Option<&'f str> {
        let has_test_script = |folder: &&str| {
            let manifest = project.package_json(folder);
            let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
            // This is what `npm init` writes.
            !script.is_empty() && !script.starts_with("echo ")
        };
        if Language::of(file) != Some(Language::JavaScript)
            || Project::is_sample(path::parent(file))
        {
            return None;
        }
        let package = path::upwards(path::parent(file)).find(has_test_script)?;
        let is_related = |suite: &Self| {
            let overlaps = path::below(package, &suite.folder).is_some()
                || path::below(&suite.folder, package).is_some();
            suite.language == Some(Language::JavaScript) && overlaps
        };
        if suites.iter().any(is_related) { None } else { Some(package) }
    }

    fn runs(&self, module: &str) -> bool {
        self.command.iter().any(|word| word == module)
    }
}

/// The folder of a command that has a program, and that stays inside the repository.
fn checked_folder(configured: Configured<'_>) -> Result<String, SuiteError> {
    if configured.command.is_empty() {
        return Err(SuiteError::NoCommand);
    }
    let folder = path::join(configured.folder, "");
    if folder.starts_with("..") || configured.folder.starts_with('/') {
        return Err(SuiteError::Outside(configured.folder.to_owned()));
    }
    Ok(folder)
}

fn suite_name(runner: &str, folder: &str) -> String {
    if folder.is_empty() { runner.to_owned() } else { format!("{runner} in {folder}") }
}

/// A test command that cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant is")]
pub enum SuiteError {
    #[error("the test command is empty")]
    NoCommand,
    #[error("`{0}` is not a relative path inside the repository")]
    Outside(String),
    #[error(
        "`{0}` starts no runner that qarail knows, and an exit status does not show which tests ran"
    )]
    UnknownRunner(String),
    #[error("`junit` is not a path or a glob: {0}")]
    Glob(globset::Error),
    #[error("`junit` is longer than {0} bytes")]
    LongGlob(usize),
}
