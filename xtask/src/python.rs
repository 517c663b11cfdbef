//! Python environments, kept under `target/` between runs.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{self, run};

/// A virtual environment that holds exactly what a requirements file asks for.
pub(crate) struct Python(PathBuf);

impl Python {
    /// The linters and the official MCP client.
    pub(crate) fn tools() -> Result<Self> {
        Self::with("tools", "xtask/python/requirements.txt")
    }

    /// What the shop needs to run and to be tested.
    pub(crate) fn shop() -> Result<Self> {
        Self::with("shop", "testdata/shop/requirements.txt")
    }

    fn with(name: &str, requirements: &str) -> Result<Self> {
        let python = Self(workspace::target_dir().join("python").join(name));
        let (requirements, installed) =
            (workspace::root().join(requirements), python.0.join("installed"));
        if fs::read(&installed).ok() != Some(fs::read(&requirements)?) {
            println!("Setting up the Python environment `{name}`, once.");
            run(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&python.0))
                .context("Python 3.11 or later is needed, with its `venv` module")?;
            let install = ["install", "--quiet", "--disable-pip-version-check", "--requirement"];
            run(python.module("pip").args(install).arg(&requirements))?;
            fs::copy(requirements, installed)?;
        }
        Ok(python)
    }

    pub(crate) fn interpreter(&self) -> PathBuf {
        self.0.join("bin/python")
    }

    /// `python -m NAME`, in the workspace's root.
    pub(crate) fn module(&self, name: &str) -> Command {
        let mut command = Command::new(self.interpreter());
        command.args(["-m", name]).current_dir(workspace::root());
        command
    }
}
