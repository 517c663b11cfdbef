//! Scratch projects, for the tests of `init`, `doctor` and `schema`.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use qarail_testkit::Scratch;

/// A path in qarail's own repository.
pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

pub(crate) fn with_files(files: &[(&str, &str)]) -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    files.iter().try_for_each(|(path, text)| scratch.write(path, text))?;
    Ok(scratch)
}

/// The sample shop as it was before it had a `qarail.yaml`.
pub(crate) fn shop() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    let mut files = contents(&source("testdata/shop"))?;
    files.retain(|path, _| !path.starts_with('.') && path != "qarail.yaml");
    files.iter().try_for_each(|(path, bytes)| scratch.write(path, bytes))?;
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

/// The exit code, and all that was printed.
pub(crate) fn qarail(scratch: &Scratch, arguments: &str) -> Result<(i32, String)> {
    let mut command = scratch.command(env!("CARGO_BIN_EXE_qarail"));
    let output = command.args(arguments.split(' ')).output()?;
    Ok((output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat())?))
}
