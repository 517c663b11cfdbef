//! Selectors, reports, and the files that a test depends on.

use qarail_checks::Outcome;
use qarail_proof::{Selector, TestReport};
use qarail_runners::{Report, read_junit};

fn selector(text: &str) -> Option<Selector> {
    text.to_owned().try_into().ok()
}

#[test]
fn a_selector_is_never_an_option_or_a_way_out() {
    for text in [
        "tests/test_a.py::T::test_b[x=1;é]",
        "./...",
        "spec/a_spec.rb:12",
        "app/[id]/a.test.ts",
        "TestTotal",
    ] {
        assert!(selector(text).is_some(), "{text}");
    }
    for text in [
        "",
        "-k x",
        "a.py --co",
        "a.py::b -x",
        "@args",
        "/etc/a.py",
        "../a.py",
        "./../a",
        "A=b",
        "a;b",
        "$(a)",
        "a\nb",
    ] {
        assert!(selector(text).is_none(), "{text}");
    }
}

#[test]
fn only_a_failed_assertion_fails_and_only_a_test_that_ran_passes() {
    let judge = |cases: &str, code| {
        let xml = format!("\u{feff}<?xml version='1.0'?>\r\n<testsuite>{cases}</testsuite>");
        let mut report = Report::default();
        read_junit(&mut xml.as_bytes(), &mut report).map_err(|cause| cause.to_string())?;
        report.exit_code = Some(code);
        let run = TestReport::judged(&report).map_err(|cause| cause.to_string())?;
        Ok::<_, String>(if run.failed.is_empty() { Outcome::Passes } else { Outcome::Fails })
    };
    let case = |inside| format!("<testcase classname='a' name='b &amp; c'>{inside}</testcase>");
    assert_eq!(judge("<testcase name='a'/>", 0), Ok(Outcome::Passes));
    assert_eq!(judge(&case("<failure message='no'/>"), 0), Ok(Outcome::Fails));
    assert_eq!(judge(&case("<flakyFailure/>"), 0), Ok(Outcome::Fails));
    assert_eq!(
        judge(&case("<error type='java.lang.NullPointerException'/>"), 1),
        Ok(Outcome::Fails)
    );
    assert_eq!(judge(&case("").repeat(2), 0), Ok(Outcome::Fails), "it was retried");
    for (cases, code, cause) in [
        (String::new(), 5, "no test was collected"),
        (case("<skipped/>"), 0, "every test was skipped"),
        (case("") + &case("<skipped/>"), 0, "every test was skipped"),
        (case("<error message='no database'/>"), 1, "`a::b & c` broke down"),
        (case(""), 139, "status 139"),
        ("<testcase name='a' status='notrun'/>".into(), 0, "every test was skipped"),
        (case("<failure>FAIL shop [build failed]</failure>"), 1, "broke down"),
        (case("<failure/>") + "<testcase/>", 0, "status 0"),
    ] {
        assert!(judge(&cases, code).unwrap_err().contains(cause), "{cases}");
    }
}
