//! Keeps the report of a base, so that the next change on that base need not run it again.

use std::fmt::Debug;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use qarail_runners::{Ending, Folders, PrivateView, Report, Request, Selection};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::suite::SuiteContext;
use crate::work_folder::WorkFolder;

/// No entry is used after the day that it was made on, since a test may depend on the date.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An installer adds, removes or replaces a package no deeper than this below its folder.
const PACKAGE_DEPTH: usize = 2;

/// The file for one base's report. It may not exist yet.
#[derive(Debug)]
pub(crate) struct Entry {
    file: PathBuf,
}

impl Entry {
    /// The entry for a suite's base, or `None` if its report must not be cached: the tests could
    /// write to the cache, or their results may depend on something that the key does not cover.
    pub(crate) async fn of_base(context: &SuiteContext<'_>, work: &WorkFolder) -> Option<Self> {
        let SuiteContext { sandbox, suite, machine, .. } = context;
        let folder = machine.cache_folder();
        if sandbox.can_write_in(&folder) || sandbox.access().is_shared() || !suite.is_known() {
            return None;
        }
        let runner_version = work.runner_version(context).await.ok()?;
        Some(Self { file: folder.join(format!("{}.json", key(context, &runner_version))) })
    }

    pub(crate) fn load(&self) -> Option<Report> {
        serde_json::from_reader(BufReader::new(File::open(&self.file).ok()?)).ok()
    }

    /// Keeps `report` if every test was reached. A cache that cannot be written costs only time,
    /// so errors are ignored.
    pub(crate) fn store(&self, report: &Report) {
        if report.ending() != Ending::Complete || !report.load_errors.is_empty() {
            return;
        }
        if let Ok(json) = serde_json::to_vec(report) {
            let _ = qarail_exec::write_atomically(&self.file, &json);
        }
        if let Some(folder) = self.file.parent() {
            let _ = remove_expired(folder);
        }
    }
}

/// A digest of all that can change the results of the base.
fn key(context: &SuiteContext<'_>, runner_version: &str) -> String {
    let SuiteContext { suite, environment, sandbox, versions, .. } = context;
    let base = &versions.base;
    let plan = suite.runner.plan(&Request {
        selection: &Selection::All,
        project: &base.project,
        folders: &Folders::default(),
        is_serial: false,
    });
    let qarail_version = std::env::current_exe().map(|program| size_and_ctime(&program)).ok();
    let today = Timestamp::now().as_second() / DAY.as_secs().cast_signed();
    let readable: Vec<&Path> = environment.access.readable().collect();

    let mut digest = Sha256::new();
    let mut add = |part: &dyn Debug| digest.update(format!("{part:?}\n"));
    add(&qarail_version);
    add(&today);
    add(&(&base.commit, base.files.len(), &suite.folder, &suite.setup));
    add(&plan);
    add(&(sandbox.confinement(), readable, &environment.private_views));
    add(&(&environment.path, &environment.variables, runner_version));
    for folder in dependency_folders(context) {
        let entries = WalkDir::new(folder).max_depth(PACKAGE_DEPTH).sort_by_file_name();
        for entry in entries.into_iter().flatten() {
            add(&(entry.path(), size_and_ctime(entry.path())));
        }
    }
    for folder in &environment.path {
        // pyenv touches its folder of shims whenever a shell starts.
        if folder.is_absolute() && !folder.ends_with("shims") {
            add(&size_and_ctime(folder));
        }
    }
    hex::encode(digest.finalize())
}

/// The installed dependencies, and the other paths that the configuration lets the tests read.
fn dependency_folders<'a>(context: &'a SuiteContext<'_>) -> Vec<&'a PathBuf> {
    let mut folders: Vec<&PathBuf> = context.suite.needs.readable.iter().collect();
    folders.extend(&context.environment.configured_reads);
    for view in &context.environment.private_views {
        if let PrivateView::Tree { from, .. } | PrivateView::Cache { from, is_required: true, .. } =
            view
        {
            folders.push(from);
        }
    }
    folders
}

/// These change whenever the file or the folder at `path` does.
fn size_and_ctime(path: &Path) -> Option<(u64, i64, i64)> {
    let metadata = fs::metadata(path).ok()?;
    Some((metadata.len(), metadata.ctime(), metadata.ctime_nsec()))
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
