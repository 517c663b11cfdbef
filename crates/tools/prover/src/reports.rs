//! Finds and reads what a run left behind. All of it was written by the code under test.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use qarail_runners::{Folders, Report, ReportError, ReportFiles, Runner};
use walkdir::WalkDir;

const MAX_REPORT_BYTES: u64 = 512 << 20;
/// So much of the end of the output is searched for the cause of a failure.
const TAIL_BYTES: u64 = 16 << 10;
/// So many of its last lines are kept, to be shown.
const KEPT_LINES: usize = 12;

/// The reports in `tree` of a runner that starts in `project`.
pub(crate) fn find(tree: &Path, project: &str, pattern: &ReportFiles) -> Vec<PathBuf> {
    let project = tree.join(project);
    let start = project.join(pattern.start());
    if !start.canonicalize().is_ok_and(|real| real.starts_with(tree)) {
        return Vec::new();
    }
    let entries = WalkDir::new(start).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let files =
        files.filter_map(|entry| Some(entry.path().strip_prefix(&project).ok()?.to_owned()));
    pattern.among(files).into_iter().map(|file| project.join(file)).collect()
}

/// Reads those of `files` that are ordinary files.
pub(crate) fn read(
    runner: &dyn Runner,
    files: &[PathBuf],
    folders: &Folders,
) -> Result<Report, ReportError> {
    let mut report = Report::default();
    let mut bytes = 0;
    for file in files {
        let Ok(found) = fs::symlink_metadata(file) else { continue };
        bytes += found.len();
        if bytes > MAX_REPORT_BYTES {
            return Err(io::Error::other("it is larger than 512 MiB").into());
        }
        if found.is_file() && found.len() > 0 {
            runner.read(&mut BufReader::new(File::open(file)?), folders, &mut report)?;
        }
    }
    Ok(report)
}

/// The end of the file `log`.
pub(crate) fn tail(log: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(log) {
        let length = file.metadata().map_or(0, |found| found.len());
        let _ = file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)));
        let _ = file.read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The last lines of `output` that say something to a person.
pub(crate) fn last_lines(output: &str) -> String {
    let is_for_people = |line: &&str| !line.trim().is_empty() && !line.starts_with("{\"");
    let mut lines: Vec<&str> =
        output.lines().rev().filter(is_for_people).take(KEPT_LINES).collect();
    lines.reverse();
    lines.join("\n")
}
