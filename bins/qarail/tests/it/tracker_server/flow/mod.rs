//! The task verbs.

mod bridge;
mod engine;
mod joined;

use anyhow::Result;
use qarail_context::{Context, Options};
use qarail_flow_tools::{NewTask, Operator};
use qarail_testkit::Scratch;
use serde_json::Value;

const REPLY_KEYS: [&str; 9] = [
    "status",
    "task_id",
    "next",
    "evidence",
    "context_briefing",
    "error",
    "correlation_id",
    "current_state",
    "valid_next_verbs",
];

fn assert_whole(reply: &Value) {
    assert!(REPLY_KEYS.iter().all(|key| reply.get(key).is_some()), "{reply:#}");
}

fn context(scratch: &Scratch, agent: &str) -> Result<Context> {
    let options = Options::builder().root(scratch.root()).state(scratch.state()).agent(agent);
    Ok(Context::open(options.variables(qarail_config::Variables::default()).build())?)
}

/// Makes a task as the operator, and returns its id.
async fn new_task(scratch: &Scratch, ticket: Option<&str>) -> Result<String> {
    let new =
        NewTask::builder().title("Charge tax").maybe_ticket(ticket.map(str::parse).transpose()?);
    Ok(Operator::new(&context(scratch, "READER")?).await?.create(new.build()).await?.id.into())
}
