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
    Incomplete { setting: &'static str, needs: &'static str },
    #[error("the variable `{name}` is not valid: {cause}")]
    Variable { name: &'static str, cause: String },
    #[error("there is no agent `{name}`")]
    UnknownAgent { name: String, known: Vec<String> },
}

impl ConfigError {
    pub(crate) fn variable(name: &'static str, cause: impl Display) -> Self {
        Self::Variable { name, cause: cause.to_string() }
    }
}

impl From<serde_yaml::Error> for ConfigError {
    fn from(error: serde_yaml::Error) -> Self {
        Self::Malformed(error.to_string())
    }
}

impl Fault for ConfigError {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        match self {
            Self::Malformed(message) => match nearest_expected(message) {
                Some(name) => format!("mend the configuration file: did you mean `{name}`?"),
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
