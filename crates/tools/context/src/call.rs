//! What a tool works with while it runs: permits, redaction, progress and the ledger.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use qarail_config::Config;
use qarail_policy::{Action, Agent, Denial, Permit};
use qarail_store::{ArtifactUri, Event, Origin, RunName, Source, StoreError, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::OnceCell;

use crate::{Caller, Context, ToolError};

/// One call in progress, which [`Tool::run`](crate::Tool::run) is given to work with.
///
/// A clone may outlive the call, for work that goes on in the background.
#[derive(Debug, Clone)]
pub struct Call {
    context: Context,
    shared: Arc<Shared>,
}

#[derive(Debug)]
struct Shared {
    caller: Caller,
    tool: &'static str,
    correlation_id: String,
    origin: OnceCell<Origin>,
    must_finish: AtomicBool,
}

impl Call {
    pub(crate) fn new(context: &Context, tool: &'static str, caller: Caller) -> Self {
        let shared = Shared {
            caller,
            tool,
            correlation_id: uuid::Uuid::new_v4().to_string(),
            origin: OnceCell::new(),
            must_finish: AtomicBool::new(false),
        };
        Self { context: context.clone(), shared: Arc::new(shared) }
    }

    /// The project and the agent that the call was made with.
    pub fn context(&self) -> &Context {
        &self.context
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

    /// The first `limit` characters of `text`, with no known credential. It is masked before it is cut,
    /// since half a credential is not known as one.
    pub fn masked_head(&self, text: &str, limit: usize) -> String {
        let mut text = text.to_owned();
        self.context().redactor().mask_known(&mut text);
        crate::page::head(&text, limit).to_owned()
    }

    /// A copy of `original` with [`redact`](Self::redact) applied to all of its text.
    pub fn redacted<T: Serialize + DeserializeOwned>(&self, original: &T) -> Result<T, ToolError> {
        let mut value = serde_json::to_value(original).map_err(ToolError::internal)?;
        self.context().redactor().value(&mut value);
        serde_json::from_value(value).map_err(ToolError::internal)
    }

    /// Tells a waiting caller what is happening.
    pub fn progress(&self, message: &str) {
        self.shared.caller.report(&self.redact(message));
    }

    /// How long the caller will wait for an answer, if it has said.
    pub fn patience(&self) -> Option<Duration> {
        self.shared.caller.patience
    }

    /// Ends when the caller asks for what the tool has so far.
    pub async fn hurried(&self) {
        self.shared.caller.hurried().await;
    }

    /// The id that the call's ledger entries, its log lines and its error share.
    pub fn correlation_id(&self) -> &str {
        &self.shared.correlation_id
    }

    pub(crate) fn tool(&self) -> &'static str {
        self.shared.tool
    }

    /// Ends when the call is cancelled, unless it has to finish.
    pub(crate) async fn cancelled(&self) {
        self.shared.caller.cancelled().await;
        if self.shared.must_finish.load(Ordering::Relaxed) {
            std::future::pending().await
        }
    }
}

/// The store and the ledger. These serve qarail's own tools, and may change in any release.
impl Call {
    /// The same call, in the working tree of `context`.
    pub fn within(&self, context: Context) -> Self {
        Self { context, shared: Arc::clone(&self.shared) }
    }

    /// From now on the call cannot be cancelled, since half of its change would be worse than all.
    pub fn must_finish(&self) {
        self.shared.must_finish.store(true, Ordering::Relaxed);
    }

    /// Adds an entry for a change that has been made. A failure is only logged: the ledger shows the
    /// call already, and an error would tell the agent that nothing happened.
    pub async fn record_done(&self, event: Event) {
        if let Err(error) = self.record(event).await {
            tracing::error!(
                correlation_id = self.correlation_id(),
                "could not record a change: {error}"
            );
        }
    }

    /// Who is calling what, in which run. The run is looked up once for each call.
    pub async fn origin(&self) -> Result<&Origin, ToolError> {
        let look_up = || async {
            let run = self.context().run().await?;
            let agent = self.agent().name().clone();
            Ok(Origin::new(run, agent, self.tool(), self.correlation_id().to_owned()))
        };
        self.shared.origin.get_or_try_init(look_up).await
    }

    /// The run that this call belongs to.
    pub async fn run(&self) -> Result<&RunName, ToolError> {
        Ok(&self.origin().await?.run)
    }

    /// Adds an entry to the ledger.
    pub async fn record(&self, event: Event) -> Result<(), ToolError> {
        let origin = self.origin().await?;
        let store = self.context().store();
        store.append(origin, &self.redacted_event(&event)?).await?;
        store.attend(&origin.run);
        Ok(())
    }

    /// Stores an artifact in this call's run, together with the entry that `event` makes of its address.
    pub async fn store_artifact(
        &self,
        name: &str,
        content: &[u8],
        source: Source,
        event: impl Fn(&ArtifactUri) -> Event,
    ) -> Result<ArtifactUri, ToolError> {
        let origin = self.origin().await?;
        let store = self.context().store();
        let event = |uri: &ArtifactUri| self.redacted_event(&event(uri));
        let uri = store.add_artifact(origin, name, content, source, event).await?;
        store.attend(&origin.run);
        Ok(uri)
    }

    /// Starts a transaction on the store.
    pub async fn write(&self) -> Result<Transaction, ToolError> {
        // Looking up the origin needs a connection of its own, so it must not wait until the
        // transaction holds one.
        let run = self.run().await?;
        let store = self.context().store();
        let transaction = store.write().await?;
        store.attend(run);
        Ok(transaction)
    }

    /// Adds an entry to the ledger, to be committed together with the effect that it describes.
    pub async fn record_in(
        &self,
        transaction: &mut Transaction,
        event: Event,
    ) -> Result<(), ToolError> {
        Ok(transaction.append(self.origin().await?, &self.redacted_event(&event)?).await?)
    }

    fn redacted_event(&self, event: &Event) -> Result<Event, StoreError> {
        event.redacted(|value| self.context().redactor().value(value))
    }
}
