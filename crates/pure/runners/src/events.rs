//! The report that qarail's own helpers write from inside a runner: one JSON object to a line.

use std::collections::BTreeMap;
use std::io::BufRead;

use serde::Deserialize;

use crate::{Ending, Folders, Report, ReportError, Status, Test};

/// The report's name in the exchange folder.
pub(crate) const FILE: &str = "events.jsonl";

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Event {
    /// A test is about to run.
    Start { file: String, name: String, function: Option<String> },
    /// A test has ended.
    Test {
        file: String,
        name: String,
        function: Option<String>,
        status: Status,
        #[serde(default)]
        message: String,
    },
    /// A file could not be loaded. The helpers leave its name empty if nothing could be.
    Unloaded { file: String, message: String },
    /// These modules came from outside the tree.
    Outside { modules: BTreeMap<String, String> },
    /// The runner is done.
    End { is_complete: bool },
}

pub(crate) fn read(
    source: &mut dyn BufRead,
    folders: &Folders,
    report: &mut Report,
) -> Result<(), ReportError> {
    let test = |file: &str, name: &str, function: Option<String>, status| {
        Test::new(&folders.unit(file), name, status).row_of(function.as_deref().unwrap_or(name))
    };
    let mut running = None;
    let mut ending = Ending::CutShort;
    for event in serde_json::Deserializer::from_reader(source).into_iter() {
        match event? {
            Event::Start { file, name, function } => {
                running = Some(test(&file, &name, function, Status::Failed));
            }
            Event::Test { file, name, function, status, message } => {
                running = None;
                report.add(test(&file, &name, function, status).with_message(message))?;
            }
            Event::Unloaded { file, message } if file.is_empty() => {
                report.fail_to_load_suite(&message);
            }
            Event::Unloaded { file, message } => {
                report.fail_to_load(&folders.unit(&file), &message)
            }
            Event::Outside { modules } => report.outside_modules.extend(modules),
            Event::End { is_complete: true } => ending = Ending::Complete,
            Event::End { is_complete: false } => {}
        }
    }
    if let Some(test) = running
        && ending != Ending::Complete
    {
        report.add(test.with_message("the process ended during this test"))?;
        ending = Ending::Crashed;
    }
    report.end(ending);
    Ok(())
}
