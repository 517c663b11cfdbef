//! Keeps the report of a base, so that the next change on that base need not run it again.

use std::fs::{self, File};
use std::io::BufReader;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use qarail_runners::{Ending, Loan, Report, Request, Selection};
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::Result;
use crate::bench::Bench;
use crate::lab::Rig;
use crate::surroundings::Surroundings;
use crate::version::Version;

/// No entry is used after the day that it was made on, since a test may depend on the date.
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// An installer adds, removes or replaces a package no deeper than this below its folder.
const PACKAGE_DEPTH: usize = 2;

/// The place of one base's report.
#[derive(Debug)]
pub(crate) struct Entry(PathBuf);

impl Entry {
    /// There is none where the tests could write to the cache, or depend on what is outside.
    pub(crate) async fn of(
        base: &Version,
        rig: &Rig<'_>,
        bench: &mut Bench,
    ) -> Result<Option<Self>> {
        let folder = rig.machine.cache_folder();
        let needs = &rig.suite.needs;
        if rig.sandbox.exposes(&folder) || rig.sandbox.access().is_shared() || !rig.suite.is_known()
        {
            return Ok(None);
        }
        let Ok(tool_version) = bench.ask(rig, &needs.version).await else { return Ok(None) };

        let mut key = Sha256::new();
        let mut add = |part: &dyn std::fmt::Debug| key.update(format!("{part:?}\n"));
        let folders = qarail_runners::Folders::default();
        let request = Request {
            selection: &Selection::All,
            project: &base.project,
            folders: &folders,
            is_serial: false,
        };
        add(&std::env::current_exe().map(|program| stamp(&program)).ok());
        add(&(Timestamp::now().as_second() / DAY.as_secs().cast_signed()));
        add(&(&base.commit, base.files.len(), &rig.suite.folder, &rig.suite.setup));
        add(&rig.suite.runner.plan(&request));
        let Surroundings { access, loans, path, variables, .. } = &rig.surroundings;
        add(&(rig.sandbox.confinement(), Vec::from_iter(access.readable()), loans));
        add(&(path, variables, tool_version));
        let mut installed: Vec<&Path> = needs.readable.iter().map(PathBuf::as_path).collect();
        installed.extend(rig.surroundings.opened.iter().map(PathBuf::as_path));
        for loan in &rig.surroundings.loans {
            if let Loan::Tree { from, .. } | Loan::Cache { from, is_required: true, .. } = loan {
                installed.push(from);
            }
        }
        for folder in installed {
            for entry in WalkDir::new(folder)
                .max_depth(PACKAGE_DEPTH)
                .sort_by_file_name()
                .into_iter()
                .flatten()
            {
                add(&(entry.path(), stamp(entry.path())));
            }
        }
        for folder in rig.surroundings.path.iter().filter(|folder| folder.is_absolute()) {
            // pyenv touches its folder of shims whenever a shell starts.
            if !folder.ends_with("shims") {
                add(&stamp(folder));
            }
        }
        Ok(Some(Self(folder.join(format!("{}.json", hex::encode(key.finalize()))))))
    }

    pub(crate) fn load(&self) -> Option<Report> {
        serde_json::from_reader(BufReader::new(File::open(&self.0).ok()?)).ok()
    }

    /// Keeps `report` if the run was whole. A cache that cannot be written costs only time.
    pub(crate) fn store(&self, report: &Report) {
        if report.ending() != Ending::Complete || !report.load_errors.is_empty() {
            return;
        }
        if let Ok(json) = serde_json::to_vec(report) {
            let _ = qarail_exec::write_atomically(&self.0, &json);
        }
        for entry in self
            .0
            .parent()
            .and_then(|folder| fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten()
        {
            let age = entry
                .metadata()
                .and_then(|found| found.modified())
                .ok()
                .and_then(|time| time.elapsed().ok());
            if age > Some(DAY) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// What changes when the file or the folder at `path` does.
fn stamp(path: &Path) -> Option<(u64, i64, i64)> {
    let found = fs::metadata(path).ok()?;
    Some((found.len(), found.ctime(), found.ctime_nsec()))
}
