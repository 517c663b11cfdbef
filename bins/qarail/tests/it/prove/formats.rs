//! Each format, with a test whose name and message try to be more than text.

use anyhow::Result;
use insta::assert_snapshot;
use pulldown_cmark::{Event, Parser, Tag};
use qarail_runners::{Report, Status, read_junit};
use serde_json::Value;

use super::Repository;
use crate::text::{TRIGGERS, assert_inert};

const NAME: &str = "@team `a` <b>x</b> [l](//x.test) ##[error]";

/// Writes a report in which one test is fixed and one is broken, once `rate` holds 20.
const RUNNER: &str = r#"
name='@team `a` &lt;b&gt;x&lt;/b&gt; [l](//x.test) ##[error]'
failure="<failure>$(printf '\033]0;title\007 \342\200\256 100%%')&#10;::error::forged&#10;&lt;/details&gt; &amp;</failure>"
grep -q 20 rate && fixed= broken=$failure || fixed=$failure broken=
echo "<testsuite><testcase name='$name'>$fixed</testcase><testcase name='other'>$broken</testcase></testsuite>" > out.xml
"#;

fn shown(format: &str) -> Result<String> {
    let repository = Repository::new(&[("run.sh", RUNNER), ("rate", "19")])?;
    repository.write("rate", "20")?;
    let proved =
        repository.prove(&["--format", format, "--junit", "out.xml", "--", "sh", "run.sh"])?;
    assert_eq!(proved.code, Some(1), "{}", proved.text);
    let is_raw = |c: char| (c.is_control() && c != '\n') || c == '\u{202e}';
    assert!(!proved.text.contains(is_raw), "{:?}", proved.text);
    assert!(!proved.text.contains("##["), "{}", proved.text);
    let base = repository.scratch.git(&["rev-parse", "HEAD"])?;
    Ok(proved.text.replace(&base, "COMMIT").replace(&base[..10], "COMMIT"))
}

#[test]
fn text() -> Result<()> {
    needs!("bwrap");
    assert_snapshot!(shown("text")?);
    Ok(())
}

#[test]
fn json() -> Result<()> {
    needs!("bwrap");
    let text = shown("json")?;
    assert_eq!(serde_json::from_str::<Value>(&text)?["fixed"][0]["test"], NAME);
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn markdown() -> Result<()> {
    needs!("bwrap");
    let text = shown("markdown")?;
    for event in Parser::new(&text) {
        let is_active = match &event {
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. }) => true,
            Event::Text(prose) => prose.contains('@'),
            _ => false,
        };
        assert!(!is_active, "{event:?}");
    }
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn github() -> Result<()> {
    needs!("bwrap");
    assert_snapshot!(shown("github")?);
    Ok(())
}

#[test]
fn junit() -> Result<()> {
    needs!("bwrap");
    let text = shown("junit")?;
    let mut report = Report::default();
    read_junit(&mut text.as_bytes(), &mut report)?;
    assert_eq!([report.count(Status::Passed), report.count(Status::Failed)], [2, 1]);
    assert_snapshot!(text);
    Ok(())
}

#[test]
fn nothing_is_set_off_on_a_forge() -> Result<()> {
    needs!("bwrap");
    let runner = "grep -q 20 rate && cp passed.xml out.xml || cp failed.xml out.xml";
    let report = |failure: &str| {
        format!("<testsuite><testcase name='{TRIGGERS}'>{failure}</testcase></testsuite>")
    };
    let failed = report(&format!("<failure>{TRIGGERS}</failure>"));
    let repository =
        Repository::new(&[("passed.xml", &report("")), ("failed.xml", &failed), ("rate", "19")])?;
    repository.write("rate", "20")?;
    for format in ["markdown", "github"] {
        let arguments = ["--format", format, "--junit", "out.xml", "--", "sh", "-c", runner];
        assert_inert(&repository.prove(&arguments)?.text);
    }
    Ok(())
}
