//! The questions that runners ask about the machine. The caller answers them, as this crate does no I/O.

use std::path::{Path, PathBuf};
use std::str::Split;

/// The machine that the tests will run on.
pub trait Machine {
    /// The user's checkouts of the repository, the one in use first.
    fn checkouts(&self) -> &[PathBuf];

    /// The value of one of the user's variables.
    fn variable(&self, name: &str) -> Option<&str>;

    /// Whether there is a file or a folder at `path`.
    fn exists(&self, path: &Path) -> bool;

    /// What `folder` holds.
    fn list(&self, folder: &Path) -> Vec<PathBuf>;

    /// The entries of a variable such as `PATH`. One that is not set has one empty entry.
    fn search_path(&self, variable: &str) -> Split<'_, char> {
        self.variable(variable).unwrap_or_default().split(':')
    }

    /// Whether `program` is on the user's `PATH`.
    fn has_program(&self, program: &str) -> bool {
        self.search_path("PATH").any(|folder| self.exists(&Path::new(folder).join(program)))
    }

    /// The folder that `variable` names, or else `in_home` in the user's home folder.
    fn folder(&self, variable: &str, in_home: &str) -> PathBuf {
        self.variable(variable).map_or_else(|| self.in_home(in_home), PathBuf::from)
    }

    /// `path` in the user's home folder.
    fn in_home(&self, path: &str) -> PathBuf {
        Path::new(self.variable("HOME").unwrap_or("/nonexistent")).join(path)
    }

    /// The ignored file or folder `path` in the first checkout that has it.
    fn in_checkout(&self, path: &str) -> Option<PathBuf> {
        self.checkouts().iter().map(|root| root.join(path)).find(|path| self.exists(path))
    }
}

/// A machine of which nothing is known, such as a container.
#[derive(Debug, Clone, Copy)]
pub struct NoMachine;

impl Machine for NoMachine {
    fn checkouts(&self) -> &[PathBuf] {
        &[]
    }

    fn variable(&self, _name: &str) -> Option<&str> {
        None
    }

    fn exists(&self, _path: &Path) -> bool {
        false
    }

    fn list(&self, _folder: &Path) -> Vec<PathBuf> {
        Vec::new()
    }
}
