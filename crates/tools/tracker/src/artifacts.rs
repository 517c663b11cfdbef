//! The `put_artifact` and `get_artifact` tools.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError, page};
use qarail_store::event::{ArtifactEvent, Event};
use qarail_store::{Artifact, ArtifactUri, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::envelopes;

const MAX_BYTES: usize = 4 << 20;

/// Store text, such as a log or a response, as evidence. Returns a `uri` for an envelope to cite.
/// It is never a check, whatever it holds.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct PutArtifact {
    /// A file name, such as `orders.log`.
    pub name: String,
    /// The text, up to 4 MiB.
    pub content: String,
}

/// The result of [`PutArtifact`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct StoredArtifact {
    /// The artifact's address.
    pub uri: ArtifactUri,
}

impl Tool for PutArtifact {
    const NAME: &str = "put_artifact";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    type Output = StoredArtifact;

    async fn run(self, call: &Call) -> Result<StoredArtifact, ToolError> {
        if self.content.len() > MAX_BYTES {
            let message =
                format!("`content` has {} bytes, and {MAX_BYTES} is the most", self.content.len());
            return Err(ToolError::new(
                Code::Limit,
                message,
                "store the part that shows the defect",
            ));
        }
        let name = call.redact(&self.name);
        let content = call.redact(&self.content);
        let event = |uri: &ArtifactUri| {
            Event::Artifact(ArtifactEvent::Text { uri: uri.to_string(), bytes: content.len() })
        };
        let uri = call.store_artifact(&name, content.as_bytes(), Source::Agent, event).await?;
        Ok(StoredArtifact { uri })
    }
}

impl fmt::Display for StoredArtifact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stored as {}", self.uri)
    }
}

/// Read an artifact, from this run or an earlier one.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct GetArtifact {
    /// Its artifact:// address.
    pub uri: ArtifactUri,
    /// Characters to skip, to go on from `next_offset`.
    pub offset: Option<usize>,
}

/// The result of [`GetArtifact`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ArtifactPage {
    /// The artifact's address.
    pub uri: ArtifactUri,
    /// Who made it.
    pub source: Source,
    /// Its text, from `offset`.
    pub content: String,
    /// Whether more follows.
    pub truncated: bool,
    /// The `offset` of what follows.
    pub next_offset: Option<usize>,
}

impl Tool for GetArtifact {
    const NAME: &str = "get_artifact";
    const EFFECT: Effect = Effect::Reads;
    const UNTRUSTED: &[&str] = &["content"];
    type Output = ArtifactPage;

    async fn run(self, call: &Call) -> Result<ArtifactPage, ToolError> {
        let artifact = load(call, &self.uri).await?;
        let mut text = String::from_utf8_lossy(&artifact.content).into_owned();
        call.context().redactor().mask_known(&mut text);
        let part = page::part(&text, self.offset.unwrap_or(0), page::TEXT);
        Ok(ArtifactPage {
            uri: self.uri,
            source: artifact.source,
            content: part.text.to_owned(),
            truncated: part.next_offset.is_some(),
            next_offset: part.next_offset,
        })
    }
}

impl fmt::Display for ArtifactPage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:\n{}", self.uri, self.content)?;
        page::write_more(f, self.next_offset)
    }
}

async fn load(call: &Call, uri: &ArtifactUri) -> Result<Artifact, ToolError> {
    let found = call.context().store().read().await?.artifact(uri).await?;
    let artifact = found.ok_or_else(|| missing(uri))?;
    envelopes::may_see_evidence(call, uri, &artifact).await?;
    Ok(artifact)
}

/// Fails unless there is an artifact at `uri`. Its content is not read.
pub(crate) async fn require(call: &Call, uri: &ArtifactUri) -> Result<(), ToolError> {
    let exists = call.context().store().read().await?.has_artifact(uri).await?;
    if exists { Ok(()) } else { Err(missing(uri)) }
}

fn missing(uri: &ArtifactUri) -> ToolError {
    let message = format!("there is no artifact `{}`", uri.to_string().escape_debug());
    let remedy = "use a `uri` exactly as `put_artifact` or a check returned it";
    ToolError::new(Code::NotFound, message, remedy)
}
