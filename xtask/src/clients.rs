//! Runs the checks in `xtask/python/clients` against the real Claude Code and Codex.

use std::process::Command;

use anyhow::{Context, Result};
use qarail_testkit::{Programs, Python, command, workspace};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The clients to drive [default: both]
    #[arg(value_name = "CLIENT", value_parser = ["claude", "codex"])]
    clients: Vec<String>,
}

impl Arguments {
    pub(crate) fn run(self) -> Result<()> {
        let python = Python::clients()?;
        let programs = Programs::build_debug()?;
        // A network of their own keeps the clients from reaching anything but the scripted model.
        let mut checks = Command::new("unshare");
        checks.args(["--map-root-user", "--net"]).arg(python.interpreter());
        checks.args(["-m", "clients"]).arg(programs.qarail()).args(self.clients);
        command::run(checks.current_dir(workspace::root().join("xtask/python")))
            .context("a check failed, or `unshare` could not make a network namespace")
    }
}
