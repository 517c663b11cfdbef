//! The wheel, which maturin builds as `pyproject.toml` says.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Programs, Python, command, workspace};

use super::VERSION;
use crate::metadata::LICENCES;

/// maturin takes licences only from the source tree, where git ignores this one.
const NOTICES: &str = "LICENSE-THIRD-PARTY";

/// Builds the programs, and returns their wheel. `folder` must not exist yet.
pub(super) fn build(host: &str, notices: &str, folder: &Path) -> Result<PathBuf> {
    fs::write(workspace::root().join(NOTICES), notices)?;
    let python = Python::dist()?.interpreter();
    let mut maturin = workspace::build_tool(&python);
    maturin.args(["-m", "maturin", "build", "--release", "--locked", "--target", host]);
    if host.ends_with("linux-gnu") {
        // Zig links against glibc 2.17, and maturin fails if a program needs a later one.
        maturin.args(["--zig", "--compatibility", "manylinux2014"]);
        maturin.env("CARGO_ZIGBUILD_PYTHON_PATH", &python);
    }
    command::run(maturin.arg("--out").arg(folder))?;
    Ok(fs::read_dir(folder)?.next().context("maturin wrote no wheel")??.path())
}

/// Installs `wheel` in `folder`, and checks that its licences come with it.
pub(super) fn install(wheel: &Path, folder: &Path) -> Result<Programs> {
    let mut pip = Python::dist()?.module("pip");
    pip.args(["install", "--quiet", "--no-index", "--target"]).arg(folder).arg(wheel);
    command::output(&mut pip)?;
    let licences = folder.join(format!("qarail-{VERSION}.dist-info/licenses"));
    for name in LICENCES.into_iter().chain([NOTICES]) {
        ensure!(licences.join(name).is_file(), "the wheel lacks {name}");
    }
    Ok(Programs::beside(folder.join("bin/qarail")))
}
