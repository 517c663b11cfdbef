use std::collections::BTreeMap;
use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_store::event::{EnvEvent, Event};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Log in to the running app as a configured role, and get its token or cookies for use elsewhere.
/// `http_request` and `check_contract` take a `role` and log in by themselves.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Impersonate {
    /// A role of `target.auth.roles`, such as `admin`.
    pub role: String,
}

/// The result of [`Impersonate`]. Its `Debug` form shows no credential.
#[derive(Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Impersonated {
    /// The role, as the configuration spells it.
    pub role: String,
    /// `login`, or `token` if the one configured token stands for every role.
    pub mode: String,
    /// The name that it logged in with.
    pub email: Option<String>,
    /// Its token, unless the app works with cookies alone.
    pub token: Option<String>,
    /// The cookies that the login set.
    pub cookies: BTreeMap<String, String>,
    /// Where the app answers.
    pub base_url: String,
}

impl Tool for Impersonate {
    const NAME: &str = "impersonate";
    const EFFECT: Effect = Effect::Adds;
    const OPEN_WORLD: bool = true;
    const REVEALS_CREDENTIAL: bool = true;
    type Output = Impersonated;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    async fn run(self, call: &Call) -> Result<Impersonated, ToolError> {
        let target = call.target().await?;
        let session = target.log_in(&self.role).await?;
        let role = session.role;
        let email = session.username;
        let event = EnvEvent::Impersonate { role: role.clone(), email: email.clone() };
        call.record(Event::Env(event)).await?;
        let mode = if email.is_some() { "login" } else { "token" };
        Ok(Impersonated {
            role,
            mode: mode.to_owned(),
            email,
            token: session.token,
            cookies: session.cookies,
            base_url: target.url().to_string(),
        })
    }
}

impl fmt::Display for Impersonated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { role, base_url, .. } = self;
        match &self.email {
            Some(email) => write!(f, "Logged in to {base_url} as {email}, the role `{role}`."),
            None => write!(f, "One token is configured for {base_url}, whatever the role."),
        }
    }
}

impl fmt::Debug for Impersonated {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Impersonated").field("role", &self.role).finish_non_exhaustive()
    }
}
