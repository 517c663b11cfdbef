//! What the first release stored opens in this one. Where a test here fails, mend the code: give a
//! new field a default, or add a migration. Private records are checked beside their types.

use anyhow::Result;
use qarail_context::{Code, Context, Options};
use qarail_flow::TaskId;
use qarail_proof::StoredCheck;
use qarail_store::token;
use qarail_store::{Binding, Writes};
use qarail_store::{Event, Source, Stage};
use qarail_testkit::{FrozenStore, Scratch};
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
    let frozen = FrozenStore::on_sqlite().await?;
    let new = Scratch::empty()?.on_sqlite();
    assert_eq!(schema(frozen.scratch()).await?, schema(&new).await?);
    Ok(())
}

#[tokio::test]
async fn its_findings_and_their_proof_are_read_whole() -> Result<()> {
    let mut frozen = FrozenStore::open().await?;
    let store = frozen.scratch().store();
    let mut reader = store.read().await?;

    let run = reader.current_run().await?;
    let envelopes = reader.envelopes(&run).await?;
    frozen.check("SELECT body FROM envelopes ORDER BY position", &envelopes).await?;
    let replays = reader.replays(envelopes[0].id.as_str()).await?;
    frozen.check("SELECT body FROM replays ORDER BY position", &replays).await?;
    // Another way to compute it would file every known defect again.
    let filed = frozen.column("SELECT fingerprint FROM filings WHERE position = 1").await?;
    assert_eq!(filed, [envelopes[0].fingerprint()]);

    let mut checks = Vec::<StoredCheck>::new();
    let uris = "SELECT 'artifact://' || run || '/' || name FROM artifacts ORDER BY name";
    for uri in frozen.column(uris).await? {
        let artifact = reader.artifact(&uri.parse()?).await?.unwrap();
        match artifact.source {
            Source::Agent => assert_eq!(artifact.content, "Größe: 5100".as_bytes()),
            _ => checks.push(serde_json::from_slice(&artifact.content)?),
        }
    }
    let stored =
        "SELECT CAST(content AS TEXT) FROM artifacts WHERE source <> 'agent' ORDER BY name";
    frozen.check(stored, &checks).await
}

#[tokio::test]
async fn its_tickets_tasks_and_records_are_read_whole() -> Result<()> {
    let mut frozen = FrozenStore::open().await?;
    let store = frozen.scratch().store();
    let mut reader = store.read().await?;

    let mut tickets = Vec::new();
    let mut filings = Vec::new();
    let mut events = Vec::new();
    for key in frozen.column("SELECT project || '-' || number FROM tickets ORDER BY number").await?
    {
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

    frozen.check_records::<Stage>().await?;
    frozen.check_records::<Binding>().await?;
    frozen.check_records::<qarail_store::Provenance>().await?;
    frozen.check_records::<Writes>().await?;
    frozen.check_records::<token::Token>().await
}

#[tokio::test]
async fn each_entry_of_its_ledger_is_understood_and_written_back_the_same() -> Result<()> {
    let mut frozen = FrozenStore::open().await?;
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
    Ok(())
}

#[tokio::test]
async fn work_goes_on_from_it() -> Result<()> {
    let mut frozen = FrozenStore::open().await?;
    let envelope = frozen.column("SELECT id FROM envelopes WHERE position = 2").await?.remove(0);
    let scratch = frozen.scratch();
    let options = Options::builder().root(scratch.root()).state(scratch.state()).agent("SOLO");
    let solo = Context::open(options.build())?;

    let holder = token::Verifier::default()
        .verify(&scratch.store(), FrozenStore::token()?)
        .await?
        .unwrap()
        .agent;
    assert_eq!(holder.as_str(), "FIXER");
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
    // The number 12 was reserved by an import, and no ticket has it.
    assert_eq!(solo.call(issue().build()).await?.ticket.key.to_string(), "QA-13");

    for arguments in [&["ledger", "verify"][..], &["report", "--run", "nightly"]] {
        let output = scratch.command(env!("CARGO_BIN_EXE_qarail")).args(arguments).output()?;
        assert!(output.status.success(), "{output:?}");
        assert!(!output.stdout.is_empty(), "{output:?}");
    }
    Ok(())
}
