//! The five programs that users install.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::command;
use crate::workspace::{cargo, target_dir};

/// One of the four MCP servers. It displays as its short name, such as `vcs`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "each is named after its program")]
pub enum Server {
    Contract,
    Env,
    Vcs,
    Tracker,
}

impl Server {
    /// In the order of the manual.
    pub const ALL: [Self; 4] = [Self::Contract, Self::Env, Self::Vcs, Self::Tracker];
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Contract => "contract",
            Self::Env => "env",
            Self::Vcs => "vcs",
            Self::Tracker => "tracker",
        })
    }
}

/// One build of the programs.
#[derive(Debug, Clone)]
pub struct Programs {
    folder: PathBuf,
}

impl Programs {
    /// The binaries of the package `qarail`.
    pub const NAMES: [&str; 5] =
        ["qarail", "qarail-contract-mcp", "qarail-env-mcp", "qarail-vcs-mcp", "qarail-tracker-mcp"];

    /// The build that `program` belongs to.
    pub fn beside(program: impl AsRef<Path>) -> Self {
        Self { folder: program.as_ref().with_file_name("") }
    }

    /// Builds them with the features that the tests use, so that nothing is compiled twice.
    pub fn build_debug() -> Result<Self> {
        command::run(cargo().args(["build", "--workspace"]))?;
        Ok(Self { folder: target_dir().join("debug") })
    }

    /// Builds them as `cargo install` would, without the features that only tests turn on.
    pub fn build_release() -> Result<Self> {
        command::run(cargo().args(["build", "--release", "--locked", "--package", "qarail"]))?;
        Ok(Self { folder: target_dir().join("release") })
    }

    /// The path of the operator's command.
    pub fn qarail(&self) -> PathBuf {
        self.named("qarail")
    }

    /// The path of a server.
    pub fn server(&self, server: Server) -> PathBuf {
        self.named(&format!("qarail-{server}-mcp"))
    }

    /// The path of one of [`Self::NAMES`].
    pub fn named(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }
}
