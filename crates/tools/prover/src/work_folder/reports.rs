//! Finds and reads the reports and the log that a run left in its work folder. The code under test
//! wrote them, so their size is bounded and no link is followed.

use std::fs::{self, File};
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use qarail_runners::{Folders, Report, ReportError, ReportFiles, Runner};
use walkdir::WalkDir;

const MAX_REPORT_BYTES: u64 = 512 << 20;
/// How much of the end of the output is searched for the cause of a failure.
const TAIL_BYTES: u64 = 16 << 10;
/// How many of the last lines are kept to be shown.
const KEPT_LINES: usize = 12;

/// The reports in `tree` of a runner that starts in `project`.
pub(super) fn find(tree: &Path, project: &str, pattern: &ReportFiles) -> Vec<PathBuf> {
    let project = tree.join(project);
    let start = project.join(pattern.start());
    if !start.canonicalize().is_ok_and(|real| real.starts_with(tree)) {
        return Vec::new();
    }
    let mut files = Vec::new();
    for entry in WalkDir::new(start).sort_by_file_name().into_iter().flatten() {
        if entry.file_type().is_file()
            && let Ok(file) = entry.path().strip_prefix(&project)
        {
            files.push(file.to_owned());
        }
    }
    pattern.among(files).into_iter().map(|file| project.join(file)).collect()
}

/// Reads those of `files` that are ordinary files.
pub(super) fn read(
    runner: &dyn Runner,
    files: &[PathBuf],
    folders: &Folders,
) -> Result<Report, ReportError> {
    let mut report = Report::default();
    let mut bytes = 0;
    for file in files {
        let Ok(metadata) = fs::symlink_metadata(file) else { continue };
        bytes += metadata.len();
        if bytes > MAX_REPORT_BYTES {
            return Err(io::Error::other("it is larger than 512 MiB").into());
        }
        if metadata.is_file() && metadata.len() > 0 {
            runner.read(&mut BufReader::new(File::open(file)?), folders, &mut report)?;
        }
    }
    Ok(report)
}

/// The end of the file `log`.
pub(super) fn tail(log: &Path) -> String {
    let mut bytes = Vec::new();
    if let Ok(mut file) = File::open(log) {
        let length = file.metadata().map_or(0, |metadata| metadata.len());
        let _ = file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES)));
        let _ = file.read_to_end(&mut bytes);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The last lines of `output` that are neither blank nor JSON.
pub(super) fn last_lines(output: &str) -> String {
    let is_for_people = |line: &&str| !line.trim().is_empty() && !line.starts_with("{\"");
    let mut lines: Vec<&str> =
        output.lines().rev().filter(is_for_people).take(KEPT_LINES).collect();
    lines.reverse();
    lines.join("\n")
}
