//! A call's handle on the running application.

use qarail_config::{Mode, WebUrl};
use qarail_fault::Code;
use qarail_policy::ControlEnvironment;
use qarail_store::Stage;
use qarail_target::Target;

use crate::{Call, ToolError};

/// The running application. These serve qarail's own tools, and may change in any release.
impl Call {
    /// The running application, as the calling agent may use it.
    pub async fn target(&self) -> Result<Target<'_>, ToolError> {
        let context = self.context();
        // A token from before a wipe may name an account that has another id now.
        let wipes = if context.is_external() { 0 } else { self.stage().await?.wipes };
        Ok(Target::builder()
            .url(self.target_url().await?)
            .auth(&self.config().target.auth)
            .variables(context.variables())
            .http(context.http())
            .control(self.permit(ControlEnvironment))
            .writes(context.write_to_target())
            .sessions(context.logins().of(self.agent().name(), wipes))
            .on_credential(Box::new(|credential| context.redactor().learn(credential)))
            .build())
    }

    /// Where the target's API answers.
    pub async fn target_url(&self) -> Result<WebUrl, ToolError> {
        match (self.context().mode(), self.config().target.environment.external_url()) {
            (Mode::Compose | Mode::Process, _) => self.stack_url().await,
            (Mode::External, Some(url)) => Ok(url.clone()),
            _ => Err(ToolError::new(
                Code::Unavailable,
                "no running application is configured",
                "ask the operator to set `target.environment.start` or `api_url`, or to add a compose file",
            )),
        }
    }

    /// The address of the stack that qarail started. The configured `api_url` is never used for
    /// it, since the developer's own stack listens there.
    async fn stack_url(&self) -> Result<WebUrl, ToolError> {
        if let Some(url) = &self.config().target.environment.forced_url {
            return Ok(url.clone());
        }
        match self.stage().await?.api_url {
            Some(url) => Ok(url.parse()?),
            None => Err(ToolError::new(
                Code::Unavailable,
                "the application is not running in this run, or publishes no port",
                "start it with the env server's `spin_up`",
            )),
        }
    }

    /// The state that the env tools have put the application in.
    pub async fn stage(&self) -> Result<Stage, ToolError> {
        let key = self.stage_key().await?;
        Ok(self.context().store().read().await?.record(&key).await?.unwrap_or_default())
    }

    /// The key of this checkout's and run's [`Stage`].
    async fn stage_key(&self) -> Result<String, ToolError> {
        let context = self.context();
        let run = self.run().await?;
        context.store().attend(run);
        Ok(context.store().stage_key(run.as_str(), context.home())?)
    }
}
