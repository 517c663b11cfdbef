//! Each planted defect is found once, and its check passes when it is mended.

use anyhow::Result;
use serde_json::json;

use super::{Defect, Setup, findings, qarail};

#[tokio::test]
async fn the_correct_application_has_no_finding() -> Result<()> {
    let setup = Setup::new(None).await?;
    for seed in ["1", "2", "3"] {
        let printed =
            qarail(&setup.scratch, &["explore", "--seed", seed, "--format", "json"]).await?;
        assert_eq!(findings(&printed.json()), [""; 0], "{}", printed.stdout);
        assert_eq!(
            (printed.code, &printed.json()["reached"]),
            (0, &json!(8)),
            "{}",
            printed.stdout
        );
    }
    Ok(())
}

/// Finds `defect` in `steps` requests, files it, and replays it on new data before and after it is mended.
async fn is_found_and_proven(defect: Defect, expected: &str, steps: usize) -> Result<()> {
    let setup = Setup::new(Some(defect)).await?;
    let explored = setup.explorer("API").await?.call("explore", json!({"seed": 1})).await?;
    assert_eq!(findings(&explored), [expected], "{explored:#}");
    let finding = &explored["findings"][0];
    assert_eq!(finding["steps"].as_array().unwrap().len(), steps, "{finding:#}");

    let tracker = env!("CARGO_BIN_EXE_qarail-tracker-mcp");
    let envelope = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.95,
        "title": "Something is wrong with notes", "summary": finding["summary"],
        "location": {"endpoint": finding["endpoint"]},
        "evidence": [{"type": "test_output", "uri": finding["uri"]}],
    });
    let envelope = setup.client("API", tracker).await?.call("emit_envelope", envelope).await?;
    let issue =
        json!({"title": "Notes", "body": "See the check.", "envelope_id": envelope["envelope_id"]});
    let ticket = setup.client("TRIAGE", tracker).await?.call("create_issue", issue).await?;
    assert_eq!(ticket["restricted"], expected.starts_with("access"));
    assert_eq!(finding["restricted"], ticket["restricted"]);

    for (defect, code) in [(Some(defect), 1), (None, 0)] {
        setup.notes.start_afresh(defect);
        let replayed = qarail(&setup.scratch, &["replay", ticket["key"].as_str().unwrap()]).await?;
        assert_eq!(replayed.code, code, "{}{}", replayed.stdout, replayed.stderr);
    }
    Ok(())
}

#[tokio::test]
async fn a_crash() -> Result<()> {
    is_found_and_proven(Defect::NegativeLimitCrashes, "server_error GET /notes", 1).await
}

#[tokio::test]
async fn a_stored_value_that_crashes_a_later_read() -> Result<()> {
    is_found_and_proven(Defect::EmptyTitleSpoilsList, "server_error GET /notes", 2).await
}

#[tokio::test]
async fn a_reply_that_breaks_the_description() -> Result<()> {
    is_found_and_proven(Defect::ListHasTextIds, "contract GET /notes", 1).await
}

#[tokio::test]
async fn a_stranger_who_reads_below_what_they_are_refused() -> Result<()> {
    is_found_and_proven(Defect::StrangerExports, "access GET /notes/{id}/export", 2).await
}

#[tokio::test]
async fn a_stranger_who_reads_what_their_list_hides() -> Result<()> {
    is_found_and_proven(Defect::AnyoneReadsAnyNote, "access GET /notes/{id}", 2).await
}

#[tokio::test]
async fn a_stranger_who_deletes() -> Result<()> {
    is_found_and_proven(Defect::StrangerDeletes, "access DELETE /notes/{id}", 2).await
}

#[tokio::test]
async fn a_write_that_is_not_kept() -> Result<()> {
    is_found_and_proven(Defect::SummaryIsNotKept, "state PATCH /notes/{id}", 3).await
}

#[tokio::test]
async fn an_update_that_wipes_another_field() -> Result<()> {
    is_found_and_proven(Defect::UpdateWipesBody, "state PATCH /notes/{id}", 4).await
}

#[tokio::test]
async fn a_failed_write_that_changes_something() -> Result<()> {
    is_found_and_proven(Defect::FailedUpdateChangesBody, "state PATCH /notes/{id}", 3).await
}

#[tokio::test]
async fn a_deleted_object_that_stays() -> Result<()> {
    is_found_and_proven(Defect::DeletedNoteStays, "state DELETE /notes/{id}", 3).await
}

#[tokio::test]
async fn a_forbidden_value_that_is_kept() -> Result<()> {
    is_found_and_proven(Defect::TooManyStarsAreKept, "accepts_invalid POST /notes", 1).await
}

#[tokio::test]
async fn the_same_seed_on_the_same_data_sends_the_same_requests() -> Result<()> {
    let setup = Setup::new(None).await?;
    let mut logs = Vec::new();
    for seed in ["7", "7", "8"] {
        setup.notes.start_afresh(Some(Defect::UpdateWipesBody));
        qarail(&setup.scratch, &["explore", "--seed", seed]).await?;
        logs.push(setup.notes.data().log.clone());
    }
    assert_eq!(logs[0], logs[1]);
    assert_ne!(logs[0], logs[2]);
    Ok(())
}
