//! `qarail import`

use anyhow::Result;
use qarail_context::Code;
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use crate::project::{agent, assert_says, call, qarail};

const RUN: &str = "run-20260301T080000-0a0b0c";
const PROFILE: &str = "root: .\nledger: defects.yaml\nlayout: {backend: [src]}\n";
const FIXER: &str = "layer: remediation\nrole: Fixes.\nprompt: FIXER.md\nmcp_servers: [vcs]\n\
                     policy: {write_paths: [$backend], branch_patterns: ['fix/*'], may_open_pr: yes}";

fn finding(domain: &str, endpoint: &str) -> Value {
    let uri = match domain {
        "security" => format!("artifact://{RUN}/reply.json"),
        _ => "https://library.test/log".to_owned(),
    };
    json!({
        "domain": domain, "class": "bug", "severity": "major", "confidence": 0.9,
        "title": format!("{endpoint} is wrong"), "summary": "It is.",
        "location": {"endpoint": endpoint},
        "evidence": [{"type": "test_output", "uri": uri}],
    })
}

/// A library's `.qaas`: an open ticket, a restricted one, a security finding that an early release
/// filed in public, and a closed ticket with no envelope.
fn library() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    let write = |path: &str, content: &str| scratch.write(format!(".qaas/{path}"), content);
    write(
        "config/system.yaml",
        "thresholds: {flake_runs: 3, max_proof_reopens: 1}\nsandbox: {mode: off}",
    )?;
    write("config/targets/library.yaml", PROFILE)?;
    write("config/agents/fixer.yaml", FIXER)?;
    write(&format!("runs/{RUN}/artifacts/reply.json"), r#"{"outcome": "fails"}"#)?;
    write(&format!("runs/{RUN}/artifacts/uncited.log"), "")?;
    write(&format!("runs/{RUN}/ledger.jsonl"), "")?;
    for (key, status, about) in [
        ("CORVID-9", "open", Some(("api", "GET /books"))),
        ("CORVID-SEC-10", "open", Some(("security", "GET /members"))),
        ("CORVID-11", "open", Some(("security", "GET /fines"))),
        ("CORVID-2", "wont_fix", None),
    ] {
        let id = about.map(|_| format!("e-{key}"));
        if let (Some((domain, endpoint)), Some(id)) = (about, &id) {
            let mut envelope = finding(domain, endpoint);
            (envelope["id"], envelope["run_id"]) = (json!(id), json!(RUN));
            envelope["discovered_by"] = json!("API");
            write(&format!("runs/{RUN}/envelopes/{id}.json"), &envelope.to_string())?;
        }
        let ticket = json!({
            "key": key, "project": key.rsplit_once('-').unwrap().0, "title": format!("About {status}"),
            "body": "Steps", "status": status, "envelope_id": id,
            "history": [{"at": "2026-03-01T08:00:00.123456Z", "status": "open", "by": "TRIAGE"}],
            "created_at": "2026-03-01T08:00:00Z", "updated_at": "2026-03-01T09:00:00+00:00",
        });
        write(&format!("tickets/{key}.json"), &ticket.to_string())?;
    }
    Ok(scratch)
}

fn issue(title: &str) -> Value {
    json!({"title": title, "body": "Steps"})
}

#[tokio::test]
async fn tickets_keep_their_keys_and_are_not_filed_again() -> Result<()> {
    let project = library()?;
    let (code, output) = qarail(&project, "import")?;
    assert_eq!(code, 0, "{output}");
    assert_says(&output, &["Tickets: 4 imported.", "Artifacts: 1 imported.", "ledger.jsonl"]);
    assert_says(&output, &["`thresholds.max_proof_reopens`", "`sandbox`", "`ledger`", "`prompt`"]);
    assert_says(
        &qarail(&project, "ticket show CORVID-2")?.1,
        &["wont_fix", "08:00:00Z TRIAGE [open]"],
    );

    let again = call(&project, "SOLO", "emit_envelope", finding("api", "get /books/")).await?;
    let mut repeat = issue("Books again");
    repeat["envelope_id"] = again["envelope_id"].clone();
    for (repeat, key) in [(repeat, "CORVID-9"), (issue("About wont_fix"), "CORVID-2")] {
        let error = call(&project, "SOLO", "create_issue", repeat).await.unwrap_err();
        assert_eq!((error.code(), error.detail("key")), (Code::Duplicate, Some(&json!(key))));
    }
    assert_eq!(call(&project, "SOLO", "create_issue", issue("New")).await?["key"], "CORVID-12");
    Ok(())
}

#[tokio::test]
async fn what_was_restricted_stays_so_and_no_artifact_becomes_a_check() -> Result<()> {
    let project = library()?;
    qarail(&project, "import")?;
    let found = call(&project, "READER", "search", json!({"status": "open"})).await?;
    assert_eq!((&found["count"], &found["issues"][0]["key"]), (&json!(1), &json!("CORVID-9")));
    for key in ["CORVID-SEC-10", "CORVID-11"] {
        let read = async |name| call(&project, name, "get_issue", json!({"key": key})).await;
        assert_eq!(read("READER").await.unwrap_err().code(), Code::Denied);
        read("SOLO").await?;
    }
    let uri = json!({"uri": format!("artifact://{RUN}/reply.json")});
    assert_eq!(call(&project, "SOLO", "get_artifact", uri.clone()).await?["source"], "agent");
    let refusal = call(&project, "READER", "get_artifact", uri).await.unwrap_err();
    assert_eq!(refusal.code(), Code::Denied);

    let (_, report) = qarail(&project, "report")?;
    assert_contains!(report, "/books");
    assert_lacks!(report, "/members");
    assert_lacks!(report, "/fines");
    Ok(())
}

#[test]
fn no_agent_gains_a_right() -> Result<()> {
    let project = library()?;
    for (path, content) in [
        ("overrides.yaml", "agents: {TRIAGE: {enabled: no}}\nthresholds: {flake_runs: 7}"),
        ("agents/verifier.yaml", "policy: {may_transition_tickets: true, forbiden_paths: [a]}"),
        (
            "agents/x.yaml",
            "name: CLERK\nmcp_servers: [env_control]\npolicy: {may_transition_tickets: on}",
        ),
    ] {
        project.write(format!(".qaas/config/{path}"), content)?;
    }
    project.write("compose.yaml", "")?;
    let (code, output) = qarail(&project, "import")?;
    assert_eq!(code, 1);
    assert_says(&output, &["verifier.yaml: ", "forbiden_paths", "VERIFIER may only read"]);

    let policy = |name| anyhow::Ok(agent(&project, name)?.agent().policy().clone());
    assert_eq!([policy("VERIFIER")?, policy("TRIAGE")?].map(|it| it.grants().len()), [0, 0]);
    let fixer = policy("FIXER")?;
    let clerk = policy("CLERK")?;
    assert_eq!((fixer.write_paths, fixer.max_diff_files), (vec!["src".to_owned()], None));
    assert!(fixer.may_open_pr);
    assert!(!fixer.may_control_env);
    assert!(!fixer.may_transition_tickets);
    assert!(clerk.may_control_env);
    assert_eq!(clerk.transition_statuses, Some(Vec::new()));
    let reader = agent(&project, "READER")?;
    assert_eq!(
        (reader.mode(), reader.config().thresholds.flake_runs),
        (qarail_config::Mode::None, 7)
    );
    Ok(())
}

#[test]
fn a_second_import_does_nothing_and_no_configuration_is_replaced() -> Result<()> {
    let project = library()?;
    let own = "# mine\ntarget: {name: mine}\n";
    project.write("qarail.yaml", own)?;
    assert_says(&qarail(&project, "import")?.1, &["to qarail.imported.yaml", "project: CORVID,"]);
    let ledger = qarail(&project, "ledger --json")?;

    let (code, output) = qarail(&project, "import")?;
    assert_says(&output, &["Tickets: 0 imported, 4 there", "Artifacts: 0 imported, 1 there"]);
    assert_eq!((code, qarail(&project, "ledger --json")?), (0, ledger));
    assert_says(&project.read("qarail.imported.yaml")?, &["security_project: CORVID-SEC"]);

    project.write("qarail.imported.yaml", own)?;
    assert_eq!(qarail(&project, "import")?.0, 1);
    assert_eq!([project.read("qarail.yaml")?, project.read("qarail.imported.yaml")?], [own; 2]);
    Ok(())
}

#[tokio::test]
async fn a_bad_file_is_named_and_keeps_its_number() -> Result<()> {
    let project = library()?;
    let cut_short = r#"{"key": "CORVID-20", "project": "CORVID", "title": "Cut"#;
    project.write(".qaas/tickets/CORVID-20.json", cut_short)?;
    project.write("private.txt", "not for agents")?;
    let artifact = project.root().join(format!(".qaas/runs/{RUN}/artifacts/reply.json"));
    std::fs::remove_file(&artifact)?;
    std::os::unix::fs::symlink(project.root().join("private.txt"), artifact)?;

    let (code, output) = qarail(&project, "import")?;
    assert_says(
        &output,
        &["CORVID-20.json: EOF", "reply.json: it is a link", "Tickets: 4 imported"],
    );
    assert_eq!((code, project.read(".qaas/tickets/CORVID-20.json")?.as_str()), (1, cut_short));
    assert_eq!(call(&project, "SOLO", "create_issue", issue("New")).await?["key"], "CORVID-21");

    project.write(".qaas/tickets/CORVID-20.json", format!("\u{feff}{cut_short}\"}}\r\n"))?;
    project
        .write(".qaas/tickets/CORVID-21.json", format!("{cut_short}\"}}").replace("20", "21"))?;
    assert_says(
        &qarail(&project, "import")?.1,
        &["Tickets: 1 imported", "another ticket has the key"],
    );
    assert_says(&qarail(&project, "ticket show CORVID-21")?.1, &["New"]);
    Ok(())
}

#[tokio::test]
async fn tickets_that_were_there_before_are_kept() -> Result<()> {
    let project = library()?;
    call(&project, "SOLO", "create_issue", issue("Early")).await?;
    assert_says(&qarail(&project, "import")?.1, &["Tickets: 4 imported", "tickets in `QA`"]);
    project.write("qarail.yaml", "")?;
    assert_says(&qarail(&project, "ticket show QA-1")?.1, &["Early"]);
    Ok(())
}

#[test]
fn without_a_sound_profile_nothing_is_changed() -> Result<()> {
    let project = library()?.on_sqlite();
    project.write(".qaas/config/targets/other.yaml", "root: [")?;
    for (arguments, cause) in [
        ("import", "one of `library`, `other`"),
        ("import --target other", "other.yaml: "),
        ("import --target none", "no target profile `none`"),
        ("import .qaas/runs", "it has no `config`"),
    ] {
        let (code, output) = qarail(&project, arguments)?;
        assert_eq!(code, 2, "{arguments}: {output}");
        assert!(output.contains(cause), "{arguments}: {output}");
        assert_eq!(project.root().read_dir()?.count(), 1);
    }
    assert_says(
        &qarail(&project, "import . --target library")?.1,
        &["other.yaml: a configuration"],
    );
    Ok(())
}

#[tokio::test]
async fn after_init_the_tools_reach_imported_tickets() -> Result<()> {
    let project = library()?;
    qarail(&project, "init")?;
    let (written, (code, output)) = (project.read("qarail.yaml")?, qarail(&project, "import")?);
    assert_eq!(code, 0, "{output}");
    assert_lacks!(output, "no tool reaches");
    assert_eq!(project.read("qarail.yaml")?, written);
    for key in ["CORVID-9", "CORVID-SEC-10"] {
        assert_eq!(call(&project, "SOLO", "get_issue", json!({"key": key})).await?["key"], key);
    }
    Ok(())
}

#[test]
fn an_agent_with_a_bad_name_is_skipped_and_may_only_read() -> Result<()> {
    let project = library()?;
    project.write(".qaas/config/agents/fixer.yaml", format!("name: the fixer\n{FIXER}"))?;
    project.write(".qaas/config/agents/2 fast.yaml", FIXER)?;
    let (code, output) = qarail(&project, "import")?;
    assert_says(&output, &["the fixer", "so FIXER may only read", "2 fast.yaml: "]);
    assert_eq!((code, agent(&project, "FIXER")?.agent().policy().grants().len()), (1, 0));
    Ok(())
}

#[test]
fn unreadable_overrides_switch_no_agent_on() -> Result<()> {
    let project = library()?;
    project.write(".qaas/config/overrides.yaml", "agents: {FIXER: {enabled: no}")?;
    let (code, output) = qarail(&project, "import")?;
    assert_eq!(code, 2, "{output}");
    assert_contains!(output, "overrides.yaml: ");
    assert!(!project.root().join("qarail.yaml").exists());
    Ok(())
}

#[tokio::test]
async fn a_ticket_waits_for_the_envelope_that_may_restrict_it() -> Result<()> {
    let project = library()?;
    let file = format!(".qaas/runs/{RUN}/envelopes/e-CORVID-11.json");
    let whole = project.read(&file)?;
    project.write(&file, &whole[..40])?;
    assert_says(
        &qarail(&project, "import")?.1,
        &["Tickets: 3 imported", "CORVID-11.json: its env"],
    );

    project.write(&file, whole)?;
    assert_says(&qarail(&project, "import")?.1, &["Tickets: 1 imported"]);
    let read = call(&project, "READER", "get_issue", json!({"key": "CORVID-11"})).await;
    assert_eq!(read.unwrap_err().code(), Code::Denied);
    Ok(())
}
