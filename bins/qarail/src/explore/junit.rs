//! An exploration as JUnit XML: a failure for each finding, and a skipped test for each unreached operation.

use std::fmt;

use qarail_contract_tools::Explored;
use qarail_proof::show::xml;

pub(super) struct Junit<'a>(pub(super) &'a Explored);

impl fmt::Display for Junit<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(explored) = self;
        let failures = explored.findings.len();
        let skipped = explored.unreached.len();
        let errors = usize::from(explored.failure.is_some());
        let tests = 1 + failures + skipped;
        let counts = format!(
            r#"tests="{tests}" failures="{failures}" errors="{errors}" skipped="{skipped}""#
        );
        writeln!(f, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
        writeln!(f, r#"<testsuites name="qarail explore" {counts}>"#)?;
        writeln!(f, r#"  <testsuite name="qarail explore" {counts}>"#)?;

        let error = explored
            .failure
            .as_ref()
            .map(|failure| format!(r#"<error message="{}"/>"#, xml(failure)));
        write_case(f, "qarail explore", "the API can be explored", &error.unwrap_or_default())?;
        for (number, finding) in (1..).zip(&explored.findings) {
            // A test report tends to be public.
            if finding.restricted {
                let failure = r#"<failure message="the text and JSON formats show it"/>"#;
                write_case(f, "qarail explore", &format!("restricted finding {number}"), failure)?;
            } else {
                let (kind, summary, details) =
                    (finding.kind, xml(&finding.summary), xml(&finding.to_string()));
                let failure =
                    format!(r#"<failure type="{kind}" message="{summary}">{details}</failure>"#);
                write_case(f, &finding.endpoint, &finding.summary, &failure)?;
            }
        }
        for unreached in &explored.unreached {
            let skipped = format!(r#"<skipped message="{}"/>"#, xml(&unreached.why));
            write_case(f, &unreached.endpoint, "gives a success", &skipped)?;
        }
        write!(f, "  </testsuite>\n</testsuites>")
    }
}

fn write_case(f: &mut fmt::Formatter<'_>, class: &str, name: &str, content: &str) -> fmt::Result {
    writeln!(
        f,
        r#"    <testcase classname="{}" name="{}">{content}</testcase>"#,
        xml(class),
        xml(name)
    )
}
