//! Refuses runs that say more about the machine than about the change.

use std::collections::HashSet;

use qarail_runners::{Report, Status, Suite, lacks_dependency};

use crate::Result;
use crate::error::Problem;
use crate::version::Versions;

/// Checks the whole runs of the two commits.
pub(crate) fn check(
    suite: &Suite,
    versions: &Versions,
    base: &Report,
    green: &Report,
    missing_large_file: Option<&String>,
) -> Result<()> {
    check_files(versions, base, green, missing_large_file)?;
    check_dependencies(suite, versions, base, green)?;
    check_code(versions, green)
}

/// Which files a test reads cannot be seen, so any trouble counts against those that are missing.
fn check_files(
    versions: &Versions,
    base: &Report,
    green: &Report,
    missing_large_file: Option<&String>,
) -> Result<()> {
    let trouble = |report: &Report| {
        let failure =
            report.tests().find(|test| test.status.is_failure()).map(|test| &*test.message);
        let has_passes = report.count(Status::Passed) > 0;
        let message = report.load_errors.first().map(|error| &*error.message).or(failure);
        message
            .map(str::to_owned)
            .or_else(|| if has_passes { None } else { Some(report.output.clone()) })
    };
    if let Some(path) = versions.head.missing_submodule()
        && let Some(message) = trouble(green)
    {
        return Err(Problem::NoSubmodule(path).after(&message));
    }
    if let Some(path) = missing_large_file
        && let Some(message) = trouble(green)
    {
        return Err(Problem::NoLargeFile(path.clone()).after(&message));
    }
    // A submodule that only one side has would be a difference that the change did not make.
    match (versions.base.missing_submodule(), versions.head.missing_submodule()) {
        (Some(path), None) if versions.head.project.has_any_at(&path) => {
            Err(Problem::NoSubmodule(path).after(&trouble(base).unwrap_or_default()))
        }
        (None, Some(path)) if versions.base.project.has_any_at(&path) => {
            Err(Problem::NoSubmodule(path).into())
        }
        _ => Ok(()),
    }
}

fn check_dependencies(
    suite: &Suite,
    versions: &Versions,
    base: &Report,
    green: &Report,
) -> Result<()> {
    let projects = [&versions.base.project, &versions.head.project];
    let has_passes = green.count(Status::Passed) > 0;
    let changed: HashSet<String> = versions.changed_paths().collect();
    let mut messages: Vec<&str> = Vec::new();
    for error in green.load_errors.iter().chain(&base.load_errors) {
        // A file that needs an optional dependency failed before too, and is listed as such.
        let is_left_alone = !changed.contains(&error.unit);
        let fails_on_both =
            base.load_error(&error.unit).is_some() && green.load_error(&error.unit).is_some();
        if !(has_passes && is_left_alone && fails_on_both) {
            messages.push(&error.message);
        }
    }
    for test in green.tests().filter(|test| test.status.is_failure()) {
        let has_failed_before = base.get(&test.id).is_some_and(|old| old.status.is_failure());
        if !has_failed_before || !has_passes {
            messages.push(&test.message);
        }
    }
    messages.dedup();
    match messages.into_iter().find(|message| lacks_dependency(message, &projects)) {
        Some(message) => Err(Problem::NoDependency { suite: suite.name.clone() }.after(message)),
        None => Ok(()),
    }
}

/// An installed copy of the project would run the same code on every side.
fn check_code(versions: &Versions, green: &Report) -> Result<()> {
    for changed in versions.changed_paths() {
        // The module's name starts below the last folder that is no package.
        let mut folders = changed.match_indices('/').map(|(at, _)| at).rev();
        let is_package =
            |at: &usize| versions.head.project.has(&format!("{}/__init__.py", &changed[..*at]));
        let start = folders.find(|at| !is_package(at)).map_or(0, |at| at + 1);
        let module = &changed[start..];
        // A lone script may share its name with anything that is installed.
        let is_library = module.contains('/')
            || changed[..start].ends_with("src/")
            || changed[..start].ends_with("lib/");
        if is_library && let Some(file) = green.outside_modules.get(module) {
            return Err(Problem::WrongCode { file: file.clone(), changed }.into());
        }
    }
    Ok(())
}
