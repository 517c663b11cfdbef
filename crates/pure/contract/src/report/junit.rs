//! JUnit XML: a test for each change, which fails if it breaks and is skipped if it is waived.

use std::fmt::{Formatter, Result};

use super::{Note, Report, Verdict, markup};

pub(super) fn write(f: &mut Formatter<'_>, report: &Report) -> Result {
    // Some CI systems take a report without tests for a failure, so an empty one gets a passing test.
    let tests = report.changes.len().max(1);
    let failures = report.breaking_count;
    let skipped = report.waived_count;
    let counts = format!(r#"tests="{tests}" failures="{failures}" errors="0" skipped="{skipped}""#);
    let name = format!("{} -> {} ({})", report.spec_a, report.spec_b, report.ruleset);
    writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(f, r#"<testsuites name="qarail diff" {counts}>"#)?;
    writeln!(f, r#"  <testsuite name="{}" {counts}>"#, markup(&name))?;
    if report.changes.is_empty() {
        writeln!(f, r#"    <testcase classname="qarail diff" name="nothing breaks"/>"#)?;
    }
    for change in &report.changes {
        let method = markup(&change.method);
        let path = markup(&change.path);
        let detail = markup(&change.detail);
        write!(f, r#"    <testcase classname="{method} {path}" name="{detail} ({})""#, change.id)?;
        if let Some(at) = &change.location.new {
            write!(f, r#" file="{}" line="{}""#, markup(&at.file), at.line)?;
        }
        match change.verdict() {
            Verdict::Compatible => writeln!(f, "/>")?,
            Verdict::Waived => {
                let reason = markup(change.waived.as_deref().unwrap_or_default());
                writeln!(f, r#"><skipped message="{reason}"/></testcase>"#)?;
            }
            Verdict::Breaking | Verdict::Additive => {
                write!(
                    f,
                    r#"><failure type="{}" message="{detail}">{}"#,
                    change.kind,
                    markup(change.kind.reason())
                )?;
                for Note { heading, text: note, .. } in change.notes() {
                    write!(f, "\n{heading}: {}", markup(&note))?;
                }
                writeln!(f, "</failure></testcase>")?;
            }
        }
    }
    if !report.warnings.is_empty() {
        writeln!(f, "    <system-err>")?;
        for warning in &report.warnings {
            writeln!(f, "{}", markup(warning))?;
        }
        writeln!(f, "    </system-err>")?;
    }
    writeln!(f, "  </testsuite>\n</testsuites>")
}
