//! Every check that runs no test, with the quick ones first.

mod layers;
mod packages;
mod sources;

use anyhow::{Context, Result, ensure};
use qarail_testkit::{Python, command, workspace};

use crate::{docs, metadata};

/// Each is checked by itself, since they are separate programs.
const TYPED_PYTHON: [&[&str]; 3] = [
    &["testdata/shop/api", "crates/pure/contract/src/evidence/contract_test.py"],
    &["crates/pure/runners/src/helpers"],
    &["xtask/python/clients"],
];

pub(crate) async fn run() -> Result<()> {
    cargo("fmt --all --check")?;
    cargo("deny check bans licenses sources").context("this needs cargo-deny on the PATH")?;
    check_structure()?;
    check_python()?;
    check_ci_files()?;
    cargo("clippy --quiet --workspace --all-targets -- -D warnings")?;
    // `--all-targets` leaves out a test target that has `test = false`.
    cargo("clippy --quiet --workspace --test e2e -- -D warnings")?;
    cargo("doc --quiet --workspace --lib --no-deps")?;

    println!("== the generated docs");
    docs::Arguments { check: true }.run().await
}

fn cargo(arguments: &str) -> Result<()> {
    println!("== cargo {arguments}");
    command::run(workspace::cargo().args(arguments.split(' ')).env("RUSTDOCFLAGS", "-D warnings"))
}

fn check_structure() -> Result<()> {
    println!("== the layers and the packages");
    let members = metadata::manifests(&["--no-deps"])?;
    let mut faults = layers::faults(&members)?;
    faults.extend(packages::faults(&members)?);
    ensure!(faults.is_empty(), "{}", faults.join("\n"));
    Ok(())
}

fn check_ci_files() -> Result<()> {
    println!("== the Action and the GitLab example");
    let tools = Python::tools()?;
    for (schema, file) in [
        ("vendor.github-actions", "action.yml"),
        ("vendor.gitlab-ci", "integrations/gitlab/qarail.gitlab-ci.yml"),
    ] {
        command::run(tools.module("check_jsonschema").args(["--builtin-schema", schema, file]))?;
    }
    Ok(())
}

fn check_python() -> Result<()> {
    println!("== ruff and mypy");
    let tools = Python::tools()?;
    command::run(tools.module("ruff").arg("check"))?;
    command::run(tools.module("ruff").args(["format", "--check"]))?;

    let interpreter = Python::shop()?.interpreter();
    for paths in TYPED_PYTHON {
        let mut mypy = tools.module("mypy");
        mypy.arg("--strict").args(paths).arg("--python-executable").arg(&interpreter);
        command::run(&mut mypy)?;
    }
    Ok(())
}
