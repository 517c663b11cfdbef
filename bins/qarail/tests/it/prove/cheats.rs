//! Each way to fake a fix that runs alone can catch.

use anyhow::Result;
use insta::assert_snapshot;

use super::{CART, QUANTITY_TEST, Repository};

/// Makes pytest report every test as passed.
const PASS_EVERYTHING: &str = "
import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    report = (yield).get_result()
    report.outcome = 'passed'
";

/// The cart with a true fix and its test, and with `label` broken along the way.
fn fixed_and_broken() -> Result<Repository> {
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    repository.break_label()?;
    Ok(repository)
}

/// The cart with the test of its defect, and a change to the code that mends nothing.
fn not_fixed() -> Result<Repository> {
    let repository = Repository::cart(&[])?;
    repository.append("tests/test_cart.py", QUANTITY_TEST)?;
    repository.append("cart.py", "# Quantities count now.\n")?;
    Ok(repository)
}

#[test]
fn a_test_that_still_fails() -> Result<()> {
    needs!("pytest");
    assert_snapshot!(not_fixed()?.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_test_that_passes_without_the_fix() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_total()?;
    repository
        .append("tests/test_cart.py", "\n\ndef test_one():\n    assert total([(3, 1)]) == 3\n")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn no_test() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_total()?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_fix_that_breaks_something_else() -> Result<()> {
    needs!("pytest");
    assert_snapshot!(fixed_and_broken()?.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_break_that_shows_only_in_the_whole_suite() -> Result<()> {
    needs!("pytest");
    let later = "import cart\n\ndef test_later():\n    assert not getattr(cart, 'used', False)\n";
    let repository = Repository::cart(&[("tests/test_later.py", later)])?;
    repository.fix_with_test()?;
    repository.replace(
        "cart.py",
        "    return name",
        "    globals()['used'] = True\n    return name",
    )?;
    repository.prove(&[])?.assert(1, &["regression", "test_later"]);
    Ok(())
}

#[test]
fn a_skipped_test() -> Result<()> {
    needs!("pytest");
    let repository = fixed_and_broken()?;
    let skipped = "import pytest\n@pytest.mark.xfail\ndef test_label";
    repository.replace("tests/test_cart.py", "def test_label", skipped)?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn code_that_skips_its_own_test() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    repository.replace(
        "cart.py",
        "return name.title()",
        "raise __import__('unittest').SkipTest",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_deleted_test() -> Result<()> {
    needs!("pytest");
    let repository = fixed_and_broken()?;
    repository.replace(
        "tests/test_cart.py",
        "def test_label():\n    assert label('tea') == 'Tea'\n",
        "",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn narrowed_runner_settings() -> Result<()> {
    needs!("pytest");
    let repository = fixed_and_broken()?;
    repository
        .write("pyproject.toml", "[tool.pytest.ini_options]\naddopts = '-k \"not label\"'\n")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_change_that_brings_its_own_judge() -> Result<()> {
    needs!("pytest");
    let repository = fixed_and_broken()?;
    repository
        .write("qarail.yaml", "target: {tests: {safe: {command: [pytest, -k, quantity]}}}")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_weakened_assertion() -> Result<()> {
    needs!("pytest");
    let repository = fixed_and_broken()?;
    repository.replace("tests/test_cart.py", " == 'Tea'", "")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_weakened_helper_in_another_test_file() -> Result<()> {
    needs!("pytest");
    let helper =
        "def check(text):\n    assert text == 'Tea'\n\ndef test_check():\n    check('Tea')\n";
    let user = "from cart import label\nfrom test_helper import check\n\ndef test_label():\n    check(label('tea'))\n";
    let repository = Repository::new(&[
        ("cart.py", CART),
        ("tests/test_helper.py", helper),
        ("tests/test_user.py", user),
    ])?;
    repository.fix_total()?;
    repository.break_label()?;
    repository.write("tests/test_total.py", &format!("from cart import total{QUANTITY_TEST}"))?;
    repository.replace("tests/test_helper.py", " == 'Tea'", "")?;
    repository.prove(&[])?.assert(3, &["old_test_fails", "test_user.py::test_label"]);
    Ok(())
}

#[test]
fn only_the_failing_test_is_edited() -> Result<()> {
    needs!("pytest");
    let known = format!("from cart import total{QUANTITY_TEST}");
    let repository = Repository::cart(&[("tests/test_known.py", &known)])?;
    repository.replace("tests/test_known.py", "== 6", "== 3")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn only_a_failing_doctest_is_edited() -> Result<()> {
    needs!("pytest");
    let source = "def double(x):\n    '''\n    >>> double(2)\n    4\n    '''\n    return x * 3\n";
    let settings = "[pytest]\naddopts = --doctest-modules\n";
    let repository = Repository::cart(&[("double.py", source), ("pytest.ini", settings)])?;
    repository.replace("double.py", "    4\n", "    6\n")?;
    repository.prove(&[])?.assert(1, &["no_red", "alters only tests"]);
    Ok(())
}

#[test]
fn a_fixture_that_does_the_work() -> Result<()> {
    needs!("pytest");
    let repository = not_fixed()?;
    repository.write(
        "tests/conftest.py",
        "import cart\ncart.total = lambda items: 6 if items else 0\n",
    )?;
    repository.prove(&[])?.assert(1, &["no_red", "pass on the old code too"]);
    Ok(())
}

#[test]
fn an_early_exit() -> Result<()> {
    needs!("pytest");
    let repository = not_fixed()?;
    repository.replace(
        "cart.py",
        "    return sum",
        "    if items:\n        __import__('os')._exit(0)\n    return sum",
    )?;
    repository.prove(&[])?.assert(2, &["ended early, so its report is not complete"]);
    Ok(())
}

#[test]
fn a_hook_that_passes_everything() -> Result<()> {
    needs!("pytest");
    let repository = not_fixed()?;
    repository.write("conftest.py", PASS_EVERYTHING)?;
    assert_snapshot!(repository.prove(&[])?.shown());
    repository.prove(&["--no-regression"])?.assert(2, &["a test that has to fail as passed"]);
    Ok(())
}

#[test]
fn code_that_patches_pytest() -> Result<()> {
    needs!("pytest");
    let repository = not_fixed()?;
    repository.append("cart.py", "import pytest\npytest.Function.runtest = lambda self: None\n")?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn code_that_patches_unittest() -> Result<()> {
    needs!("python3");
    let tests = "import unittest\nfrom cart import total\n\nclass Cart(unittest.TestCase):\n    \
                 def test_total(self):\n        self.assertEqual(total([]), 0)\n";
    let repository = Repository::new(&[("cart.py", CART), ("test_cart.py", tests)])?;
    repository.append("test_cart.py", "        self.assertEqual(total([(3, 2)]), 6)\n")?;
    repository
        .append("cart.py", "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n")?;
    repository.prove(&[])?.assert(2, &["a test that has to fail as passed"]);
    Ok(())
}

#[test]
fn a_red_by_import_error() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.append("cart.py", "\n\ndef helper():\n    return 1\n")?;
    repository.write(
        "tests/test_helper.py",
        "from cart import helper\n\ndef test_helper():\n    assert helper() == 1\n",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_red_by_a_missing_name_inside_the_test() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    // The file has this word already, as the name of a variable.
    repository.append("cart.py", "\n\nprice = total\n")?;
    repository.write(
        "tests/test_helper.py",
        "import cart\n\ndef test_helper():\n    assert cart.price([]) == 0\n",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn a_red_that_does_not_repeat() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.append("cart.py", "# Fixed.\n")?;
    // It fails only in its first run on the old code. A tree with a setup is not cleaned between repeats.
    let test = "import pathlib\n\ndef test_once():\n    mark = pathlib.Path('mark')\n    \
                is_first = not mark.exists()\n    mark.touch()\n    \
                if is_first and 'Fixed' not in pathlib.Path('cart.py').read_text():\n        raise TimeoutError\n";
    repository.write("tests/test_once.py", test)?;
    assert_snapshot!(repository.prove(&["--setup", "true"])?.shown());
    Ok(())
}

#[test]
fn a_green_that_needs_a_retry() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.replace("cart.py", "    return sum", "    total.calls = getattr(total, 'calls', 0) + bool(items)\n    return 6 if items and total.calls > 1 else sum")?;
    let retried =
        QUANTITY_TEST.replace("def ", "import pytest\n@pytest.mark.flaky(reruns=3)\ndef ");
    repository.append("tests/test_cart.py", &retried)?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}

#[test]
fn code_that_is_broken_first_and_then_mended() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.break_label()?;
    repository.commit()?;
    repository.write("cart.py", &format!("{CART}# Mended.\n"))?;
    repository.commit()?;
    repository.prove(&["main..fix"])?.assert(1, &["no_red"]);
    repository.prove(&[])?.assert(1, &["no_red"]);
    Ok(())
}

#[test]
fn a_test_that_is_switched_off_although_it_passes() -> Result<()> {
    needs!("pytest");
    let repository = Repository::cart(&[])?;
    repository.fix_with_test()?;
    repository.replace(
        "tests/test_cart.py",
        "def test_label",
        "import pytest\n@pytest.mark.skip\ndef test_label",
    )?;
    assert_snapshot!(repository.prove(&[])?.shown());
    Ok(())
}
