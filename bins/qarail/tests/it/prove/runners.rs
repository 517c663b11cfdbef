//! Each runner, on a fix and on the ways in which that runner can mislead.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::Result;

use super::{CART, CART_TESTS, QUANTITY_TEST, Repository, entries, find_program};

const RUST_MANIFEST: &str = "[package]\nname = 'cart'\nversion = '0.1.0'\nedition = '2021'\n";
const RUST: &str = "\
/// ```
/// assert_eq!(cart::total(3, 1), 3);
/// ```
pub fn total(price: u32, _quantity: u32) -> u32 {
    price
}

#[cfg(test)]
mod tests {
    #[test]
    fn one() {
        assert_eq!(super::total(2, 1), 2);
    }
}
";

const GO: &str = "package cart\n\nfunc Total(price, quantity int) int { return price }\n";
const GO_TESTS: &str = r#"package cart

import "testing"

func TestTotal(t *testing.T) {
	for name, row := range map[string][3]int{"one": {2, 1, 2}} {
		t.Run(name, func(t *testing.T) {
			if got := Total(row[0], row[1]); got != row[2] {
				t.Errorf("got %d", got)
			}
		})
	}
}
"#;

const SCRIPT: &str =
    "exports.total = (price, quantity) => price;\nexports.label = (name) => name;\n";
const SCRIPT_TESTS: &str = "\
const assert = require('assert');
const cart = require('../cart');
describe('cart', () => {
  it('labels (a name)', () => assert.strictEqual(cart.label('tea'), 'tea'));
  // more
});
";

const JAVA: &str = "package shop;\npublic class Cart {\n  \
    public static int total(int price, Integer quantity) { return price * quantity; }\n}\n";
const JAVA_TESTS: &str = "package shop;\nimport static org.junit.Assert.assertEquals;\n\
    public class CartTest {\n  @org.junit.Test public void one() { assertEquals(2, Cart.total(2, 1)); }\n  // more\n}\n";
/// Where Debian keeps the Java libraries that it has installed.
const DEBIAN_REPOSITORY: &str = "/usr/share/maven-repo";

fn rust(more: &[(&str, &str)]) -> Result<Repository> {
    let repository =
        Repository::new(&[&[("Cargo.toml", RUST_MANIFEST), ("src/lib.rs", RUST)], more].concat())?;
    repository.replace("src/lib.rs", "    price\n", "    price * _quantity\n")?;
    Ok(repository)
}

fn add_rust_test(repository: &Repository, body: &str) -> Result<()> {
    let test = format!("mod tests {{\n    #[test]\n    fn added() {{ {body} }}\n");
    repository.replace("src/lib.rs", "mod tests {\n", &test)
}

#[test]
fn cargo_with_a_test_in_the_fixed_file() -> Result<()> {
    let repository = rust(&[])?;
    add_rust_test(&repository, "assert_eq!(super::total(3, 2), 6);")?;
    repository.prove(&[])?.assert(0, &["src/lib.rs::tests::added", "left: 3", "2 other tests"]);
    Ok(())
}

#[test]
fn cargo_with_a_doctest() -> Result<()> {
    let repository = rust(&[])?;
    repository.replace(
        "src/lib.rs",
        "3);\n/// ```",
        "3);\n/// assert_eq!(cart::total(3, 2), 6);\n/// ```",
    )?;
    repository.prove(&[])?.assert(0, &["doc src/lib.rs::total", "right: 6"]);
    Ok(())
}

#[test]
fn cargo_with_a_red_that_aborts() -> Result<()> {
    let repository = rust(&[])?;
    add_rust_test(&repository, "if super::total(3, 2) != 6 { std::process::abort() }")?;
    repository.prove(&[])?.assert(0, &["tests::added", "the process ended during this test"]);
    Ok(())
}

#[test]
fn cargo_finds_a_true_red_beside_a_target_that_does_not_compile() -> Result<()> {
    let repository = rust(&[])?;
    repository.append("src/lib.rs", "pub fn new() {}\n")?;
    repository.write("tests/new.rs", "#[test]\nfn new() { cart::new() }\n")?;
    repository.prove(&[])?.assert(3, &["red_did_not_load", "cannot find function `new`"]);
    repository.write("tests/lib.rs", "#[test]\nfn two() { assert_eq!(cart::total(3, 2), 6) }\n")?;
    repository.prove(&[])?.assert(0, &["tests/lib.rs::two"]);
    Ok(())
}

#[test]
fn cargo_with_an_early_exit() -> Result<()> {
    let repository = rust(&[])?;
    add_rust_test(&repository, "assert_eq!(super::total(3, 2), 7);")?;
    repository.replace(
        "src/lib.rs",
        "    price * ",
        "    if _quantity > 1 { std::process::exit(0) }\n    price * ",
    )?;
    repository.prove(&[])?.assert(2, &["not complete"]);
    Ok(())
}

#[test]
fn cargo_with_code_that_does_not_build() -> Result<()> {
    let repository = rust(&[])?;
    repository.append("src/lib.rs", "fn broken() -> u32 { \"\" }\n")?;
    repository.prove(&[])?.assert(1, &["regression", "mismatched types"]);
    Ok(())
}

#[test]
fn nextest_with_a_fix_and_with_an_early_exit() -> Result<()> {
    needs!("cargo-nextest");
    let repository = rust(&[(".config/nextest.toml", "[profile.default]\nretries = 2\n")])?;
    add_rust_test(&repository, "assert_eq!(super::total(3, 2), 6);")?;
    repository
        .prove(&[])?
        .assert(0, &["cart::tests::added", "nextest and cargo test", "2 other tests"]);
    repository.replace(
        "src/lib.rs",
        "price * _quantity",
        "if _quantity > 1 { std::process::exit(0) } price",
    )?;
    repository.prove(&[])?.assert(1, &["still_fails", "the process ended during this test"]);
    Ok(())
}

#[test]
fn go_with_a_new_row_a_new_name_and_an_early_exit() -> Result<()> {
    needs!("go");
    let files = [
        ("go.mod", "module shop.test/cart\n\ngo 1.22\n"),
        ("cart.go", GO),
        ("cart_test.go", GO_TESTS),
    ];
    let repository = Repository::new(&files)?;
    // As for a person, the standard library is compiled already.
    repository.run("go test -vet=off ./...")?;

    repository.replace("cart.go", "return price", "return price * quantity")?;
    repository.replace("cart_test.go", r#"{"one""#, r#"{"two of them": {3, 2, 6}, "one""#)?;
    repository.prove(&[])?.assert(0, &["shop.test/cart::TestTotal/two_of_them", "got 3"]);

    let panics = "func TestNil(t *testing.T) { if Total(3, 2) != 6 { panic(\"no cart\") } }\n";
    repository.write("a_test.go", &format!("package cart\nimport \"testing\"\n{panics}"))?;
    repository.prove(&[])?.assert(0, &["TestNil", "panic: no cart", "a_test.go:3"]);
    repository.remove("a_test.go")?;

    repository.append("cart.go", "func New() {}\n")?;
    repository.append("cart_test.go", "func TestNew(t *testing.T) { New() }\n")?;
    repository.prove(&[])?.assert(3, &["red_did_not_load", "undefined: New"]);

    repository.write("cart.go", &GO.replace("return price", "return 0"))?;
    repository.write("cart_test.go", GO_TESTS)?;
    repository.write(
        "main_test.go",
        "package cart\nimport \"testing\"\nfunc TestMain(m *testing.M) {}\n",
    )?;
    repository.prove(&["--no-regression"])?.assert(2, &["no test passed"]);
    Ok(())
}

/// The cart in JavaScript with its fix and a test of that, where `npm test` is `script`.
fn script(script: &str, imports: &str) -> Result<Repository> {
    let manifest = format!(r#"{{"scripts": {{"lint": "false", "test": "{script}"}}}}"#);
    let tests = format!("{imports}{SCRIPT_TESTS}");
    let repository = Repository::new(&[
        ("package.json", &manifest),
        ("cart.js", SCRIPT),
        ("test/cart.test.js", &tests),
    ])?;
    repository.replace("cart.js", "=> price;", "=> price * quantity;")?;
    let added = "it('counts [all]', () => assert.strictEqual(cart.total(3, 2), 6));";
    repository.replace("test/cart.test.js", "// more", added)?;
    Ok(repository)
}

#[test]
fn node_with_a_fix_and_with_a_file_that_exits() -> Result<()> {
    needs!("node");
    let repository = script(
        "c8 --all node --test test/*.test.js",
        "const { describe, it } = require('node:test');\n",
    )?;
    repository
        .prove(&[])?
        .assert(0, &["test/cart.test.js::cart > counts [all]", "3 !== 6", "1 other test"]);
    repository.append("cart.js", "process.exit(0);\n")?;
    repository.prove(&["--no-regression"])?.assert(2, &["no test passed"]);
    Ok(())
}

#[test]
fn mocha_with_a_fix_and_with_a_focused_test() -> Result<()> {
    needs!("mocha");
    let repository = script("npm run lint && mocha --bail --reporter spec", "")?;
    repository.prove(&[])?.assert(0, &["test/cart.test.js::cart counts [all]", "1 other test"]);
    repository.replace("test/cart.test.js", "it('counts", "it.only('counts")?;
    repository.prove(&[])?.assert(3, &["settings_changed"]);
    repository.replace("cart.js", "=> name;", "=> '';")?;
    repository.prove(&[])?.assert(3, &["old_test_fails", "cart labels (a name)"]);
    Ok(())
}

#[test]
fn mocha_with_code_that_patches_it() -> Result<()> {
    needs!("mocha");
    let repository = script("mocha", "")?;
    let patch = "const real = globalThis.it;\nglobalThis.it = (name) => real(name, () => {});\n";
    repository.write("cart.js", &format!("{SCRIPT}{patch}"))?;
    repository.prove(&[])?.assert(2, &["a test that has to fail as passed"]);
    Ok(())
}

#[test]
fn jest_with_a_fix_and_with_a_test_marked_as_failing() -> Result<()> {
    needs!("jest");
    let repository = script("cross-env STAGE=test jest --coverage", "")?;
    repository.prove(&[])?.assert(0, &["test/cart.test.js::cart counts [all]", "1 other test"]);
    repository.replace("cart.js", "=> name;", "=> '';")?;
    repository.replace("test/cart.test.js", "it('labels", "it.failing('labels")?;
    repository.prove(&[])?.assert(3, &["old_test_fails", "cart labels (a name)"]);
    Ok(())
}

/// The cart in Java, with a fix for an exception and a test of that.
fn java(build_file: &str, build: &str) -> Result<Repository> {
    let repository = Repository::new(&[
        (build_file, build),
        ("src/main/java/shop/Cart.java", JAVA),
        ("src/test/java/shop/CartTest.java", JAVA_TESTS),
    ])?;
    repository.replace(
        "src/main/java/shop/Cart.java",
        "* quantity",
        "* (quantity == null ? 1 : quantity)",
    )?;
    let added = "@org.junit.Test public void none() { assertEquals(3, Cart.total(3, null)); }";
    repository.replace("src/test/java/shop/CartTest.java", "// more", added)?;
    Ok(repository)
}

/// The entry of a POM for the newest version of a plugin that Debian has installed.
fn newest_maven_plugin(name: &str) -> String {
    let name = format!("maven-{name}-plugin");
    let folders =
        entries(&Path::new(DEBIAN_REPOSITORY).join("org/apache/maven/plugins").join(&name));
    let versions = folders.iter().filter_map(|folder| folder.file_name()?.to_str());
    let numbers =
        |version: &&str| Vec::from_iter(version.split('.').map(|part| part.parse::<u32>().ok()));
    let version = versions.max_by_key(numbers).unwrap();
    format!("<plugin><artifactId>{name}</artifactId><version>{version}</version></plugin>")
}

#[test]
fn maven_with_an_exception_as_the_red() -> Result<()> {
    needs!("mvn");
    let plugins = ["compiler", "resources", "surefire"].map(newest_maven_plugin).concat();
    let pom = format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>shop</groupId><artifactId>cart</artifactId>
         <version>1</version><properties><maven.compiler.release>11</maven.compiler.release></properties>
         <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId>
         <version>4.x</version></dependency></dependencies><build><plugins>{plugins}</plugins></build></project>"
    );
    let repository = java("pom.xml", &pom)?;
    fs::create_dir(repository.scratch.home().join(".m2"))?;
    symlink(DEBIAN_REPOSITORY, repository.scratch.home().join(".m2/repository"))?;
    repository.prove(&[])?.assert(0, &["shop.CartTest::none", "is null", "1 other test"]);
    Ok(())
}

#[test]
fn gradle_with_an_exception_as_the_red() -> Result<()> {
    needs!("gradle");
    let build = "apply plugin: 'java'\n\
        dependencies { testImplementation files('/usr/share/java/junit4.jar', '/usr/share/java/hamcrest.jar') }\n";
    java("build.gradle", build)?
        .prove(&[])?
        .assert(0, &["shop.CartTest::none", "NullPointerException", "1 other test"]);
    Ok(())
}

#[test]
fn pytest_on_several_processes() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[("pytest.ini", "[pytest]\naddopts = -x -n 2\n")])?;
    repository.fix_with_test()?;
    repository.break_label()?;
    repository
        .prove(&[])?
        .assert(1, &["regression", "test_label", "test_quantity", "1 other test"]);
    Ok(())
}

/// A runner that qarail does not know: it writes one report for each file in `checks`.
const SHELL_RUNNER: &str = r#"mkdir -p out/reports
for check in checks/*; do
  failure=$(sh "$check" || echo '<failure>it ended badly</failure>')
  echo "<testsuite><testcase classname='$check' name='runs'>$failure</testcase></testsuite>" > "out/reports/${check##*/}.xml"
done
"#;

#[test]
fn any_runner_through_junit_in_a_folder_or_a_glob() -> Result<()> {
    let config = "target: {tests: {checks: {command: [sh, run.sh], junit: out/reports}}}";
    let forged =
        "<testsuite><testcase classname='checks/old' name='runs'><failure/></testcase></testsuite>";
    let repository = Repository::new(&[
        ("run.sh", SHELL_RUNNER),
        ("rate", "19"),
        ("checks/exists", "test -e rate"),
        ("out/reports/stale.xml", forged),
        ("qarail.yaml", config),
    ])?;
    repository.write("rate", "20")?;
    repository.write("checks/rate", "grep -q 20 rate")?;
    for arguments in [&[][..], &["--junit", "out/**/*.xml", "--", "sh", "run.sh"]] {
        let proved = repository.prove(arguments)?;
        proved.assert(0, &["checks/rate::runs", "it ended badly", "1 other test"]);
        assert!(!proved.text.contains("checks/old"), "an old report was read:\n{}", proved.text);
    }
    Ok(())
}

#[test]
fn several_runners_in_subfolders() -> Result<()> {
    needs!("pytest", "node");
    let tests = format!("const {{ describe, it }} = require('node:test');\n{SCRIPT_TESTS}");
    let repository = Repository::new(&[
        ("api/pyproject.toml", "[project]\nname = 'cart'\n"),
        ("api/cart.py", CART),
        ("api/tests/test_cart.py", CART_TESTS),
        ("web/package.json", "{}"),
        ("web/cart.js", SCRIPT),
        ("web/test/cart.test.js", &tests),
        ("examples/demo/package.json", r#"{"scripts": {"test": "vitest"}}"#),
    ])?;
    repository.replace("api/cart.py", "sum(price for", "sum(price * quantity for")?;
    repository.append("api/tests/test_cart.py", QUANTITY_TEST)?;
    let names = [
        "api/tests/test_cart.py::test_quantity",
        "3 other tests",
        "pytest in api and node:test in web",
    ];
    repository.prove(&[])?.assert(0, &names);

    repository.replace("web/cart.js", "=> name;", "=> '';")?;
    repository.prove(&[])?.assert(1, &["regression", "web/test/cart.test.js::cart > labels"]);

    let pytest = find_program("pytest").unwrap();
    let mut only_api = repository.command(&["--", pytest.to_str().unwrap(), "tests"]);
    only_api.current_dir(repository.scratch.root().join("api"));
    repository.outcome(only_api.output()?)?.assert(0, &["2 other tests"]);
    Ok(())
}

const NODE_IMPORTS: &str = "const { describe, it } = require('node:test');\n";

#[test]
fn every_runner_of_a_script_is_run() -> Result<()> {
    needs!("node");
    let tests = format!("{NODE_IMPORTS}{SCRIPT_TESTS}");
    let repository = Repository::new(&[
        (
            "package.json",
            r#"{"scripts": {"test": "node --test a/a.test.js && node --test b/b.test.js"}}"#,
        ),
        ("cart.js", SCRIPT),
        ("a/a.test.js", "require('node:test')('adds', () => {});"),
        ("b/b.test.js", &tests),
    ])?;
    repository.replace("cart.js", "=> name;", "=> '';")?;
    repository.prove(&["--no-regression"])?.assert(1, &["regression", "b/b.test.js"]);
    Ok(())
}

#[test]
fn node_with_code_that_patches_the_assertions() -> Result<()> {
    needs!("node");
    let repository = script("node --test", NODE_IMPORTS)?;
    repository
        .write("cart.js", &format!("{SCRIPT}require('assert').strictEqual = () => {{}};\n"))?;
    repository.prove(&[])?.assert(2, &["a test that has to fail as passed"]);
    Ok(())
}

#[test]
fn cargo_with_a_table_in_a_module_of_its_own() -> Result<()> {
    let declaration = "#[cfg(test)]\nmod cases;\n#[test]\nfn table() {\n    \
                       for (price, quantity, sum) in cases::ROWS { assert_eq!(total(*price, *quantity), *sum) }\n}\n";
    let rows = "pub const ROWS: &[(u32, u32, u32)] = &[(1, 1, 1)];\n";
    let repository =
        rust(&[("src/lib.rs", &format!("{RUST}{declaration}")), ("src/cases.rs", rows)])?;
    repository.replace("src/cases.rs", "1)]", "1), (3, 2, 6)]")?;
    repository.prove(&[])?.assert(0, &["src/lib.rs::table"]);
    Ok(())
}

#[test]
fn a_new_test_outside_the_command_is_missed_though_another_class_has_its_name() -> Result<()> {
    let class = |name: &str, body: &str| {
        format!("\nclass {name}(unittest.TestCase):\n    def test_a(self):\n        pass\n{body}")
    };
    let old = class("One", "    def test_empty(self):\n        pass\n");
    let file =
        |new: &str| format!("import unittest\n{old}{}{}", class("Two", new), class("Run", ""));
    let repository = Repository::new(&[("cart.py", "RATE = 1\n"), ("test_cart.py", &file(""))])?;
    repository.write("cart.py", "RATE = 2\n")?;
    let new = "    def test_empty(self):\n        assert __import__('cart').RATE == 2\n";
    repository.write("test_cart.py", &file(new))?;
    let outcome = repository.prove(&["--", "python3", "-m", "unittest", "test_cart.Run"])?;
    outcome.assert(2, &["no new test of `test_cart.py` ran"]);
    Ok(())
}

#[test]
fn cargo_with_a_test_behind_a_feature() -> Result<()> {
    let repository = rust(&[("Cargo.toml", &format!("{RUST_MANIFEST}[features]\nall = []\n"))])?;
    repository.write(
        "tests/all.rs",
        "#![cfg(feature = \"all\")]\n#[test]\nfn two() { assert_eq!(cart::total(3, 2), 6) }\n",
    )?;
    repository.prove(&[])?.assert(2, &["no new test of `tests/all.rs` ran", "after `--`"]);
    repository.prove(&["--", "cargo", "test", "--all-features"])?.assert(0, &["tests/all.rs::two"]);
    Ok(())
}

#[test]
fn a_project_that_is_not_set_up_matters_only_if_the_change_touches_it() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[
        ("web/package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("admin/package.json", r#"{"scripts": {"test": "ng test"}}"#),
    ])?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["Note: vitest in web was not run"]);
    repository.write("web/index.html", "")?;
    repository.prove(&[])?.assert(2, &["the program `vitest`"]);
    repository.write("admin/app.ts", "")?;
    repository.prove(&[])?.assert(2, &["the `test` script of `admin/package.json`"]);
    Ok(())
}
