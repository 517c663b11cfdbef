//! The keys of projects and tickets.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InvalidKey;

/// A project's key, such as `QA`, or on GitHub `owner/name`. Parsing ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ProjectKey(String);

impl ProjectKey {
    /// A key in upper case, or a repository in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The owner and the name, where this is a repository.
    pub fn repository(&self) -> Option<(&str, &str)> {
        self.0.split_once('/')
    }

    /// The key of this project's ticket `number`.
    pub fn ticket(&self, number: u64) -> TicketKey {
        TicketKey { project: self.clone(), number }
    }
}

impl FromStr for ProjectKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let key = text.trim();
        match key.split_once('/') {
            Some((owner, name)) if is_github_name(owner) && is_github_name(name) => {
                Ok(Self(key.to_ascii_lowercase()))
            }
            None if is_plain_key(key) => Ok(Self(key.to_ascii_uppercase())),
            _ => Err(InvalidKey::Project(text.to_owned())),
        }
    }
}

fn is_github_name(name: &str) -> bool {
    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        && !matches!(name, "" | "." | "..")
}

fn is_plain_key(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_alphabetic())
        && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

impl TryFrom<String> for ProjectKey {
    type Error = InvalidKey;

    fn try_from(text: String) -> Result<Self, InvalidKey> {
        text.parse()
    }
}

impl fmt::Display for ProjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A ticket's key, such as `QA-12`, or on GitHub `owner/name#12`. Parsing ignores case.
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

    /// The ticket's number within that project.
    pub fn number(&self) -> u64 {
        self.number
    }
}

impl FromStr for TicketKey {
    type Err = InvalidKey;

    fn from_str(text: &str) -> Result<Self, InvalidKey> {
        let separator = if text.contains('/') { '#' } else { '-' };
        if let Some((project, number)) = text.trim().rsplit_once(separator)
            && let Ok(project) = project.parse()
            && let Ok(number) = number.parse()
        {
            return Ok(Self { project, number });
        }
        Err(InvalidKey::Ticket(text.to_owned()))
    }
}

impl TryFrom<String> for TicketKey {
    type Error = InvalidKey;

    fn try_from(text: String) -> Result<Self, InvalidKey> {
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
        let separator = if self.project.repository().is_some() { '#' } else { '-' };
        f.pad(&format!("{}{separator}{}", self.project, self.number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_one_spelling_and_cannot_leave_their_path() {
        for (text, key) in [(" corvid-sec-2", "CORVID-SEC-2"), ("Shop/API-2#7", "shop/api-2#7")] {
            assert_eq!(text.parse::<TicketKey>().unwrap().to_string(), key);
        }
        for bad in ["QA", "QA-", "12", "QA#1", "a/b-1", "../b#1", "a/b/c#1", "Q A-1"] {
            assert!(bad.parse::<TicketKey>().is_err(), "{bad}");
        }
    }
}
