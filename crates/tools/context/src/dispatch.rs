//! The one path of every call, from Rust and from JSON alike.

use std::any::Any;
use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use qarail_fault::Code;
use qarail_store::Event;
use tokio_util::sync::CancellationToken;

use crate::{Call, Context, Effect, Tool, ToolError};

type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// How a caller follows a call and ends it early. The default does neither.
#[derive(Clone, Default)]
#[must_use]
pub struct Caller {
    listener: Option<Listener>,
    cancellation: CancellationToken,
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

    pub(crate) fn report(&self, message: &str) {
        if let Some(listener) = &self.listener {
            listener(message);
        }
    }
}

impl fmt::Debug for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Caller").field("cancellation", &self.cancellation).finish_non_exhaustive()
    }
}

impl Context {
    /// Calls `tool` as this context's agent.
    pub async fn call<T: Tool>(&self, tool: T) -> Result<T::Output, ToolError> {
        self.call_for(Caller::default(), tool).await
    }

    /// Calls `tool` for a caller who follows its progress or may cancel it.
    pub async fn call_for<T: Tool>(&self, caller: Caller, tool: T) -> Result<T::Output, ToolError> {
        dispatch(&Call::new(self, T::NAME, caller), Ok(tool)).await
    }
}

/// Takes the outcome of parsing, so that an agent hears of a denial before it mends its arguments.
pub(crate) async fn dispatch<T: Tool>(
    call: &Call,
    parsed: Result<T, ToolError>,
) -> Result<T::Output, ToolError> {
    let started = Instant::now();
    let (is_recorded, mut is_announced) = (T::is_recorded(call.context()), false);
    let outcome = async {
        T::admit_in(call.context())?;
        let tool = parsed?;
        let deadline = tool.deadline();
        let work = async {
            if is_recorded && T::EFFECT != Effect::Reads {
                // Written ahead: an effect that cannot be recorded is not attempted, and one that
                // is cut short by a crash still leaves a trace.
                call.record(Event::ToolCall {}).await?;
                is_announced = true;
            }
            // Boxed, since some tools' futures are too large to be moved about on the stack.
            Box::pin(tool.run(call)).await
        };
        let output = supervise::<T>(call, deadline, work).await?;
        if T::REVEALS_CREDENTIAL { Ok(output) } else { call.context().redactor().output(output) }
    };
    let outcome = outcome.await.map_err(|error| {
        T::complete_error(error).leaving(call.correlation_id(), call.context().redactor())
    });
    if is_recorded && let Err(error) = &outcome {
        record_failure(call, error, is_announced).await;
    }
    log(call, started, outcome.as_ref().err());
    outcome
}

/// Runs the tool until it ends, panics, passes its deadline or is cancelled.
async fn supervise<T: Tool>(
    call: &Call,
    deadline: Duration,
    work: impl Future<Output = Result<T::Output, ToolError>>,
) -> Result<T::Output, ToolError> {
    let stopped = |why: String| {
        let remedy = match T::EFFECT {
            Effect::Reads => "try again, or ask for less",
            _ => "part of it may have been done: look at the present state before you repeat it",
        };
        Err(ToolError::new(Code::Timeout, format!("`{}` {why}", T::NAME), remedy))
    };
    let running = AssertUnwindSafe(work).catch_unwind();
    tokio::select! {
        biased;
        () = call.caller().cancellation.cancelled() => stopped("was cancelled".to_owned()),
        ended = running => ended.unwrap_or_else(|panic| Err(panicked(T::NAME, &*panic))),
        () = tokio::time::sleep(deadline) => stopped(format!("was stopped after {deadline:.0?}")),
    }
}

fn panicked(tool: &str, panic: &dyn Any) -> ToolError {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    let message = message.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    ToolError::internal(format!("`{tool}` panicked: {message}"))
}

async fn record_failure(call: &Call, error: &ToolError, is_announced: bool) {
    let reason = crate::page::head(error.message(), 2000).to_owned();
    let event = match error.code() {
        Code::Denied | Code::NotAuthorized => {
            Event::Denial { reason, rule: error.rule().map(str::to_owned) }
        }
        code if is_announced => Event::ToolError { error: code.to_string(), reason },
        _ => return,
    };
    // The agent needs its own error more than the store's, and will not wait for ever.
    let recorded = tokio::time::timeout(Duration::from_secs(15), call.record(event)).await;
    if !matches!(recorded, Ok(Ok(()))) {
        tracing::error!(correlation_id = call.correlation_id(), "could not record a failure");
    }
}

fn log(call: &Call, started: Instant, error: Option<&ToolError>) {
    tracing::info!(
        agent = call.agent().name().as_str(),
        tool = call.tool(),
        duration_ms = started.elapsed().as_micros() as f64 / 1000.0,
        correlation_id = call.correlation_id(),
        "{}",
        error.map_or("ok", |error| error.code().as_str()),
    );
}
