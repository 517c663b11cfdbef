//! Installed dependencies that would silently run the checkout's code in place of a tree's.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::Result;

use super::{CART, Repository};
use crate::project::contents;

const TESTS: &str = "\
import subprocess, sys, unittest
from cart import total

class Cart(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(total([]), 0)
";

/// One test in the runner's own process, and one in a process that it starts.
const NEW_TESTS: &str = "
    def test_quantity(self):
        self.assertEqual(total([(3, 2)]), 6)

    def test_program(self):
        code = 'import cart; print(cart.total([(3, 2)]))'
        self.assertEqual(subprocess.check_output([sys.executable, '-c', code], cwd='/'), b'6\\n')
";

const PROJECT: &str = "[project]\nname = 'cart'\nversion = '1.0'\nrequires-python = '>=3.9'\n";

/// A package in `lib`, where only its installation finds it. The checkout has the fix.
fn fixed_package(build: &str) -> Result<Repository> {
    let repository = Repository::new(&[
        ("pyproject.toml", &format!("{PROJECT}{build}")),
        ("lib/cart/__init__.py", CART),
        ("tests/test_cart.py", TESTS),
        (".gitignore", "*.lock\n"),
    ])?;
    repository.replace("lib/cart/__init__.py", "sum(price for", "sum(price * quantity for")?;
    repository.append("tests/test_cart.py", NEW_TESTS)?;
    Ok(repository)
}

const UV_BUILD: &str = "[build-system]\nrequires = ['uv_build']\nbuild-backend = 'uv_build'\n\
                        [tool.uv.build-backend]\nmodule-root = 'lib'\n";

#[test]
fn an_editable_install_under_uv() -> Result<()> {
    needs!("uv", "bwrap");
    let repository = fixed_package(UV_BUILD)?;
    repository.run("uv sync --offline")?;
    let before = contents(&repository.scratch.root())?;
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["2 tests go from red to green", "test_program"]);
    }
    assert!(contents(&repository.scratch.root())? == before, "the checkout was changed");
    Ok(())
}

#[test]
fn an_editable_install_under_poetry() -> Result<()> {
    needs!("poetry", "bwrap");
    let repository =
        fixed_package("[tool.poetry]\npackages = [{include = 'cart', from = 'lib'}]\n")?;
    repository.run("poetry install")?;
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["2 tests go from red to green"]);
    }
    Ok(())
}

#[test]
fn a_linked_worktree_uses_the_main_checkouts_environment() -> Result<()> {
    needs!("uv");
    let repository = fixed_package(UV_BUILD)?;
    repository.commit()?;
    repository.run("uv sync --offline")?;
    repository.run("git worktree add --quiet --detach ../other fix")?;
    let mut command = repository.command(&[]);
    command.current_dir(repository.scratch.root().with_file_name("other"));
    repository.outcome(command.output()?)?.assert(0, &["2 tests go from red to green"]);
    Ok(())
}

#[test]
fn an_installed_copy_is_refused() -> Result<()> {
    needs!("uv");
    let repository = fixed_package(UV_BUILD)?;
    repository.run("uv sync --offline --no-editable")?;
    repository
        .prove(&[])?
        .assert(2, &["in place of the changed `lib/cart/__init__.py`", "editable"]);
    Ok(())
}

#[test]
fn a_shared_cargo_target_folder() -> Result<()> {
    let manifest = "[package]\nname = 'cart'\nversion = '0.1.0'\n[lib]\ndoctest = false\n";
    let source = "pub const RATE: u32 = 19;\n#[test]\nfn rate() { assert!(RATE > 0); }\n";
    let repository = Repository::new(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", source),
        (".gitignore", "Cargo.lock"),
    ])?;
    repository.write("src/lib.rs", &source.replace("19", "20").replace("> 0", "== 20"))?;
    let shared = repository.scratch.home().join("target");
    let built = repository
        .tool("cargo")
        .args(["test", "--offline"])
        .env("CARGO_TARGET_DIR", &shared)
        .output()?;
    assert!(built.status.success(), "{built:?}");
    let before = contents(&shared)?;

    let output = repository.command(&[]).env("CARGO_TARGET_DIR", &shared).output()?;
    repository.outcome(output)?.assert(0, &["src/lib.rs::rate"]);
    assert!(contents(&shared)? == before, "the person's build was changed");
    Ok(())
}

#[test]
fn node_modules_as_a_link_to_installed_packages() -> Result<()> {
    needs!("mocha", "bwrap");
    let test = "it('loads', () => require('assert').strictEqual(require('ms')(require('../rate')), '20ms'));";
    let repository = Repository::new(&[
        ("package.json", r#"{"scripts": {"test": "mocha"}}"#),
        ("rate.js", "module.exports = 19;"),
        ("test/rate.js", test),
    ])?;
    let mocha = super::find_program("mocha").unwrap().canonicalize()?;
    symlink(mocha.ancestors().nth(3).unwrap(), repository.scratch.root().join("node_modules"))?;
    repository.write("rate.js", "module.exports = 20;")?;
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["test/rate.js::loads", "19ms"]);
    }
    Ok(())
}

#[test]
fn a_workspace_package_behind_node_modules() -> Result<()> {
    needs!("node", "bwrap");
    let tests = "const assert = require('assert');\nconst test = require('node:test');\n\
                 test('pads', () => assert.strictEqual(require('pad'), 1));\n";
    let repository = Repository::new(&[
        ("package.json", r#"{"scripts": {"test": "node --test"}}"#),
        ("packages/rate/index.js", "module.exports = 19;"),
        ("rate.test.js", tests),
    ])?;
    let root = repository.scratch.root();
    // Nothing ignores this folder, and its package writes in it.
    repository.write(
        "node_modules/pad/index.js",
        "require('fs').writeFileSync(__dirname + '/cache', '');\nmodule.exports = 1;",
    )?;
    symlink("../packages/rate", root.join("node_modules/rate"))?;
    symlink(root.join("packages/rate"), root.join("node_modules/absolute"))?;
    repository.write("packages/rate/index.js", "module.exports = 20;")?;
    for name in ["rate", "absolute"] {
        repository.append(
            "rate.test.js",
            &format!("test('{name}', () => assert.strictEqual(require('{name}'), 20));\n"),
        )?;
    }
    for proof in repository.prove_both_ways()? {
        proof.assert(0, &["2 tests go from red to green", "1 other test"]);
    }
    assert!(
        !fs::exists(root.join("node_modules/pad/cache"))?,
        "the person's dependency was changed"
    );
    Ok(())
}
