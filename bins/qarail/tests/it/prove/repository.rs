//! Repositories as people have them, and what a proof leaves of them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{CART, CART_TESTS, Repository, entries};

/// When each file and folder below `root` last changed in any way.
fn stamps(root: &Path) -> Result<BTreeMap<PathBuf, (i64, i64)>> {
    let mut stamps = BTreeMap::new();
    for entry in ignore::WalkBuilder::new(root).standard_filters(false).build() {
        let entry = entry?;
        let found = entry.metadata()?;
        stamps.insert(entry.into_path(), (found.ctime(), found.ctime_nsec()));
    }
    Ok(stamps)
}

#[test]
fn nothing_in_the_checkout_or_in_git_is_touched() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[("gone.txt", "old")])?;
    repository.fix_with_test()?;
    repository.remove("gone.txt")?;
    // Git touches an object that it is asked to store again.
    repository.write("copy of cart.py", CART)?;
    let before = stamps(&repository.scratch.root())?;
    repository.prove(&[])?.assert(0, &["the working tree"]);
    assert_eq!(stamps(&repository.scratch.root())?, before);
    assert_eq!(entries(&repository.temp()).len(), 0);
    Ok(())
}

#[test]
fn it_works_inside_a_sandbox_that_has_the_repository_read_only() -> Result<()> {
    needs!("pytest", "bwrap");
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    let mut command = repository.tool("bwrap");
    command
        .args(["--dev-bind", "/", "/", "--ro-bind"])
        .args([repository.scratch.root(), repository.scratch.root()]);
    command
        .arg("--chdir")
        .arg(repository.scratch.root())
        .args([env!("CARGO_BIN_EXE_qarail"), "prove"]);
    repository.outcome(command.output()?)?.assert(0, &["test_quantity"]);
    Ok(())
}

#[test]
fn a_range_starts_at_the_merge_base_and_a_commit_at_its_parent() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    let start = repository.scratch.git(&["rev-parse", "HEAD"])?;
    repository.fix_with_test()?;
    repository.commit()?;
    let fix = repository.scratch.git(&["rev-parse", "HEAD"])?;
    repository.run("git switch --quiet main")?;
    repository.fix_total()?;
    repository.commit()?;
    repository.write("cart.py", "raise SystemExit")?;

    for subject in ["main..fix", "fix"] {
        let json: Value =
            serde_json::from_str(&repository.prove(&[subject, "--format", "json"])?.text)?;
        assert_eq!([&json["verdict"], &json["base"], &json["head"]], ["proven", &start, &fix]);
    }
    Ok(())
}

#[test]
fn a_repository_in_the_formats_of_git_3() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    fs::remove_dir_all(repository.scratch.root().join(".git"))?;
    // An older git knows no reftable, and ignores the variable.
    let mut init = repository.tool("git");
    assert!(
        init.args(["init", "--quiet", "--object-format=sha256"])
            .env("GIT_DEFAULT_REF_FORMAT", "reftable")
            .status()?
            .success()
    );
    repository.commit()?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["test_quantity"]);
    Ok(())
}

#[test]
fn files_as_windows_saves_them() -> Result<()> {
    needs!("pytest");
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let repository = Repository::new(&[
        ("cart.py", &saved(CART)),
        ("tests/test_cart.py", &saved(CART_TESTS)),
        ("qarail.yaml", &saved("thresholds:\n  flake_runs: 3\n")),
    ])?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["test_quantity", "3 of 3 times"]);
    Ok(())
}

const READS_RATE: &str = "def test_rate():\n    assert open('shared/rate').read() == '20'\n";

#[test]
fn a_submodule_is_used_where_it_is_there_and_missed_where_it_is_not() -> Result<()> {
    needs!("pytest");
    let shared = Repository::new(&[("rate", "20")])?;
    let repository = Repository::cart(&[("tests/test_rate.py", READS_RATE)])?;
    let remote = shared.scratch.remote();
    repository.run(&format!(
        "git -c protocol.file.allow=always submodule --quiet add {} shared",
        remote.display()
    ))?;
    repository.commit()?;
    repository.fix_with_test()?;
    repository.commit()?;
    repository.prove(&["HEAD"])?.assert(0, &["3 other tests"]);

    repository.run("git submodule --quiet deinit shared")?;
    insta::assert_snapshot!(repository.prove(&["HEAD"])?.shown());
    Ok(())
}

#[test]
fn a_large_file_is_used_where_it_is_there_and_missed_where_it_is_not() -> Result<()> {
    needs!("pytest", "git-lfs");
    let repository = Repository::cart(&[("tests/test_rate.py", READS_RATE)])?;
    repository.run("git lfs install")?;
    repository.run("git lfs track shared/rate")?;
    repository.write("shared/rate", "20")?;
    repository.commit()?;
    repository.fix_with_test()?;
    repository.commit()?;
    repository.prove(&["HEAD"])?.assert(0, &["3 other tests"]);

    fs::remove_dir_all(repository.scratch.root().join(".git/lfs/objects"))?;
    repository.prove(&["HEAD"])?.assert(2, &["`shared/rate`, a file of Git LFS", "git lfs fetch"]);
    Ok(())
}

#[test]
fn the_base_is_run_once_until_something_that_it_depends_on_changes() -> Result<()> {
    needs!("python3");
    let tests = "import unittest, rate, limit\n\nclass Rate(unittest.TestCase):\n    \
                 def test_limit(self):\n        self.assertLess(rate.RATE, limit.LIMIT)\n\n    \
                 def test_rate(self):\n        self.assertTrue(rate.RATE)\n";
    let repository = Repository::new(&[("rate.py", "RATE = 19\n"), ("test_rate.py", tests)])?;
    repository.run("python3 -m venv --without-pip .venv")?;
    let packages = entries(&repository.scratch.root().join(".venv/lib"))[0].join("site-packages");
    fs::write(packages.join("limit.py"), "LIMIT = 20\n")?;
    repository.write("rate.py", "RATE = 25\n")?;
    let cache = repository.scratch.home().join(".cache/qarail/results");

    repository.prove(&[])?.assert(1, &["regression"]);
    let stored = stamps(&cache)?;
    repository.write("rate.py", "RATE = 26\n")?;
    repository.prove(&[])?.assert(1, &["regression"]);
    assert_eq!(entries(&cache).len(), 1);
    assert_eq!(stamps(&cache)?, stored);

    // An installer replaces a file, and does not write into it.
    fs::remove_file(packages.join("limit.py"))?;
    fs::write(packages.join("limit.py"), "LIMIT = 10\n")?;
    repository.prove(&[])?.assert(1, &["Failed before the change too"]);
    assert_eq!(entries(&cache).len(), 2);
    Ok(())
}

#[test]
fn the_formats_of_git_3_are_proven_in() -> Result<()> {
    needs!("bwrap", "pytest");
    let files = [("cart.py", CART), ("tests/test_cart.py", CART_TESTS)];
    let scratch = crate::project::with_files(&files)?;
    let init = ["init", "--quiet", "--object-format=sha256", "--ref-format=reftable"];
    scratch.git(&init)?;
    scratch.git(&[&init[..], &["--bare", "../remote.git"]].concat())?;
    scratch.publish()?;
    let repository = Repository { scratch };
    fs::create_dir(repository.temp())?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["Proven"]);
    Ok(())
}
