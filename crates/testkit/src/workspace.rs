//! This checkout of qarail.

use std::env;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

/// The folder of the workspace's `Cargo.toml`.
pub fn root() -> &'static Path {
    let testkit = Path::new(env!("CARGO_MANIFEST_DIR"));
    testkit.ancestors().nth(2).unwrap_or(testkit)
}

/// Cargo's output folder, which also keeps what is slow to set up.
pub fn target_dir() -> PathBuf {
    root().join(env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// Cargo, in the root.
pub fn cargo() -> Command {
    build_tool(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// Cargo or a program that runs it, in the root.
pub fn build_tool(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    // Cargo sets these for the programs that it runs. If they were passed on, build scripts that
    // watch them would run again.
    for (name, _) in env::vars() {
        if name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") {
            command.env_remove(name);
        }
    }
    command
}

/// Waits until no other thread or process is setting up `name`, and keeps them waiting until the
/// returned file is dropped.
pub(crate) fn lock_setup(name: &str) -> Result<File> {
    fs::create_dir_all(target_dir())?;
    let file = File::create(target_dir().join(format!("{name}.lock")))?;
    file.lock()?;
    Ok(file)
}
