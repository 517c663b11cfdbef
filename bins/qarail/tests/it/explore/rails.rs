//! What an exploration leaves alone.

use anyhow::Result;
use qarail_testkit::Scratch;
use serde_json::json;

use super::notes::{Notes, TOKENS};
use super::{Setup, qarail};

fn writes(notes: &Notes) -> Vec<String> {
    notes.data().log.iter().filter(|line| !line.starts_with("GET ")).cloned().collect()
}

#[tokio::test]
async fn it_changes_only_what_it_made_and_spares_the_account() -> Result<()> {
    let setup = Setup::new(None).await?;
    let before = setup.notes.data().notes[&1].clone();
    let explored = qarail(&setup.scratch, &["explore", "--format", "json"]).await?.json();

    assert_eq!(setup.notes.data().notes[&1], before);
    let writes = writes(&setup.notes);
    assert!(writes.iter().any(|line| line.starts_with("DELETE /notes/")));
    for line in &writes {
        let path = line.split(' ').nth(1).unwrap();
        assert!(
            line.starts_with("POST /notes") || (path.starts_with("/notes/") && path != "/notes/1"),
            "{line}"
        );
    }
    let links: Vec<_> = writes.iter().filter_map(|line| line.split_once(r#""link":""#)).collect();
    assert!(!links.is_empty());
    for (_, rest) in links {
        assert!(rest.starts_with(&setup.notes.url) || rest.starts_with('"'), "{rest}");
    }
    insta::assert_json_snapshot!(explored["unreached"]);
    Ok(())
}

#[tokio::test]
async fn an_application_that_qarail_did_not_start_is_only_read() -> Result<()> {
    let setup = Setup::new(None).await?;
    // The project allows writes to its own target, which says nothing about an address that is given.
    let other = Notes::start(None).await?;
    let printed = qarail(&setup.scratch, &["explore", &other.url]).await?;
    assert_eq!(writes(&other), [""; 0]);
    assert_contains!(printed.stdout, "answered 401, so a login is missing");
    assert_eq!(printed.code, 2);

    setup.scratch.replace("qarail.yaml", ", allow_writes: true", "")?;
    let explored = setup.explorer("API").await?.call("explore", json!({})).await?;
    assert_eq!(writes(&setup.notes), [""; 0]);
    assert_contains!(explored["warnings"].to_string(), "only reads were sent");
    assert_eq!(explored["reached"], 5);
    Ok(())
}

#[tokio::test]
async fn an_address_and_a_header_need_no_project_and_leave_nothing_behind() -> Result<()> {
    let notes = Notes::start(Some(super::Defect::NegativeLimitCrashes)).await?;
    let scratch = Scratch::empty()?;
    let header = format!("Authorization: Bearer {}", TOKENS[0].1);
    let printed =
        qarail(&scratch, &["explore", &notes.url, "-H", &header, "--allow-writes"]).await?;
    assert_eq!(printed.code, 1, "{}", printed.stderr);
    assert_contains!(printed.stdout, r#"/notes?limit=-1' -H 'Authorization: Bearer '"$TOKEN""#);
    assert_lacks!(printed.stdout, TOKENS[0].1);
    assert!(!writes(&notes).is_empty());
    assert!(!scratch.state_folder().exists());
    Ok(())
}

#[tokio::test]
async fn an_agent_explores_only_the_target_and_a_reader_only_reads() -> Result<()> {
    let setup = Setup::new(None).await?;
    let other = Notes::start(None).await?;
    setup.explorer("API").await?.refusal("denied", "explore", json!({"url": other.url})).await?;
    assert_eq!(other.data().log, [""; 0]);

    let explored = setup.explorer("READER").await?.call("explore", json!({})).await?;
    assert_eq!(writes(&setup.notes), [""; 0]);
    assert_contains!(explored["warnings"].to_string(), "no role was used");
    Ok(())
}

#[tokio::test]
async fn an_exclusion_is_kept_and_one_that_matches_nothing_is_an_error() -> Result<()> {
    let setup = Setup::new(None).await?;
    let client = setup.explorer("API").await?;
    client
        .refusal("invalid_argument", "explore", json!({"exclude": ["DELETE /note/{id}"]}))
        .await?;
    assert_eq!(writes(&setup.notes), [""; 0]);

    let exclude = ["delete /notes/{note_id}", "/notes/{id}/ex*"];
    let explored = client.call("explore", json!({"exclude": exclude})).await?;
    assert_eq!(explored["operations"], 11);
    let log = setup.notes.data().log.join("\n");
    assert_contains!(log, "PATCH /notes/");
    assert_lacks!(log, "DELETE");
    assert_lacks!(log, "export");
    Ok(())
}

#[tokio::test]
async fn the_budget_is_kept_and_progress_is_reported() -> Result<()> {
    let setup = Setup::new(None).await?;
    setup.scratch.write("openapi.yaml", super::notes::SPEC)?;
    let client = setup.explorer("API").await?;
    let explored = client.call("explore", json!({"requests": 20})).await?;
    assert_eq!((setup.notes.data().log.len(), &explored["requests"]), (20, &json!(20)));
    assert_eq!(explored["warnings"][0], "the budget of requests ran out before all was tried");
    assert_contains!(client.progress().concat(), "getting each operation to work");
    Ok(())
}
