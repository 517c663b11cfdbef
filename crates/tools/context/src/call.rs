//! What a tool works with while it runs: permits, redaction, progress and the ledger.

use std::sync::Arc;

use qarail_config::Config;
use qarail_policy::{Action, Agent, Denial, Permit};
use qarail_store::{Event, Origin, RunName, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::{Caller, Context, ToolError};

/// One call in progress, which [`Tool::run`](crate::Tool::run) is given to work with.
///
/// A clone may outlive the call, for work that goes on in the background.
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
        Self(Arc::new(Inner {
            context: context.clone(),
            caller,
            tool,
            correlation_id: uuid::Uuid::new_v4().to_string(),
            origin: OnceCell::new(),
        }))
    }

    /// The project and the agent that the call was made with.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// The project's configuration.
    pub fn config(&self) -> &Config {
        self.context().config()
    }

    /// The agent that is calling.
    pub fn agent(&self) -> &Agent {
        self.context().agent()
    }

    /// Judges `action` under the calling agent's policy. A denial that ends the call is recorded.
    pub fn permit<A: Action>(&self, action: A) -> Result<Permit<A>, Denial> {
        self.agent().permit(action)
    }

    /// `text` without credentials. Use it on whatever goes into a ticket, a commit message, a pull
    /// request or an artifact; results, errors and the ledger are redacted anyway.
    pub fn redact(&self, text: &str) -> String {
        self.context().redactor().text(text)
    }

    /// A copy of `original` with [`redact`](Self::redact) applied to all of its text.
    pub fn redacted<T: Serialize + DeserializeOwned>(&self, original: &T) -> Result<T, ToolError> {
        let mut value = serde_json::to_value(original).map_err(ToolError::internal)?;
        self.context().redactor().value(&mut value);
        serde_json::from_value(value).map_err(ToolError::internal)
    }

    /// Tells a waiting caller what is happening.
    pub fn progress(&self, message: &str) {
        self.0.caller.report(&self.redact(message));
    }

    /// The id that the call's ledger entries, its log lines and its error share.
    pub fn correlation_id(&self) -> &str {
        &self.0.correlation_id
    }

    pub(crate) fn tool(&self) -> &'static str {
        self.0.tool
    }

    pub(crate) fn caller(&self) -> &Caller {
        &self.0.caller
    }
}

/// The store and the ledger. These serve qarail's own tools, and may change in any release.
impl Call {
    /// Who is calling what, in which run. The run is looked up once for each call.
    pub async fn origin(&self) -> Result<&Origin, ToolError> {
        let look_up = || async {
            let run = self.context().run().await?;
            let agent = self.agent().name().clone();
            Ok(Origin::new(run, agent, self.tool(), self.correlation_id().to_owned()))
        };
        self.0.origin.get_or_try_init(look_up).await
    }

    /// The run that this call belongs to.
    pub async fn run(&self) -> Result<&RunName, ToolError> {
        Ok(&self.origin().await?.run)
    }

    /// Adds an entry to the ledger.
    pub async fn record(&self, event: Event) -> Result<(), ToolError> {
        let mut transaction = self.write().await?;
        self.record_in(&mut transaction, event).await?;
        Ok(transaction.commit().await?)
    }

    /// Starts a transaction on the store.
    pub async fn write(&self) -> Result<Transaction, ToolError> {
        // Looking up the origin needs a connection of its own, so it must not wait until the
        // transaction holds one.
        self.origin().await?;
        Ok(self.context().store().write().await?)
    }

    /// Adds an entry to the ledger, to be committed together with the effect that it describes.
    pub async fn record_in(
        &self,
        transaction: &mut Transaction,
        event: Event,
    ) -> Result<(), ToolError> {
        let event = event.redacted(|value| self.context().redactor().value(value))?;
        Ok(transaction.append(self.origin().await?, &event).await?)
    }
}
