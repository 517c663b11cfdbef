//! Envelopes and artifacts.

use std::collections::HashSet;

use anyhow::Result;
use qarail_testkit::{Scratch, text};
use serde_json::json;

use crate::tracker_server::{SERVER, finding, start};

#[tokio::test]
async fn any_agent_records_a_finding_that_a_later_run_can_read() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let stored =
        reader.call("put_artifact", json!({"name": "../api log", "content": "é\0"})).await?;
    assert_eq!(stored["uri"], "artifact://default/_api_log");
    let cited = finding(json!({"evidence": [{"type": "log", "uri": stored["uri"]}]}));
    let emitted = reader.call("emit_envelope", cited).await?;
    assert_eq!(emitted["fileable"], true);

    let later = scratch.server(SERVER).args(["--run", "next/day"]).start().await?;
    let found = later.call("get_envelope", json!({"envelope_id": emitted["envelope_id"]})).await?;
    assert_eq!(found["envelope"]["discovered_by"], "READER");
    assert_eq!(found["envelope"]["dedupe"]["fingerprint"], emitted["fingerprint"]);
    assert_eq!(later.call("get_artifact", json!({"uri": stored["uri"]})).await?["content"], "é\0");
    assert_eq!(later.call("list_envelopes", json!({})).await?["total"], 0);
    Ok(())
}

#[tokio::test]
async fn a_restricted_finding_is_only_for_those_with_a_part_in_it() -> Result<()> {
    let scratch = Scratch::empty()?;
    let api = start(&scratch, "API").await?;
    let reader = start(&scratch, "READER").await?;
    let leak = finding(json!({"class": "vulnerability"}));
    let id = api.call("emit_envelope", leak.clone()).await?["envelope_id"].take();
    reader.refusal("denied", "get_envelope", json!({"envelope_id": id})).await?;
    reader.call("emit_envelope", leak).await?;
    for (agent, total) in [("READER", 1), ("REPRODUCER", 2), ("TRIAGE", 2)] {
        let listed = start(&scratch, agent).await?.call("list_envelopes", json!({})).await?;
        assert_eq!(listed["total"], total, "{agent}");
    }
    Ok(())
}

#[tokio::test]
async fn a_finding_that_names_a_restricted_one_is_restricted_whatever_its_punctuation() -> Result<()>
{
    let scratch = Scratch::empty()?;
    let api = start(&scratch, "API").await?;
    let title = r#"Any user can set "role" to admin"#;
    let leak = finding(json!({"class": "vulnerability", "title": title}));
    let id = api.call("emit_envelope", leak).await?["envelope_id"].take();
    for (summary, is_restricted) in [
        (format!("See: {title}"), true),
        (format!("The same cause as:\n{}", text(&id)?), true),
        ("Another cause.".to_owned(), false),
    ] {
        let emitted = api.call("emit_envelope", finding(json!({"summary": summary}))).await?;
        assert_eq!(emitted["restricted"], is_restricted, "{summary}");
    }
    Ok(())
}

#[tokio::test]
async fn evidence_is_restricted_with_its_finding_even_if_only_the_filing_says_so() -> Result<()> {
    let scratch = Scratch::empty()?;
    let solo = start(&scratch, "SOLO").await?;
    let reader = start(&scratch, "READER").await?;
    let stored = solo.call("put_artifact", json!({"name": "dump", "content": "hashes"})).await?;
    let address = json!({"uri": stored["uri"]});
    let cited = finding(json!({"evidence": [{"type": "log", "uri": stored["uri"]}]}));
    let id = solo.call("emit_envelope", cited.clone()).await?["envelope_id"].take();
    reader.call("get_artifact", address.clone()).await?;

    let issue = json!({"title": "Leak", "body": "B", "envelope_id": id, "security_relevant": true});
    solo.call("create_issue", issue).await?;
    reader.refusal("denied", "get_envelope", json!({"envelope_id": id})).await?;
    reader.call("emit_envelope", cited).await?;
    reader.refusal("denied", "get_artifact", address.clone()).await?;
    assert_eq!(solo.call("get_artifact", address).await?["content"], "hashes");
    Ok(())
}

#[tokio::test]
async fn an_unfileable_finding_is_kept_and_says_what_it_lacks() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let emitted = reader.call("emit_envelope", finding(json!({"confidence": 0.3}))).await?;
    assert_eq!(emitted["lacks"], json!(["its confidence is below 0.6"]));
    assert_eq!(reader.call("list_envelopes", json!({})).await?["total"], 1);
    assert_eq!(reader.call("list_envelopes", json!({"fileable_only": true})).await?["total"], 0);
    assert_eq!(reader.call("list_envelopes", json!({"status": "flaky"})).await?["total"], 0);
    Ok(())
}

#[tokio::test]
async fn an_agent_cannot_invent_evidence_or_a_reproduction() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let invented =
        finding(json!({"evidence": [{"type": "log", "uri": "artifact://default/none"}]}));
    reader.refusal("not_found", "emit_envelope", invented).await?;
    let flood = vec![json!({"type": "log", "uri": "artifact://default/none"}); 2000];
    reader.refusal("limit", "emit_envelope", finding(json!({"evidence": flood}))).await?;
    let claimed = finding(json!({"reproduction": {"status": "reproduced"}}));
    reader.refusal("invalid_argument", "emit_envelope", claimed).await?;
    assert!(scratch.ledger("envelope").await?.is_empty());
    Ok(())
}

#[tokio::test]
async fn the_finding_cap_outlives_a_restart_and_escalates() -> Result<()> {
    let scratch = Scratch::with_config("thresholds: {max_findings_per_agent_run: 1}")?;
    start(&scratch, "API").await?.call("emit_envelope", finding(json!({}))).await?;
    let refused = start(&scratch, "API")
        .await?
        .refusal("denied", "emit_envelope", finding(json!({})))
        .await?;
    assert_eq!(scratch.ledger("escalation").await?[0]["correlation_id"], refused["correlation_id"]);
    start(&scratch, "READER").await?.call("emit_envelope", finding(json!({}))).await?;
    Ok(())
}

#[tokio::test]
async fn an_artifact_never_changes_under_its_address() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    for (name, content, stored_as) in [
        ("a-02.log", "other", "a-02.log"),
        ("a.log", "one", "a.log"),
        ("a.log", "two", "a-03.log"),
        ("a.log", "one", "a.log"),
    ] {
        let stored = reader.call("put_artifact", json!({"name": name, "content": content})).await?;
        assert_eq!(stored["uri"], format!("artifact://default/{stored_as}"));
    }
    Ok(())
}

#[tokio::test]
async fn racing_processes_give_each_content_one_address_and_keep_the_ledger_whole() -> Result<()> {
    let scratch = Scratch::empty()?;
    let put_all = async || {
        let reader = start(&scratch, "READER").await?;
        let mut uris = Vec::new();
        for number in 0..10 {
            let artifact = json!({"name": "a.log", "content": format!("é'{number}")});
            uris.push(reader.call("put_artifact", artifact).await?["uri"].to_string());
        }
        anyhow::Ok(uris)
    };
    let (first, second, third) = tokio::try_join!(put_all(), put_all(), put_all())?;
    assert_eq!([&second, &third], [&first; 2]);
    assert_eq!(HashSet::<_>::from_iter(first).len(), 10);

    let audit = scratch.store().read().await?.audit(&"default".parse()?, None).await?;
    assert_eq!((audit.entries, audit.flaw), (60, None));
    Ok(())
}

#[tokio::test]
async fn a_large_artifact_is_read_in_pages() -> Result<()> {
    let scratch = Scratch::empty()?;
    let reader = start(&scratch, "READER").await?;
    let content = "\"é\"\n".repeat(30_000);
    let uri = reader.call("put_artifact", json!({"name": "big", "content": content})).await?["uri"]
        .take();

    let mut read = String::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let mut page = reader.call("get_artifact", json!({"uri": uri, "offset": offset})).await?;
        read += page["content"].as_str().unwrap();
        offset = page["next_offset"].take();
    }
    assert_eq!(read, content);
    reader
        .refusal("limit", "put_artifact", json!({"name": "huge", "content": "x".repeat(5 << 20)}))
        .await?;
    Ok(())
}
