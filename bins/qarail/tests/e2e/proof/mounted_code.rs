//! Replays of code that is mounted instead of built, with a defect that shows only under a fixture,
//! a flag and a clock.

use anyhow::Result;
use qarail_testkit::{Server, shop};
use serde_json::{Value, json};

use super::agents::Agents;
use crate::{assert_mentions, docker};

/// Answers with its flags, and with a constant that it reads only as it starts.
const APP: &str = r#"
import http.server, json, os
ANSWER = "wrong"

class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        switches = open(os.environ["QARAIL_FLAGS_FILE"]).read()
        is_set = "rare" in switches and "2031-" in switches and os.path.exists("/tmp/seeded")
        self.wfile.write(json.dumps({"answer": ANSWER if is_set else "right"}).encode())

http.server.HTTPServer(("", 8000), Handler).serve_forever()
"#;

#[tokio::test]
async fn a_later_run_replays_under_the_same_fixture_flags_and_clock() -> Result<()> {
    let (agents, ticket) = project_with_ticket().await?;
    let env = agents.client("API", Server::Env).await?;
    env.call("tear_down", json!({})).await?;
    agents.qarail(&["run", "new"])?;
    let red = agents.replay_by_hand(&[&ticket])?;
    assert_eq!(red.exit_code, Some(1), "{}", red.output);

    commit_fix(&agents, &ticket).await?;
    env.call("spin_up", json!({})).await?;
    assert_eq!(env.call("http_request", request()).await?["outcome"], "passes");
    let green = agents.replay_by_hand(&[&ticket])?;
    assert_eq!(green.exit_code, Some(0), "{}", green.output);
    assert_eq!(agents.ledger("replay").await?.len(), 2);
    Ok(())
}

#[tokio::test]
async fn after_a_squash_only_the_default_branch_counts() -> Result<()> {
    let (agents, ticket) = project_with_ticket().await?;
    agents.replay(&ticket, "fails").await?;
    commit_fix(&agents, &ticket).await?;
    agents.replay(&ticket, "passes").await?;

    agents.switch("main").await?;
    agents.git(&["merge", "--quiet", "--squash", "fix/answer"])?;
    agents.git(&["commit", "--quiet", "--message", "Squash"])?;
    agents.git(&["revert", "--no-edit", "HEAD"])?;
    let verifier = agents.client("VERIFIER", Server::Tracker).await?;
    let resolve = json!({"key": ticket, "status": "resolved"});
    assert_mentions(&verifier.refusal("denied", "transition", resolve).await?, "head of `main`");

    // The operator may still resolve it.
    agents.qarail(&["ticket", "move", &ticket, "resolved"])?;
    assert_mentions(&agents.qarail(&["ticket", "show", &ticket])?, "not verified");
    Ok(())
}

#[tokio::test]
async fn a_check_whose_fixture_is_gone_cannot_be_replayed() -> Result<()> {
    let (agents, ticket) = project_with_ticket().await?;
    agents.write("qarail.yaml", "")?;

    let replay = agents.replay_by_hand(&[&ticket])?;
    assert_eq!(replay.exit_code, Some(2), "{}", replay.output);
    assert_mentions(&replay.output, "no fixture `demo`");
    assert_eq!(agents.ledger("replay").await?, Vec::<Value>::new());
    Ok(())
}

/// The running application, and the key of a ticket for its wrong answer.
async fn project_with_ticket() -> Result<(Agents, String)> {
    let docker = docker()?;
    let mounted = json!({"volumes": ["./api:/app:ro"], "ports": ["8000"]});
    let compose = json!({"services": {"api": docker.service("python /app/app.py", mounted)}});
    let fixtures = json!({"demo": {"service": "api", "command": ["touch", "/tmp/seeded"]}});
    let agents = Agents::new(docker.project(compose, json!({"fixtures": fixtures}))?);
    agents.write("api/app.py", APP)?;
    agents.publish()?;

    let env = agents.client("API", Server::Env).await?;
    env.call("spin_up", json!({})).await?;
    env.call("seed", json!({"fixture": "demo"})).await?;
    env.call("set_flag", json!({"key": "rare", "value": true})).await?;
    env.call("set_clock", json!({"iso_timestamp": "2031-01-01T00:00:00Z"})).await?;
    let check = env.call("http_request", request()).await?;
    let ticket = agents.file(&shop::defect("shipping-per-item")?, &check["uri"]).await?;
    Ok((agents, ticket))
}

fn request() -> Value {
    json!({"method": "GET", "path": "/", "expect": {"json": {"/answer": "right"}}})
}

async fn commit_fix(agents: &Agents, ticket: &str) -> Result<()> {
    agents.branch("fix/answer", "main", ticket).await?;
    agents.commit_edit("api/app.py", r#""wrong""#, r#""right""#).await?;
    Ok(())
}
