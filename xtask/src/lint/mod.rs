//! Every check that runs no test.

mod layers;
mod packages;
mod sources;

use anyhow::{Context, Result, ensure};

use crate::python::Python;
use crate::workspace::{self, cargo};
use crate::{docs, metadata};

pub(crate) async fn run() -> Result<()> {
    let cargo = |arguments: &str| {
        println!("== cargo {arguments}");
        workspace::run(cargo().args(arguments.split(' ')).env("RUSTDOCFLAGS", "-D warnings"))
    };
    cargo("fmt --all --check")?;
    cargo("clippy --quiet --workspace --all-targets -- -D warnings")?;
    cargo("doc --quiet --workspace --lib --no-deps")?;
    cargo("deny check bans licenses sources").context("this needs cargo-deny on the PATH")?;

    println!("== the layers and the packages");
    let members = metadata::manifests(&["--no-deps"])?;
    let faults = [layers::faults(&members)?, packages::faults(&members)?].concat();
    ensure!(faults.is_empty(), "{}", faults.join("\n"));

    println!("== ruff and mypy");
    let tools = Python::tools()?;
    workspace::run(tools.module("ruff").arg("check"))?;
    workspace::run(tools.module("ruff").args(["format", "--check"]))?;
    let mut mypy = tools.module("mypy");
    mypy.args([
        "--strict",
        "testdata/shop/api",
        "crates/pure/contract/src/evidence/contract_test.py",
        "--python-executable",
    ])
    .arg(Python::shop()?.interpreter());
    workspace::run(&mut mypy)?;
    let mut mypy = tools.module("mypy");
    mypy.args(["--strict", "crates/pure/runners/src/helpers", "--python-executable"]);
    workspace::run(mypy.arg(Python::shop()?.interpreter()))?;

    println!("== the generated docs");
    docs::Arguments { check: true }.run().await
}
