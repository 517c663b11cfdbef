//! Gradle, through its JUnit reports.

use super::{Detected, Kind, Place, maven};
use crate::language::Language;
use crate::plan::words;
use crate::{
    Ending, Exit, Machine, Needs, Plan, PrivateView, Project, Report, ReportFiles, Reports,
};
use crate::{Request, Runner, Units, path};

pub(super) const KIND: Kind =
    Kind { name: "Gradle", language: Language::Java, find, from_command, needs };

const BUILD_FILES: [&str; 4] =
    ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"];
const INIT_SCRIPT: &str = "init.gradle";

/// Makes every test task run, whatever it did before, and to its end. `CLASSES` is replaced.
const SETTINGS: &str = "\
gradle.taskGraph.whenReady { graph ->
    graph.allTasks.findAll { it instanceof Test }.each { task ->
        task.outputs.upToDateWhen { false }
        task.outputs.cacheIf { false }
        task.ignoreFailures = true
        if (task.hasProperty('failFast')) task.failFast = false
        task.extensions.findByName('retry')?.maxRetries?.set(0)
        task.testLogging.events 'passed', 'skipped', 'failed'
        task.filter.failOnNoMatchingTests = false
        [CLASSES].each { task.filter.includeTestsMatching(it + '*') }
    }
}
";

fn find(project: &Project, machine: &dyn Machine) -> Vec<Detected> {
    // The wrapper works only if it has downloaded Gradle before.
    let has_downloads =
        machine.exists(&machine.folder("GRADLE_USER_HOME", ".gradle").join("wrapper"));
    let mut found = Vec::new();
    for folder in project.outermost_folders_with(&BUILD_FILES) {
        let has_tests = project.files_in(folder).any(|file| file.contains("src/test/"));
        if has_tests && !project.has_in(folder, "pom.xml") {
            let has_wrapper = has_downloads && project.has_in(folder, "gradlew");
            let program = if has_wrapper { "./gradlew" } else { "gradle" };
            found.push(Detected::new(folder, &[program, "test"]));
        }
    }
    found
}

fn from_command(_place: &Place<'_>, command: &[String]) -> Option<Box<dyn Runner>> {
    if !["gradle", "gradlew"].contains(&path::name(command.first()?)) {
        return None;
    }
    Some(Box::new(Gradle { command: command.to_vec() }))
}

fn needs(place: &Place<'_>) -> Needs {
    let machine = place.machine;
    let mut needs = Needs {
        readable: vec![machine.in_home(".m2/repository")],
        installations: vec!["JAVA_HOME"],
        version: words(["java", "-version"]),
        build_outputs: vec!["build", ".gradle"],
        ..Needs::default()
    };
    // Not the whole folder, whose `gradle.properties` holds passwords.
    let home = machine.folder("GRADLE_USER_HOME", ".gradle");
    for to in ["gradle/caches/modules-2", "gradle/wrapper", "gradle/jdks"] {
        let from = home.join(to.trim_start_matches("gradle/"));
        if machine.exists(&from) {
            needs.private_views.push(PrivateView::Cache { from, to, is_required: true });
        }
    }
    needs
}

#[derive(Debug)]
struct Gradle {
    command: Vec<String>,
}

impl Runner for Gradle {
    fn plan(&self, request: &Request<'_>) -> Plan {
        let folders = request.folders;
        let mut command = self.command.clone();
        command.extend(words(["--offline", "--no-daemon", "--continue", "--console=plain"]));
        command.extend(words(["--init-script", &folders.in_exchange(INIT_SCRIPT)]));
        let classes = maven::classes(request).unwrap_or_default();
        let classes: Vec<String> = classes.iter().map(|class| format!("'{class}'")).collect();
        let reports = ReportFiles::known("**/build/test-results/**/TEST-*.xml");
        let mut plan = Plan::new(command, Reports::Tree(reports))
            .file(INIT_SCRIPT, SETTINGS.replace("CLASSES", &classes.join(", ")));
        // A container keeps the Gradle folder of its image, which holds the dependencies.
        if folders.home.is_some() {
            plan = plan.variable("GRADLE_USER_HOME", format!("{}/gradle", folders.cache));
        }
        plan
    }

    fn finish(&self, exit: &Exit<'_>, report: &mut Report) {
        if exit.output.contains("'Gradle Test Executor") && exit.code != Some(0) {
            report.end(Ending::CutShort);
        } else if exit.code != Some(0) {
            exit.record_build_failure(report);
        } else if exit.output.contains("BUILD SUCCESSFUL") {
            report.end(Ending::Complete);
        }
    }

    fn reached_by<'r>(&self, file: &str, units: &Units<'r>) -> Vec<&'r str> {
        maven::declared_in(file, units)
    }
}
