//! What each release stored opens in this one. Where a test here fails, mend the code: give a new
//! field a default, or add a migration. Private records are checked beside their types.

use anyhow::Result;
use qarail_context::{Code, Context, Options};
use qarail_flow::TaskId;
use qarail_proof::{StoredCheck, TicketProofs};
use qarail_store::token::{Token, Verifier};
use qarail_store::{Binding, Event, Provenance, Source, Stage, Writes};
use qarail_testkit::{FrozenStore, Release, Scratch};
use qarail_tracker_tools::{CreateIssue, GetIssue, Search};
use sqlx::{AnyConnection, Connection};

async fn schema(scratch: &Scratch) -> Result<Vec<String>> {
    scratch.store().write().await?.commit().await?;
    let mut file = AnyConnection::connect(&format!("sqlite:{}/qarail.db", scratch.state())).await?;
    let query =
        "SELECT replace(sql, char(13), '') FROM sqlite_schema WHERE sql NOTNULL ORDER BY name";
    Ok(sqlx::query_scalar(query).fetch_all(&mut file).await?)
}

#[tokio::test]
async fn it_is_migrated_to_the_schema_of_a_new_store() -> Result<()> {
    for release in Release::ALL {
        let frozen = FrozenStore::on_sqlite(release).await?;
        let new = Scratch::empty()?.on_sqlite();
        assert_eq!(schema(frozen.scratch()).await?, schema(&new).await?, "{release:?}");
    }
    Ok(())
}

#[tokio::test]
async fn its_findings_and_their_replays_are_read_whole() -> Result<()> {
    for release in Release::ALL {
        let mut frozen = FrozenStore::open(release).await?;
        let store = frozen.scratch().store();
        let mut reader = store.read().await?;

        let mut envelopes = Vec::new();
        for run in reader.run_names(None).await? {
            envelopes.extend(reader.envelopes(&run).await?);
        }
        let mut replays = Vec::new();
        let mut fingerprints = Vec::new();
        for envelope in &envelopes {
            replays.extend(reader.replays(&envelope.id).await?);
            if envelope.filing.key.is_some() {
                fingerprints.push(envelope.fingerprint());
            }
        }
        frozen.check("SELECT body FROM envelopes ORDER BY position", &envelopes).await?;
        frozen.check("SELECT body FROM replays ORDER BY position", &replays).await?;
        // Another way to compute them would file every known defect again.
        let filed = "SELECT fingerprint FROM filings JOIN envelopes ON envelopes.id = identity
                     ORDER BY envelopes.position";
        assert_eq!(frozen.column(filed).await?, fingerprints);
    }
    Ok(())
}

#[tokio::test]
async fn its_artifacts_are_read_whole() -> Result<()> {
    for release in Release::ALL {
        let mut frozen = FrozenStore::open(release).await?;
        let store = frozen.scratch().store();
        let mut reader = store.read().await?;

        let mut checks = Vec::<StoredCheck>::new();
        let uris = "SELECT 'artifact://' || run || '/' || name FROM artifacts ORDER BY run, name";
        for uri in frozen.column(uris).await? {
            let artifact = reader.artifact(&uri.parse()?).await?.unwrap();
            match artifact.source {
                Source::Agent => assert_eq!(artifact.content, "Größe: 5100".as_bytes()),
                _ => checks.push(serde_json::from_slice(&artifact.content)?),
            }
        }
        let stored = "SELECT CAST(content AS TEXT) FROM artifacts WHERE source <> 'agent' ORDER BY run, name";
        frozen.check(stored, &checks).await?;
    }
    Ok(())
}

#[tokio::test]
async fn its_tickets_and_tasks_are_read_whole() -> Result<()> {
    for release in Release::ALL {
        let mut frozen = FrozenStore::open(release).await?;
        let store = frozen.scratch().store();
        let mut reader = store.read().await?;

        let mut tickets = Vec::new();
        let mut filings = Vec::new();
        let mut events = Vec::new();
        let keys = "SELECT project || '-' || number FROM tickets ORDER BY number";
        for key in frozen.column(keys).await? {
            tickets.extend(reader.ticket(&key.parse()?).await?);
        }
        for id in frozen.column("SELECT id FROM filings ORDER BY id").await? {
            filings.extend(reader.filing(&id).await?);
        }
        let tasks = reader.tasks(TaskId::new(0), u32::MAX).await?;
        for task in &tasks {
            events.extend(reader.task_history(task.id).await?);
        }
        frozen.check("SELECT body FROM tickets ORDER BY number", &tickets).await?;
        frozen.check("SELECT body FROM filings ORDER BY id", &filings).await?;
        frozen.check("SELECT body FROM tasks ORDER BY number", &tasks).await?;
        frozen.check("SELECT body FROM task_events ORDER BY task, id", &events).await?;
    }
    Ok(())
}

#[tokio::test]
async fn its_records_are_read_whole() -> Result<()> {
    FrozenStore::check_records::<Stage>(Release::First).await?;
    FrozenStore::check_records::<Binding>(Release::First).await?;
    FrozenStore::check_records::<Provenance>(Release::First).await?;
    FrozenStore::check_records::<Writes>(Release::First).await?;
    FrozenStore::check_records::<Token>(Release::First).await?;
    FrozenStore::check_records::<TicketProofs>(Release::Second).await
}

#[tokio::test]
async fn an_uncommitted_write_of_the_second_is_still_the_agents() -> Result<()> {
    let frozen = FrozenStore::on_sqlite(Release::Second).await?;
    let store = frozen.scratch().store();
    let worktree =
        store.checkout_key("/tmp/qarail-0.2/shop/.qarail-worktrees/fix-count".as_ref())?;
    let writes = store.writes(&worktree, &"SOLO".parse()?).await?;
    assert_eq!(writes.marks[&"api/notes.txt".parse()?].branch, "fix/count");
    Ok(())
}

#[tokio::test]
async fn each_entry_of_its_ledger_is_understood_and_written_back_the_same() -> Result<()> {
    for release in Release::ALL {
        let mut frozen = FrozenStore::open(release).await?;
        let store = frozen.scratch().store();
        let mut reader = store.read().await?;

        let mut written = Vec::new();
        for run in reader.runs().await? {
            for entry in reader.ledger(&run.name, 0, u32::MAX).await? {
                let event = entry.event();
                assert!(!matches!(event, Event::Unknown { .. }), "{entry:?}");
                written.push(serde_json::to_string(&event)?);
            }
        }
        // Compared as text, so that the order of the keys counts.
        let stored = r#"SELECT '{"kind":"' || kind || '","detail":' || detail || '}' FROM ledger
                        JOIN runs ON runs.name = run ORDER BY runs.id, seq"#;
        assert_eq!(written, frozen.column(stored).await?);
    }
    Ok(())
}

#[tokio::test]
async fn work_goes_on_from_the_first() -> Result<()> {
    // The number 12 was reserved by an import, and no ticket has it.
    work_goes_on(Release::First, "QA-13").await
}

#[tokio::test]
async fn work_goes_on_from_the_second() -> Result<()> {
    work_goes_on(Release::Second, "QA-15").await
}

async fn work_goes_on(release: Release, next_key: &str) -> Result<()> {
    let mut frozen = FrozenStore::open(release).await?;
    let envelope = frozen.column("SELECT id FROM envelopes WHERE position = 2").await?.remove(0);
    let scratch = frozen.scratch();
    let options = Options::builder().root(scratch.root()).state(scratch.state()).agent("SOLO");
    let solo = Context::open(options.build())?;

    let holder = Verifier::default().verify(&scratch.store(), FrozenStore::token()?).await?;
    assert_eq!(holder.unwrap().agent.as_str(), "FIXER");
    assert_eq!(solo.call(GetIssue::builder().key("QA-1".parse()?).build()).await?.occurrences, 2);
    assert_eq!(
        solo.call(Search::builder().text("shipping").label("orders").build()).await?.count,
        1
    );
    // Its last two letters, which the index of version 1 cannot find.
    assert_eq!(solo.call(Search::builder().text("0.").build()).await?.count, 1);

    // That envelope was never filed, and has the fingerprint of one that was.
    let issue = || CreateIssue::builder().title("Refunds are late").body("By a week.");
    let repeat = solo.call(issue().envelope_id(envelope).build()).await.unwrap_err();
    assert_eq!(repeat.code(), Code::Duplicate);
    assert_eq!(solo.call(issue().build()).await?.ticket.key.to_string(), next_key);

    for arguments in [&["ledger", "verify"][..], &["report", "--run", "nightly"]] {
        let output = scratch.command(env!("CARGO_BIN_EXE_qarail")).args(arguments).output()?;
        assert!(output.status.success(), "{output:?}");
        assert!(!output.stdout.is_empty(), "{output:?}");
    }
    Ok(())
}
