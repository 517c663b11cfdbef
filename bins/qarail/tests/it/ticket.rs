//! `qarail ticket` and `qarail ledger verify`.

use std::time::Duration;

use anyhow::Result;
use qarail_context::{Caller, Code, ToolError};
use qarail_testkit::trackers::{Backend, Fault, Rig};
use qarail_tracker::FilingState;
use qarail_tracker_tools::{Comment, CreateIssue, CreatedIssue, Transition};
use serde_json::{Value, json};
use sqlx::{AnyConnection, Connection};

/// The exit code, and all that was printed.
async fn qarail(rig: &Rig, arguments: &str) -> Result<(i32, String)> {
    let mut command =
        tokio::process::Command::from(rig.scratch.command(env!("CARGO_BIN_EXE_qarail")));
    let output = command.envs(Rig::VARIABLES).args(arguments.split(' ')).output().await?;
    Ok((output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat())?))
}

async fn file(rig: &Rig, title: &str) -> Result<CreatedIssue, ToolError> {
    let issue = CreateIssue::builder().title(title).body("One\nTwo \u{1b}[2J");
    rig.context().unwrap().call(issue.security_relevant(title == "Leak").build()).await
}

#[tokio::test]
async fn people_can_list_and_read_tickets() -> Result<()> {
    let rig = Rig::new(Backend::Local).await?;
    assert_eq!(qarail(&rig, "ticket list").await?, (0, "no tickets\n".to_owned()));
    let key = file(&rig, "No currency").await?.ticket.key;
    file(&rig, "Leak").await?;
    rig.context()?.call(Comment::builder().key(key).body("Seen again").build()).await?;

    let (_, list) = qarail(&rig, "ticket list --status Open").await?;
    assert_eq!(
        list,
        "SEC-2       open                   Leak\nQA-1        open                   No currency\n"
    );
    let found: Value = serde_json::from_str(&qarail(&rig, "ticket list urrenc --json").await?.1)?;
    assert_eq!(found["key"], "QA-1");

    let (_, page) = qarail(&rig, "ticket show qa-1").await?;
    assert_contains!(page, "\n    One\n    Two [2J\n");
    assert!(page.ends_with("SOLO: Seen again\n"), "{page}");
    assert_eq!(qarail(&rig, "ticket show QA-9").await?.0, 2);
    Ok(())
}

#[tokio::test]
async fn the_report_has_hosted_tickets_as_agents_left_them() -> Result<()> {
    for backend in Backend::hosted() {
        let rig = Rig::new(backend).await?;
        let key = file(&rig, "No currency").await?.ticket.key;
        let restricted = file(&rig, "Leak").await?.ticket.key;
        let status = qarail_tracker::Status::InProgress;
        rig.context()?.call(Transition::builder().key(key).status(status).build()).await?;

        let (_, report) = qarail(&rig, "report --format html").await?;
        assert_contains!(report, "<h3>No currency");
        assert_contains!(report, ">in progress<");
        assert_lacks!(report, "Leak");
        assert_lacks!(report, restricted.project().as_str());
    }
    Ok(())
}

#[tokio::test]
async fn an_operator_settles_what_is_in_doubt() -> Result<()> {
    let rig = Rig::new(Backend::Jira).await?;
    rig.fake.site().lag = Duration::MAX;
    let mut ids = Vec::new();
    for (title, fault) in
        [("A", Fault::DropRequest), ("Leak", Fault::DropReply), ("C", Fault::DropReply)]
    {
        rig.fake.fail(1, "POST", "/issue", fault);
        let error = file(&rig, title).await.unwrap_err();
        ids.push(error.detail("filing").unwrap().as_str().unwrap().to_owned());
    }
    let (_, pending) = qarail(&rig, "ticket pending").await?;
    assert_eq!(pending.lines().map(|line| &line[..32]).collect::<Vec<_>>(), ids);

    let settle = async |index: usize, how: &str| {
        qarail(&rig, &format!("ticket settle {}{how}", ids[index])).await
    };
    assert_eq!(settle(0, "").await?.0, 1, "an empty search proves nothing");
    assert_eq!(
        settle(0, " --json").await?,
        (1, "{\"state\":\"in_doubt\",\"key\":null,\"warnings\":[]}\n".to_owned())
    );
    assert_eq!(settle(0, " --not-filed").await?.0, 0);
    assert_eq!(settle(0, " --not-filed").await?.0, 2);
    assert_eq!(file(&rig, "A").await?.tickets_filed, 3);

    assert_eq!(
        settle(1, " --key IN-1").await?.0,
        2,
        "a public ticket cannot be a restricted finding's"
    );
    assert_eq!(settle(1, " --key SEC-1").await?, (0, "settled: it made SEC-1\n".to_owned()));
    assert_eq!(file(&rig, "Leak").await.unwrap_err().code(), Code::Duplicate);

    rig.fake.site().lag = Duration::ZERO;
    assert_contains!(settle(2, " --not-filed").await?.1, "did make a ticket: `IN-1`");
    assert_eq!(qarail(&rig, "ticket pending").await?.1, "no filing is pending\n");
    Ok(())
}

#[tokio::test]
async fn a_filing_that_may_be_on_its_way_is_not_voided() -> Result<()> {
    let rig = Rig::new(Backend::Jira).await?;
    rig.fake.fail(1, "POST", "/issue", Fault::DropRequest);
    let error = file(&rig, "A").await.unwrap_err();
    let id = error.detail("filing").unwrap().as_str().unwrap();
    let context = rig.context()?;
    for (age, said) in [(0, "may still be sending"), (61, "it made no ticket")] {
        let mut transaction = context.store().write().await?;
        let mut filing = transaction.filing(id).await?.unwrap();
        filing.state = FilingState::Sending;
        filing.started_at = qarail_store::now() - Duration::from_secs(age);
        transaction.update_filing(&filing).await?;
        transaction.commit().await?;
        let (_, printed) = qarail(&rig, &format!("ticket settle {id} --not-filed")).await?;
        assert_contains!(printed, said);
    }
    Ok(())
}

#[tokio::test]
async fn a_restricted_filing_in_doubt_keeps_its_finding_out_of_the_report() -> Result<()> {
    let rig = Rig::new(Backend::Jira).await?;
    let tools = qarail_tracker_tools::toolset();
    let context = rig.context()?;
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
        "title": "Members can be listed", "summary": "By anyone.",
        "evidence": [{"type": "log", "uri": "file:///api.log"}],
    });
    let emitted = tools.call(&context, Caller::default(), "emit_envelope", finding).await?;
    rig.fake.fail(1, "POST", "/issue", Fault::DropRequest);
    let issue = CreateIssue::builder().title("Leak").body("Steps").security_relevant(true);
    let issue = issue.envelope_id(emitted.value["envelope_id"].as_str().unwrap()).build();
    assert_eq!(context.call(issue).await.unwrap_err().code(), Code::OutcomeUnknown);

    let (_, whole) = qarail(&rig, "report --include-restricted").await?;
    let (_, public) = qarail(&rig, "report").await?;
    for trace in ["Members", "the filing"] {
        assert!(whole.contains(trace), "{trace}:\n{whole}\n{public}");
        assert!(!public.contains(trace), "{trace}:\n{whole}\n{public}");
    }
    Ok(())
}

#[tokio::test]
async fn verify_names_the_first_flaw_and_a_noted_head_finds_a_cut_tail() -> Result<()> {
    let mut rig = Rig::new(Backend::Local).await?;
    rig.scratch = rig.scratch.on_sqlite();
    assert_eq!(qarail(&rig, "ledger verify").await?.0, 2, "no ledger is not a sound one");
    for title in ["A", "B", "C"] {
        file(&rig, title).await?;
    }
    let (code, whole) = qarail(&rig, "ledger verify").await?;
    let head = whole.strip_prefix("run default: 6 entries, whole, head ").unwrap().trim();
    file(&rig, "D").await?;
    let against_head = format!("ledger verify --head {head}");
    assert_eq!((code, qarail(&rig, &against_head).await?.0), (0, 0));
    assert_eq!(qarail(&rig, &format!("ledger verify --head {}", &head[..12])).await?.0, 2);

    let url = format!("sqlite:{}", rig.scratch.root().join(".qarail/qarail.db").display());
    let mut database = AnyConnection::connect(&url).await?;
    for (edit, command, told) in [
        ("DELETE FROM ledger WHERE seq > 5", against_head.as_str(), "were cut off"),
        ("DELETE FROM ledger WHERE seq = 4", "ledger verify", "entry 4 is missing"),
        ("UPDATE ledger SET seq = 4 WHERE seq = 5", "ledger verify", "entry 4 was altered"),
        (
            "UPDATE ledger SET detail = 'x' WHERE seq = 2",
            "ledger verify --json",
            r#"{"altered":2}"#,
        ),
        ("UPDATE ledger SET agent = 'READER'", "ledger verify", "entry 1 was altered"),
    ] {
        sqlx::raw_sql(edit).execute(&mut database).await?;
        let (code, output) = qarail(&rig, command).await?;
        assert_eq!(code, 1, "{edit}: {output}");
        assert!(output.contains(told), "{edit}: {output}");
    }
    Ok(())
}
