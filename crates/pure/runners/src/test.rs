//! The result of one test.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// How one test ended. Where a runner says two things of a test, the later variant counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Status {
    /// It ran, and held.
    Passed,
    /// It did not run, or was expected to fail.
    Skipped,
    /// It failed, and passed when the runner tried it again.
    Retried,
    /// Something that it depends on broke, such as a fixture.
    Broken,
    /// An assertion failed, an exception escaped, or the process died in it.
    Failed,
}

impl Status {
    /// Whether the test ran and did not hold at the first attempt.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Retried | Self::Broken | Self::Failed)
    }
}

/// One test, or one row of a table of tests. There may be a million, so they share their names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Test {
    /// Its name, which no other test of the report has.
    pub id: Arc<str>,
    /// The function that it is a row of. Rows are renumbered and renamed, but this stays.
    pub function: Arc<str>,
    /// What it is loaded with: a file, a Go package, a cargo target or a Java class. It is empty if
    /// a JUnit report gives the test no class.
    pub unit: Arc<str>,
    /// How it ended.
    pub status: Status,
    /// Why it failed or was skipped.
    pub message: Box<str>,
}

impl Test {
    /// The test `unit::name`, which is a function of its own.
    pub fn new(unit: &str, name: &str, status: Status) -> Self {
        let id = full_name(unit, name);
        Self { function: Arc::clone(&id), id, unit: unit.into(), status, message: Box::default() }
    }

    /// Makes it a row of the function `unit::name`.
    #[must_use]
    pub fn row_of(mut self, name: &str) -> Self {
        if name != self.function_name() {
            self.function = full_name(&self.unit, name);
        }
        self
    }

    /// Gives it the runner's message.
    #[must_use]
    pub fn with_message(mut self, message: impl Into<Box<str>>) -> Self {
        self.message = message.into();
        self
    }

    /// Whether it stands for a Python module that skipped itself while it was imported.
    pub fn is_skipped_module(&self) -> bool {
        // qarail's pytest plugin reports it under this name.
        self.function_name() == "(module)"
    }

    /// The name of its function within its unit.
    pub fn function_name(&self) -> &str {
        let name = self.function.strip_prefix(&*self.unit).and_then(|rest| rest.strip_prefix("::"));
        name.unwrap_or(&self.function)
    }
}

fn full_name(unit: &str, name: &str) -> Arc<str> {
    if unit.is_empty() { name.into() } else { format!("{unit}::{name}").into() }
}
