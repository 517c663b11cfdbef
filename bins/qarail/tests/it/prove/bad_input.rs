//! What cannot be judged exits with 2, and says why and what to do.

use anyhow::Result;
use insta::assert_snapshot;

use super::{Repository, entries};

#[test]
fn no_runner() -> Result<()> {
    let repository = Repository::new(&[("notes.txt", "old")])?;
    repository.write("notes.txt", "new")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_command_that_reports_nothing() -> Result<()> {
    let repository = Repository::new(&[("notes.txt", "old")])?;
    assert_snapshot!(repository.prove(&["--", "true"])?.shown());
    repository.prove(&["--junit", "out.xml", "--", "true"])?.assert(2, &["not complete"]);
    let cut_off = ["--junit", "out.xml", "--", "sh", "-c", "echo '<testsuite>' > out.xml"];
    repository.prove(&cut_off)?.assert(2, &["cannot be read: it is cut off"]);
    Ok(())
}

#[test]
fn a_runner_that_is_not_installed() -> Result<()> {
    let repository = Repository::new(&[("package.json", r#"{"scripts": {"test": "vitest"}}"#)])?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_python_dependency_that_is_not_installed() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    repository.append("cart.py", "import absent_package\n")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_crate_that_is_not_downloaded() -> Result<()> {
    let manifest = "[package]\nname = 'cart'\nversion = '0.1.0'\n[dependencies]\n";
    let repository =
        Repository::new(&[("Cargo.toml", manifest), ("src/lib.rs", "#[test]\nfn runs() {}\n")])?;
    repository.append("Cargo.toml", "itoa = '1'\n")?;
    repository.prove(&[])?.assert(2, &["a dependency that is not installed", "itoa"]);
    Ok(())
}

#[test]
fn an_unknown_revision() -> Result<()> {
    let repository = Repository::cart(&[])?;
    assert_snapshot!(repository.prove(&["main..fxi"])?.shown());
    repository.prove(&["main"])?.assert(2, &["is the first commit", "BASE..HEAD"]);
    Ok(())
}

#[test]
fn no_repository() -> Result<()> {
    let repository = Repository::cart(&[])?;
    let output = repository.command(&[]).current_dir(repository.scratch.home()).output()?;
    repository.outcome(output)?.assert(2, &["is in no git checkout", "`--root`"]);
    Ok(())
}

#[test]
fn a_shallow_clone() -> Result<()> {
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    repository.commit()?;
    let root = repository.scratch.root();
    repository.run(&format!(
        "git clone --quiet --depth 1 --no-single-branch file://{} ../shallow",
        root.display()
    ))?;
    let mut command = repository.command(&["origin/main..HEAD"]);
    assert_snapshot!(
        repository.outcome(command.current_dir(root.with_file_name("shallow")).output()?)?.shown()
    );
    Ok(())
}

#[test]
fn a_suite_that_hangs() -> Result<()> {
    let repository = Repository::new(&[("notes.txt", "old")])?;
    let hanging = ["--timeout", "1", "--junit", "out.xml", "--", "sleep", "600"];
    assert_snapshot!(repository.prove(&hanging)?.shown());
    assert_eq!(entries(&repository.temp()).len(), 0);
    Ok(())
}

#[test]
fn a_suite_that_floods_its_output() -> Result<()> {
    let repository = Repository::new(&[("notes.txt", "old")])?;
    repository
        .prove(&["--junit", "out.xml", "--", "yes"])?
        .assert(2, &["more than 256 MiB", "floods"]);
    Ok(())
}

#[test]
fn a_base_whose_configuration_is_broken() -> Result<()> {
    let repository =
        Repository::cart(&[("qarail.yaml", "target: {tests: {unit: {comand: [pytest]}}}")])?;
    repository.prove(&[])?.assert(2, &["the base's qarail.yaml", "`command`", "`--config`"]);
    Ok(())
}

#[test]
fn a_flood_that_the_runner_captures() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.append(
        "tests/test_cart.py",
        "\ndef test_flood():\n    while True:\n        print('x' * 9999)\n",
    )?;
    repository.prove(&[])?.assert(2, &["more than 256 MiB", "floods"]);
    Ok(())
}
