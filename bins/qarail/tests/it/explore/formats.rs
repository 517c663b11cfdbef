//! What people see of an exploration.

use anyhow::Result;

use super::{Defect, Setup, qarail};

async fn printed(defect: Defect, format: &str) -> Result<(Setup, String)> {
    let setup = Setup::new(Some(defect)).await?;
    let printed = qarail(&setup.scratch, &["explore", "--seed", "1", "--format", format]).await?;
    assert_eq!(printed.code, 1, "{}", printed.stderr);
    let text = printed.stdout.replace(&setup.notes.url, "http://notes.test");
    Ok((setup, text))
}

#[tokio::test]
async fn each_format() -> Result<()> {
    for format in ["text", "json", "markdown", "junit"] {
        let (_, text) = printed(Defect::UpdateWipesBody, format).await?;
        insta::assert_snapshot!(format, text);
    }
    Ok(())
}

#[tokio::test]
async fn the_report_lists_what_was_found() -> Result<()> {
    let (setup, _) = printed(Defect::NegativeLimitCrashes, "text").await?;
    let report = qarail(&setup.scratch, &["report"]).await?.stdout;
    assert_contains!(report, "Explorations");
    assert_contains!(report, "8 of 13 operations");
    assert_contains!(report, "it answers 500 when `limit` is negative");
    Ok(())
}

#[tokio::test]
async fn what_may_be_published_does_not_say_where_access_is_wrong() -> Result<()> {
    let (_, text) = printed(Defect::StrangerExports, "text").await?;
    assert_contains!(text, "[access, restricted] GET /notes/{id}/export");
    for format in ["markdown", "junit"] {
        let (setup, text) = printed(Defect::StrangerExports, format).await?;
        assert_contains!(text.to_lowercase(), "restricted finding");
        assert_lacks!(text, "export");
        assert_lacks!(qarail(&setup.scratch, &["report"]).await?.stdout, "export");
    }
    Ok(())
}
