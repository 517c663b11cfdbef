//! `qarail explore`, and the tool.

mod bad_servers;
mod findings;
mod formats;
mod notes;
mod ownership;
mod rails;

use anyhow::Result;
use axum::Router;
use qarail_testkit::{Client, Scratch};
use serde_json::Value;

use self::notes::{Defect, Notes, TOKENS};

/// Serves `app` until the test ends, and returns its address.
async fn serve(app: Router) -> Result<String> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);
    tokio::spawn(axum::serve(listener, app).into_future());
    Ok(url)
}

/// A project whose target is the application for notes.
struct Setup {
    scratch: Scratch,
    notes: Notes,
}

impl Setup {
    async fn new(defect: Option<Defect>) -> Result<Self> {
        let notes = Notes::start(defect).await?;
        let scratch = Scratch::with_config(&format!(
            "target:\n  environment: {{api_url: '{}', allow_writes: true}}\n  auth: {{mode: token, roles: \
             {{alice: {{token_env: ALICE_TOKEN}}, bob: {{token_env: BOB_TOKEN}}}}}}",
            notes.url
        ))?;
        Ok(Self { scratch, notes })
    }

    async fn client(&self, agent: &str, program: &str) -> Result<Client> {
        self.scratch.server(program).agent(agent).envs(TOKENS).start().await
    }

    async fn explorer(&self, agent: &str) -> Result<Client> {
        self.client(agent, env!("CARGO_BIN_EXE_qarail-contract-mcp")).await
    }
}

struct Printed {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Printed {
    fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

async fn qarail(scratch: &Scratch, arguments: &[&str]) -> Result<Printed> {
    let mut command = tokio::process::Command::from(scratch.command(env!("CARGO_BIN_EXE_qarail")));
    let output = command.envs(TOKENS).args(arguments).output().await?;
    Ok(Printed {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout)?,
        stderr: String::from_utf8(output.stderr)?,
    })
}

/// Each finding as `kind METHOD /path`.
fn findings(explored: &Value) -> Vec<String> {
    let line = |it: &Value| {
        format!("{} {}", it["kind"].as_str().unwrap(), it["endpoint"].as_str().unwrap())
    };
    explored["findings"].as_array().unwrap().iter().map(line).collect()
}
