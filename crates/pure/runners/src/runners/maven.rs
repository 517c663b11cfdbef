//! Maven, through Surefire's reports.

use super::{Detected, Kind, Place};
use crate::language::Language;
use crate::plan::words;
use crate::{Ending, Exit, Machine, Needs, Plan, Project, Report, ReportFiles, Reports, Request};
use crate::{Runner, Units, path};

pub(super) const KIND: Kind =
    Kind { name: "Maven", language: Language::Java, find, from_command, needs };

const OPTIONS: [&str; 7] = [
    "--offline",
    "--batch-mode",
    // With this, Maven goes on to every module, and fails only if the build does.
    "-Dmaven.test.failure.ignore=true",
    "-Dsurefire.rerunFailingTestsCount=0",
    "-DfailIfNoTests=false",
    "-Dsurefire.failIfNoSpecifiedTests=false",
    // Maven would refuse what came from a mirror, since the settings that name it hold passwords
    // and are kept from the tests.
    "-Daether.enhancedLocalRepository.trackingFilename=_untracked",
];

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    let mut found = Vec::new();
    for folder in project.outermost_folders_with(&["pom.xml"]) {
        // The wrapper works only if it has downloaded Maven before.
        let has_wrapper =
            project.has_in(folder, "mvnw") && machine.exists(&machine.in_home(".m2/wrapper"));
        let program = if has_wrapper { "./mvnw" } else { "mvn" };
        found.push(Detected::new(folder, &[program, "test"]));
    }
    found
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    if !["mvn", "mvnw"].contains(&path::name(command.first()?)) {
        return None;
    }
    Some(Box::new(Maven { command: command.to_vec() }))
}

fn needs(place: &Place<'_>) -> Needs {
    let machine = place.machine;
    Needs {
        readable: vec![machine.in_home(".m2/repository"), machine.in_home(".m2/wrapper")],
        installations: vec!["JAVA_HOME", "MAVEN_HOME"],
        version: words(["java", "-version"]),
        build_outputs: vec!["target"],
        ..Needs::default()
    }
}

/// The class that `file` declares, and those nested in it.
pub(super) fn declared_in<'r>(file: &str, units: &Units<'r>) -> Vec<&'r str> {
    if Language::of(file) != Some(Language::Java) {
        return Vec::new();
    }
    units.of_class(path::stem(file)).to_vec()
}

/// The classes to run, unless the report gave one a name that is no class's.
pub(super) fn classes<'r>(request: &Request<'r>) -> Option<Vec<&'r str>> {
    let is_class = |unit: &&str| unit.chars().all(|c| c.is_alphanumeric() || "._$".contains(c));
    let units = request.selection.units()?;
    if !units.iter().all(is_class) {
        return None;
    }
    // A nested class, `Outer$Inner`, runs with the class around it.
    Some(units.into_iter().filter_map(|unit| unit.split('$').next()).collect())
}

#[derive(Debug)]
struct Maven {
    command: Vec<String>,
}

impl Runner for Maven {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let mut command = self.command.clone();
        command.extend(words(OPTIONS));
        if !self.command.iter().any(|word| word.starts_with("-Dtest="))
            && let Some(classes) = classes(request)
        {
            command.push(format!("-Dtest={}*", classes.join("*,")));
        }
        let reports = ReportFiles::known("**/target/{surefire,failsafe}-reports/TEST-*.xml");
        let mut plan = Plan::new(command, Reports::Tree(reports));
        if let Some(home) = &request.folders.home {
            // Java does not take the home folder from `HOME`.
            plan = plan.variable("MAVEN_OPTS", format!("-Duser.home={home}"));
        }
        plan
    }

    fn finish(&self, exit: &Exit<'_>, report: &mut Report) {
        if exit.output.contains("The forked VM terminated without properly saying goodbye") {
            report.end(Ending::CutShort);
        } else if exit.code != Some(0) {
            exit.record_build_failure(report);
        } else if exit.output.contains("BUILD SUCCESS") {
            report.end(Ending::Complete);
        }
    }

    fn reached_by<'r>(&self, file: &str, units: &Units<'r>) -> Vec<&'r str> {
        declared_in(file, units)
    }
}
