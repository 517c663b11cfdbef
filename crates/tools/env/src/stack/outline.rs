//! What `qarail doctor` asks of Compose. No server offers it, and it is no part of the interface.

use std::fmt;

use qarail_context::{Call, Effect, Tool, ToolError};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::StackError;
use super::quoted;
use super::site::Site;

/// Loads the project as `spin_up` would, and looks for each service that the settings name.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Outline;

/// The result of [`Outline`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Outlined {
    services: Vec<String>,
    /// The service that serves the API.
    pub api: Option<String>,
}

impl Tool for Outline {
    const NAME: &str = "outline";
    const EFFECT: Effect = Effect::Reads;
    type Output = Outlined;

    async fn run(self, call: &Call) -> Result<Outlined, ToolError> {
        let site = Site::open(call).await?;
        let settings = site.settings();
        let model = site.model(&settings.services).await?;
        if model.services().is_empty() {
            return Err(StackError::EmptyProject.into());
        }
        let commands = settings.migrate.iter().chain(settings.fixtures.values());
        let named = (commands.map(|command| &command.service))
            .chain(
                call.config().target.tests.values().filter_map(|command| command.service.as_ref()),
            )
            .chain(settings.api_service.iter().chain(&settings.db_service))
            .filter(|name| !model.services().contains_key(*name));
        // They may be in a profile.
        let elsewhere: Vec<_> = named.cloned().collect();
        if !elsewhere.is_empty() {
            site.model(&elsewhere).await?;
        }
        let api = site.api(&model).map(|api| api.service.to_owned());
        Ok(Outlined { services: model.services().keys().cloned().collect(), api })
    }
}

impl fmt::Display for Outlined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the services are {}", quoted(&self.services))?;
        self.api.iter().try_for_each(|api| write!(f, ", and `{api}` serves the API"))
    }
}
