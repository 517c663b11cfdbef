//! This checkout, and the programs built from it.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) const SERVERS: [&str; 4] = ["contract", "env", "vcs", "tracker"];

/// The programs that users install. All are binaries of the package `qarail`.
pub(crate) const PROGRAMS: [&str; 5] =
    ["qarail", "qarail-contract-mcp", "qarail-env-mcp", "qarail-vcs-mcp", "qarail-tracker-mcp"];

pub(crate) const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

pub(crate) fn root() -> &'static Path {
    let xtask = Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// Cargo's output folder, where tasks also keep what is slow to set up.
pub(crate) fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

pub(crate) fn cargo() -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
    command.current_dir(root());
    // `cargo run` sets these for this program. Build scripts that watch them would run again.
    for (name, _) in env::vars().filter(|(name, _)| {
        ["CARGO_PKG_", "CARGO_MANIFEST_"].iter().any(|prefix| name.starts_with(prefix))
    }) {
        command.env_remove(name);
    }
    command
}

/// Runs `command`, which shares this terminal and has to succeed.
pub(crate) fn run(command: &mut Command) -> Result<()> {
    let program = command.get_program().display().to_string();
    let status = command.status().with_context(|| format!("could not start `{program}`"))?;
    let arguments: Vec<_> = command.get_args().map(|argument| argument.to_string_lossy()).collect();
    ensure!(status.success(), "`{program} {}` failed: {status}", arguments.join(" "));
    Ok(())
}

/// Runs `command`, which has to succeed, and returns what it printed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("could not start {command:?}"))?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

/// The five programs, freshly built.
pub(crate) struct Programs(PathBuf);

impl Programs {
    pub(crate) fn debug() -> Result<Self> {
        run(cargo().args(["build", "--workspace"]))?;
        Ok(Self(target_dir().join("debug")))
    }

    /// Built as `cargo install` would, without the features that only tests turn on.
    pub(crate) fn release() -> Result<Self> {
        run(cargo().args(["build", "--release", "--locked", "--package", "qarail"]))?;
        Ok(Self(target_dir().join("release")))
    }

    /// The server `name`, one of [`SERVERS`].
    pub(crate) fn server(&self, name: &str) -> PathBuf {
        self.named(&format!("qarail-{name}-mcp"))
    }

    /// The program `name`, one of [`PROGRAMS`].
    pub(crate) fn named(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub(crate) fn qarail(&self) -> PathBuf {
        self.0.join("qarail")
    }
}
