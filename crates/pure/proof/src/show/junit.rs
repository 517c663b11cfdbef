//! JUnit XML: a case for the verdict, for each fixed test and for each reason.

use std::fmt::{Formatter, Result};

use super::escape::xml;
use crate::Judgement;

pub(super) fn write(f: &mut Formatter<'_>, judgement: &Judgement) -> Result {
    let reasons = judgement.reasons.len();
    let tests = 1 + judgement.fixed.len() + reasons;
    // The reasons of a review that was accepted are shown, but fail nothing.
    let (failures, skipped) = if judgement.passes() { (0, reasons) } else { (reasons, 0) };
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}""#);
    writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(f, r#"<testsuites name="qarail prove" {counts}>"#)?;
    writeln!(f, r#"  <testsuite name="{}" {counts}>"#, judgement.verdict)?;

    let summary = format!("{}: {}", judgement.title(), judgement.headline());
    let mut output = format!("{summary}\n{}\n{}", judgement.counts(), judgement.provenance_line());
    for note in &judgement.provenance.notes {
        output += &format!("\nNote: {note}");
    }
    write_case(f, "qarail prove", "the tests were compared", &system_out(&output))?;
    for fixed in &judgement.fixed {
        write_case(f, "fixed", &fixed.test, &system_out(&fixed.message))?;
    }
    for reason in &judgement.reasons {
        let element = if judgement.passes() { "skipped" } else { "failure" };
        let text = xml(format!("{}\nNext: {}", reason.message, reason.next).trim_start());
        let inside = format!(r#"<{element} message="{}">{text}</{element}>"#, xml(&reason.detail));
        let name = reason.test.as_deref().unwrap_or("the change");
        write_case(f, &reason.kind.to_string(), name, &inside)?;
    }
    writeln!(f, "  </testsuite>\n</testsuites>")
}

fn write_case(f: &mut Formatter<'_>, class: &str, name: &str, inside: &str) -> Result {
    writeln!(f, r#"    <testcase classname="{class}" name="{}">{inside}</testcase>"#, xml(name))
}

fn system_out(text: &str) -> String {
    format!("<system-out>{}</system-out>", xml(text))
}
