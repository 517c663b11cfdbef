//! Every check that runs no test.

mod layers;

use anyhow::{Context, Result};

use crate::docs;
use crate::python::Python;
use crate::workspace::{self, cargo};

pub(crate) async fn run() -> Result<()> {
    let cargo = |arguments: &str| {
        println!("== cargo {arguments}");
        workspace::run(cargo().args(arguments.split(' ')).env("RUSTDOCFLAGS", "-D warnings"))
    };
    cargo("fmt --all --check")?;
    cargo("clippy --quiet --workspace --all-targets -- -D warnings")?;
    cargo("doc --quiet --workspace --lib --no-deps")?;
    cargo("deny check bans licenses sources").context("this needs cargo-deny on the PATH")?;

    println!("== the layers");
    layers::check()?;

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

    println!("== the generated docs");
    docs::Arguments { check: true }.run().await
}
