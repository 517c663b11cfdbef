//! Which tests a run is for, and how to name them on a command line.

use std::collections::{BTreeMap, BTreeSet};

use crate::Test;

// Beyond these limits a command line would be too long, so more tests are run instead.
const MAX_NAMED: usize = 200;
const MAX_NAME_LENGTH: usize = 500;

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
            let names = functions.entry(test.unit.to_string()).or_default();
            names.insert(test.function_name().to_owned());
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
        // A JUnit report may give a test no class, and such a test cannot be asked for.
        let has_unnamed_unit = units.iter().any(|unit| unit.is_empty());
        if units.len() > MAX_NAMED || has_unnamed_unit { None } else { Some(units) }
    }

    /// The names of the functions to run, unless that is all of them or too many to name.
    pub(crate) fn functions(&self) -> Option<BTreeSet<&str>> {
        let Self::Functions(functions) = self else { return None };
        let names: BTreeSet<&str> = functions.values().flatten().map(String::as_str).collect();
        let is_too_long =
            names.len() > MAX_NAMED || names.iter().any(|name| name.len() > MAX_NAME_LENGTH);
        if is_too_long { None } else { Some(names) }
    }

    /// A regular expression for exactly those names.
    pub(crate) fn pattern(&self) -> Option<String> {
        let names: Vec<String> = self.functions()?.into_iter().map(regex::escape).collect();
        Some(format!("^(?:{})$", names.join("|")))
    }
}
