//! `qarail report`. The page itself is tested in a browser, by `cargo xtask e2e report`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use insta::assert_snapshot;
use pulldown_cmark::{Event, Options, Parser, Tag};
use qarail_proof::{Replay, Revision, Tally};
use qarail_store::Origin;
use qarail_testkit::{FrozenStore, Release, Scratch};
use regex::Regex;
use serde_json::{Value, json};

use crate::project::{assert_says, call, qarail};

fn project() -> Result<Scratch> {
    let scratch = Scratch::with_config("target: {name: library}")?;
    scratch.publish()?;
    Ok(scratch)
}

/// A project whose external target says that loans are due once the flag is set.
async fn project_with_a_target() -> Result<(Scratch, Arc<AtomicBool>)> {
    let is_fixed = Arc::new(AtomicBool::new(false));
    let state = Arc::clone(&is_fixed);
    let app = axum::Router::new()
        .fallback(async move || axum::Json(json!({"due": state.load(Ordering::SeqCst)})));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let address = listener.local_addr()?;
    tokio::spawn(axum::serve(listener, app).into_future());
    let config = format!(
        "thresholds: {{flake_runs: 2}}\ntarget: {{name: library, environment: {{api_url: 'http://{address}'}}}}"
    );
    let project = Scratch::with_config(&config)?;
    project.publish()?;
    Ok((project, is_fixed))
}

/// Records a finding with a log as its evidence, and files it. `more` adds to the ticket.
async fn file(project: &Scratch, title: &str, log: &str, mut more: Value) -> Result<Value> {
    let artifact = json!({"name": format!("{}.log", log.len()), "content": log});
    let uri = &call(project, "SOLO", "put_artifact", artifact).await?["uri"];
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9, "title": title,
        "summary": log, "evidence": [{"type": "log", "uri": uri, "note": title}],
        "location": {"paths": [format!("src/{}.py", log.len())]}, "reproduction": {"steps": [log]},
    });
    let envelope = call(project, "SOLO", "emit_envelope", finding).await?;
    (more["title"], more["body"]) = (json!(title), json!(log));
    more["envelope_id"] = envelope["envelope_id"].clone();
    Ok(call(project, "SOLO", "create_issue", more).await?)
}

async fn fix(project: &Scratch, branch: &str, ticket: &str, path: &str) -> Result<Value> {
    let start = json!({"name": branch, "ticket": ticket, "from_ref": "main"});
    call(project, "SOLO", "create_branch", start).await?;
    call(project, "SOLO", "write_file", json!({"path": path, "content": "fixed\n"})).await?;
    Ok(call(project, "SOLO", "commit", json!({"message": "Mend it"})).await?)
}

/// Adds entries to `run` as calls of their own. Each is `[tool, kind, detail]`.
async fn append(project: &Scratch, run: &str, entries: Value) -> Result<()> {
    let mut transaction = project.store().write().await?;
    for (index, entry) in entries.as_array().unwrap().iter().enumerate() {
        let tool = entry[0].as_str().unwrap().to_owned().leak();
        let origin = Origin::new(run.parse()?, "API".parse()?, tool, format!("{run}-{index}"));
        let event = serde_json::from_value(json!({"kind": entry[1], "detail": entry[2]}))?;
        transaction.append(&origin, &event).await?;
    }
    Ok(transaction.commit().await?)
}

/// A defect that is found, fixed and proposed; a security finding that is fixed in private; and a
/// run with the entries that would need Docker, a forge or a hosted tracker.
async fn busy_project() -> Result<Scratch> {
    let (project, is_fixed) = project_with_a_target().await?;
    let solo = async |tool, arguments| call(&project, "SOLO", tool, arguments).await;

    let request = json!({"method": "GET", "path": "/loans", "expect": {"json": {"/due": true}}});
    let check = solo("http_request", request).await?["uri"].clone();
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "critical", "confidence": 0.9,
        "title": "Loans never end", "summary": "No loan is `due`.",
        "location": {"endpoint": "GET /loans"}, "evidence": [{"type": "test_output", "uri": check}],
    });
    let id = solo("emit_envelope", finding).await?["envelope_id"].clone();
    solo("create_issue", json!({"title": "Loans", "body": "Steps", "envelope_id": id})).await?;
    solo("replay", json!({"ticket": "QA-1", "runs": 2})).await?;
    fix(&project, "fix/loans", "QA-1", "loans.py").await?;
    is_fixed.store(true, Ordering::SeqCst);
    solo("replay", json!({"ticket": "QA-1", "runs": 2})).await?;
    solo("push", json!({})).await?;
    solo("open_pr", json!({"title": "End loans", "body": "They end.", "ticket": "QA-1"})).await?;
    solo("transition", json!({"key": "QA-1", "status": "resolved"})).await?;
    solo("delete_file", json!({"path": "absent"})).await.unwrap_err();
    call(&project, "READER", "comment", json!({"key": "QA-1", "body": "Hm"})).await.unwrap_err();

    qarail(&project, "run new security")?;
    file(&project, "Books lack an author", "author: null", json!({})).await?;
    solo("http_request", json!({"method": "GET", "path": "/roster"})).await?;
    solo("put_artifact", json!({"name": "big", "content": "a".repeat(9 << 20)})).await.unwrap_err();
    let secret = json!({"security_relevant": true});
    file(&project, "Members can be listed", "password hashes", secret).await?;
    solo("link", json!({"key": "SEC-3", "to": "QA-2"})).await?;
    solo("comment", json!({"key": "QA-2", "body": "See SEC-3."})).await.unwrap_err();
    solo("comment", json!({"key": "QA-2", "body": "Only old books.\nFrom 1900."})).await?;
    qarail(&project, "task new Mend --ticket SEC-3")?;
    qarail(&project, "task new Tidy")?;
    fix(&project, "fix/hide-roster", "SEC-3", "roster.py").await?;
    solo("push", json!({})).await.unwrap_err();

    let sha = "1234567890".repeat(4);
    let entries = json!([
        ["spin_up", "env", {"action": "spin_up", "services": ["api", "db"], "problem": "`db` exited"}],
        ["seed", "env", {"action": "seed", "fixture": "small", "rows": {"books": 3}}],
        ["reset", "env", {"action": "reset", "fixture": null, "flags": {}, "clock": null}],
        ["set_flag", "env", {"action": "set_flag", "key": "beta", "value": ["a", {"b": 1}]}],
        ["set_flag", "env", {"action": "set_flag", "key": "theme", "value": "dark"}],
        ["set_clock", "env", {"action": "set_clock", "clock": "real"}],
        ["impersonate", "env", {"action": "impersonate", "role": "admin", "email": null}],
        ["tear_down", "env", {"action": "tear_down", "removed": []}],
        ["generate_contract_test", "contract_test", {"endpoint": "GET /books", "path": "a", "uri": "b"}],
        ["import", "envelope", {"action": "imported", "envelope_id": id}],
        ["import", "ticket", {"action": "imported", "key": "OLD-7", "envelope_id": id, "restricted": false}],
        ["create_issue", "filing", {"action": "sending", "filing": "f1", "project": "QA"}],
        ["create_issue", "filing", {"action": "in_doubt", "filing": "f1"}],
        ["create_issue", "filing", {"action": "void", "filing": "f1"}],
        ["create_issue", "dry_run", {"action": "duplicate", "key": "QA-1", "envelope_id": id, "occurrences": 2}],
        ["comment", "dry_run", {"action": "comment", "key": "QA-9001", "comment": "Hm"}],
        ["push", "dry_run", {"action": "push", "branch": "fix/a", "sha": sha, "remote": "origin"}],
        ["switch_branch", "vcs", {"action": "switch_branch", "branch": "fix/a"}],
        ["delete_file", "vcs", {"action": "delete_file", "path": "old.py", "branch": "fix/a"}],
        ["open_pr", "vcs", {
            "action": "open_pr", "branch": "fix/a", "head": sha, "base": "main", "ticket": "QA-2",
            "number": 4, "url": "https://forge.test/pull/4", "opened": true, "existing": false,
            "verified": false, "proof": "",
        }],
        ["escalate_to_ceo", "escalation", {
            "action": "escalate_to_ceo", "task": "T-2", "status": "blocked", "holder": null,
            "reason": "Who decides?",
        }],
    ]);
    append(&project, "elsewhere", entries).await?;
    Ok(project)
}

/// The report without its style sheet. What differs from one test run to the next is replaced.
fn stable_report(project: &Scratch, options: &str) -> Result<String> {
    let (code, mut report) = qarail(project, &format!("report {options}"))?;
    assert_eq!(code, 0, "{report}");
    for (pattern, stand_in) in [
        (r"(?s)<style>.*</style>", "<style/>"),
        (r"(on|from .* to) [0-9-]+ [0-9:]+ UTC", "WHEN"),
        (r"\d{4}-\d\d-\d\d", "DAY"),
        (r"\d\d:\d\d(:\d\d)?", "TIME"),
        (r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "ID"),
        (r"\b[0-9a-f]{40}\b", "COMMIT"),
        (r"code at [0-9a-f]{10}", "code at SHORT"),
        (r"([`>])[0-9a-f]{7}([`<])", "${1}SHORT${2}"),
    ] {
        report = Regex::new(pattern)?.replace_all(&report, stand_in).into_owned();
    }
    Ok(report)
}

#[tokio::test]
async fn the_whole_report_of_a_busy_project() -> Result<()> {
    let project = busy_project().await?;
    assert_snapshot!("busy", stable_report(&project, "--format markdown")?);
    assert_snapshot!("busy_restricted", stable_report(&project, "--include-restricted")?);
    assert_snapshot!("busy_html", stable_report(&project, "--format html")?);
    let restricted_html = stable_report(&project, "--format html --include-restricted")?;
    assert_snapshot!("busy_restricted_html", restricted_html);
    Ok(())
}

#[tokio::test]
async fn the_whole_report_of_the_first_releases_store() -> Result<()> {
    let frozen = FrozenStore::open(Release::First).await?;
    let project = frozen.scratch();
    assert_snapshot!("release_1", qarail(project, "report")?.1);
    assert_snapshot!("release_1_restricted", qarail(project, "report --include-restricted")?.1);
    assert_snapshot!("release_1_html", stable_report(project, "--format html")?);
    Ok(())
}

#[tokio::test]
async fn it_tells_of_findings_tickets_proposals_and_refusals_run_by_run() -> Result<()> {
    let project = project()?;
    assert_says(&qarail(&project, "report")?.1, &["Nothing has been recorded.", "- Findings: 0"]);
    file(&project, "Books lack an author", "author: null", json!({})).await?;
    file(&project, "Loans never end", "due: never ever", json!({})).await?;
    call(&project, "READER", "comment", json!({"key": "QA-1", "body": "Hm"})).await.unwrap_err();

    qarail(&project, "run new later")?;
    fix(&project, "fix/author", "QA-1", "books.py").await?;
    call(&project, "SOLO", "push", json!({})).await?;
    let proposal = json!({"title": "Send the author", "body": "It was null.", "ticket": "QA-1"});
    call(&project, "SOLO", "open_pr", proposal).await?;
    project.write("qarail.yaml", "thresholds: {max_findings_per_agent_run: 0}")?;
    file(&project, "One too many", "cap", json!({})).await.unwrap_err();

    let (_, all) = qarail(&project, "report")?;
    assert_says(
        &all,
        &["2 runs", "- Findings: 2\n- Tickets: 2\n- Pull requests: 1\n- Escalations: 1"],
    );
    assert_says(&all, &["```text\nauthor: null\n```", "`fix/author` into `main`", "cap reached"]);
    assert_says(
        &all,
        &["### READER", "Was denied `comment`", "Wrote `books.py`", "Filed QA-2 for"],
    );

    let (_, later) = qarail(&project, "report --run later")?;
    assert_says(&later, &["- Findings: 1\n- Tickets: 1", "### Books lack an author"]);
    assert!(!later.contains("Loans") && !later.contains("READER"), "{later}");
    assert_eq!(qarail(&project, "report --run never")?.0, 2);
    Ok(())
}

#[tokio::test]
async fn only_replays_prove_a_fix_and_no_upload_passes_for_a_check() -> Result<()> {
    let (project, is_fixed) = project_with_a_target().await?;
    let solo = async |tool, arguments| call(&project, "SOLO", tool, arguments).await;
    let says = |phrases: &[&str]| {
        qarail(&project, "report").map(|(_, report)| assert_says(&report, phrases))
    };

    let request = json!({"method": "GET", "path": "/loans", "expect": {"json": {"/due": true}}});
    let check = solo("http_request", request).await?["uri"].clone();
    let content = solo("get_artifact", json!({"uri": check})).await?["content"].clone();
    let copy = solo("put_artifact", json!({"name": "copy.json", "content": content})).await?;
    let finding = json!({
        "domain": "api", "class": "bug", "severity": "major", "confidence": 0.9,
        "title": "Loans never end", "summary": "None is due.",
        "evidence": [{"type": "test_output", "uri": check}, {"type": "test_output", "uri": copy["uri"]}],
    });
    let id = solo("emit_envelope", finding).await?["envelope_id"].clone();
    solo("create_issue", json!({"title": "Loans", "body": "Steps", "envelope_id": id})).await?;
    says(&["check fails", "`/due`: expected true, got false", "`copy.json` from an agent"])?;

    let replay = async |fixed| {
        is_fixed.store(fixed, Ordering::SeqCst);
        solo("replay", json!({"ticket": "QA-1", "runs": 2})).await
    };
    replay(false).await?;
    says(&["[reproduced", "Failed 2 of 2 runs on the target: `/due`"])?;
    replay(true).await?;
    solo("transition", json!({"key": "QA-1", "status": "resolved"})).await?;
    says(&["[review", r"[red\]** Failed", "Passed 2 of 2"])?;
    replay(false).await?;
    says(&["[fails again"])?;
    solo("comment", json!({"key": "QA-1", "body": "It is back."})).await?;
    says(&["[fails again"])?;
    solo("transition", json!({"key": "QA-1", "status": "open"})).await?;
    says(&["[fails again"])
}

#[tokio::test]
async fn a_pass_of_release_1_shows_as_proven_only_with_a_red_on_the_default_branch() -> Result<()> {
    let project = project()?;
    let ticket = file(&project, "Loans never end", "due: never", json!({})).await?;
    for (digit, failures, is_baseline, said) in [
        ("1", 1, false, "[reproduced"),
        ("2", 0, false, "[not verified"),
        ("3", 1, true, r"[red\]** Failed 1 of 1 runs at `3333333`"),
        ("2", 0, false, "[fix proven"),
    ] {
        let mut tally = Tally::new("artifact://default/check.json", "GET /loans");
        tally.runs = 1;
        tally.failures = failures;
        let revision = Revision::builder()
            .commit(serde_json::from_value(digit.repeat(40).into())?)
            .tree(digit)
            .is_baseline(is_baseline);
        let replay = Replay::builder()
            .at(qarail_store::now())
            .agent("SOLO")
            .pinned("same")
            .checks(vec![tally]);
        let mut transaction = project.store().write().await?;
        let id = ticket["envelope_id"].as_str().unwrap();
        transaction.add_replay(id, &replay.revision(revision.build()).build()).await?;
        transaction.commit().await?;
        assert_says(&qarail(&project, "report")?.1, &[said]);
    }
    Ok(())
}

#[tokio::test]
async fn a_restricted_finding_leaves_no_trace_unless_it_is_asked_for() -> Result<()> {
    let project = project()?;
    file(&project, "Books lack an author", "author: null", json!({})).await?;
    call(&project, "SOLO", "put_artifact", json!({"name": "exploit.txt", "content": "id=2"}))
        .await?;
    // Only its ticket says that this one is restricted.
    let secret = json!({"security_relevant": true});
    let ticket = file(&project, "Members can be listed", "password hashes", secret).await?;
    call(&project, "SOLO", "link", json!({"key": "SEC-2", "to": "QA-1"})).await?;
    let hint = json!({"key": "QA-1", "body": "Also, members can be LISTED."});
    call(&project, "SOLO", "comment", hint).await?;

    qarail(&project, "run new later")?;
    qarail(&project, "task new Mend --ticket SEC-2")?;
    let write = |path| json!({"path": path, "content": ""});
    call(&project, "FIXER", "write_file", write("src/15.py")).await.unwrap_err();
    call(&project, "READER", "get_issue", json!({"key": "SEC-2"})).await.unwrap_err();
    let commit = fix(&project, "fix/hide-roster", "SEC-2", "roster.py").await?;
    call(&project, "SOLO", "write_file", write("vault/.env")).await.unwrap_err();
    call(&project, "SOLO", "push", json!({})).await.unwrap_err();
    fix(&project, "fix/author", "QA-1", "books.py").await?;

    let id = ticket["envelope_id"].as_str().unwrap();
    let sha = commit["sha"].as_str().unwrap();
    let traces = [
        "Members",
        "LISTED",
        "hashes",
        "SEC-2",
        "exploit",
        "15.log",
        "15.py",
        "roster",
        "vault",
        "disclose",
        "T-1",
        &sha[..7],
    ];
    for format in ["markdown", "html"] {
        assert_says(
            &qarail(&project, &format!("report --format {format} --include-restricted"))?.1,
            &traces,
        );
        for scope in ["", " --run later", " --run default"] {
            let (_, report) = qarail(&project, &format!("report --format {format}{scope}"))?;
            assert_says(&report, &["Books lack an author", "author: null"]);
            let leaked: Vec<_> =
                traces.iter().chain([&id]).filter(|trace| report.contains(**trace)).collect();
            assert!(leaked.is_empty(), "{leaked:?} in:\n{report}");
        }
    }
    assert_says(
        &qarail(&project, "report")?.1,
        &["Wrote `books.py`", "Stored `artifact://default/12.log`"],
    );
    Ok(())
}

#[tokio::test]
async fn the_failure_of_an_unknown_tool_is_hidden_where_it_may_have_been_a_probe() -> Result<()> {
    let project = project()?;
    let failure =
        |reason| json!([["explore", "tool_error", {"error": "timeout", "reason": reason}]]);
    append(&project, "harmless", failure("gave up on /books")).await?;
    append(&project, "default", failure("gave up on /roster")).await?;
    let secret = json!({"security_relevant": true});
    file(&project, "Members can be listed", "password hashes", secret).await?;

    let (_, public) = qarail(&project, "report")?;
    assert_says(&public, &["`explore` failed: gave up on /books"]);
    assert!(!public.contains("/roster"), "{public}");

    let (_, whole) = qarail(&project, "report --include-restricted")?;
    assert_says(&whole, &["`explore` failed: gave up on /roster"]);
    Ok(())
}

#[tokio::test]
async fn an_entry_from_a_later_release_is_treated_as_restricted() -> Result<()> {
    let project = project()?;
    let entries = json!([
        ["seed", "env", {"action": "seed", "fixture": "small", "rows": {}}],
        ["impersonate", "env", {"action": "impersonate", "role": "admin", "email": null}],
        ["explore", "exploration", {"reached": "/roster"}],
    ]);
    append(&project, "default", entries).await?;

    let (_, public) = qarail(&project, "report")?;
    assert_says(&public, &["Loaded the fixture `small`"]);
    assert!(!public.contains("/roster"), "{public}");
    assert!(!public.contains("admin"), "{public}");

    let (_, whole) = qarail(&project, "report --include-restricted")?;
    assert_says(&whole, &["Logged in as `admin`", r#"`explore` `{"reached":"/roster"}`"#]);
    Ok(())
}

#[tokio::test]
async fn an_agents_text_never_becomes_markdown() -> Result<()> {
    let project = project()?;
    let title = "<b>x</b> [a](b) ![c](d) *e* _f_ ~~g~~ &amp; @pat #12 http://h.test #";
    file(&project, title, "````\n# h\n<hr>\n\n> q\n`a``b` \u{1b}[2J\u{202e}", json!({})).await?;
    for (index, start) in ["1. a", "- - -", "+ b", "> c", "[a]: b", "`` <i> `"].iter().enumerate() {
        file(&project, start, &format!("{start}{}", ".".repeat(50 + 10 * index)), json!({}))
            .await?;
    }
    let (_, report) = qarail(&project, "report")?;
    assert!(!report.contains(['\u{1b}', '\u{202e}']) && !report.contains("@pat"));
    assert!(!report.contains("#12"));

    let mut text = String::new();
    let mut headings = 0;
    let mut depth = 0;
    for event in Parser::new_ext(&report, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Text(part) => text += &part,
            Event::Start(Tag::Heading { level, .. }) => headings += usize::from(level as u8 == 1),
            Event::Start(Tag::List(None)) if depth == 0 => depth += 1,
            Event::End(pulldown_cmark::TagEnd::List(_)) => depth -= 1,
            Event::Start(Tag::Paragraph | Tag::Item | Tag::Strong | Tag::CodeBlock(_))
            | Event::Code(_)
            | Event::End(_) => {}
            other => panic!("{other:?} in:\n{report}"),
        }
    }
    assert_eq!(headings, 1);
    assert_says(&text.replace('\u{2060}', ""), &[title, "````\n# h\n<hr>"]);
    Ok(())
}

#[tokio::test]
async fn an_escalation_that_speaks_of_a_security_finding_is_left_out() -> Result<()> {
    let project = project()?;
    let escalation = json!({
        "action": "escalate_to_ceo", "task": "T-1", "status": "blocked", "holder": null,
        "reason": "It waits for the security finding in the checkout",
    });
    append(&project, "default", json!([["escalate_to_ceo", "escalation", escalation]])).await?;
    assert_lacks!(qarail(&project, "report")?.1, "security finding");
    assert_contains!(qarail(&project, "report --include-restricted")?.1, "security finding");
    Ok(())
}
