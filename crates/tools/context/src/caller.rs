//! The caller's side of a running call: progress and cancellation.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio_util::sync::CancellationToken;

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// How a caller follows a call and ends it early. The default does neither.
#[derive(Clone, Default)]
#[must_use]
pub struct Caller {
    listener: Option<Listener>,
    cancellation: CancellationToken,
    hurry: CancellationToken,
    pub(crate) patience: Option<Duration>,
}

impl Caller {
    /// Hands each progress message to `listener`.
    pub fn on_progress(mut self, listener: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.listener = Some(Arc::new(listener));
        self
    }

    /// Ends the call, with its subprocesses and requests, when `token` is cancelled.
    pub fn cancelled_by(mut self, token: CancellationToken) -> Self {
        self.cancellation = token;
        self
    }

    /// When `token` is cancelled, asks a tool that can stop early to answer with what it has. That
    /// also ends work which the call began in the background, and which a cancelled call leaves running.
    pub fn hurried_by(mut self, token: CancellationToken) -> Self {
        self.hurry = token;
        self
    }

    /// Asks a tool whose work goes on in the background to answer within `patience`, if only to
    /// say that it is still running. Without this, the call waits for the work to end.
    pub fn waiting_at_most(mut self, patience: Duration) -> Self {
        self.patience = Some(patience);
        self
    }

    pub(crate) fn report(&self, message: &str) {
        if let Some(listener) = &self.listener {
            listener(message);
        }
    }

    pub(crate) async fn cancelled(&self) {
        self.cancellation.cancelled().await;
    }

    pub(crate) async fn hurried(&self) {
        self.hurry.cancelled().await;
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("cancellation", &self.cancellation).finish_non_exhaustive()
    }
}
