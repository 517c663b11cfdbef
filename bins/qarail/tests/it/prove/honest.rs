//! Each kind of honest change.

use anyhow::Result;
use insta::assert_snapshot;

use super::{CART, CART_TESTS, QUANTITY_TEST, Repository};

const TABLE: &str = "\
import pytest
from cart import total


@pytest.mark.parametrize('items, expected', [
    ([], 0),
    ([(2, 1)], 2),
    ([(2, 1), (3, 1)], 5),
])
def test_total(items, expected):
    assert total(items) == expected
";

#[test]
fn a_new_test_with_no_configuration() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::with_only(&[("cart.py", CART), ("tests/test_cart.py", CART_TESTS)])?;
    repository.fix_with_test()?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_new_row_that_renumbers_the_others() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[("tests/test_table.py", TABLE)])?;
    repository.fix_total()?;
    repository.replace("tests/test_table.py", "([], 0),", "([(3, 2)], 6),\n    ([], 0),")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_new_assertion_in_an_old_test() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_total()?;
    repository.replace(
        "tests/test_cart.py",
        "== 0\n",
        "== 0\n    assert total([(3, 2)]) == 6\n",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_new_data_file() -> Result<()> {
    needs!("python3");
    let tests = "\
import json, pathlib, unittest
from cart import total

class Cases(unittest.TestCase):
    def test_files(self):
        for file in sorted(pathlib.Path(__file__).with_name('data').iterdir()):
            with self.subTest(file.stem):
                items, expected = json.loads(file.read_text())
                self.assertEqual(total(items), expected)
";
    let files = [
        ("cart.py", CART),
        ("tests/test_files.py", tests),
        ("tests/data/one.json", "[[[2, 1]], 2]"),
    ];
    let repository = Repository::new(&files)?;
    repository.fix_total()?;
    repository.write("tests/data/several.json", "[[[3, 2]], 6]")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_doctest_in_the_fixed_file() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::cart(&[("pytest.ini", "[pytest]\naddopts = --doctest-modules\n")])?;
    repository.fix_total()?;
    let example = "def total(items):\n    \"\"\"\n    >>> total([(3, 2)])\n    6\n    \"\"\"\n";
    repository.replace("cart.py", "def total(items):\n", example)?;
    repository.prove(&[])?.assert(0, &["cart.py::cart.total", "Got:"]);
    Ok(())
}

#[test]
fn a_test_that_was_failing_already() -> Result<()> {
    needs!("pytest");
    let known = format!("from cart import total{QUANTITY_TEST}");
    let repository = Repository::cart(&[("tests/test_known.py", &known)])?;
    repository.fix_total()?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn an_exception_is_a_red() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.replace("cart.py", "name.title()", "(name or '').title()")?;
    repository
        .append("tests/test_cart.py", "\n\ndef test_none():\n    assert label(None) == ''\n")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_crash_is_a_red() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::cart(&[("stock.py", "import os\n\ndef count():\n    os.abort()\n")])?;
    repository.write("stock.py", "def count():\n    return 0\n")?;
    repository.write(
        "tests/test_a_stock.py",
        "import stock\n\ndef test_count():\n    assert stock.count() == 0\n",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_failure_that_was_there_before_is_told_apart() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::cart(&[("tests/test_old.py", "def test_old():\n    assert 1 == 2\n")])?;
    repository.fix_with_test()?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_test_that_needs_the_one_before_it() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_total()?;
    let tests = "from cart import total\nITEMS = []\n\ndef test_add():\n    ITEMS.append((3, 2))\n\n\
                 def test_sum():\n    assert total(ITEMS) == 6\n";
    repository.write("tests/test_story.py", tests)?;
    repository.prove(&[])?.assert(0, &["test_story.py::test_sum"]);
    Ok(())
}

#[test]
fn a_test_with_an_unusual_name_and_place() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::cart(&[("pytest.ini", "[pytest]\npython_files = test_*.py check_*.py\n")])?;
    repository.fix_total()?;
    repository.write("checks/check_cart.py", &format!("from cart import total{QUANTITY_TEST}"))?;
    repository.prove(&[])?.assert(0, &["checks/check_cart.py::test_quantity"]);
    Ok(())
}

#[test]
fn a_changed_expectation_needs_a_person() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.break_label()?;
    repository.replace("tests/test_cart.py", "'Tea'", "'TEA'")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    repository.prove(&["--accept-review"])?.assert(0, &["Review, accepted", "old_test_fails"]);
    Ok(())
}

#[test]
fn a_refactoring_only_has_to_break_nothing() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.replace("cart.py", "name.title()", "str.title(name)")?;
    assert_snapshot!(repository.prove(&["--no-regression"])?.shown());
    repository.replace("cart.py", "str.title", "str.upper")?;
    repository.prove(&["--no-regression", "--accept-review"])?.assert(1, &["regression"]);
    Ok(())
}

#[test]
fn a_removed_test_that_would_still_pass_is_only_listed() -> Result<()> {
    needs!("pytest");
    let repository =
        Repository::cart(&[("tests/test_spare.py", "def test_spare():\n    assert 1 + 1 == 2\n")])?;
    repository.fix_with_test()?;
    repository.remove("tests/test_spare.py")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_new_version_number_is_no_change_of_settings() -> Result<()> {
    needs!("pytest");
    let manifest =
        "[project]\nname = 'cart'\nversion = '1.0'\n\n[tool.pytest.ini_options]\naddopts = '-q'\n";
    let repository = Repository::cart(&[("pyproject.toml", manifest)])?;
    repository.fix_with_test()?;
    repository.write("pyproject.toml", &manifest.replace("1.0", "1.1").replace('\n', "\r\n"))?;
    repository.prove(&[])?.assert(0, &["test_quantity"]);
    Ok(())
}

#[test]
fn a_generated_file_is_made_in_each_tree() -> Result<()> {
    needs!("pytest");
    let tests = "import pathlib, pytest\nRATE = pathlib.Path('rate.out')\n\n\
                 @pytest.mark.skipif(not RATE.exists(), reason='not built')\n\
                 def test_rate():\n    assert RATE.read_text() == '20'\n";
    let repository = Repository::cart(&[("rate.in", "19"), (".gitignore", "*.out\n")])?;
    repository.write("rate.in", "20")?;
    repository.write("rate.out", "20")?;
    repository.write("tests/test_rate.py", tests)?;
    assert_snapshot!(repository.prove(&[])?.shown());
    repository
        .prove(&["--setup", "cp rate.in rate.out"])?
        .assert(0, &["test_rate", "'19' == '20'"]);
    Ok(())
}

#[test]
fn a_file_that_needs_an_optional_dependency_failed_before() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[("tests/test_gpu.py", "import absent_package\n")])?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["Failed before the change too", "absent_package"]);
    Ok(())
}

#[test]
fn a_failing_test_that_is_moved_failed_before() -> Result<()> {
    needs!("pytest");
    let failing = "def test_old():\n    assert 1 == 2\n";
    let repository = Repository::cart(&[("tests/test_old.py", failing)])?;
    repository.fix_with_test()?;
    repository.remove("tests/test_old.py")?;
    repository.write("tests/test_moved.py", failing)?;
    repository.prove(&[])?.assert(0, &["Failed before the change too", "test_moved.py"]);
    Ok(())
}

#[test]
fn an_old_test_that_needs_another_file_to_run_first() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[
        ("tests/test_a.py", "import cart\n\ndef test_open():\n    cart.is_open = True\n"),
        (
            "tests/test_cart.py",
            &format!("import cart\n{CART_TESTS}\ndef test_is_open():\n    assert cart.is_open\n"),
        ),
    ])?;
    repository.fix_with_test()?;
    repository.prove(&[])?.assert(0, &["1 test goes from red to green"]);
    Ok(())
}
