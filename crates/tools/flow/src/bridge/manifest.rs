//! The file in which an orchestrator lists an agent's verbs.

use std::path::Path;

use qarail_context::{Code, ToolError};
use qarail_flow::{Role, Verb};
use serde_json::Value;

const MAX_BYTES: u64 = 1 << 20;

/// The listed verbs that `role` has. Any other entry is skipped with a warning.
pub(super) fn read(path: &Path, role: Role) -> Result<Vec<Verb>, ToolError> {
    let entries = entries(path).map_err(|cause| {
        ToolError::new(
            Code::InvalidArgument,
            format!("cannot use the manifest `{}`: {cause}", path.display()),
            r#"point `ROBOCO_TOOL_MANIFEST_PATH` at a file such as {"flow_tools": ["give_me_work"]}"#,
        )
    })?;
    let mut verbs = Vec::new();
    for entry in entries {
        let verb = match entry.as_str() {
            Some("pass_review") => Some(Verb::Pass),
            Some("fail_review") => Some(Verb::Fail),
            name => name.and_then(Verb::named),
        };
        match verb {
            Some(verb) if verb.is_for(role) => verbs.push(verb),
            Some(verb) => tracing::warn!("the manifest lists `{verb}`, which a `{role}` lacks"),
            None => tracing::warn!("the manifest lists {entry}, which is no verb"),
        }
    }
    Ok(verbs)
}

fn entries(path: &Path) -> Result<Vec<Value>, Box<dyn std::error::Error>> {
    let about = path.metadata()?;
    if !about.is_file() || about.len() > MAX_BYTES {
        return Err("it is not a file of at most 1 MiB".into());
    }
    let bytes = std::fs::read(path)?;
    let mut manifest: Value = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0)?;
    match manifest.get_mut("flow_tools").map(Value::take) {
        Some(Value::Array(entries)) => Ok(entries),
        _ => Err("it is not an object with a list `flow_tools`".into()),
    }
}
