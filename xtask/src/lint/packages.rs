//! What those who install or embed the packages count on.

use std::fs;

use anyhow::Result;
use qarail_testkit::workspace;

use super::layers::layer;
use super::sources;
use crate::metadata::{LICENCES, Manifest};

const INTERNAL: &str = "This crate is internal to qarail";

pub(super) fn faults(members: &[Manifest]) -> Result<Vec<String>> {
    let embedding = fs::read_to_string(workspace::root().join("docs/embedding.md"))?;
    let mut faults = Vec::new();
    for member in members.iter().filter(|member| layer(&member.manifest_path).is_some()) {
        let name = member.name.as_str();
        let beside = |file: &str| member.manifest_path.with_file_name(file);
        for licence in LICENCES {
            if !beside(licence).exists() {
                faults.push(format!("`{name}` has no link to {licence}"));
            }
        }
        if !member.runs_unit_tests() && sources::has_tests(&beside("src"))? {
            faults
                .push(format!("`{name}` has unit tests, which `test = false` keeps from running"));
        }
        if name == "qarail" {
            continue;
        }
        let source = fs::read_to_string(beside("src/lib.rs"))?;
        if !has_example(&source) {
            faults.push(format!("the docs of `{name}` open with no example that runs"));
        }
        if is_in_a_table(&embedding, name) == source.contains(INTERNAL) {
            faults.push(format!(
                "`{name}` has either to be listed in docs/embedding.md, or to say \"{INTERNAL}\""
            ));
        }
    }
    Ok(faults)
}

fn is_in_a_table(page: &str, package: &str) -> bool {
    page.lines().any(|line| line.starts_with('|') && line.contains(&format!("`{package}`")))
}

fn has_example(source: &str) -> bool {
    // Every other fence closes a block.
    let mut openings = source.lines().filter_map(|line| line.strip_prefix("//! ```")).step_by(2);
    openings.any(|words| ["", "standalone_crate"].contains(&words))
}

#[test]
fn only_an_example_that_runs_counts() {
    let docs = |words| format!("//! Adds.\n//! ```{words}\n//! add(1, 2);\n//! ```\n");
    assert!(has_example(&docs("")));
    for words in ["no_run", "ignore", "text"] {
        assert!(!has_example(&docs(words)), "`{words}` counts");
    }
}
