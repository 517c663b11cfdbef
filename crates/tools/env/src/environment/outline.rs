//! What `qarail doctor` and `qarail init` ask of Compose. No server offers it, and it is no part of the interface.

use std::fmt;

use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_fault::quoted_list;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::stack;

/// Loads the project as `spin_up` would, and looks for each service that the settings name.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct Outline;

/// The result of [`Outline`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Outlined {
    /// The services that a start would bring up.
    pub services: Vec<String>,
    /// The service that serves the API.
    pub api: Option<String>,
    /// Whether that one is built, or mounts a folder, and so is no ready-made image.
    pub runs_own_code: bool,
    /// That one, and those that it needs.
    pub for_api: Vec<String>,
    /// The path that its health check asks for.
    pub checked_path: Option<String>,
    /// Why a start would be refused.
    pub refusal: Option<String>,
}

impl Tool for Outline {
    const NAME: &str = "outline";
    const EFFECT: Effect = Effect::Reads;
    type Output = Outlined;

    async fn run(self, call: &Call) -> Result<Outlined, ToolError> {
        let tests = call.config().target.tests.values();
        let test_services: Vec<_> = tests.filter_map(|command| command.service.clone()).collect();
        let outline = stack::open(call).await?.outline(&test_services).await?;
        Ok(Outlined {
            services: outline.services,
            api: outline.api,
            runs_own_code: outline.runs_own_code,
            for_api: outline.for_api,
            checked_path: outline.checked_path,
            refusal: outline.refusal.map(|error| error.to_string()),
        })
    }
}

impl fmt::Display for Outlined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the services are {}", quoted_list(&self.services))?;
        if let Some(api) = &self.api {
            write!(f, ", and `{api}` serves the API")?;
        }
        Ok(())
    }
}
