//! The common path, called from Rust.
#![cfg(test)]

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use qarail_context::{Call, Caller, Code, Context, Effect, Options, Tool, ToolError, Toolset};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

const PASSWORD: &str = "s3cret-value";

/// Behaves
/// as asked.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Act {
    /// How.
    how: Option<How>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum How {
    /// Never ends.
    Hang,
    Panic,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Said {
    words: String,
}

impl fmt::Display for Said {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words)
    }
}

impl Tool for Act {
    const NAME: &str = "act";
    const EFFECT: Effect = Effect::Adds;
    type Output = Said;

    fn deadline(&self) -> Duration {
        Duration::from_millis(if matches!(self.how, Some(How::Hang)) { 3_000 } else { 60_000 })
    }

    async fn run(self, call: &Call) -> Result<Said, ToolError> {
        let _permit = call.permit(ControlEnvironment)?;
        let words = format!("it is {PASSWORD}");
        call.progress(&words);
        match self.how {
            Some(How::Hang) => std::future::pending().await,
            Some(How::Panic) => panic!("{words}"),
            None => {
                let event = EnvEvent::SetFlag { key: "words".to_owned(), value: json!(words) };
                call.record(Event::Env(event)).await?;
            }
        }
        Ok(Said { words })
    }
}

/// Runs the tool `Inner` as a step of its own call.
#[derive(Deserialize, JsonSchema)]
struct Outer {}

impl Tool for Outer {
    const NAME: &str = "outer";
    const EFFECT: Effect = Effect::Adds;
    type Output = Said;

    async fn run(self, call: &Call) -> Result<Said, ToolError> {
        call.run_tool(Inner {}).await
    }
}

/// Never ends, has a short deadline, and admits only an agent that may control the environment.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Inner {}

impl Tool for Inner {
    const NAME: &str = "inner";
    const EFFECT: Effect = Effect::Adds;
    type Output = Said;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        Duration::from_millis(50)
    }

    async fn run(self, _: &Call) -> Result<Said, ToolError> {
        std::future::pending().await
    }
}

fn open(agent: &str) -> (TempDir, Context) {
    let root = tempfile::tempdir().unwrap();
    let variables: qarail_config::Variables = [("DB_PASSWORD", PASSWORD)].into_iter().collect();
    let options = Options::builder().root(root.path()).agent(agent).variables(variables).build();
    (root, Context::open(options).unwrap())
}

async fn ledger(context: &Context) -> Vec<(String, Value)> {
    let run = context.run().await.unwrap();
    let entries = context.store().read().await.unwrap().ledger(&run, 0, 100).await.unwrap();
    entries.into_iter().map(|entry| (entry.kind, entry.detail)).collect()
}

/// A caller that keeps what it hears.
fn listener() -> (Caller, Arc<Mutex<Vec<String>>>) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let messages = Arc::clone(&heard);
    let keep = move |message: &str| messages.lock().unwrap().push(message.to_owned());
    (Caller::default().on_progress(keep), heard)
}

#[tokio::test]
async fn a_rust_caller_gets_the_ledger_and_redaction() {
    let (_root, context) = open("API");
    let (caller, heard) = listener();
    assert_eq!(
        context.call_for(caller, Act { how: None }).await.unwrap().words,
        "it is [redacted]"
    );
    assert_eq!(*heard.lock().unwrap(), ["it is [redacted]"]);
    assert_eq!(
        json!(ledger(&context).await),
        json!([["tool_call", {}], ["env", {"action": "set_flag", "key": "words", "value": "it is [redacted]"}]])
    );
}

#[tokio::test]
async fn a_rust_caller_gets_the_policy() {
    let (_root, context) = open("READER");
    let error = context.call(Act { how: None }).await.unwrap_err();
    assert_eq!((error.code(), error.rule()), (Code::Denied, Some("may_control_env")));
    assert_eq!(ledger(&context).await[1].0, "denial");
}

#[tokio::test]
async fn a_panic_is_an_internal_error_and_the_next_call_works() {
    let (_root, context) = open("API");
    let error = context.call(Act { how: Some(How::Panic) }).await.unwrap_err();
    assert_eq!(
        (error.code(), error.message()),
        (Code::Internal, "`act` panicked: it is [redacted]")
    );
    assert_eq!(ledger(&context).await[1].1["error"], "internal");
    context.call(Act { how: None }).await.unwrap();
}

#[tokio::test]
async fn a_call_ends_at_its_deadline_or_when_cancelled() {
    let (_root, context) = open("API");
    let late = context.call(Act { how: Some(How::Hang) }).await.unwrap_err();
    assert_eq!((late.code(), late.message()), (Code::Timeout, "`act` was stopped after 3s"));

    let token = CancellationToken::new();
    let caller = Caller::default().cancelled_by(token.clone()).on_progress(move |_| token.cancel());
    let cancelled = context.call_for(caller, Act { how: Some(How::Hang) }).await.unwrap_err();
    assert_eq!(cancelled.message(), "`act` was cancelled");
    assert_eq!(ledger(&context).await[3].0, "tool_error");
}

#[tokio::test]
async fn a_tool_that_another_runs_ends_at_its_own_deadline() {
    let (_root, context) = open("API");
    let error = context.call(Outer {}).await.unwrap_err();
    assert_eq!(error.code(), Code::Timeout);
    assert_eq!(error.message(), "`inner` was stopped after 50ms");
}

#[tokio::test]
async fn a_tool_that_another_runs_must_admit_the_agent() {
    let (_root, context) = open("READER");
    let error = context.call(Outer {}).await.unwrap_err();
    assert_eq!(error.rule(), Some("may_control_env"), "{error}");
}

#[tokio::test]
async fn a_denial_comes_before_an_error_in_the_arguments() {
    let tools = Toolset::new("test", "").with::<Inner>();
    for (agent, code) in [("READER", Code::Denied), ("API", Code::InvalidArgument)] {
        let (_root, context) = open(agent);
        let outcome = tools.call(&context, Caller::default(), "inner", json!({"typo": 1})).await;
        assert_eq!(outcome.unwrap_err().code(), code, "for {agent}");
    }
}

#[tokio::test]
async fn an_unrecorded_call_makes_no_state_folder() {
    for (agent, code) in [("READER", Code::Denied), ("API", Code::Timeout)] {
        let (_root, context) = open(agent);
        let error = context.unrecorded().call(Outer {}).await.unwrap_err();
        assert_eq!(error.code(), code, "for {agent}");
        assert!(!context.state_dir().exists(), "for {agent}");
    }
}

#[test]
fn an_error_needs_a_tool_by_its_type_and_not_by_its_name() {
    let error = || ToolError::new(Code::Conflict, "it is too soon", "call `act` first");
    assert!(error().needing::<Act>().needs::<Act>());
    assert_eq!(error().needing::<Act>().missing(), ["act"]);
    assert!(!error().needing::<Act>().needs::<Inner>());
    assert!(!error().lacking(["act"]).needs::<Act>());
}

#[tokio::test]
async fn what_cannot_be_recorded_is_not_attempted() {
    for (damage, cause) in [(".qarail", "state folder"), (".qarail/qarail.db", "not a database")] {
        let (root, context) = open("API");
        let file = root.path().join(damage);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(&file, "someone's notes, and not a database").unwrap();

        let (caller, heard) = listener();
        let error = context.call_for(caller, Act { how: None }).await.unwrap_err();
        assert_eq!(error.code(), Code::Unavailable, "{error}");
        assert!(error.message().contains(cause), "{error}");
        assert!(heard.lock().unwrap().is_empty());
        assert_eq!(std::fs::read_to_string(file).unwrap(), "someone's notes, and not a database");
    }
}

#[test]
fn a_declaration_comes_from_the_type_and_is_plain() {
    let declared = Toolset::new("test", "").with::<Act>().declarations(None).remove(0);
    assert_eq!(declared.description, "Behaves as asked.");
    let how = &declared.input_schema["properties"]["how"];
    assert_eq!(*how, json!({"description": "How.", "type": "string", "enum": ["panic", "hang"]}));
}
