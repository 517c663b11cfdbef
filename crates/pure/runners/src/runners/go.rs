//! `go test`, through its JSON events.

use std::collections::HashMap;
use std::io::BufRead;

use indexmap::IndexMap;
use serde::Deserialize;

use super::{Detected, Kind, Place, has_option, without};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Ending, Folders, Machine, Needs, Plan, PrivateView, Project, Report, ReportError, Reports,
};
use crate::{Request, Runner, Status, Test, Units, path};

pub(super) const KIND: Kind =
    Kind { name: "go test", language: Language::Go, find, from_command, needs };

/// Only the start of a test's output is shown.
const MAX_OUTPUT: usize = 4_000;

fn find(project: &Project, _machine: &dyn Machine) -> Vec<Detected> {
    let modules = project.folders_with(&["go.mod"]).into_iter();
    let tested =
        modules.filter(|folder| project.files_in(folder).any(|file| file.ends_with("_test.go")));
    tested.map(|folder| Detected::new(folder, &["go", "test", "./..."])).collect()
}

fn from_command(place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    let [program, verb, arguments @ ..] = command else { return None };
    if path::name(program) != "go" || verb != "test" {
        return None;
    }
    let manifest = place.project.text(place.folder, "go.mod");
    let module = manifest.lines().find_map(|line| {
        let mut words = line.split_whitespace();
        if words.next() == Some("module") { words.next() } else { None }
    });
    // The plan sets `-json` and `-count` itself, and `-failfast` would leave tests unreported.
    let arguments = without(arguments, &["-json", "-failfast"], &["-count"]);
    Some(Box::new(Go {
        program: program.clone(),
        arguments,
        module: module.unwrap_or_default().trim_matches('"').to_owned(),
        folder: place.folder.to_owned(),
    }))
}

fn needs(place: &Place<'_>) -> Needs {
    let machine = place.machine;
    let modules = match machine.variable("GOMODCACHE") {
        Some(folder) => folder.into(),
        None => machine.folder("GOPATH", "go").join("pkg/mod"),
    };
    let build_cache = match machine.variable("GOCACHE") {
        Some(folder) => folder.into(),
        None => machine.folder("XDG_CACHE_HOME", ".cache").join("go-build"),
    };
    let mut needs = Needs {
        readable: vec![modules],
        installations: vec!["GOROOT"],
        variables: vec!["CGO_ENABLED", "GOFLAGS", "GOMODCACHE", "GOPATH"],
        version: words(["go", "version"]),
        ..Needs::default()
    };
    if machine.exists(&build_cache) {
        needs.private_views.push(PrivateView::Cache {
            from: build_cache,
            to: "go",
            is_required: false,
        });
    }
    needs
}

#[derive(Debug)]
struct Go {
    program: String,
    arguments: Vec<String>,
    /// The import path of the module.
    module: String,
    folder: String,
}

impl Runner for Go {
    fn plan(&self, request: &Request<'_>) -> Plan {
        // `-count=1` keeps Go from answering with cached results. `go vet` is off, since one of its
        // findings would read as a build that failed.
        let mut command = words([&self.program, "test", "-json", "-count=1", "-vet=off"]);
        // `-run` cannot select `TestMain`. Its failure, such as a leak, may come from any of the
        // tests that it wraps, so they all have to run.
        let needs_every_test =
            request.selection.functions().is_some_and(|names| names.contains("TestMain"));
        if !has_option(&self.arguments, &["-run"])
            && !needs_every_test
            && let Some(pattern) = request.selection.pattern()
        {
            command.push(format!("-run={pattern}"));
        }
        for argument in &self.arguments {
            match request.selection.units() {
                Some(packages) if argument == "./..." => command.extend(words(packages)),
                _ => command.push(argument.clone()),
            }
        }
        Plan::new(command, Reports::Output)
            .variable("GOCACHE", format!("{}/go", request.folders.cache))
            .variable("GOPROXY", "off")
    }

    fn read(
        &self,
        source: &mut dyn BufRead,
        _folders: &Folders,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        let mut stream = Stream::default();
        for line in source.split(b'\n') {
            let line = line?;
            match serde_json::from_slice(&line) {
                Ok(event) => stream.read_event(event, report)?,
                // Before 1.24, Go prints a failed build as plain text.
                Err(_) => stream.read_text(&String::from_utf8_lossy(&line), report),
            }
        }
        if !stream.packages.is_empty() {
            report.end(Ending::CutShort);
        }
        Ok(())
    }

    /// Go compiles all the test files of a folder together.
    fn reached_by<'r>(&self, file: &str, units: &Units<'r>) -> Vec<&'r str> {
        match path::below(path::parent(file), &self.folder) {
            Some(folder) if file.ends_with("_test.go") => {
                Vec::from_iter(units.get(&path::join(&self.module, folder)))
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    #[serde(default)]
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
    /// Set only on the events of a build, which Go reports from 1.24 on.
    import_path: Option<String>,
    /// The import path whose build made this package fail.
    failed_build: Option<String>,
}

#[derive(Default)]
struct Stream {
    /// The packages that have begun and not ended.
    packages: HashMap<String, Package>,
    /// What the compiler said, by import path.
    builds: HashMap<String, String>,
    /// The lines that are not JSON events. Before Go 1.24, the compiler's are among them.
    plain_text: Option<String>,
}

#[derive(Default)]
struct Package {
    /// The tests that have begun and not ended, with their output.
    running: IndexMap<String, String>,
    output: String,
    has_failed_test: bool,
    /// Whether the test program got as far as its own `PASS` or `FAIL`.
    has_summary: bool,
    has_tests: bool,
}

impl Stream {
    fn read_event(&mut self, event: Event, report: &mut Report) -> Result<(), ReportError> {
        if let Some(import_path) = event.import_path {
            append(self.builds.entry(import_path).or_default(), &event.output);
            return Ok(());
        }
        let package = self.packages.entry(event.package.clone()).or_default();
        let status = match event.action.as_str() {
            "pass" => Some(Status::Passed),
            "fail" => Some(Status::Failed),
            "skip" => Some(Status::Skipped),
            _ => None,
        };
        match (&event.test, status) {
            (Some(name), Some(status)) => {
                // A result for a test that never began was printed by the code under test.
                let Some(output) = package.running.swap_remove(name) else { return Ok(()) };
                package.has_failed_test |= status == Status::Failed;
                let message = if status == Status::Passed { String::new() } else { output };
                report.merge(test(&event.package, name, status).with_message(message))?;
            }
            (Some(name), None) if event.action == "run" => {
                package.has_tests = true;
                package.running.insert(name.clone(), String::new());
            }
            (Some(name), None) => {
                let line = event.output.trim_start();
                if let Some(output) = package.running.get_mut(name)
                    && !is_noise(line, output)
                {
                    append(output, line);
                }
            }
            (None, None) => {
                package.has_summary |= matches!(event.output.as_str(), "PASS\n" | "FAIL\n");
                append(&mut package.output, &event.output);
            }
            (None, Some(status)) => self.end_package(&event, status, report)?,
        }
        Ok(())
    }

    fn end_package(
        &mut self,
        event: &Event,
        status: Status,
        report: &mut Report,
    ) -> Result<(), ReportError> {
        let package = self.packages.remove(&event.package).unwrap_or_default();
        let has_crashed = package.has_tests && !package.has_summary;
        let has_test_to_blame = package.has_failed_test || !package.running.is_empty();
        for (name, output) in package.running {
            let message = format!("the process ended during this test\n{output}");
            report.merge(test(&event.package, &name, Status::Failed).with_message(message))?;
        }
        let is_unexplained_failure = status == Status::Failed && !has_test_to_blame;
        if is_unexplained_failure && !package.has_tests {
            // No test began, so the package failed to build or to start.
            let build = match &event.failed_build {
                Some(import_path) => self.builds.get(import_path),
                None => self.plain_text.as_ref(),
            };
            report.fail_to_load(&event.package, build.unwrap_or(&package.output));
        } else if is_unexplained_failure && !has_crashed {
            // Its tests passed, and then `TestMain` failed it, as a check for leaks does.
            let main = test(&event.package, "TestMain", Status::Failed);
            report.merge(main.with_message(package.output))?;
        }

        let ending = if !has_crashed {
            Ending::Complete
        } else if has_test_to_blame {
            Ending::Crashed
        } else {
            Ending::CutShort
        };
        report.end(ending);
        Ok(())
    }

    /// Keeps a line of plain text, unless it reports a package as `FAIL\tPACKAGE [build failed]`
    /// does. Then the text kept so far is the reason.
    fn read_text(&mut self, line: &str, report: &mut Report) {
        let text = self.plain_text.get_or_insert_default();
        let package = line.strip_prefix("FAIL\t").and_then(|rest| rest.split_once(" ["));
        match package {
            Some((package, _)) => {
                report.fail_to_load(package, text);
                report.end(Ending::Complete);
            }
            None => append(text, &format!("{line}\n")),
        }
    }
}

/// A subtest such as `TestSum/empty` counts as one row of the function `TestSum`.
fn test(package: &str, name: &str, status: Status) -> Test {
    let function = name.split_once('/').map_or(name, |(function, _)| function);
    Test::new(package, name, status).row_of(function)
}

/// Whether `line` adds nothing to a test's `output`. That goes for Go's own progress lines, and for
/// all of a panic's stack trace except the file paths outside Go's runtime and `testing`.
fn is_noise(line: &str, output: &str) -> bool {
    let is_in_stack = output.starts_with("panic: ") || output.contains("\npanic: ");
    let is_useful_path =
        line.starts_with('/') && !line.contains("/src/testing/") && !line.contains("/src/runtime/");
    line.starts_with("=== ") || line.starts_with("--- ") || (is_in_stack && !is_useful_path)
}

fn append(kept: &mut String, more: &str) {
    let room = MAX_OUTPUT.saturating_sub(kept.len());
    kept.push_str(&more[..more.floor_char_boundary(room)]);
}
