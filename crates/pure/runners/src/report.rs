//! What one run of a test runner showed, in the same terms for every runner.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::io;
use std::sync::{Arc, LazyLock, OnceLock};

use indexmap::IndexMap;
use regex::Regex;
use serde::{Deserialize, Serialize};

use crate::{Status, Test, messages, path};

/// A report may list this many tests.
const MAX_TESTS: usize = 2_000_000;
/// Messages are cut shorter once a report holds this many bytes of them.
const MESSAGE_BUDGET: usize = 4 << 20;
const LONG_MESSAGE: usize = 1_000;
const SHORT_MESSAGE: usize = 120;

/// Tests that could not be compiled or imported.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoadError {
    /// Their unit, or `None` if the whole suite could not be loaded.
    pub unit: Option<String>,
    /// What the compiler or the runner said.
    pub message: String,
}

/// Whether the runner got to the end. Of several endings, the later variant counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ending {
    /// It reported on all that it had loaded.
    Complete,
    /// The process died in a test, which is listed as failed. Later tests were not reached.
    Crashed,
    /// It stopped early, and no test can be blamed for certain.
    CutShort,
}

/// The results of one run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Report {
    #[serde(with = "by_id")]
    tests: IndexMap<Arc<str>, Test>,
    /// What could not be loaded, in the order of its units.
    pub load_errors: Vec<LoadError>,
    ending: Option<Ending>,
    /// The status that the runner exited with.
    pub exit_code: Option<i32>,
    /// The end of what the runner printed.
    pub output: String,
    /// Modules that came from outside the tree: each one's path below its import root, and its file.
    #[serde(skip)]
    pub outside_modules: BTreeMap<String, String>,
    /// The last number that was given to each name which occurs more than once.
    #[serde(skip)]
    repeats: HashMap<Arc<str>, u32>,
    #[serde(skip)]
    message_bytes: usize,
    /// An index of the functions that have rows, which is built when it is first needed.
    #[serde(skip)]
    rows: OnceLock<HashMap<Arc<str>, Rows>>,
}

/// The rows of one function.
#[derive(Debug, Clone, Default)]
struct Rows {
    indices: Vec<usize>,
    ran: usize,
    failures: BTreeSet<Box<str>>,
}

impl Report {
    /// A report of a run in which nothing could be loaded.
    pub fn unloaded(message: &str) -> Self {
        let mut report = Self::default();
        report.fail_to_load_suite(message);
        report.end(Ending::Complete);
        report
    }

    /// Adds a test. One whose name is taken is numbered, so that two tests never merge.
    pub fn add(&mut self, mut test: Test) -> Result<(), ReportError> {
        if self.tests.len() >= MAX_TESTS {
            return Err(ReportError::TooManyTests(MAX_TESTS));
        }
        test.id = without_addresses(test.id);
        while self.tests.contains_key(&test.id) {
            let repeat = self.repeats.entry(test.id.clone()).or_insert(1);
            *repeat += 1;
            test.id = format!("{} #{repeat}", test.id).into();
        }
        if let Some((_, last)) = self.tests.last() {
            share(&mut test.unit, &last.unit);
            share(&mut test.function, &last.function);
        }
        test.message = self.bounded(&test.message).into();
        self.forget_rows();
        self.tests.insert(test.id.clone(), test);
        Ok(())
    }

    /// Adds a test. If one of that name is known, the worse of the two results is kept.
    pub(crate) fn merge(&mut self, test: Test) -> Result<(), ReportError> {
        let message = self.bounded(&test.message);
        match self.tests.get_mut(&test.id) {
            Some(known) if test.status > known.status => {
                known.status = test.status;
                known.message = message.into();
            }
            Some(_) => {}
            None => self.add(test)?,
        }
        Ok(())
    }

    /// Keeps only the tests that `is_wanted`.
    pub fn retain(&mut self, is_wanted: impl Fn(&Test) -> bool) {
        self.forget_rows();
        self.tests.retain(|_, test| is_wanted(test));
        self.tests.shrink_to_fit();
    }

    /// Uses the copies of names that `other` holds, so that several large reports fit in memory.
    pub fn share_names_with(&mut self, other: &Self) {
        self.forget_rows();
        let mut tests = IndexMap::with_capacity(self.tests.len());
        for mut test in std::mem::take(&mut self.tests).into_values() {
            if let Some(same) = other.get(&test.id) {
                share(&mut test.id, &same.id);
                share(&mut test.function, &same.function);
                share(&mut test.unit, &same.unit);
            }
            tests.insert(Arc::clone(&test.id), test);
        }
        self.tests = tests;
    }

    /// Takes a test out. The last one takes its place in the order.
    pub(crate) fn remove(&mut self, id: &str) -> Option<Test> {
        self.forget_rows();
        self.tests.swap_remove(id)
    }

    /// Notes that `unit` could not be loaded. A runner that names no unit, or the root of the tree,
    /// means the whole suite.
    pub(crate) fn fail_to_load(&mut self, unit: &str, message: &str) {
        if unit.is_empty() {
            self.fail_to_load_suite(message);
        } else {
            self.add_load_error(Some(unit), message);
        }
    }

    pub(crate) fn fail_to_load_suite(&mut self, message: &str) {
        self.add_load_error(None, message);
    }

    /// Only the first error of each unit is kept.
    fn add_load_error(&mut self, unit: Option<&str>, message: &str) {
        let message = self.bounded(message);
        if let Err(index) = self.load_error_index(unit) {
            self.load_errors.insert(index, LoadError { unit: unit.map(str::to_owned), message });
        }
    }

    /// Notes how a part of the run ended.
    pub fn end(&mut self, ending: Ending) {
        self.ending = self.ending.max(Some(ending));
    }

    /// Whether anything was read at all.
    pub(crate) fn has_ended(&self) -> bool {
        self.ending.is_some()
    }

    /// Whether the runner got to the end.
    pub fn ending(&self) -> Ending {
        self.ending.unwrap_or(Ending::CutShort)
    }

    /// The tests, in the order that they were reported.
    pub fn tests(&self) -> impl Iterator<Item = &Test> {
        self.tests.values()
    }

    /// The tests that passed.
    pub fn passes(&self) -> impl Iterator<Item = &Test> {
        self.tests().filter(|test| test.status == Status::Passed)
    }

    /// The tests that ran and did not hold at the first attempt.
    pub fn failures(&self) -> impl Iterator<Item = &Test> {
        self.tests().filter(|test| test.status.is_failure())
    }

    /// The test of this name.
    pub fn get(&self, id: &str) -> Option<&Test> {
        self.tests.get(id)
    }

    /// How many tests have `status`.
    pub fn count(&self, status: Status) -> usize {
        self.tests().filter(|test| test.status == status).count()
    }

    /// How many rows `function` has.
    pub fn row_count(&self, function: &str) -> usize {
        self.row_indices(function).len() + usize::from(self.own_result(function).is_some())
    }

    /// How many rows of `function` were not skipped.
    pub fn rows_that_ran(&self, function: &str) -> usize {
        let has_run = self.own_result(function).is_some_and(|test| test.status != Status::Skipped);
        self.rows_of(function).map_or(0, |rows| rows.ran) + usize::from(has_run)
    }

    /// Whether a row of `function` failed with `message`.
    pub fn has_failure(&self, function: &str, message: &str) -> bool {
        self.rows_of(function).is_some_and(|rows| rows.failures.contains(message))
    }

    /// This report's result for `test`, which belongs to `other`. Where a row's name differs from
    /// run to run, it is the row in the same place of a table of the same length.
    pub fn counterpart(&self, test: &Test, other: &Self) -> Option<&Test> {
        if let Some(same) = self.get(&test.id) {
            return Some(same);
        }
        let ours = self.row_indices(&test.function);
        let theirs = other.row_indices(&test.function);
        if ours.len() != theirs.len() {
            return None;
        }
        let row = theirs.binary_search(&other.tests.get_index_of(&test.id)?).ok()?;
        let candidate = &self.tests[ours[row]];
        // A row whose name both reports have is the counterpart of that one.
        if other.get(&candidate.id).is_some() { None } else { Some(candidate) }
    }

    /// Why the tests of `unit` could not be loaded, if they could not.
    pub fn load_error(&self, unit: &str) -> Option<&LoadError> {
        if let Some(error) = self.load_error_at(Some(unit)).or(self.suite_load_error()) {
            return Some(error);
        }
        // pytest fails to load a whole folder, but the packages below a Go package load without it.
        if unit.ends_with(".py") {
            return path::upwards(unit).find_map(|folder| self.load_error_at(Some(folder)));
        }
        None
    }

    /// Why no test at all could be loaded, if none could.
    pub fn suite_load_error(&self) -> Option<&LoadError> {
        self.load_error_at(None)
    }

    /// Whether this run could not load the tests that `error`, of any run, is about.
    pub fn shares_load_error(&self, error: &LoadError) -> bool {
        match &error.unit {
            Some(unit) => self.load_error(unit).is_some(),
            None => self.suite_load_error().is_some(),
        }
    }

    fn load_error_at(&self, unit: Option<&str>) -> Option<&LoadError> {
        self.load_errors.get(self.load_error_index(unit).ok()?)
    }

    fn load_error_index(&self, unit: Option<&str>) -> Result<usize, usize> {
        self.load_errors.binary_search_by(|error| error.unit.as_deref().cmp(&unit))
    }

    /// The result of `function` as a whole, which counts as one of its rows.
    fn own_result(&self, function: &str) -> Option<&Test> {
        self.get(function).filter(|test| test.id == test.function)
    }

    fn row_indices(&self, function: &str) -> &[usize] {
        self.rows_of(function).map_or(&[], |rows| &rows.indices)
    }

    fn rows_of(&self, function: &str) -> Option<&Rows> {
        self.rows.get_or_init(|| self.index_rows()).get(function)
    }

    fn index_rows(&self) -> HashMap<Arc<str>, Rows> {
        let mut functions: HashMap<Arc<str>, Rows> = HashMap::new();
        for (index, test) in self.tests().enumerate() {
            if test.id == test.function {
                continue;
            }
            let rows = functions.entry(Arc::clone(&test.function)).or_default();
            rows.indices.push(index);
            if test.status != Status::Skipped {
                rows.ran += 1;
            }
            if test.status.is_failure() {
                rows.failures.insert(test.message.clone());
            }
        }
        functions
    }

    /// The index of rows is out of date once the tests change.
    fn forget_rows(&mut self) {
        self.rows.take();
    }

    /// Shortens `message`, and counts it against the budget.
    fn bounded(&mut self, message: &str) -> String {
        let limit = if self.message_bytes < MESSAGE_BUDGET { LONG_MESSAGE } else { SHORT_MESSAGE };
        let message = messages::tidy(message, limit);
        self.message_bytes += message.len();
        message
    }
}

fn share(name: &mut Arc<str>, other: &Arc<str>) {
    if name == other {
        *name = Arc::clone(other);
    }
}

/// Python prints an object with its address, which would give its test a new name in every run.
fn without_addresses(id: Arc<str>) -> Arc<str> {
    static ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(" at 0x[0-9a-f]+").ok());
    match &*ADDRESS {
        Some(address) if id.contains(" at 0x") => address.replace_all(&id, "").into(),
        _ => id,
    }
}

/// Stores the tests as a list, since each holds its own key.
mod by_id {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::{Arc, IndexMap, Test};

    pub(super) fn serialize<S: Serializer>(
        tests: &IndexMap<Arc<str>, Test>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(tests.values())
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<IndexMap<Arc<str>, Test>, D::Error> {
        let tests = Vec::<Test>::deserialize(deserializer)?;
        Ok(tests.into_iter().map(|test| (test.id.clone(), test)).collect())
    }
}

/// A report that cannot be read.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each variant is")]
pub enum ReportError {
    #[error("it is cut off")]
    CutOff,
    #[error("it is not JUnit XML")]
    NotJunit,
    #[error("it is nested more than {0} levels deep")]
    TooDeep(usize),
    #[error("it lists more than {0} tests")]
    TooManyTests(usize),
    #[error("it is not well-formed XML: {0}")]
    Xml(#[from] quick_xml::Error),
    #[error("it is not the JSON that the runner writes: {0}")]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}
