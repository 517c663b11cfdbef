use schemars::JsonSchema;
use serde::Deserialize;

use crate::parse::choice;
use crate::{ConfigError, Variables};

/// Where tickets go.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Tracker {
    /// Who keeps the tickets. `QAAS_TRACKER` overrides it.
    pub backend: TrackerBackend,
    /// The project for ordinary findings; on the local tracker `QA` by default.
    pub project: Option<String>,
    /// The project for restricted findings; on the local tracker `SEC` by default.
    pub security_project: Option<String>,
}

impl Tracker {
    pub(crate) fn settle(&mut self, variables: &Variables) -> Result<(), ConfigError> {
        self.backend = choice(variables, "QAAS_TRACKER")?.unwrap_or(self.backend);
        Ok(())
    }
}

/// Who keeps the tickets.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TrackerBackend {
    /// qarail's own store.
    #[default]
    Local,
}
