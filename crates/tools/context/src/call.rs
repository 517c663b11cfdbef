use std::sync::Arc;

use qarail_config::{Config, Mode, WebUrl};
use qarail_fault::Code;
use qarail_policy::{Action, Agent, Denial, Permit};
use qarail_store::{Kind, Origin, RunName, Stage, Transaction};
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::{Caller, Context, ToolError};

/// One call in progress: what a tool works with. A clone may outlive the call, for work that goes
/// on in the background.
#[derive(Debug, Clone)]
pub struct Call(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    context: Context,
    caller: Caller,
    tool: &'static str,
    correlation_id: String,
    origin: OnceCell<Origin>,
}

impl Call {
    pub(crate) fn new(context: &Context, tool: &'static str, caller: Caller) -> Self {
        let correlation_id = uuid::Uuid::new_v4().to_string();
        let (context, origin) = (context.clone(), OnceCell::new());
        Self(Arc::new(Inner { context, caller, tool, correlation_id, origin }))
    }

    /// The project, the store and the rest.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The configuration.
    pub fn config(&self) -> &Config {
        self.context().config()
    }

    /// The agent that is calling.
    pub fn agent(&self) -> &Agent {
        self.context().agent()
    }

    /// Judges `action` under that agent's policy. A denial that ends the call is recorded.
    pub fn permit<A: Action>(&self, action: A) -> Result<Permit<A>, Denial> {
        self.agent().permit(action)
    }

    /// `text` without credentials. Use it on whatever goes into a ticket, a commit message, a pull
    /// request or an artifact; results, errors and the ledger are redacted anyway.
    pub fn redact(&self, text: &str) -> String {
        self.context().redactor().text(text)
    }

    /// Tells a waiting caller what is happening.
    pub fn progress(&self, message: &str) {
        self.0.caller.report(&self.redact(message));
    }

    /// Who is calling what, in which run. The run is looked up once for each call.
    #[doc(hidden)] // For the crates that write to the ledger themselves.
    pub async fn origin(&self) -> Result<&Origin, ToolError> {
        let look_up = || async {
            let (run, agent) = (self.context().run().await?, self.agent().name().clone());
            Ok(Origin::new(run, agent, self.tool(), self.correlation_id().to_owned()))
        };
        self.0.origin.get_or_try_init(look_up).await
    }

    /// The run that this call belongs to.
    pub async fn run(&self) -> Result<&RunName, ToolError> {
        Ok(&self.origin().await?.run)
    }

    /// Adds an entry to the ledger.
    #[doc(hidden)] // Its kinds of entry are those of qarail's own tools.
    pub async fn record(&self, kind: Kind, detail: Value) -> Result<(), ToolError> {
        let mut transaction = self.write().await?;
        self.record_in(&mut transaction, kind, detail).await?;
        Ok(transaction.commit().await?)
    }

    /// Starts a transaction on the store.
    #[doc(hidden)] // The store is not for embedders.
    pub async fn write(&self) -> Result<Transaction, ToolError> {
        // Looked up first, since that needs a connection of its own.
        self.origin().await?;
        Ok(self.context().store().write().await?)
    }

    /// Adds an entry to the ledger, to be committed together with the effect that it describes.
    #[doc(hidden)] // The store is not for embedders.
    pub async fn record_in(
        &self,
        transaction: &mut Transaction,
        kind: Kind,
        mut detail: Value,
    ) -> Result<(), ToolError> {
        self.context().redactor().value(&mut detail);
        Ok(transaction.append(self.origin().await?, kind, &detail).await?)
    }

    /// The key of this checkout's and run's [`Stage`].
    #[doc(hidden)] // How the env tools key their state.
    pub async fn stage_key(&self) -> Result<String, ToolError> {
        Ok(format!("{}\n{}", self.run().await?, self.context().checkout_key()?))
    }

    /// The state that the env tools have put the application in.
    #[doc(hidden)] // The env tools own this record.
    pub async fn stage(&self) -> Result<Stage, ToolError> {
        let key = self.stage_key().await?;
        Ok(self.context().store().read().await?.record(&key).await?.unwrap_or_default())
    }

    /// Where the target's API answers.
    pub async fn target_url(&self) -> Result<WebUrl, ToolError> {
        let environment = &self.config().target.environment;
        let unavailable = |message, remedy| ToolError::new(Code::Unavailable, message, remedy);
        match (self.context().mode(), &environment.forced_url, environment.external_url()) {
            (Mode::External, _, Some(url)) | (Mode::Compose, Some(url), _) => Ok(url.clone()),
            // Never the configured address: that is where the developer's own stack listens.
            (Mode::Compose, ..) => match self.stage().await?.api_url {
                Some(url) => Ok(url.parse()?),
                None => Err(unavailable(
                    "the application is not running in this run, or publishes no port",
                    "start it with the env server's `spin_up`",
                )),
            },
            _ => Err(unavailable(
                "no running application is configured",
                "ask the operator to set `target.environment.api_url`, or to add a compose file",
            )),
        }
    }

    pub(crate) fn tool(&self) -> &'static str {
        self.0.tool
    }

    /// Shared by the call's ledger entries, its log lines and its error.
    pub fn correlation_id(&self) -> &str {
        &self.0.correlation_id
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.0.caller
    }
}
