//! Names the setting that would lift a confinement which a test seems to have run into.

use std::path::Path;

use qarail_runners::{Folders, Machine, names_in};
use qarail_sandbox::{Denial, says_absent, words_in};

use crate::lab::Rig;

/// These differ for the tests, but not because they were kept back.
const REPLACED: [&str; 5] = ["HOME", "PATH", "PWD", "PYTHONPATH", "TMPDIR"];

/// The hint for a failure with `message`, of a run that had `folders`.
pub(crate) fn hint(message: &str, rig: &Rig<'_>, folders: &Folders) -> Option<String> {
    let own = [&folders.tree, &folders.exchange, &folders.cache, &folders.home].map(Path::new);
    let (need, setting) = match rig.sandbox.denial(message, &own) {
        Some(Denial::Network) => ("the network".to_owned(), "network: true".to_owned()),
        Some(Denial::Read(path)) => {
            (format!("to read `{}`", path.display()), format!("read: [{}]", path.display()))
        }
        Some(Denial::Write(path)) => {
            let folder = path.as_deref().and_then(Path::parent).unwrap_or(Path::new("FOLDER"));
            ("to write outside its tree".to_owned(), format!("write: [{}]", folder.display()))
        }
        None => match ignored_file(message, rig, folders) {
            Some(path) => (format!("`{path}`, which git ignores"), format!("read: [{path}]")),
            None => {
                let name = withheld_variable(message, rig)?;
                (format!("the variable `{name}`"), format!("variables: [{name}]"))
            }
        },
    };
    Some(format!(
        "a test seems to need {need}; allow that with `target.confinement.{setting}` in qarail.yaml"
    ))
}

/// A file that the test missed, and that the checkout has.
fn ignored_file(message: &str, rig: &Rig<'_>, folders: &Folders) -> Option<String> {
    if !says_absent(message) {
        return None;
    }
    for word in words_in(message).filter(|word| word.contains(['.', '/']) && !word.contains("..")) {
        let path = Path::new(&folders.tree).join(&folders.project).join(word);
        let Some(path) = path.strip_prefix(&folders.tree).ok().and_then(Path::to_str) else {
            continue;
        };
        let is_there = rig.machine.in_checkout(path).is_some_and(|found| found.is_file());
        if is_there && !rig.versions.tracks(path) {
            return Some(path.to_owned());
        }
    }
    None
}

fn withheld_variable<'m>(message: &'m str, rig: &Rig<'_>) -> Option<&'m str> {
    names_in(message).find(|name| {
        name.len() > 2
            && rig.machine.variable(name).is_some()
            && !rig.surroundings.variables.contains_key(*name)
            && !REPLACED.contains(name)
    })
}
