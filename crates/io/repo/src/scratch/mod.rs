//! Trees of qarail's own, made from a repository without writing anything in it.
//!
//! All of this goes through the git program, so that it works on any repository that git can read.

mod objects;
mod source;
mod tree;

use std::collections::BTreeMap;
use std::time::Duration;

pub use objects::Objects;
pub use source::Source;
pub use tree::Tree;

/// Checking out a very large tree on a slow disk takes minutes.
const GIT_TIMEOUT: Duration = Duration::from_secs(900);

/// The files of one version of a repository, by their paths as git stores them.
pub type Files = BTreeMap<Vec<u8>, Entry>;

/// One file of a version.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// What kind of file it is.
    pub kind: Kind,
    /// The id of its content.
    pub id: String,
}

impl Entry {
    /// What `git update-index -z --index-info` takes to put this at `path`.
    fn index_record(&self, path: &[u8]) -> Vec<u8> {
        [self.kind.mode().as_bytes(), b" ", self.id.as_bytes(), b"\t", path, b"\0"].concat()
    }
}

/// The kinds of entry that git knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// An ordinary file.
    File,
    /// A file that can be run.
    Executable,
    /// A symbolic link.
    Link,
    /// A submodule whose files are not at hand.
    MissingSubmodule,
}

impl Kind {
    fn from_mode(mode: &str) -> Self {
        match mode {
            "100755" => Self::Executable,
            "120000" => Self::Link,
            "160000" => Self::MissingSubmodule,
            _ => Self::File,
        }
    }

    fn mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::MissingSubmodule => "160000",
        }
    }
}

/// The records of a listing that git printed with `-z`.
fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|&byte| byte == 0).filter(|record| !record.is_empty())
}
