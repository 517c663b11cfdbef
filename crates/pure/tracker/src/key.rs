//! The keys of projects and tickets.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::InvalidKey;

/// A project's key, such as `QA`, or a repository, such as `owner/name`. Parsing ignores case.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct ProjectKey(String);

impl ProjectKey {
    /// A key in upper case, or a repository in lower case.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is the path of a repository, or the number of one on GitLab.
    pub fn is_repository(&self) -> bool {
        self.0.contains('/') || is_number(&self.0)
    }

    /// The two parts of a repository's path.
    pub fn owner_and_name(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or(("", &self.0))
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
        if is_number(key) || (key.contains('/') && key.split('/').all(is_path_segment)) {
            return Ok(Self(key.to_ascii_lowercase()));
        }
        if is_plain_key(key) {
            return Ok(Self(key.to_ascii_uppercase()));
        }
        Err(InvalidKey::Project(text.to_owned()))
    }
}

fn is_number(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|c| c.is_ascii_digit())
}

fn is_path_segment(name: &str) -> bool {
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

/// A ticket's key, such as `QA-12` or `owner/name#12`. Parsing ignores case.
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
        let separator = if text.contains('#') { '#' } else { '-' };
        if let Some((project, number)) = text.trim().rsplit_once(separator)
            && let Ok(project) = project.parse::<ProjectKey>()
            && project.is_repository() == (separator == '#')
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
        let separator = if self.project.is_repository() { '#' } else { '-' };
        f.pad(&format!("{}{separator}{}", self.project, self.number))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_have_one_spelling_and_cannot_leave_their_path() {
        for (text, key) in [
            (" corvid-sec-2", "CORVID-SEC-2"),
            ("Shop/API-2#7", "shop/api-2#7"),
            ("a/B/c#1", "a/b/c#1"),
            ("42#1", "42#1"),
        ] {
            assert_eq!(text.parse::<TicketKey>().unwrap().to_string(), key);
        }
        for bad in ["QA", "QA-", "12", "QA#1", "a/b-1", "../b#1", "a/../c#1", "42-1", "Q A-1"] {
            assert!(bad.parse::<TicketKey>().is_err(), "{bad}");
        }
    }
}
