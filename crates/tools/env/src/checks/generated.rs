//! The tests that `generate_contract_test` wrote.

use std::fs;
use std::path::Path;

use qarail_context::{Context, ToolError};
use qarail_store::{ArtifactUri, Source};

use super::error::CheckError;

/// A generated test that is in the store or the state folder, and so not in any container.
pub(super) struct GeneratedTest {
    pub(super) file_name: String,
    pub(super) source: String,
}

impl GeneratedTest {
    /// The test whose `uri` or `path` is `selector`. Returns `None` for any other kind of selector.
    pub(super) async fn find(context: &Context, selector: &str) -> Result<Option<Self>, ToolError> {
        let path = context.root().join(selector);
        let content = if let Ok(uri) = selector.parse::<ArtifactUri>() {
            read_artifact(context, &uri).await?
        } else if path.parent() == Some(&context.state_dir().join("generated")) {
            fs::read(&path).ok()
        } else {
            return Ok(None);
        };
        let file_name = Path::new(selector).file_name().unwrap_or_default().display().to_string();
        match content {
            Some(content) if file_name.ends_with(".py") => {
                Ok(Some(Self { file_name, source: String::from_utf8_lossy(&content).into_owned() }))
            }
            _ => Err(CheckError::NotGenerated(selector.escape_debug().to_string()).into()),
        }
    }
}

/// The content of the artifact at `uri`, if a server wrote it and not an agent.
async fn read_artifact(context: &Context, uri: &ArtifactUri) -> Result<Option<Vec<u8>>, ToolError> {
    match context.store().read().await?.artifact(uri).await? {
        Some(artifact) if artifact.source == Source::Server => Ok(Some(artifact.content)),
        _ => Ok(None),
    }
}
