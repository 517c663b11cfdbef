use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::TicketError;

/// A project's key, such as `QA`. Parsing ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ProjectKey(String);

impl ProjectKey {
    /// The key, in upper case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The key of this project's ticket `number`.
    pub fn ticket(&self, number: u64) -> TicketKey {
        TicketKey { project: self.clone(), number }
    }
}

impl FromStr for ProjectKey {
    type Err = TicketError;

    fn from_str(text: &str) -> Result<Self, TicketError> {
        let key = text.trim().to_ascii_uppercase();
        let valid = key.starts_with(|c: char| c.is_ascii_alphabetic())
            && key.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if valid { Ok(Self(key)) } else { Err(TicketError::ProjectKey(text.to_owned())) }
    }
}

impl TryFrom<String> for ProjectKey {
    type Error = TicketError;

    fn try_from(text: String) -> Result<Self, TicketError> {
        text.parse()
    }
}

impl fmt::Display for ProjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A ticket's key, such as `QA-12`. Parsing ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct TicketKey {
    project: ProjectKey,
    number: u64,
}

impl TicketKey {
    /// The project that the key names.
    pub fn project(&self) -> &ProjectKey {
        &self.project
    }

    /// The number after it.
    pub fn number(&self) -> u64 {
        self.number
    }
}

impl FromStr for TicketKey {
    type Err = TicketError;

    fn from_str(text: &str) -> Result<Self, TicketError> {
        let parts = text.trim().rsplit_once('-');
        parts
            .and_then(|(project, number)| {
                Some(Self { project: project.parse().ok()?, number: number.parse().ok()? })
            })
            .ok_or_else(|| TicketError::TicketKey(text.to_owned()))
    }
}

impl TryFrom<String> for TicketKey {
    type Error = TicketError;

    fn try_from(text: String) -> Result<Self, TicketError> {
        text.parse()
    }
}

impl From<TicketKey> for String {
    fn from(key: TicketKey) -> Self {
        key.to_string()
    }
}

impl fmt::Display for TicketKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.project, self.number)
    }
}
