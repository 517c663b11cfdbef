//! The dialects of JUnit XML.

use qarail_runners::{Ending, Report, ReportFiles, Status, read_junit};

fn read_bytes(mut xml: &[u8]) -> Result<Report, String> {
    let mut report = Report::default();
    read_junit(&mut xml, &mut report).map_err(|error| error.to_string())?;
    Ok(report)
}

fn read(suite: &str, cases: &str) -> Report {
    read_bytes(format!("<testsuite name='{suite}'>{cases}</testsuite>").as_bytes()).unwrap()
}

fn statuses(report: &Report) -> Vec<(&str, Status)> {
    report.tests().map(|test| (&*test.id, test.status)).collect()
}

#[test]
fn a_test_that_did_not_run_has_not_passed() {
    let cases = "<testcase name='a' status='notrun'/><testcase name='b' status='disabled'/>\
                 <testcase name='c' status='run' result='skipped'/><testcase name='d' status='run'/>";
    let report = read("gtest", cases);
    assert_eq!([report.count(Status::Skipped), report.count(Status::Passed)], [3, 1]);
}

#[test]
fn a_test_that_pytest_lists_twice_was_retried() {
    let case = "<testcase classname='t' name='a'/>";
    assert_eq!(statuses(&read("pytest", &case.repeat(2))), [("t::a", Status::Retried)]);
}

#[test]
fn tests_of_one_name_stay_apart() {
    let suite = |name, inside| {
        format!("<testsuite name='{name}'><testcase name='a'>{inside}</testcase></testsuite>")
    };
    let report = read("all", &(suite("one", "<failure/>") + &suite("two", "")));
    assert_eq!(statuses(&report), [("one::a", Status::Failed), ("two::a", Status::Passed)]);

    let report = read("mocha", "<testcase name='a'/><testcase name='a'><failure/></testcase>");
    assert_eq!(statuses(&report), [("a", Status::Passed), ("a #2", Status::Failed)]);
}

#[test]
fn what_could_not_be_loaded_is_no_test() {
    for case in [
        "<testcase classname='shop' name='[build failed]'><error message='Build error'/></testcase>",
        "<testcase name='TestMain'><failure message='Failed'>FAIL shop [build failed]</failure></testcase>",
        "<testcase classname='test' name='/app/a.test.js'><failure message='test failed'/></testcase>",
        "<testcase classname='unittest.loader._FailedTest' name='tset'><error type='ImportError'/></testcase>",
        "<testcase classname='' name='tests.test_a'><error message='collection failure'/></testcase>",
    ] {
        let report = read("all", case);
        assert_eq!((report.tests().count(), report.load_errors.len()), (0, 1), "{case}");
    }
}

#[test]
fn an_exception_is_a_failure_and_a_broken_fixture_is_not() {
    let cases = "<testcase name='a'><error type='java.lang.NullPointerException'/></testcase>\
                 <testcase name='b'><error message='failed on setup with \"OSError\"'/></testcase>\
                 <testcase name='c'><error type='PHPUnit\\Framework\\RiskyTestError'/></testcase>";
    assert_eq!(
        statuses(&read("all", cases)),
        [("a", Status::Failed), ("b", Status::Broken), ("c", Status::Broken)]
    );
}

#[test]
fn a_failing_todo_is_skipped() {
    let case = "<testcase name='a'><skipped type='todo'/><failure message='not yet'/></testcase>";
    assert_eq!(statuses(&read("all", case)), [("a", Status::Skipped)]);
}

#[test]
fn a_failure_keeps_its_text_where_its_message_says_nothing() {
    for failure in
        ["<failure>3 &lt; 6</failure>", "<failure message='Failed'><![CDATA[3 < 6]]></failure>"]
    {
        let report = read("all", &format!("<testcase name='a'>{failure}</testcase>"));
        assert_eq!(&*report.get("a").unwrap().message, "3 < 6");
    }
}

#[test]
fn a_report_in_utf_16_reads_the_same() {
    let xml = "\u{feff}<?xml version='1.0' encoding='UTF-16'?>\r\n<testsuite><testcase name='é'/></testsuite>";
    let bytes: Vec<u8> = xml.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(statuses(&read_bytes(&bytes).unwrap()), [("é", Status::Passed)]);
}

#[test]
fn a_report_that_is_not_whole_says_so() {
    assert_eq!(read_bytes(b"<testsuite><testcase name='a'/>").unwrap_err(), "it is cut off");
    assert_eq!(read_bytes(b"<html></html>").unwrap_err(), "it is not JUnit XML");
    assert_eq!(read("pytest", "<testcase name='a'/><testcase/>").ending(), Ending::CutShort);
}

#[test]
fn reports_are_a_file_a_folder_or_a_glob() {
    let files = ["out/a.xml", "out/a.txt", "out/deep/b.xml", "other.xml"];
    let among = |pattern| ReportFiles::new(pattern).unwrap().among(files);
    assert_eq!(among("./out/a.txt"), ["out/a.txt"]);
    assert_eq!(among("out/"), ["out/a.xml", "out/deep/b.xml"]);
    assert_eq!(among("out/*.xml"), ["out/a.xml"]);
}

#[test]
fn a_glob_that_is_too_large_is_refused() {
    let error = ReportFiles::new(&"?".repeat(900_000)).unwrap_err();
    assert_eq!(error.to_string(), "`junit` is longer than 4096 bytes");
}

#[test]
fn a_report_that_is_nested_too_deeply_says_so() {
    let error = read_bytes("<testsuite>".repeat(1_000).as_bytes()).unwrap_err();
    assert_eq!(error, "it is nested more than 200 levels deep");
}

#[test]
fn a_long_name_of_a_suite_is_not_copied_into_each_test() {
    let case = "<testcase name='a'/>";
    let long = format!("<testsuite name='{}'>{case}</testsuite>", "s".repeat(100_000));
    let report = read("all", &format!("{case}{long}"));
    let lengths: Vec<_> = report.tests().map(|test| test.id.len()).collect();
    assert_eq!(lengths, ["all::a".len(), 500 + "::a".len()]);
}
