//! The licences of the crates that are linked into the programs.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::metadata::{self, Manifest};

const HEAD: &str = "\
qarail's programs contain the Rust standard library (MIT OR Apache-2.0) and the crates below. Each
text follows the list of the crates that carry it.
";

pub(super) fn text(host: &str) -> Result<String> {
    let tree = metadata::tree("qarail", "normal,no-proc-macro")?;
    let is_linked = |package: &&Manifest| {
        let start = format!("{} v{} ", package.name, package.version);
        package.source.is_some() && tree.iter().any(|line| line.starts_with(&start))
    };
    let mut carriers: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for package in metadata::manifests(&["--filter-platform", host])?.iter().filter(is_linked) {
        let Manifest { name, version, license, authors, manifest_path, .. } = package;
        let license = license.as_ref().with_context(|| format!("`{name}` names no licence"))?;
        let mut texts = licence_files(manifest_path.parent().context("a file has a folder")?)?;
        if texts.is_empty() {
            let authors =
                if authors.is_empty() { "its authors".into() } else { authors.join(", ") };
            texts.push(format!(
                "Copyright {authors}. The package has no licence file; it is offered under the \
                 standard terms of {license}."
            ));
        }
        for text in texts {
            carriers.entry(text).or_default().push(format!("{name} {version} ({license})"));
        }
    }

    let mut notices = HEAD.to_owned();
    let rule = "=".repeat(100);
    let mut sections = Vec::from_iter(carriers);
    sections.sort_by(|(_, a), (_, b)| a.cmp(b));
    for (text, mut packages) in sections {
        packages.dedup();
        write!(notices, "\n{rule}\n{}\n{rule}\n\n{text}\n", packages.join("\n"))?;
    }
    Ok(notices)
}

/// Looks in every folder, since code that a crate bundles comes with licences of its own.
fn licence_files(folder: &Path) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_lowercase();
        let starts = ["license", "licence", "unlicense", "copying", "copyright", "notice"];
        if entry.file_type()?.is_dir() {
            texts.extend(licence_files(&entry.path())?);
        } else if starts.iter().any(|start| name.starts_with(start)) && !name.ends_with(".rs") {
            let bytes = fs::read(entry.path())?;
            texts.push(String::from_utf8_lossy(&bytes).replace('\r', "").trim_end().to_owned());
        }
    }
    Ok(texts)
}
