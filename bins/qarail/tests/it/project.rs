//! Scratch projects, in which agents call tools and the operator runs `qarail`.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::Result;
use qarail_config::Variables;
use qarail_context::{Caller, Context, Options, ToolError};
use qarail_testkit::Scratch;
use serde_json::Value;

/// A path in qarail's own repository.
pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn with_files(files: &[(&str, &str)]) -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    for (path, text) in files {
        scratch.write(path, text)?;
    }
    Ok(scratch)
}

/// The sample shop as it was before it had a `qarail.yaml`.
pub(crate) fn shop() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    let mut files = contents(&source("testdata/shop"))?;
    // Hidden folders are what running the shop in place leaves behind.
    files.retain(|path, _| !(path.starts_with('.') && path.contains('/')) && path != "qarail.yaml");
    for (path, bytes) in &files {
        scratch.write(path, bytes)?;
    }
    scratch.publish()?;
    Ok(scratch)
}

/// Every file below `root`, hidden ones too.
pub(crate) fn contents(root: &Path) -> Result<BTreeMap<String, Vec<u8>>> {
    let mut files = BTreeMap::new();
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).build() {
        let path = entry?.into_path();
        if path.is_file() {
            files.insert(path.strip_prefix(root)?.display().to_string(), fs::read(path)?);
        }
    }
    Ok(files)
}

/// This machine's `PATH`, with the built programs in front.
pub(crate) fn path_with_programs() -> Result<OsString> {
    let mut folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap()));
    folders.insert(0, Path::new(env!("CARGO_BIN_EXE_qarail")).with_file_name(""));
    Ok(env::join_paths(folders)?)
}

/// The exit code, and all that was printed.
pub(crate) fn qarail(scratch: &Scratch, arguments: &str) -> Result<(i32, String)> {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    let output = command.args(arguments.split(' ')).env("PATH", path_with_programs()?).output()?;
    Ok((output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

pub(crate) fn agent(scratch: &Scratch, name: &str) -> Result<Context, ToolError> {
    let options = Options::builder().root(scratch.root()).state(scratch.state()).agent(name);
    Context::open(options.variables(Variables::default()).build())
}

/// Calls a tool of the tracker, vcs or env server as the agent `name`.
pub(crate) async fn call(
    scratch: &Scratch,
    name: &str,
    tool: &str,
    arguments: Value,
) -> Result<Value, ToolError> {
    let sets =
        [qarail_tracker_tools::toolset, qarail_vcs_tools::toolset, qarail_env_tools::toolset];
    let set = sets.into_iter().map(|set| set()).find(|set| set.contains(tool)).unwrap();
    Ok(set.call(&agent(scratch, name)?, Caller::default(), tool, arguments).await?.value)
}

#[track_caller]
pub(crate) fn assert_says(output: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(output.contains(phrase), "no `{phrase}` in:\n{output}");
    }
}
