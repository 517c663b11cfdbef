//! Why a configuration is refused, and hints for the common mistakes.

use std::fmt::Display;

use qarail_fault::{Code, Fault, nearest_expected};

/// A setting that cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
#[non_exhaustive]
pub enum ConfigError {
    #[error("{0}")]
    Malformed(String),
    #[error("`version: {0}` is not a format that this qarail reads")]
    Version(u32),
    #[error("`{setting}` needs `{needs}`")]
    #[non_exhaustive]
    Incomplete { setting: &'static str, needs: &'static str },
    #[error("the variable `{name}` is not valid: {cause}")]
    #[non_exhaustive]
    Variable { name: &'static str, cause: String },
    #[error("there is no agent `{name}`")]
    #[non_exhaustive]
    UnknownAgent { name: String, known: Vec<String> },
}

impl ConfigError {
    pub(crate) fn malformed(cause: impl Display) -> Self {
        Self::Malformed(cause.to_string())
    }

    pub(crate) fn variable(name: &'static str, cause: impl Display) -> Self {
        Self::Variable { name, cause: cause.to_string() }
    }
}

/// How to fix a common mistake. It matches on the message, since the errors of serde and the YAML
/// parser have no kinds.
fn hint(message: &str) -> Option<String> {
    const HINTS: [(&str, &str); 10] = [
        ("no-break space", "type an ordinary space there"),
        ("\", expected u", "write the number without quotes or a unit"),
        ("mapping values are not", "check the indentation, and quote a value that holds `: `"),
        ("expected a boolean", "write `true` or `false`, without quotes"),
        ("expected a sequence", "write a list, as in `[pytest, -q]` or `[api]`"),
        ("`, expected a string", "put the value in quotes"),
        ("\", expected struct", "this takes keys: indent them, with a space after each `:`"),
        ("cannot start any token", "indent with spaces, remove ``` lines, and quote a leading `@`"),
        ("while scanning an alias", "put a value that starts with `*` in quotes"),
        ("unknown anchor", "put a value that starts with `*` in quotes"),
    ];
    if let Some(name) = nearest_expected(message) {
        return Some(format!("did you mean `{name}`?"));
    }
    let (_, hint) = HINTS.into_iter().find(|(fragment, _)| message.contains(fragment))?;
    Some(hint.to_owned())
}

impl Fault for ConfigError {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        match self {
            Self::Malformed(message) => match hint(message) {
                Some(hint) => format!("mend the configuration file: {hint}"),
                None => "mend the configuration file".to_owned(),
            },
            Self::Version(_) => "set `version: 1`, or install a newer qarail".to_owned(),
            Self::Incomplete { needs, .. } => format!("set `{needs}` in the configuration file"),
            Self::Variable { name, .. } => {
                format!("mend or unset `{name}`, and restart the server")
            }
            Self::UnknownAgent { known, .. } => format!(
                "choose one of {}, or add it under `agents` in the configuration file",
                known.join(", ")
            ),
        }
    }
}
