//! Pinning the files that decide what a run of tests demands.

use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use qarail_context::{Context, ToolError};
use qarail_proof::{Pins, TestFiles, Tests, digest, pin};

use super::error::CheckError;
use super::runner;
use crate::worktree::Worktree;

const MAX_MEBIBYTES: u64 = 256;

/// The files of some tests, as they are now.
#[derive(Debug)]
pub(super) struct Pinned {
    pub(super) pins: Pins,
    /// The text of the selected files.
    pub(super) text: String,
}

pub(super) fn test_files(context: &Context) -> TestFiles {
    let layout = &context.config().target.layout;
    TestFiles::new(&layout.tests, layout.backend.iter().chain(&layout.frontend))
}

/// Pins the command of `tests`, the files that it selects, and their support.
pub(super) async fn pin_tests(
    context: &Context,
    worktree: Option<&Worktree>,
    tests: &Tests,
) -> Result<Pinned, ToolError> {
    let mut pinned = Pinned { pins: Pins::new(), text: tests.source.clone().unwrap_or_default() };
    pinned.pins.insert(format!("target.tests.{}", tests.name), pin_command(context, &tests.name)?);
    let Some(worktree) = worktree else { return Ok(pinned) };

    let files = worktree.files().await?;
    let context = context.clone();
    let tests = tests.clone();
    let read = move || pin_files(&context, &tests, &files, pinned);
    Ok(tokio::task::spawn_blocking(read).await.map_err(ToolError::internal)??)
}

/// A digest of the settings that decide how the test command `name` runs.
fn pin_command(context: &Context, name: &str) -> Result<String, ToolError> {
    let command = runner::command(context, name)?;
    // Stored checks hold this digest, so the parts and their order cannot change.
    let settings =
        (&command.service, &command.command, &command.junit, &context.config().target.test_env);
    Ok(digest(&serde_json::to_vec(&settings).map_err(ToolError::internal)?))
}

/// Adds to `pinned` those of the checkout's `files` that `tests` select, and their support.
fn pin_files(
    context: &Context,
    tests: &Tests,
    files: &[String],
    mut pinned: Pinned,
) -> Result<Pinned, CheckError> {
    let test_files = test_files(context);
    let selected = match tests.source {
        // A generated test is not in the checkout. It stands in as the empty path, whose support
        // is the settings at the root.
        Some(_) => vec![""],
        None => test_files.selected(files, tests.selector.as_ref()),
    };
    let mut reader = Reader { root: context.root(), bytes_read: 0 };
    for path in &selected {
        let content = reader.pin(path, &mut pinned.pins)?;
        pinned.text += &String::from_utf8_lossy(&content);
    }
    for path in test_files.support(files, &selected, &pinned.text) {
        reader.pin(path, &mut pinned.pins)?;
    }
    Ok(pinned)
}

/// Reads files under `root`, up to a limit for all of them together.
struct Reader<'a> {
    root: &'a Path,
    bytes_read: u64,
}

impl Reader<'_> {
    /// Adds the file at `path` to `pins`, if there is one, and returns what it holds.
    fn pin(&mut self, path: &str, pins: &mut Pins) -> Result<Vec<u8>, CheckError> {
        let unreadable = |cause| CheckError::Unreadable { path: path.to_owned(), cause };
        let file = self.root.join(path);
        match fs::metadata(&file) {
            Ok(metadata) if metadata.is_file() => self.bytes_read += metadata.len(),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(unreadable(cause)),
            _ => return Ok(Vec::new()),
        }
        if self.bytes_read > MAX_MEBIBYTES << 20 {
            return Err(CheckError::LargeTests { mebibytes: MAX_MEBIBYTES });
        }
        let content = fs::read(&file).map_err(unreadable)?;
        if let Some(digest) = pin(path, &content) {
            pins.insert(path.to_owned(), digest);
        }
        Ok(content)
    }
}
