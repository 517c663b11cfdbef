//! Tells from a program's own words whether the confinement stood in its way.

use std::path::{Path, PathBuf};

use crate::{Confinement, Sandbox};

const NO_NETWORK: [&str; 11] = [
    "network is unreachable",
    "network unreachable",
    "connection refused",
    "econnrefused",
    "enetunreach",
    "eai_again",
    "getaddrinfo",
    "failure in name resolution",
    "name or service not known",
    "failed to lookup address",
    "unknownhostexception",
];
const READ_ONLY: [&str; 2] = ["read-only file system", "erofs"];
const FORBIDDEN: [&str; 3] = ["permission denied", "operation not permitted", "eacces"];
const ABSENT: [&str; 4] = ["no such file", "enoent", "not found", "does not exist"];

/// What a program seems to have been refused.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Denial {
    /// An address.
    Network,
    /// A file that exists, but is out of its sight.
    Read(PathBuf),
    /// A write outside its own folders, at this path if the message names one.
    Write(Option<PathBuf>),
}

/// Whether `message` says that a file does not exist.
pub fn says_absent(message: &str) -> bool {
    let lower = message.to_lowercase();
    ABSENT.iter().any(|phrase| lower.contains(phrase))
}

/// The words of `message`, without the quotes and punctuation that programs put around a path.
pub fn words_in(message: &str) -> impl DoubleEndedIterator<Item = &str> {
    message.split(|c: char| c.is_whitespace() || "'\"`:,()".contains(c))
}

impl Sandbox {
    /// What the program that printed `message` was refused. `own` are the folders that it had.
    pub fn denial(&self, message: &str, own: &[&Path]) -> Option<Denial> {
        if *self.confinement() == Confinement::None {
            return None;
        }
        let lower = message.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let outside = last_path_outside(message, own);

        if says(&READ_ONLY) {
            return Some(Denial::Write(outside.map(Path::to_owned)));
        }
        // Landlock refuses a connection in the words that it has for a file.
        let is_refused_connection = says(&FORBIDDEN) && outside.is_none();
        if !self.access.has_network && (says(&NO_NETWORK) || is_refused_connection) {
            return Some(Denial::Network);
        }
        let path = outside?;
        let is_hidden = |path: &Path| path.exists() && !self.access.can_read(path);
        if (says(&ABSENT) || says(&FORBIDDEN)) && is_hidden(path) {
            return Some(Denial::Read(path.to_owned()));
        }
        let is_in_hidden_folder = path.parent().is_some_and(is_hidden);
        if says(&FORBIDDEN) || (says(&ABSENT) && is_in_hidden_folder) {
            return Some(Denial::Write(Some(path.to_owned())));
        }
        None
    }
}

/// The last absolute path in `message` that lies in none of `folders`.
fn last_path_outside<'m>(message: &'m str, folders: &[&Path]) -> Option<&'m Path> {
    // What follows the scheme of a URL starts with two slashes.
    let is_path = |word: &&str| word.starts_with('/') && !word.starts_with("//");
    let mut paths = words_in(message).filter(is_path).map(Path::new);
    paths.rfind(|path| !folders.iter().any(|folder| path.starts_with(folder)))
}
