//! Rules that only the source text can show.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use qarail_testkit::workspace;

const TEST_ATTRIBUTES: [&str; 3] = ["#[cfg(test)]", "#[test]", "#[tokio::test]"];

/// Text that product code may not hold.
struct Ban {
    text: &'static str,
    /// The one folder where it is allowed, if there is one.
    home: Option<&'static str>,
    rule: &'static str,
}

const BANS: [Ban; 3] = [
    Ban {
        text: r#"Command::new("git")"#,
        home: Some("crates/io/repo"),
        rule: "only the repo crate starts git",
    },
    Ban { text: "sqlx::", home: Some("crates/io/store"), rule: "only the store speaks SQL" },
    Ban {
        text: "doc(hidden)",
        home: None,
        rule: "nothing is hidden from rustdoc: a whole crate says that it is internal",
    },
];

/// The bans that the Rust files below `folder` break.
pub(super) fn faults(folder: &Path) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for path in rust_files(folder)? {
        let file = path.strip_prefix(workspace::root())?;
        for rule in broken_rules(file, &fs::read_to_string(&path)?) {
            found.push(format!("`{}` breaks a rule: {rule}", file.display()));
        }
    }
    Ok(found)
}

/// Whether any Rust file below `folder` has a test.
pub(super) fn has_tests(folder: &Path) -> Result<bool> {
    for path in rust_files(folder)? {
        let source = fs::read_to_string(path)?;
        if source.lines().any(|line| TEST_ATTRIBUTES.contains(&line.trim())) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn rust_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(rust_files(&path)?);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    Ok(files)
}

fn broken_rules(file: &Path, source: &str) -> Vec<&'static str> {
    // The examples in doc comments set up repositories of their own.
    let code: Vec<_> = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let mut broken = Vec::new();
    for ban in BANS {
        let is_at_home = ban.home.is_some_and(|home| file.starts_with(home));
        if !is_at_home && code.iter().any(|line| line.contains(ban.text)) {
            broken.push(ban.rule);
        }
    }
    broken
}

#[test]
fn git_may_be_started_only_at_home_or_in_an_example() {
    let source = r#"Command::new("git").arg("status")"#;
    let outside = Path::new("crates/tools/vcs/src/status.rs");
    assert_eq!(broken_rules(outside, source), ["only the repo crate starts git"]);
    assert!(broken_rules(outside, &format!("//! {source}")).is_empty());
    assert!(broken_rules(Path::new("crates/io/repo/src/program.rs"), source).is_empty());
}
