//! `qarail run`, `qarail ledger`, `qarail token` and `qarail state`.

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use qarail_context::{Context, Options};
use qarail_store::token;
use qarail_testkit::Scratch;
use qarail_tracker_tools::{CreateIssue, GetArtifact, PutArtifact, Search};
use serde_json::Value;

const QARAIL: &str = env!("CARGO_BIN_EXE_qarail");

fn qarail(scratch: &Scratch, arguments: &[&str]) -> Result<String> {
    let output = scratch.command(QARAIL).args(arguments).output()?;
    ensure!(output.status.success(), "{}: {}", output.status, String::from_utf8(output.stderr)?);
    Ok(String::from_utf8(output.stdout)?)
}

fn json_lines(scratch: &Scratch, arguments: &[&str]) -> Result<Vec<Value>> {
    qarail(scratch, arguments)?.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
}

#[tokio::test]
async fn a_new_run_is_taken_up_by_an_agent_that_is_already_working() -> Result<()> {
    let scratch = Scratch::empty()?;
    assert_eq!(qarail(&scratch, &["ledger"])? + &qarail(&scratch, &["run", "list"])?, "");
    assert!(!scratch.root().join(".qarail").exists());

    let agent =
        Context::open(Options::builder().root(scratch.root()).state(scratch.state()).build())?;
    let upload = || agent.call(PutArtifact::builder().name("a.log").content("text").build());
    upload().await?;
    let name = qarail(&scratch, &["run", "new"])?.trim().to_owned();
    assert_eq!(name.len(), "run-20260101T090000-a1b2c3".len());
    assert_eq!(upload().await?.uri.to_string(), format!("artifact://{name}/a.log"));

    let runs = json_lines(&scratch, &["run", "list", "--json"])?;
    let runs: Vec<_> =
        runs.iter().map(|run| (run["name"].as_str(), run["current"].as_bool())).collect();
    assert_eq!(runs, [(Some("default"), Some(false)), (Some(name.as_str()), Some(true))]);

    assert_eq!(json_lines(&scratch, &["ledger", "--json"])?.len(), 4);
    let entries = json_lines(&scratch, &["ledger", "--json", "--run", &name])?;
    let [call, effect] = &entries[..] else { panic!("expected two entries: {entries:?}") };
    assert_eq!(
        [&effect["kind"], &effect["agent"], &effect["tool"]],
        ["artifact", "READER", "put_artifact"]
    );
    assert_eq!(effect["correlation_id"], call["correlation_id"]);
    assert_contains!(qarail(&scratch, &["ledger"])?, r#"uri="artifact://default/a.log" bytes=4"#);
    Ok(())
}

#[test]
fn a_taken_or_unknown_run_is_an_error_with_a_next_step() -> Result<()> {
    let scratch = Scratch::with_config("a broken: [configuration")?;
    qarail(&scratch, &["run", "new", "nightly"])?;
    for arguments in [&["run", "new", "nightly"][..], &["ledger", "--run", "weekly"]] {
        let error = qarail(&scratch, arguments).unwrap_err().to_string();
        assert!(error.starts_with("exit status: 2"), "{error}");
        assert_contains!(error, "next:");
    }
    Ok(())
}

#[tokio::test]
async fn a_token_is_shown_once_and_revoked_by_itself_its_id_or_its_agent() -> Result<()> {
    let scratch = Scratch::empty()?;
    let unknown = qarail(&scratch, &["token", "new", "NOBODY"]).unwrap_err().to_string();
    assert_contains!(unknown, "no agent `NOBODY`");
    assert_eq!(qarail(&scratch, &["token", "list"])?, "");
    let mut secrets = Vec::new();
    for agent in ["fixer", "API", "TRIAGE", "TRIAGE", "SOLO"] {
        secrets.push(
            qarail(&scratch, &["token", "new", agent])?.strip_suffix('\n').unwrap().to_owned(),
        );
    }
    let listed = json_lines(&scratch, &["token", "list", "--json"])?;
    assert_eq!(listed[0]["agent"], "FIXER");
    for which in [&secrets[0], listed[1]["id"].as_str().unwrap(), "triage"] {
        assert_contains!(qarail(&scratch, &["token", "revoke", which])?, "revoked");
    }
    let unused = qarail(&scratch, &["token", "revoke", "VERIFIER"]).unwrap_err().to_string();
    assert_contains!(unused, "no token matches");

    qarail(&scratch, &["state", "copy", &scratch.state(), "backup"])?;
    let files = scratch.root().join("backup").read_dir()?.map(|file| std::fs::read(file?.path()));
    let stored = files.collect::<Result<Vec<_>, _>>()?.concat();
    let stored = String::from_utf8_lossy(&stored);
    assert_contains!(stored, listed[0]["id"].as_str().unwrap());
    // Asked at once, they share one question to the store, and each must get its own answer.
    let (verifier, store) = (token::Verifier::default(), scratch.store());
    let holders =
        try_join_all(secrets.iter().map(|secret| verifier.verify(&store, secret))).await?;
    let valid: Vec<_> = holders.iter().map(Option::is_some).collect();
    assert_eq!(valid, [false, false, false, false, true]);
    for secret in &secrets {
        assert_lacks!(stored, secret);
        assert_lacks!(qarail(&scratch, &["token", "list"])?, secret);
    }
    Ok(())
}

#[tokio::test]
async fn a_copy_there_and_back_holds_everything_and_goes_on_from_there() -> Result<()> {
    let old = Scratch::empty()?;
    let new = Scratch::empty()?;
    let solo = |scratch: &Scratch| {
        Context::open(
            Options::builder().root(scratch.root()).state(scratch.state()).agent("SOLO").build(),
        )
    };
    let issue = |title| CreateIssue::builder().title(title).body("Größe").build();
    let copy = |from: &str, to: &str| qarail(&old, &["state", "copy", from, to]);
    assert_contains!(copy(&old.state(), "backup").unwrap_err().to_string(), "holds nothing");
    qarail(&old, &["run", "new", "nightly"])?;
    let uri = solo(&old)?.call(PutArtifact::builder().name("a").content("é\0").build()).await?.uri;
    solo(&old)?.call(issue("First")).await?;

    copy(&old.state(), "backup")?;
    copy("backup", &new.state())?;
    assert_contains!(copy("backup", &new.state()).unwrap_err().to_string(), "not empty");

    for command in [&["ledger", "--json"][..], &["run", "list", "--json"]] {
        assert_eq!(qarail(&new, command)?, qarail(&old, command)?);
    }
    let solo = solo(&new)?;
    assert_eq!(solo.call(GetArtifact::builder().uri(uri).build()).await?.content, "é\0");
    assert_eq!(solo.call(Search::builder().text("größe").build()).await?.count, 1);
    let second = solo.call(issue("Second")).await?;
    assert_eq!((second.ticket.key.to_string().as_str(), second.tickets_filed), ("QA-2", 2));
    Ok(())
}
