//! The one path of every call, from Rust and from JSON alike.
//!
//! No other file makes a [`Call`] or calls [`Tool::run`].

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use qarail_exec::on_own_thread;
use qarail_fault::Code;
use qarail_store::Event;

use crate::page::head;
use crate::{Call, Caller, Context, Effect, Tool, ToolError};

/// How much of an error's message goes in the ledger.
const MAX_REASON_CHARACTERS: usize = 2_000;

/// How long a failed call waits for the store before it answers without a ledger entry.
const RECORD_FAILURE_TIMEOUT: Duration = Duration::from_secs(15);

impl Context {
    /// Calls `tool` as this context's agent.
    pub async fn call<T: Tool>(&self, tool: T) -> Result<T::Output, ToolError> {
        self.call_for(Caller::default(), tool).await
    }

    /// Calls `tool` for a caller who follows its progress or may cancel it.
    pub async fn call_for<T: Tool>(&self, caller: Caller, tool: T) -> Result<T::Output, ToolError> {
        dispatch(self, caller, Ok(tool)).await
    }
}

impl Call {
    /// Runs another tool as a step of this call.
    ///
    /// That tool must admit the agent, and it stops at its own deadline or when this call is
    /// cancelled. The ledger shows only the outer call, so the outer tool's [`Effect`] must cover
    /// the inner one's. The result is redacted when the outer call ends, and not before.
    pub async fn run_tool<T: Tool>(&self, tool: T) -> Result<T::Output, ToolError> {
        T::admit_in(self.context())?;
        supervise::<T>(self, tool.deadline(), run(tool, self)).await
    }
}

/// Makes one call, and records and logs how it ended.
///
/// `parsed` may be an error in the arguments. That is reported only if the agent is admitted, so
/// that an agent does not mend its arguments for a tool that it may never use.
pub(crate) async fn dispatch<T: Tool>(
    context: &Context,
    caller: Caller,
    parsed: Result<T, ToolError>,
) -> Result<T::Output, ToolError> {
    let started = Instant::now();
    let current = context.current();
    let call = Call::new(current.as_ref().unwrap_or(context), T::NAME, caller);
    // Only a call whose `tool_call` entry is in the ledger gets a `tool_error` entry after it.
    let mut was_written_ahead = false;
    let outcome = match current {
        Ok(_) => admit_and_run(&call, parsed, &mut was_written_ahead).await,
        Err(error) => Err(error),
    };
    match outcome {
        Ok(output) => {
            log(&call, started, "ok");
            Ok(output)
        }
        Err(mut error) => {
            error.set_correlation_id(call.correlation_id());
            // A credential is known only while it is whole, so it is masked before anything is cut.
            error.redact(context.redactor());
            error.shorten_lines();
            if context.records_calls() {
                record_failure(&call, &error, was_written_ahead).await;
            }
            log(&call, started, error.code().as_str());
            Err(error)
        }
    }
}

async fn admit_and_run<T: Tool>(
    call: &Call,
    parsed: Result<T, ToolError>,
    was_written_ahead: &mut bool,
) -> Result<T::Output, ToolError> {
    let context = call.context();
    T::admit_in(context)?;
    let tool = parsed?;
    let deadline = tool.deadline();

    let work = async {
        if context.records_calls() && T::EFFECT != Effect::Reads {
            // The entry comes first, so that an effect that cannot be recorded is not attempted,
            // and one that is cut short by a crash still leaves a trace.
            call.record(Event::ToolCall {}).await?;
            *was_written_ahead = true;
        }
        run(tool, call).await
    };
    let output = supervise::<T>(call, deadline, work).await?;

    if T::REVEALS_CREDENTIAL {
        return Ok(output);
    }
    context.redactor().output(output)
}

/// Some tools' futures are too large to be moved about on the stack, so each is boxed.
async fn run<T: Tool>(tool: T, call: &Call) -> Result<T::Output, ToolError> {
    if T::OWN_THREAD {
        let call = call.clone();
        on_own_thread(async move { Box::pin(tool.run(&call)).await }).await
    } else {
        Box::pin(tool.run(call)).await
    }
}

/// Runs `work` until it ends, panics, passes its deadline or is cancelled.
async fn supervise<T: Tool>(
    call: &Call,
    deadline: Duration,
    work: impl Future<Output = Result<T::Output, ToolError>>,
) -> Result<T::Output, ToolError> {
    tokio::select! {
        biased;
        () = call.cancelled() => Err(stopped::<T>("was cancelled")),
        ended = AssertUnwindSafe(work).catch_unwind() => match ended {
            Ok(outcome) => outcome,
            Err(panic) => Err(panicked(T::NAME, &*panic)),
        },
        () = tokio::time::sleep(deadline) => {
            Err(stopped::<T>(&format!("was stopped after {deadline:.0?}")))
        }
    }
}

fn stopped<T: Tool>(why: &str) -> ToolError {
    let remedy = if T::EFFECT == Effect::Reads {
        "try again, or ask for less"
    } else {
        "part of it may have been done: look at the present state before you repeat it"
    };
    ToolError::new(Code::Timeout, format!("`{}` {why}", T::NAME), remedy)
}

fn panicked(tool: &str, panic: &dyn Any) -> ToolError {
    let message = if let Some(message) = panic.downcast_ref::<String>() {
        message.as_str()
    } else if let Some(message) = panic.downcast_ref::<&str>() {
        message
    } else {
        "no message"
    };
    ToolError::internal(format!("`{tool}` panicked: {message}"))
}

/// Records every denial, and any other failure of a call that the ledger already shows.
async fn record_failure(call: &Call, error: &ToolError, was_written_ahead: bool) {
    let reason = head(error.message(), MAX_REASON_CHARACTERS).to_owned();
    let event = match error.code() {
        Code::Denied | Code::NotAuthorized => {
            Event::Denial { reason, rule: error.rule().map(str::to_owned) }
        }
        code if was_written_ahead => Event::ToolError { error: code.to_string(), reason },
        _ => return,
    };
    // A failure of the store is only logged, since the agent needs its own error more.
    let recorded = tokio::time::timeout(RECORD_FAILURE_TIMEOUT, call.record(event)).await;
    if !matches!(recorded, Ok(Ok(()))) {
        tracing::error!(correlation_id = call.correlation_id(), "could not record a failure");
    }
}

fn log(call: &Call, started: Instant, outcome: &str) {
    tracing::info!(
        agent = call.agent().name().as_str(),
        tool = call.tool(),
        duration_ms = started.elapsed().as_micros() as f64 / 1000.0,
        correlation_id = call.correlation_id(),
        "{outcome}",
    );
}
