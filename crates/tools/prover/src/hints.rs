//! Turns a test's failure into a hint, if the confinement seems to be its cause. The hint names the
//! setting that would allow what the test needs.

use std::path::Path;

use qarail_runners::{Folders, Machine, names_in};
use qarail_sandbox::{Denial, says_absent, words_in};

use crate::suite::SuiteContext;

/// qarail sets these variables itself, so a test that names one is not missing it.
const REPLACED: [&str; 5] = ["HOME", "PATH", "PWD", "PYTHONPATH", "TMPDIR"];

/// The hint for a failure with `message`, of a run that had `folders`.
pub(crate) fn hint(message: &str, context: &SuiteContext<'_>, folders: &Folders) -> Option<String> {
    let mut own = vec![Path::new(&folders.tree), folders.exchange.as_ref(), folders.cache.as_ref()];
    if let Some(home) = &folders.home {
        own.push(home.as_ref());
    }
    if let Some(denial) = context.sandbox.denial(message, &own) {
        return Some(hint_for_denial(denial));
    }
    if let Some(path) = ignored_file(message, context, folders) {
        return Some(advise(&format!("`{path}`, which git ignores"), &format!("read: [{path}]")));
    }
    let name = withheld_variable(message, context)?;
    Some(advise(&format!("the variable `{name}`"), &format!("variables: [{name}]")))
}

fn hint_for_denial(denial: Denial) -> String {
    match denial {
        Denial::Network => advise("the network", "network: true"),
        Denial::Read(path) => {
            let path = path.display();
            advise(&format!("to read `{path}`"), &format!("read: [{path}]"))
        }
        Denial::Write(path) => {
            let folder = path.as_deref().and_then(Path::parent).unwrap_or(Path::new("FOLDER"));
            advise("to write outside its tree", &format!("write: [{}]", folder.display()))
        }
    }
}

fn advise(need: &str, setting: &str) -> String {
    format!(
        "a test seems to need {need}; allow that with `target.confinement.{setting}` in qarail.yaml"
    )
}

/// A file that the test did not find, and that the checkout has but git does not track.
fn ignored_file(message: &str, context: &SuiteContext<'_>, folders: &Folders) -> Option<String> {
    if !says_absent(message) {
        return None;
    }
    for word in words_in(message).filter(|word| word.contains(['.', '/']) && !word.contains("..")) {
        let path = Path::new(&folders.tree).join(&folders.project).join(word);
        let Some(path) = path.strip_prefix(&folders.tree).ok().and_then(Path::to_str) else {
            continue;
        };
        let is_there = context.machine.in_checkout(path).is_some_and(|found| found.is_file());
        if is_there && !context.versions.tracks(path) {
            return Some(path.to_owned());
        }
    }
    None
}

/// A variable that `message` names, and that the user has but the tests did not get.
fn withheld_variable<'m>(message: &'m str, context: &SuiteContext<'_>) -> Option<&'m str> {
    names_in(message).find(|name| {
        name.len() > 2
            && context.machine.variable(name).is_some()
            && !context.environment.variables.contains_key(*name)
            && !REPLACED.contains(name)
    })
}
