//! Checks the base and the green run before an experiment starts from them. There is no verdict if
//! they went wrong because of how this machine is set up.

use std::collections::HashSet;

use qarail_runners::{Project, Report, Status, Suite, lacks_dependency};

use crate::Result;
use crate::error::Problem;
use crate::version::Versions;

pub(crate) fn check(
    suite: &Suite,
    versions: &Versions,
    base: &Report,
    green: &Report,
    missing_large_file: Option<&str>,
) -> Result<()> {
    check_missing_files(versions, base, green, missing_large_file)?;
    check_dependencies(suite, versions, base, green)?;
    check_imported_code(versions, green)
}

/// qarail cannot see which files a test reads. So while a submodule or a file of Git LFS is
/// missing, any failure is put down to that.
fn check_missing_files(
    versions: &Versions,
    base: &Report,
    green: &Report,
    missing_large_file: Option<&str>,
) -> Result<()> {
    let Versions { base: old, head: new, .. } = versions;
    if let Some(path) = new.missing_submodule()
        && let Some(message) = first_failure(green)
    {
        return Err(Problem::NoSubmodule(path).with_output(message));
    }
    if let Some(path) = missing_large_file
        && let Some(message) = first_failure(green)
    {
        return Err(Problem::NoLargeFile(path.to_owned()).with_output(message));
    }
    // A submodule that only one side has would be a difference that the change did not make.
    match (old.missing_submodule(), new.missing_submodule()) {
        (Some(path), None) if new.project.has_any_at(&path) => {
            Err(Problem::NoSubmodule(path).with_output(first_failure(base).unwrap_or_default()))
        }
        (None, Some(path)) if old.project.has_any_at(&path) => {
            Err(Problem::NoSubmodule(path).into())
        }
        _ => Ok(()),
    }
}

/// What the runner said of the first thing that went wrong. A run in which no test passed went wrong.
fn first_failure(report: &Report) -> Option<&str> {
    if let Some(error) = report.load_errors.first() {
        return Some(&error.message);
    }
    if let Some(test) = report.failures().next() {
        return Some(&test.message);
    }
    if report.count(Status::Passed) == 0 {
        return Some(&report.output);
    }
    None
}

fn check_dependencies(
    suite: &Suite,
    versions: &Versions,
    base: &Report,
    green: &Report,
) -> Result<()> {
    let has_passes = green.count(Status::Passed) > 0;
    let changed: HashSet<String> = versions.changed_paths().collect();
    let mut messages: Vec<&str> = Vec::new();
    for error in green.load_errors.iter().chain(&base.load_errors) {
        let is_changed = error.unit.as_ref().is_some_and(|unit| changed.contains(unit));
        let fails_on_both = base.shares_load_error(error) && green.shares_load_error(error);
        // An untouched file that needs an optional dependency is only listed as having failed before.
        if has_passes && !is_changed && fails_on_both {
            continue;
        }
        messages.push(&error.message);
    }
    for test in green.failures() {
        let has_failed_before = base.get(&test.id).is_some_and(|old| old.status.is_failure());
        if !has_failed_before || !has_passes {
            messages.push(&test.message);
        }
    }
    messages.dedup();

    let projects = [&versions.base.project, &versions.head.project];
    for message in messages {
        if lacks_dependency(message, &projects) {
            let has_run_before = base.count(Status::Passed) > 0;
            let problem = Problem::NoDependency { suite: suite.name.clone(), has_run_before };
            return Err(problem.with_output(message));
        }
    }
    Ok(())
}

/// Python may have imported an installed copy of the project, which is the same on every side.
fn check_imported_code(versions: &Versions, green: &Report) -> Result<()> {
    for changed in versions.changed_paths() {
        let (import_root, module) = split_at_import_root(&changed, &versions.head.project);
        // A lone script may share its name with anything that is installed.
        let is_library =
            module.contains('/') || import_root.ends_with("src/") || import_root.ends_with("lib/");
        if is_library && let Some(file) = green.outside_modules.get(module) {
            return Err(Problem::WrongCode { file: file.clone(), changed }.into());
        }
    }
    Ok(())
}

/// Splits `path` after its last folder that is no Python package: into `src/` and `shop/cart.py`.
fn split_at_import_root<'p>(path: &'p str, project: &Project) -> (&'p str, &'p str) {
    for (slash, _) in path.rmatch_indices('/') {
        if !project.has(&format!("{}/__init__.py", &path[..slash])) {
            return path.split_at(slash + 1);
        }
    }
    ("", path)
}
