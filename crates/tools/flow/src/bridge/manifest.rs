//! The file in which an orchestrator lists an agent's verbs.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use qarail_config::Variables;
use qarail_context::{Code, ToolError};
use qarail_flow::{Role, Verb};
use serde_json::Value;

const DEFAULT_PATH: &str = "/app/tool-manifest.json";
const MAX_BYTES: u64 = 1 << 20;

/// A manifest is the agent's policy. It is read once for each process, so that an agent gains no
/// verb by editing the file while its server runs.
static ALREADY_READ: Mutex<Vec<Manifest>> = Mutex::new(Vec::new());

struct Manifest {
    path: String,
    role: Role,
    verbs: Vec<Verb>,
}

/// The verbs of `role` that the agent's manifest lists.
pub(super) fn verbs(variables: &Variables, role: Role) -> Result<Vec<Verb>, ToolError> {
    let path = variables.get("QARAIL_FLOW_MANIFEST").unwrap_or(DEFAULT_PATH);
    let mut manifests = ALREADY_READ.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = manifests.iter().find(|known| known.path == path && known.role == role) {
        return Ok(known.verbs.clone());
    }
    let verbs = read(Path::new(path), role)?;
    manifests.push(Manifest { path: path.to_owned(), role, verbs: verbs.clone() });
    Ok(verbs)
}

/// An entry that is not a verb of `role` is skipped with a warning.
fn read(path: &Path, role: Role) -> Result<Vec<Verb>, ToolError> {
    let entries = entries(path).map_err(|cause| {
        ToolError::new(
            Code::InvalidArgument,
            format!("cannot use the manifest `{}`: {cause}", path.display()),
            r#"point `QARAIL_FLOW_MANIFEST` at a file such as {"flow_tools": ["give_me_work"]}"#,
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
    let metadata = path.metadata()?;
    if !metadata.is_file() || metadata.len() > MAX_BYTES {
        return Err("it is not a file of at most 1 MiB".into());
    }
    let bytes = std::fs::read(path)?;
    // Decoding takes care of a byte order mark, which the JSON parser would refuse.
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let mut manifest: Value = serde_json::from_str(&text)?;
    match manifest.get_mut("flow_tools").map(Value::take) {
        Some(Value::Array(entries)) => Ok(entries),
        _ => Err("it is not an object with a list `flow_tools`".into()),
    }
}
