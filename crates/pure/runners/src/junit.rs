//! JUnit XML, in the dialects that runners really write.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::rc::Rc;
use std::sync::Arc;

use encoding_rs_io::DecodeReaderBytesBuilder;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use crate::{Ending, Report, ReportError, Status, Test, is_javascript};

/// Only the start of a failure's text is shown.
const MAX_TEXT: usize = 4_000;
/// A suite's name may be copied into that of each of its tests.
const MAX_SUITE_NAME: usize = 500;
const MAX_DEPTH: usize = 200;

/// Adds the tests of a JUnit report to `report`.
pub fn read_junit(source: &mut dyn BufRead, report: &mut Report) -> Result<(), ReportError> {
    let text = DecodeReaderBytesBuilder::new()
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(source);
    let mut reader = Reader::from_reader(BufReader::new(text));
    reader.config_mut().expand_empty_elements = true;

    let mut document = Document::default();
    let mut buffer = Vec::new();
    loop {
        buffer.clear();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(element) => document.open(&element)?,
            Event::End(_) => document.close(report)?,
            Event::Text(text) => document.add_text(&text),
            Event::CData(text) => document.add_text(&text),
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                document.add_text(&unescape(&reference).unwrap_or_default());
            }
            Event::Eof => break,
            _ => {}
        }
    }
    if !document.open_elements.is_empty() {
        return Err(ReportError::CutOff);
    }
    if !document.has_suite {
        return Err(ReportError::NotJunit);
    }
    report.end(Ending::Complete);
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Suite,
    Case,
    /// A `failure`, an `error`, or one of their variants.
    Problem,
    Output,
    Other,
}

#[derive(Default)]
struct Document {
    open_elements: Vec<Element>,
    has_suite: bool,
    /// The names of the open suites.
    suites: Vec<Rc<str>>,
    case: Option<Case>,
    /// The suite in which each test's name was first seen.
    first_suites: HashMap<Arc<str>, Rc<str>>,
}

/// The `testcase` that is being read.
struct Case {
    class: String,
    name: String,
    status: Status,
    /// Whether it is marked as still to do, which makes a failure an expected one.
    is_todo: bool,
    message: String,
    text: String,
    /// Whether its output shows that Rust's harness began, and whether it shows the end too.
    harness_began: bool,
    harness_ended: bool,
}

impl Document {
    fn open(&mut self, element: &BytesStart<'_>) -> Result<(), ReportError> {
        if self.open_elements.len() == MAX_DEPTH {
            return Err(ReportError::TooDeep(MAX_DEPTH));
        }
        let name = element.local_name();
        let kind = match (name.as_ref(), &mut self.case) {
            ("testsuite" | "testsuites", None) => {
                self.has_suite = true;
                let name = attribute(element, "name");
                self.suites.push(name[..name.floor_char_boundary(MAX_SUITE_NAME)].into());
                Element::Suite
            }
            ("testcase", None) => {
                self.case = Some(Case::new(element));
                Element::Case
            }
            ("system-out", Some(_)) => Element::Output,
            (name, Some(case)) => case.open_child(name, element),
            _ => Element::Other,
        };
        self.open_elements.push(kind);
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        let Some(case) = &mut self.case else { return };
        match self.open_elements.last() {
            Some(Element::Problem) => {
                let room = MAX_TEXT.saturating_sub(case.text.len());
                case.text.push_str(&text[..text.floor_char_boundary(room)]);
            }
            Some(Element::Output) => {
                case.harness_began |= text.trim_start().starts_with("running 1 test");
                case.harness_ended |= text.contains("test result: ");
            }
            _ => {}
        }
    }

    fn close(&mut self, report: &mut Report) -> Result<(), ReportError> {
        match self.open_elements.pop() {
            Some(Element::Suite) => {
                self.suites.pop();
            }
            Some(Element::Case) => {
                if let Some(case) = self.case.take() {
                    self.add(case, report)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, case: Case, report: &mut Report) -> Result<(), ReportError> {
        let suite = self.suites.last().cloned().unwrap_or_default();
        if case.name.is_empty() {
            // This is how pytest records that it was told to stop.
            report.end(Ending::CutShort);
            return Ok(());
        }
        if case.is_load_error() {
            let unit = if case.class.is_empty() { &case.name } else { &case.class };
            report.fail_to_load(unit, &case.full_message());
            return Ok(());
        }
        self.add_test(case.into_test(), suite, report)
    }

    /// Two tests may have one name, and one test may be listed once for each attempt.
    fn add_test(
        &mut self,
        mut test: Test,
        suite: Rc<str>,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        let Some(first_suite) = self.first_suites.get(&test.id) else {
            self.first_suites.insert(test.id.clone(), suite);
            return report.add(test);
        };
        if *first_suite != suite {
            if let Some(first) = report.remove(&test.id) {
                report.add(in_suite(first_suite, first))?;
            }
            return report.add(in_suite(&suite, test));
        }
        if !matches!(&*suite, "pytest" | "") {
            return report.add(test);
        }
        // pytest's names are unique. Its rerun plugin lists each attempt, and hides those that failed.
        if test.status == Status::Passed {
            test.status = Status::Retried;
            test.message = "it passed only when the runner tried it again".into();
        }
        report.merge(test)
    }
}

impl Case {
    fn new(element: &BytesStart<'_>) -> Self {
        // GoogleTest and CTest say in attributes that a test did not run.
        let is_unrun = ["status", "result"].iter().any(|name| {
            let value = attribute(element, name).to_lowercase();
            ["notrun", "disabled", "skipped", "suppressed", "ignored"].contains(&value.as_str())
        });
        let has_failed = ["fail", "failed"].contains(&attribute(element, "status").as_str());
        let status = if has_failed {
            Status::Failed
        } else if is_unrun {
            Status::Skipped
        } else {
            Status::Passed
        };
        Self {
            class: attribute(element, "classname"),
            name: attribute(element, "name"),
            status,
            is_todo: false,
            message: String::new(),
            text: String::new(),
            harness_began: false,
            harness_ended: false,
        }
    }

    fn open_child(&mut self, name: &str, element: &BytesStart<'_>) -> Element {
        let kind = attribute(element, "type");
        let status = match name {
            "failure" => Status::Failed,
            // pytest's errors are broken fixtures, and have no type. Other runners give an
            // exception from the code under test as an error, with its class.
            "error" if kind.is_empty() || kind.contains("Risky") => Status::Broken,
            "error" => Status::Failed,
            "flakyFailure" | "flakyError" => Status::Retried,
            "skipped" => {
                self.is_todo |= kind == "todo";
                Status::Skipped
            }
            _ => return Element::Other,
        };
        if status > self.status || self.message.is_empty() {
            self.message = attribute(element, "message");
        }
        self.status = self.status.max(status);
        Element::Problem
    }

    /// Whether it stands for a file or a package that could not be loaded, and not for a test.
    fn is_load_error(&self) -> bool {
        if !self.status.is_failure() {
            return false;
        }
        let is_from_pytest = self.message == "collection failure";
        let is_from_unittest = self.class.ends_with("loader._FailedTest");
        let is_from_go = ["[build failed]", "[setup failed]"]
            .iter()
            .any(|mark| self.name.contains(mark) || self.text.contains(mark));
        // node:test and vitest name such a case after its file.
        let is_from_node = is_javascript(&self.name)
            && (self.name.starts_with('/')
                || self.name == self.class
                || self.message == "test failed");
        is_from_pytest || is_from_unittest || is_from_go || is_from_node
    }

    /// The message, or the text where the message says nothing.
    fn full_message(&self) -> String {
        let says_nothing = ["", "failed", "test failed", "collection failure"]
            .contains(&self.message.to_lowercase().as_str());
        if says_nothing && !self.text.trim().is_empty() {
            self.text.clone()
        } else {
            self.message.clone()
        }
    }

    fn into_test(self) -> Test {
        let mut status = if self.is_todo { Status::Skipped } else { self.status };
        let mut message = self.full_message();
        // nextest takes a test that ends its process with status 0 for one that passed.
        if status == Status::Passed && self.harness_began && !self.harness_ended {
            status = Status::Failed;
            message = "the process ended during this test".to_owned();
        }
        Test::new(&self.class, &self.name, status)
            .row_of(function_of(&self.name))
            .with_message(message)
    }
}

/// `name` without the arguments or the subtest that make it a row of a table.
fn function_of(name: &str) -> &str {
    let starts = ["[", "(", "/", " with data set "].into_iter().filter_map(|mark| name.find(mark));
    match starts.min() {
        Some(start) if start > 0 => &name[..start],
        _ => name,
    }
}

fn in_suite(suite: &str, mut test: Test) -> Test {
    test.id = format!("{suite}::{}", test.id).into();
    test
}

fn attribute(element: &BytesStart<'_>, name: &str) -> String {
    let Ok(Some(attribute)) = element.try_get_attribute(name) else { return String::new() };
    match unescape(&attribute.value) {
        Ok(text) => text.into_owned(),
        Err(_) => attribute.value.to_string(),
    }
}
