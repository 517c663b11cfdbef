//! Artifacts: evidence that never changes once it has an address.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::connection::Connection;
use crate::error::{InvalidName, Result};
use crate::{Reader, RunName, Transaction};

/// An artifact's address: `artifact://RUN/NAME`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct ArtifactUri {
    run: RunName,
    name: String,
}

impl ArtifactUri {
    /// The artifact's file name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// No name holds a NUL, and PostgreSQL refuses to look for one.
    fn is_impossible(&self) -> bool {
        self.name.contains('\0')
    }
}

impl FromStr for ArtifactUri {
    type Err = InvalidName;

    fn from_str(text: &str) -> Result<Self, InvalidName> {
        let invalid = || InvalidName {
            text: text.to_owned(),
            expected: "an address of the form artifact://RUN/NAME",
        };
        let path = text.trim().strip_prefix("artifact://").ok_or_else(invalid)?;
        let (run, name) = path.rsplit_once('/').ok_or_else(invalid)?;
        let run = run.parse().map_err(|_| invalid())?;
        Ok(Self { run, name: name.to_owned() })
    }
}

impl TryFrom<String> for ArtifactUri {
    type Error = InvalidName;

    fn try_from(text: String) -> Result<Self, InvalidName> {
        text.parse()
    }
}

impl From<ArtifactUri> for String {
    fn from(uri: ArtifactUri) -> Self {
        uri.to_string()
    }
}

impl fmt::Display for ArtifactUri {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "artifact://{}/{}", self.run, self.name)
    }
}

/// Who made an artifact. It is kept beside the content, so that no upload can pass for a check.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// An agent uploaded it.
    Agent,
    /// A server generated it.
    Server,
    /// It is a check that a server ran.
    Check,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A stored artifact.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Artifact {
    /// Who made it.
    pub source: Source,
    /// What it holds.
    pub content: Vec<u8>,
}

impl Reader {
    /// Whether there is an artifact at `uri`.
    pub async fn has_artifact(&mut self, uri: &ArtifactUri) -> Result<bool> {
        if uri.is_impossible() {
            return Ok(false);
        }
        let query =
            sqlx::query_scalar("SELECT COUNT(*) FROM artifacts WHERE run = $1 AND name = $2");
        Ok(self.count(query.bind(uri.run.as_str()).bind(uri.name())).await? > 0)
    }

    /// The artifact at `uri`.
    pub async fn artifact(&mut self, uri: &ArtifactUri) -> Result<Option<Artifact>> {
        if uri.is_impossible() {
            return Ok(None);
        }
        let row: Option<(String, Vec<u8>)> =
            sqlx::query_as("SELECT source, content FROM artifacts WHERE run = $1 AND name = $2")
                .bind(uri.run.as_str())
                .bind(uri.name())
                .fetch_optional(self.connection())
                .await?;
        let Some((source, content)) = row else { return Ok(None) };
        Ok(Some(Artifact { source: serde_json::from_value(source.into())?, content }))
    }
}

/// An artifact that is about to be stored.
pub(crate) struct NewArtifact<'a> {
    run: &'a RunName,
    pub(crate) asked_name: String,
    source: Source,
    pub(crate) digest: String,
}

/// What the artifacts that were asked for under the same name leave to a new one.
pub(crate) enum Place {
    /// The same content is stored here already.
    Stored(ArtifactUri),
    /// There are this many, and each has other content.
    After(u32),
}

impl<'a> NewArtifact<'a> {
    pub(crate) fn new(run: &'a RunName, name: &str, content: &[u8], source: Source) -> Self {
        let digest = hex::encode(Sha256::digest(content));
        Self { run, asked_name: safe_name(name), source, digest }
    }

    /// Its address as the `number`th of its name, counting from 1.
    pub(crate) fn uri(&self, number: u32) -> ArtifactUri {
        ArtifactUri { run: self.run.clone(), name: numbered(&self.asked_name, number) }
    }

    pub(crate) async fn place(&self, connection: &mut Connection) -> Result<Place> {
        let (name, count): (String, i64) = sqlx::query_as(
            "SELECT COALESCE(MIN(name), ''),
                    (SELECT COUNT(*) FROM artifacts WHERE run = $1 AND asked_name = $2)
             FROM artifacts WHERE run = $1 AND asked_name = $2 AND digest = $3 AND source = $4",
        )
        .bind(self.run.as_str())
        .bind(self.asked_name.as_str())
        .bind(self.digest.as_str())
        .bind(self.source.to_string())
        .fetch_one(connection)
        .await?;
        if name.is_empty() {
            return Ok(Place::After(count.try_into().unwrap_or(u32::MAX)));
        }
        Ok(Place::Stored(ArtifactUri { run: self.run.clone(), name }))
    }
}

impl Transaction {
    /// Stores `content` under a plain form of `name`. The same content gets the same address again;
    /// other content under a taken name gets `-02`, `-03` and so on.
    pub async fn put_artifact(
        &mut self,
        run: &RunName,
        name: &str,
        content: &[u8],
        source: Source,
    ) -> Result<ArtifactUri> {
        let new = NewArtifact::new(run, name, content, source);
        let mut number = 0;
        loop {
            number = match new.place(self.connection()).await? {
                Place::Stored(uri) => return Ok(uri),
                Place::After(count) => count.max(number) + 1,
            };
            let uri = new.uri(number);
            let inserted = sqlx::query(
                "INSERT INTO artifacts (run, name, asked_name, source, digest, content)
                 VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT DO NOTHING",
            )
            .bind(run.as_str())
            .bind(uri.name())
            .bind(new.asked_name.as_str())
            .bind(source.to_string())
            .bind(new.digest.as_str())
            .bind(content)
            .execute(self.connection())
            .await?;
            if inserted.rows_affected() == 1 {
                return Ok(uri);
            }
        }
    }
}

/// A name that is safe as a file name and in an address.
fn safe_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && !".-_".contains(c), "_");
    match name.trim_start_matches('.') {
        "" => "artifact".to_owned(),
        name => name[..name.len().min(200)].to_owned(),
    }
}

fn numbered(name: &str, number: u32) -> String {
    if number == 1 {
        return name.to_owned();
    }
    match name.rsplit_once('.') {
        Some((stem, extension)) => format!("{stem}-{number:02}.{extension}"),
        None => format!("{name}-{number:02}"),
    }
}
