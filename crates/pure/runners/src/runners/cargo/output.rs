//! Reads what `cargo test` prints. Rust's test harness has no stable format but its text.

use std::collections::{HashMap, HashSet};
use std::io::BufRead;

use serde::Deserialize;

use super::DOCTESTS;
use crate::{Ending, Folders, Report, ReportError, Status, Test, path};

/// The name of the one test that stands for a program with no harness.
pub(super) const WHOLE_PROGRAM: &str = "(the whole program)";
const MAX_MESSAGE: usize = 4_000;

pub(super) fn read(
    source: &mut dyn BufRead,
    folders: &Folders,
    report: &mut Report,
) -> Result<(), ReportError> {
    let mut reader = Reader {
        folders,
        report,
        units: HashMap::new(),
        build_errors: String::new(),
        program: None,
        batch: None,
    };
    for line in source.split(b'\n') {
        let line = line?;
        let line = String::from_utf8_lossy(&line);
        if line.starts_with("{\"reason\":") {
            reader.read_build_message(&line)?;
        } else {
            reader.read_line(line.trim_end_matches('\r'))?;
            reader.keep_build_error(&line);
        }
    }
    reader.end_program()
}

#[derive(Deserialize)]
struct BuildMessage {
    target: Option<Target>,
    executable: Option<String>,
    /// Only the last message of a build has this.
    success: Option<bool>,
}

#[derive(Deserialize)]
struct Target {
    src_path: String,
}

struct Reader<'a> {
    folders: &'a Folders,
    report: &'a mut Report,
    /// The unit of each test program, by the name of its file.
    units: HashMap<String, String>,
    /// What the compiler has printed since its first error.
    build_errors: String,
    program: Option<Program>,
    batch: Option<Batch>,
}

/// A test program, or a crate's doctests.
struct Program {
    /// Doctests have none, since each names its own file.
    unit: Option<String>,
    has_harness: bool,
    has_failed: bool,
}

/// All between `running N tests` and `test result:`.
#[derive(Default)]
struct Batch {
    announced: usize,
    tests: Vec<NamedTest>,
    /// Whether the list of tests is over, and what follows is the output of those that failed.
    is_listing_failures: bool,
    /// The output of each test that failed.
    failures: Vec<FailureOutput>,
    /// The names in the closing list of failures.
    failed: Option<HashSet<String>>,
    /// What was printed that is none of those, such as the cause of an abort.
    other_output: String,
    /// Whether the line `test result:` was reached.
    has_summary: bool,
}

struct NamedTest {
    name: String,
    /// Its result, if that came on the same line as its name.
    status: Option<Status>,
}

struct FailureOutput {
    test: String,
    output: String,
}

impl Reader<'_> {
    fn read_build_message(&mut self, line: &str) -> Result<(), ReportError> {
        let Ok(message) = serde_json::from_str::<BuildMessage>(line) else { return Ok(()) };
        if self.is_in_test_output() {
            return Ok(());
        }
        self.end_program()?;
        if let Some(target) = message.target
            && let Some(executable) = message.executable
        {
            let unit = self.folders.unit(&target.src_path);
            self.units.insert(path::name(&executable).to_owned(), unit);
        }
        match message.success {
            Some(true) => self.report.end(Ending::Complete),
            Some(false) => {
                self.report.fail_to_load_suite(&std::mem::take(&mut self.build_errors));
                self.report.end(Ending::Complete);
            }
            None => {}
        }
        Ok(())
    }

    fn keep_build_error(&mut self, line: &str) {
        let is_error = !self.build_errors.is_empty() || line.starts_with("error");
        if is_error && self.program.is_none() && self.build_errors.len() < MAX_MESSAGE {
            self.build_errors.push_str(line);
            self.build_errors.push('\n');
        }
    }

    /// What a failed test printed may look like anything that cargo prints.
    fn is_in_test_output(&self) -> bool {
        self.batch.as_ref().is_some_and(|batch| batch.is_listing_failures)
    }

    fn read_line(&mut self, line: &str) -> Result<(), ReportError> {
        if let Some(program) = self.program_starting_at(line) {
            self.end_program()?;
            self.program = Some(program);
            return Ok(());
        }
        let Some(program) = &mut self.program else { return Ok(()) };
        let Some(batch) = &mut self.batch else {
            if let Some(announced) = announced_count(line) {
                program.has_harness = true;
                self.batch = Some(Batch { announced, ..Batch::default() });
            }
            program.has_failed |= line.starts_with("error: test failed");
            return Ok(());
        };
        if batch.is_summary(line) {
            batch.has_summary = true;
            return self.end_batch();
        }
        batch.read_line(line);
        Ok(())
    }

    fn program_starting_at(&self, line: &str) -> Option<Program> {
        if self.is_in_test_output() {
            return None;
        }
        let unit = if line.starts_with("   Doc-tests ") {
            None
        } else {
            // A test that dies leaves its line unfinished, so cargo's next one may follow it.
            let (_, rest) = line.split_once("     Running ")?;
            let executable = rest.rsplit_once('(')?.1.strip_suffix(')')?;
            Some(self.units.get(path::name(executable))?.clone())
        };
        Some(Program { unit, has_harness: false, has_failed: false })
    }

    fn end_program(&mut self) -> Result<(), ReportError> {
        self.end_batch()?;
        if let Some(Program { unit: Some(unit), has_harness: false, has_failed }) =
            self.program.take()
        {
            let status = if has_failed { Status::Failed } else { Status::Passed };
            self.report.add(Test::new(&unit, WHOLE_PROGRAM, status))?;
        }
        Ok(())
    }

    fn end_batch(&mut self) -> Result<(), ReportError> {
        let Some(batch) = self.batch.take() else { return Ok(()) };
        let unit = self.program.as_ref().and_then(|program| program.unit.as_deref());
        let has_summary = batch.has_summary;
        let mut messages: HashMap<String, String> =
            batch.failures.into_iter().map(|failure| (failure.test, failure.output)).collect();
        let failed = batch.failed.unwrap_or_default();
        let is_complete = has_summary && batch.tests.len() == batch.announced;
        let mut ending = if is_complete { Ending::Complete } else { Ending::CutShort };

        let mut tests = Vec::new();
        let count = batch.tests.len();
        for (index, NamedTest { name, status }) in batch.tests.into_iter().enumerate() {
            let mut message = messages.remove(&name).unwrap_or_default();
            // Run one at a time, a test is named before it starts.
            let has_crashed = !has_summary && status.is_none() && index + 1 == count;
            if has_crashed {
                message = format!("the process ended during this test\n{}", batch.other_output);
                ending = Ending::Crashed;
            }
            let status = match status {
                Some(status) => status,
                None if has_crashed || failed.contains(&name) => Status::Failed,
                None if has_summary => Status::Passed,
                None => continue,
            };
            let (line, test) = match unit {
                Some(unit) => (0, Test::new(unit, &name, status)),
                None => doctest(&name, status, self.folders),
            };
            tests.push((line, test.with_message(message)));
        }
        // Tests end in any order, and an item's doctests are told apart by their order in the file.
        tests.sort_by(|(one_line, one), (other_line, other)| {
            (&one.id, one_line).cmp(&(&other.id, other_line))
        });
        for (_, test) in tests {
            self.report.add(test)?;
        }
        self.report.end(ending);
        Ok(())
    }
}

impl Batch {
    fn read_line(&mut self, line: &str) {
        if line == "failures:" {
            // The first such line opens the failed tests' output, and the last the list of their names.
            if self.is_listing_failures {
                self.failed = Some(HashSet::new());
            }
            self.is_listing_failures = true;
        } else if self.is_listing_failures {
            self.read_failure_line(line);
        } else if let Some((name, result)) =
            line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."))
        {
            let status = match result.trim() {
                "ok" => Some(Status::Passed),
                "FAILED" => Some(Status::Failed),
                result if result.starts_with("ignored") => Some(Status::Skipped),
                _ => None,
            };
            let suffixes = [" - should panic", " - compile fail", " - compile"];
            let name = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
            self.tests.push(NamedTest { name: name.to_owned(), status });
            self.other_output.clear();
        } else if self.other_output.len() < MAX_MESSAGE {
            self.other_output.push_str(line);
            self.other_output.push('\n');
        }
    }

    fn read_failure_line(&mut self, line: &str) {
        if let Some(name) =
            line.strip_prefix("---- ").and_then(|rest| rest.strip_suffix(" stdout ----"))
        {
            self.failures.push(FailureOutput { test: name.to_owned(), output: String::new() });
            self.failed = None;
            return;
        }
        if let Some(failed) = &mut self.failed {
            failed.insert(line.trim().to_owned());
            return;
        }
        let Some(FailureOutput { output, .. }) = self.failures.last_mut() else { return };
        if let Some((_, place)) = line.split_once(" panicked at ")
            && line.starts_with("thread '")
        {
            // What the test printed before it panicked would crowd out why it did.
            *output = format!("panicked at {place}\n");
        } else if output.len() < MAX_MESSAGE && !line.starts_with("note: run with `RUST_BACKTRACE")
        {
            output.push_str(line);
            output.push('\n');
        }
    }

    /// A failed test's output may hold the summary of another run, whose counts will differ.
    fn is_summary(&self, line: &str) -> bool {
        let Some((_, counts)) =
            line.strip_prefix("test result: ").and_then(|rest| rest.split_once(". "))
        else {
            return false;
        };
        // They are of the tests that passed, failed, were ignored and were measured.
        let mut total = 0;
        for count in counts.split("; ").take(4) {
            let number = count.split(' ').next().unwrap_or_default();
            total += number.parse::<u32>().unwrap_or(0) as usize;
        }
        total == self.announced
    }
}

fn announced_count(line: &str) -> Option<usize> {
    let (count, noun) = line.strip_prefix("running ")?.split_once(' ')?;
    if noun == "test" || noun == "tests" { count.parse().ok() } else { None }
}

/// The test named `src/lib.rs - add (line 12)`, and that line, which moves and so is left out.
fn doctest(name: &str, status: Status, folders: &Folders) -> (u32, Test) {
    let (place, line) = name.rsplit_once("(line ").unwrap_or((name, ""));
    let (file, item) = place.split_once(" - ").unwrap_or((place, ""));
    let unit = format!("{DOCTESTS}{}", folders.unit(file));
    let item = if item.trim().is_empty() { "(the crate)" } else { item.trim() };
    (line.trim_end_matches(')').parse().unwrap_or_default(), Test::new(&unit, item, status))
}
