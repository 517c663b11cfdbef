//! What a runner needs of the machine. The prover keeps everything else from it.

use std::path::{Path, PathBuf};

/// What a runner needs of the machine.
#[derive(Debug, Clone, Default)]
pub struct Needs {
    /// Installed dependencies, which it only reads.
    pub readable: Vec<PathBuf>,
    /// Installed dependencies that it also writes to.
    pub private_views: Vec<PrivateView>,
    /// Folders of programs, to come before the user's `PATH`.
    pub path: Vec<PathBuf>,
    /// The user's variables that name an installation of its tools, which it reads.
    pub installations: Vec<&'static str>,
    /// Other variables of the user's that its tools read.
    pub variables: Vec<&'static str>,
    /// A command that prints its version, and anything else installed that can change a result.
    pub version: Vec<String>,
    /// Git's patterns for what it builds in the tree, which a repeat on the same code may reuse.
    pub build_outputs: Vec<&'static str>,
    /// Whether it is Python, which is much quicker where it can keep bytecode beside what it imports.
    pub writes_bytecode: bool,
}

/// A file or folder of the user's that the tests may write to. It is given to them as an overlay
/// or a copy, so the original never changes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum PrivateView {
    /// It appears at `to` in the tree.
    Tree {
        /// The original.
        from: PathBuf,
        /// The path from the top of the tree.
        to: String,
    },
    /// It stays where it is. Where no private view can be had, it is only read.
    InPlace(PathBuf),
    /// It appears at `to` in the cache folder.
    Cache {
        /// The original.
        from: PathBuf,
        /// The path from the cache folder.
        to: &'static str,
        /// Whether the runner cannot do without it. If it can, it is not worth copying.
        is_required: bool,
    },
}

impl PrivateView {
    /// The user's own file or folder.
    pub fn original(&self) -> &Path {
        let (Self::Tree { from, .. } | Self::Cache { from, .. } | Self::InPlace(from)) = self;
        from
    }
}
