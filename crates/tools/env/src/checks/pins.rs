//! Pinning the files that decide what a run of tests demands.

use std::fs;
use std::io::ErrorKind;

use qarail_context::{Context, ToolError};
use qarail_proof::{Pins, TestFiles, Tests, digest, pin};

use super::error::CheckError;
use super::runner;
use crate::stack::Worktree;

const MAX_MEBIBYTES: u64 = 256;

/// The files of some tests, as they are now.
#[derive(Debug, Default)]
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
    let command = runner::command(context, &tests.name)?;
    let settings =
        (&command.service, &command.command, &command.junit, &context.config().target.test_env);
    let settings = serde_json::to_vec(&settings).map_err(ToolError::internal)?;
    let mut pinned = Pinned { text: tests.source.clone().unwrap_or_default(), ..Pinned::default() };
    pinned.pins.insert(format!("target.tests.{}", tests.name), digest(&settings));
    let Some(worktree) = worktree else { return Ok(pinned) };

    let (files, context, tests) = (worktree.files().await?, context.clone(), tests.clone());
    let read = move || {
        let (kinds, mut reader) = (test_files(&context), Reader { context: &context, bytes: 0 });
        let selected = match tests.source {
            // It runs outside the checkout, under the settings at the root.
            Some(_) => vec![""],
            None => kinds.selected(&files, tests.selector.as_ref()),
        };
        for path in &selected {
            let content = reader.pin(path, &mut pinned.pins)?;
            pinned.text += &String::from_utf8_lossy(&content);
        }
        for path in kinds.support(&files, &selected, &pinned.text) {
            reader.pin(path, &mut pinned.pins)?;
        }
        Ok(pinned)
    };
    tokio::task::spawn_blocking(read).await.map_err(ToolError::internal)?
}

struct Reader<'a> {
    context: &'a Context,
    bytes: u64,
}

impl Reader<'_> {
    /// Adds the file at `path` to `pins`, if there is one, and returns what it holds.
    fn pin(&mut self, path: &str, pins: &mut Pins) -> Result<Vec<u8>, CheckError> {
        let unreadable = |cause| CheckError::Unreadable { path: path.to_owned(), cause };
        let file = self.context.root().join(path);
        self.bytes += match fs::metadata(&file) {
            Ok(metadata) if metadata.is_file() => metadata.len(),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(unreadable(cause)),
            _ => return Ok(Vec::new()),
        };
        if self.bytes > MAX_MEBIBYTES << 20 {
            return Err(CheckError::LargeTests { mebibytes: MAX_MEBIBYTES });
        }
        let content = fs::read(&file).map_err(unreadable)?;
        pins.extend(pin(path, &content).map(|pin| (path.to_owned(), pin)));
        Ok(content)
    }
}
