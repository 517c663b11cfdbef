//! What Cargo knows of the packages, and of what they depend on.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::Result;
use qarail_testkit::command::output;
use qarail_testkit::workspace::cargo;
use serde::Deserialize;

/// The licence files that every package and the release archive carry.
pub(crate) const LICENCES: [&str; 2] = ["LICENSE-APACHE", "LICENSE-MIT"];

/// A package, as `cargo metadata` describes it.
#[derive(Deserialize)]
pub(crate) struct Manifest {
    pub(crate) name: String,
    pub(crate) version: String,
    pub(crate) license: Option<String>,
    pub(crate) authors: Vec<String>,
    /// Where it comes from, unless it is one of ours.
    pub(crate) source: Option<String>,
    pub(crate) manifest_path: PathBuf,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Target {
    src_path: PathBuf,
    /// Whether `cargo test` runs it.
    test: bool,
}

impl Manifest {
    pub(crate) fn runs_unit_tests(&self) -> bool {
        let sources = self.manifest_path.with_file_name("src");
        self.targets.iter().any(|target| target.test && target.src_path.starts_with(&sources))
    }
}

/// The packages that `cargo metadata` lists with these `arguments`.
pub(crate) fn manifests(arguments: &[&str]) -> Result<Vec<Manifest>> {
    #[derive(Deserialize)]
    struct Metadata {
        packages: Vec<Manifest>,
    }
    let json = output(cargo().args(["metadata", "--format-version=1"]).args(arguments))?;
    Ok(serde_json::from_str::<Metadata>(&json)?.packages)
}

/// What `package` depends on through `edges`, and it itself, each as `NAME vVERSION [FEATURES]`.
pub(crate) fn tree(package: &str, edges: &str) -> Result<BTreeSet<String>> {
    let mut command = cargo();
    command.args(["tree", "--prefix=none", "--format={p} [{f}]", "--edges", edges]);
    let text = output(command.args(["--package", package]))?;
    let lines = text.lines().filter(|line| !line.is_empty());
    Ok(lines.map(|line| line.trim_end_matches(" (*)").to_owned()).collect())
}
