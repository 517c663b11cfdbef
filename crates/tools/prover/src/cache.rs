//! Keeps what the old code did, so that the next change on the same base need not run it again.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use qarail_runners::{Folders, Request, Selection};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::dependencies::{self, Stamp};
use crate::machine::ThisMachine;
use crate::suite::SuiteContext;
use crate::work_folder::WorkFolder;

/// No entry is used after the day that it was made on, since a test may depend on the date.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// The file for one result. It may not exist yet.
#[derive(Debug)]
pub(crate) struct Entry {
    file: PathBuf,
}

impl Entry {
    /// The entry for a suite's base, or `None` if its report must not be cached.
    pub(crate) async fn of_base(context: &SuiteContext<'_>, work: &WorkFolder) -> Option<Self> {
        if !context.suite.is_known() {
            return None;
        }
        let base = &context.versions.base;
        let mut key = Key::of_runs_in(context)?;
        key.add(&(&base.commit, base.files.len()));
        key.add(&work.runner_version(context).await.ok()?);
        Some(key.entry())
    }

    pub(crate) fn load<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_reader(BufReader::new(File::open(&self.file).ok()?)).ok()
    }

    /// A cache that cannot be written costs only time, so errors are ignored.
    pub(crate) fn store(&self, result: &impl Serialize) {
        if let Ok(json) = serde_json::to_vec(result) {
            let _ = qarail_exec::write_atomically(&self.file, &json);
        }
        if let Some(folder) = self.file.parent() {
            let _ = remove_expired(folder);
        }
    }
}

/// A digest of all that can change a result.
#[derive(Debug, Clone)]
pub(crate) struct Key {
    folder: PathBuf,
    digest: Sha256,
}

impl Key {
    /// It starts with this build of qarail, and with the day.
    pub(crate) fn new(machine: &ThisMachine) -> Self {
        let mut key = Self { folder: machine.cache_folder(), digest: Sha256::new() };
        key.add(&std::env::current_exe().map(|program| Stamp::of(&program)).ok());
        key.add(&(Timestamp::now().as_second() / DAY.as_secs().cast_signed()));
        key
    }

    /// All that runs in `context` get of this machine. Returns `None` if they could write to the
    /// cache, or may depend on something that no key covers.
    pub(crate) fn of_runs_in(context: &SuiteContext<'_>) -> Option<Self> {
        let SuiteContext { suite, environment, sandbox, versions, machine, .. } = context;
        let mut key = Self::new(machine);
        if sandbox.can_write_in(&key.folder) || sandbox.access().is_shared() {
            return None;
        }
        let plan = suite.runner.plan(&Request {
            selection: &Selection::All,
            project: &versions.base.project,
            folders: &Folders::default(),
            is_serial: false,
        });
        let readable: Vec<&Path> = environment.access.readable().collect();
        key.add(&(&suite.folder, &suite.setup, plan));
        key.add(&(sandbox.confinement(), readable, &environment.private_views));
        key.add(&(&environment.path, &environment.variables));
        key.add(&dependencies::version(context));
        Some(key)
    }

    pub(crate) fn add(&mut self, part: &dyn Debug) {
        self.digest.update(format!("{part:?}\n"));
    }

    /// Adds what changes whenever the file or the folder at `path` does.
    pub(crate) fn add_file(&mut self, path: &Path) {
        self.add(&(path, Stamp::of(path)));
    }

    pub(crate) fn entry(self) -> Entry {
        Entry { file: self.folder.join(format!("{}.json", hex::encode(self.digest.finalize()))) }
    }
}

fn remove_expired(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        if let Ok(metadata) = entry.metadata()
            && let Ok(modified) = metadata.modified()
            && modified.elapsed().is_ok_and(|age| age > DAY)
        {
            let _ = fs::remove_file(entry.path());
        }
    }
    Ok(())
}
