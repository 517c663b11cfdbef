//! Python environments, kept under `target/` between runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::{command, workspace};

/// A virtual environment that holds exactly what a requirements file asks for.
#[derive(Debug)]
pub struct Python {
    folder: PathBuf,
}

impl Python {
    /// The linters and the official MCP client.
    pub fn tools() -> Result<Self> {
        Self::open("tools", "xtask/python/requirements.txt")
    }

    /// What the shop needs to run and to be tested.
    pub fn shop() -> Result<Self> {
        Self::open("shop", "testdata/shop/requirements.txt")
    }

    /// Claude Code and Codex, from their makers' packages.
    pub fn clients() -> Result<Self> {
        Self::open("clients", "xtask/python/clients.txt")
    }

    /// What builds the wheel.
    pub fn dist() -> Result<Self> {
        Self::open("dist", "xtask/python/dist.txt")
    }

    /// The environment's `python`.
    pub fn interpreter(&self) -> PathBuf {
        self.folder.join("bin/python")
    }

    /// `python -m NAME`, in the workspace's root.
    pub fn module(&self, name: &str) -> Command {
        let mut command = Command::new(self.interpreter());
        command.args(["-m", name]).current_dir(workspace::root());
        command
    }

    fn open(name: &str, requirements: &str) -> Result<Self> {
        let _lock = workspace::lock_setup(&format!("python-{name}"))?;
        let python = Self { folder: workspace::target_dir().join("python").join(name) };
        let requirements = workspace::root().join(requirements);

        // This copy is made last, so an installation that was interrupted is done again.
        let installed = python.folder.join("installed");
        if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
            python.install(&requirements)?;
            fs::copy(requirements, installed)?;
        }
        Ok(python)
    }

    #[expect(clippy::print_stderr, reason = "it explains a long pause")]
    fn install(&self, requirements: &Path) -> Result<()> {
        eprintln!("Setting up the Python environment {}, once.", self.folder.display());
        command::run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&self.folder))
            .context("Python 3.11 or later is needed, with its `venv` module")?;
        let mut pip = self.module("pip");
        pip.args(["install", "--quiet", "--disable-pip-version-check"]);
        command::run(pip.arg("--requirement").arg(requirements))
    }
}
