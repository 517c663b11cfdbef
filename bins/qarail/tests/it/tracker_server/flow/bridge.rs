//! The bridge, against a fake orchestrator on loopback.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use anyhow::Result;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::routing::post;
use qarail_testkit::{Client, Scratch, check_declarations};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::assert_whole;
use crate::tracker_server::SERVER;

const AGENT: &str = "7d0c8f52-3b1e-4c7a-9f10-2a6b5e4d3c21";

/// Keeps what it is sent, and gives the answer that it was last told to. With none it hangs.
#[derive(Default)]
struct Fake {
    requests: Vec<(String, HeaderMap, Value)>,
    answer: Option<(u16, String)>,
}

struct Rig {
    scratch: Scratch,
    url: String,
    fake: Arc<Mutex<Fake>>,
}

async fn answer(
    State(fake): State<Arc<Mutex<Fake>>>,
    uri: Uri,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, String) {
    fake.lock().unwrap().requests.push((uri.to_string(), headers, body.parse().unwrap()));
    let answer = fake.lock().unwrap().answer.clone();
    let Some((status, body)) = answer else { return std::future::pending().await };
    (status.try_into().unwrap(), body)
}

impl Rig {
    async fn new() -> Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await?;
        let url = format!("http://{}/", listener.local_addr()?);
        let fake = Arc::default();
        let router = axum::Router::new().fallback(post(answer)).with_state(Arc::clone(&fake));
        tokio::spawn(axum::serve(listener, router).into_future());
        let rig = Self { scratch: Scratch::empty()?.on_sqlite(), url, fake };
        rig.answer(200, json!({"status": "idle", "error": null, "extra": [1]}));
        Ok(rig)
    }

    fn answer(&self, status: u16, body: impl ToString) {
        self.fake.lock().unwrap().answer = Some((status, body.to_string()));
    }

    fn requests(&self) -> Vec<(String, HeaderMap, Value)> {
        std::mem::take(&mut self.fake.lock().unwrap().requests)
    }

    fn variables(&self, role: &str, manifest: impl AsRef<[u8]>) -> Result<Vec<(&str, String)>> {
        let path = self.scratch.home().join("manifest.json");
        std::fs::write(&path, manifest)?;
        Ok(vec![
            ("ROBOCO_ORCHESTRATOR_URL", self.url.clone()),
            ("ROBOCO_AGENT_ID", AGENT.to_owned()),
            ("ROBOCO_AGENT_ROLE", role.to_owned()),
            ("ROBOCO_FLOW_VERB_SLOW_TIMEOUT_SECONDS", "900.0".to_owned()),
            ("ROBOCO_TOOL_MANIFEST_PATH", path.display().to_string()),
        ])
    }

    async fn start(&self, role: &str, verbs: Value) -> Result<Client> {
        let variables =
            self.variables(role, json!({"flow_tools": verbs, "team": 1}).to_string())?;
        self.scratch.server(SERVER).envs(variables).start().await
    }
}

#[tokio::test]
async fn every_verb_is_one_post_and_nothing_is_kept() -> Result<()> {
    let rig = Rig::new().await?;
    let task = |mut more: Value| {
        more["task_id"] = "7".into();
        more
    };
    let none = json!({});
    let id = task(json!({}));
    let notes = task(json!({"notes": "é"}));
    let reason = task(json!({"reason": "Why"}));
    let part = json!({"parent_task_id": "7", "title": "T", "description": "D"});
    let body = json!({"assigned_to": "be-dev-1", "team": "backend", "task_type": "code", "nature": "technical"});
    let mut nested = part.clone();
    let mut flat = part;
    flat.as_object_mut().unwrap().extend(body.as_object().unwrap().clone());
    nested["body"] = body;

    let same = |verb, arguments: &Value| (verb, arguments.clone(), arguments.clone());
    let mut correlation_ids = HashSet::new();
    for (role, route, calls) in [
        (
            "developer",
            "developer",
            vec![
                same("give_me_work", &none),
                same("open_pr", &id),
                same("i_am_blocked", &reason),
                same("unclaim", &id),
                same("resume", &id),
                same("i_am_idle", &none),
                ("i_will_work_on", id.clone(), task(json!({"plan": null}))),
                ("i_am_done", id.clone(), task(json!({"notes": ""}))),
            ],
        ),
        (
            "qa",
            "qa",
            vec![
                same("claim_review", &id),
                same("pass", &notes),
                same("fail", &task(json!({"issues": ["a"]}))),
            ],
        ),
        (
            "documenter",
            "documenter",
            vec![
                same("claim_doc_task", &id),
                same("i_documented", &task(json!({"notes": "n", "files": ["f"]}))),
            ],
        ),
        (
            "cell_pm",
            "cell_pm",
            vec![
                same("i_will_plan", &task(json!({"plan": "p"}))),
                same("submit_up", &notes),
                same("complete", &notes),
                same("escalate_up", &reason),
                ("delegate", nested, flat),
                ("unblock", notes.clone(), task(json!({"restore": true}))),
            ],
        ),
        ("main_pm", "main_pm", vec![same("triage_all", &none)]),
        ("product_owner", "board", vec![same("escalate_to_ceo", &reason)]),
        ("head_marketing", "board", vec![same("triage", &none)]),
    ] {
        let client = rig.start(role, calls.iter().map(|call| call.0).collect()).await?;
        check_declarations(&client.tools())?;
        assert_eq!(client.tools().len(), calls.len());
        for (verb, arguments, expected) in calls {
            let reply = client.call(verb, arguments).await?;
            let [(path, headers, body)] = &rig.requests()[..] else { panic!("not one request") };
            assert_eq!((path, body), (&format!("/api/v2/flow/{route}/{verb}"), &expected));
            assert_eq!([&headers["x-agent-id"], &headers["x-agent-role"]], [AGENT, role]);
            assert_eq!(reply["correlation_id"], headers["x-correlation-id"].to_str()?);
            assert_eq!(reply["extra"], json!([1]));
            correlation_ids.insert(reply["correlation_id"].clone());
        }
    }
    assert_eq!(correlation_ids.len(), 22);
    assert_eq!(rig.scratch.root().read_dir()?.count(), 0);
    Ok(())
}

#[tokio::test]
async fn the_manifest_is_the_policy_within_the_role() -> Result<()> {
    let rig = Rig::new().await?;
    let qa = rig.start("qa", json!(["pass_review", "fail", "delegate", "dance", 7])).await?;
    assert_eq!(qa.tool_names(), ["pass", "fail"]);
    assert_lacks!(qa.instructions(), "READER");
    assert!(qa.prompts().await?.is_empty(), "they are about tools that a bridge lacks");
    assert_whole(&qa.refusal("denied", "claim_review", json!({"task_id": "7"})).await?);
    qa.refusal("not_found", "put_artifact", json!({"name": "a", "content": "a"})).await?;
    assert!(rig.start("qa", json!([])).await?.tools().is_empty());

    let pm = rig.start("cell_pm", json!(["delegate"])).await?;
    let required = &pm.tools()[0]["inputSchema"]["properties"]["body"]["required"];
    assert_eq!(*required, json!(["assigned_to", "team", "task_type"]));
    let part =
        |body| json!({"parent_task_id": "7", "title": "T", "description": "D", "body": body});
    let lacking =
        pm.refusal("invalid_argument", "delegate", part(json!({"team": "backend"}))).await?;
    assert_eq!(lacking["missing"], json!(["body.assigned_to", "body.task_type"]));
    let body = json!({"assigned_to": "a", "team": "b", "task_type": "c", "title": "Other"});
    pm.refusal("invalid_argument", "delegate", part(body)).await?;
    assert!(rig.requests().is_empty());
    assert_eq!(rig.scratch.root().read_dir()?.count(), 0);

    rig.scratch.write("qarail.yaml", "flow: {prefix: api/v1/flow/}")?;
    let variables = rig.variables(" QA", "\u{feff}{\"flow_tools\": [\"give_me_work\"]}\r\n")?;
    let launch =
        rig.scratch.server(SERVER).envs(variables).envs([("ROBOCO_AGENT_TOKEN", "signed-1")]);
    let in_project = launch.start().await?;
    assert_contains!(in_project.tool_names(), &"search");
    in_project.call("give_me_work", json!({})).await?;
    let (path, headers, _) = rig.requests().remove(0);
    assert_eq!(
        (&*path, headers["x-agent-token"].to_str()?),
        ("/api/v1/flow/qa/give_me_work", "signed-1")
    );
    Ok(())
}

#[tokio::test]
async fn editing_the_manifest_gives_a_running_bridge_no_verb() -> Result<()> {
    let rig = Rig::new().await?;
    let qa = rig.start("qa", json!(["give_me_work"])).await?;
    rig.variables("qa", r#"{"flow_tools": ["claim_review"]}"#)?;
    qa.refusal("denied", "claim_review", json!({"task_id": "7"})).await?;
    qa.call("give_me_work", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn it_does_not_start_without_a_manifest_or_an_identity() -> Result<()> {
    let rig = Rig::new().await?;
    let good = br#"{"flow_tools": []}"#.as_slice();
    let refused = |manifest: &[u8], change: Option<(&str, &str)>, arguments: &[&str], cause| {
        let mut command = rig.scratch.command(SERVER);
        let output =
            command.envs(rig.variables("qa", manifest)?).envs(change).args(arguments).output()?;
        let said = String::from_utf8(output.stderr)?;
        assert_eq!(output.status.code(), Some(1), "{said}");
        assert!(output.stdout.is_empty(), "{said}");
        assert_contains!(said, cause);
        anyhow::Ok(())
    };
    for manifest in [&b""[..], b"\xff\x00", b"[]", b"{}", br#"{"flow_tools": "pass"}"#] {
        refused(manifest, None, &[], "manifest.json")?;
    }
    refused(good, Some(("ROBOCO_TOOL_MANIFEST_PATH", "absent.json")), &[], "absent.json")?;
    for (name, value) in [
        ("ROBOCO_AGENT_ID", ""),
        ("ROBOCO_AGENT_ID", "a\nb"),
        ("ROBOCO_AGENT_ROLE", ""),
        ("ROBOCO_AGENT_ROLE", "../qa"),
        ("ROBOCO_ORCHESTRATOR_URL", "nowhere"),
        ("ROBOCO_FLOW_VERB_TIMEOUT_SECONDS", "soon"),
        ("ROBOCO_FLOW_VERB_TIMEOUT_SECONDS", "inf"),
    ] {
        refused(good, Some((name, value)), &[], name)?;
    }
    refused(good, None, &["--http", "127.0.0.1:0"], "one agent")
}

#[tokio::test]
async fn a_refusal_comes_through_whole() -> Result<()> {
    let rig = Rig::new().await?;
    let dev = rig.start("developer", json!(["i_am_done"])).await?;
    for code in ["tracing_gap", "sequence_held"] {
        let refusal = json!({
            "status": null, "task_id": null, "next": null, "evidence": {}, "error": code,
            "context_briefing": {"unread_a2a": ["Hello"]}, "correlation_id": "theirs",
            "current_state": "in_progress", "valid_next_verbs": ["open_pr"], "message": "Not yet",
            "remediate": "Call open_pr", "missing": ["NO_PR"], "field_hints": {"a": "b"},
        });
        rig.answer(200, &refusal);
        assert_eq!(dev.refusal(code, "i_am_done", json!({"task_id": "7"})).await?, refusal);
    }
    rig.answer(200, json!({"status": "idle", "error": ""}));
    assert!(dev.call("i_am_done", json!({"task_id": "7"})).await?["error"].is_null());
    rig.answer(200, json!({"error": "not_found", "message": null, "remediate": null}));
    assert_whole(&dev.refusal("not_found", "i_am_done", json!({"task_id": "7"})).await?);
    Ok(())
}

#[tokio::test]
async fn whatever_else_happens_gives_a_whole_reply_and_no_second_request() -> Result<()> {
    let mut rig = Rig::new().await?;
    rig.scratch.write("qarail.yaml", "flow: {timeout_s: 8}")?;
    let dev = rig.start("developer", json!(["give_me_work", "resume"])).await?;
    let resume = || json!({"task_id": "7"});
    let huge = format!(r#"{{"status": "{}"}}"#, "a".repeat(5 << 20));
    for (answer, code) in [
        (Some((502, "<html>Bad Gateway</html>")), "transport_error"),
        (Some((307, "")), "transport_error"),
        (Some((200, "[1]")), "transport_error"),
        (Some((200, "{}")), "transport_error"),
        (Some((200, r#"{"status": 5}"#)), "transport_error"),
        (Some((200, &huge)), "transport_error"),
        (
            Some((500, r#"{"error": {"code": "X", "message": "Broke", "details": {}}}"#)),
            "transport_error",
        ),
        (
            Some((409, r#"{"error": "ConflictError", "message": "Broke", "details": {}}"#)),
            "transport_error",
        ),
        (Some((403, r#"{"error": {"code": "X", "message": "Wrong role"}}"#)), "not_authorized"),
        (Some((404, r#"{"detail": "Not Found"}"#)), "not_authorized"),
        (Some((422, r#"{"detail": [{"loc": ["body", "task_id"]}], "body": {}}"#)), "invalid_state"),
        (None, "transport_error"),
    ] {
        rig.fake.lock().unwrap().answer = answer.map(|(status, body)| (status, body.to_owned()));
        let failure = dev.refusal(code, "resume", resume()).await?;
        assert_whole(&failure);
        let [(_, headers, _)] = &rig.requests()[..] else { panic!("not one request") };
        assert_eq!(failure["correlation_id"], headers["x-correlation-id"].to_str()?);
        if code == "transport_error" {
            assert!(failure["remediate"].as_str().unwrap().contains("`give_me_work`"), "{failure}");
        }
    }

    // Bound, so that it is nobody else's, and not listening.
    let closed = tokio::net::TcpSocket::new_v4()?;
    closed.bind("127.0.0.1:0".parse()?)?;
    rig.url = format!("http://{}", closed.local_addr()?);
    let dev = rig.start("developer", json!(["resume"])).await?;
    let failure = dev.refusal("transport_error", "resume", resume()).await?;
    assert_whole(&failure);
    assert_eq!(failure["outcome_unknown"], false);
    Ok(())
}
