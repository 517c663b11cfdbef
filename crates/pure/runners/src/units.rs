//! The units of a suite, indexed so that a runner finds those of a file without trying each.

use std::collections::{HashMap, HashSet};

use crate::{Report, path};

/// The units that ran or failed to load. A failure of a whole suite counts as one at the root.
#[derive(Debug, Default)]
pub struct Units<'r> {
    names: HashSet<&'r str>,
    by_folder: HashMap<&'r str, Vec<&'r str>>,
    by_class: HashMap<&'r str, Vec<&'r str>>,
}

impl<'r> Units<'r> {
    /// Adds those of `report`.
    pub fn add(&mut self, report: &'r Report) {
        let ran = report.tests().map(|test| &*test.unit);
        let errors = report.load_errors.iter();
        for unit in ran.chain(errors.map(|error| error.unit.as_deref().unwrap_or_default())) {
            if self.names.insert(unit) {
                self.by_folder.entry(path::parent(unit)).or_default().push(unit);
                self.by_class.entry(outer_class(unit)).or_default().push(unit);
            }
        }
    }

    /// The one of this name.
    pub fn get(&self, name: &str) -> Option<&'r str> {
        self.names.get(name).copied()
    }

    /// Those that are a Java class of this name in any package, or are nested in one.
    pub fn of_class(&self, name: &str) -> &[&'r str] {
        self.by_class.get(name).map_or(&[], Vec::as_slice)
    }

    /// Those that are files directly in `folder`.
    pub(crate) fn in_folder(&self, folder: &str) -> &[&'r str] {
        self.by_folder.get(folder).map_or(&[], Vec::as_slice)
    }
}

/// `Outer`, of `shop.Outer$Inner`.
fn outer_class(unit: &str) -> &str {
    let class = unit.rsplit('.').next().unwrap_or(unit);
    class.split('$').next().unwrap_or(class)
}
