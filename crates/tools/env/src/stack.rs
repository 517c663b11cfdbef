//! Opening the stack that a call is about, and telling the ledger what it did.

use std::sync::Arc;

use qarail_config::Mode;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_policy::{ControlEnvironment, Denial, Permit};
use qarail_stack::{Change, Host, Leftover, Redact, Settings, Stack, StartAttempt, Switches};
use qarail_store::Stage;
use qarail_store::event::{EnvEvent, Event};

/// Finds every stack that qarail has on the engine, for an operator. No policy applies.
pub async fn leftovers(context: &Context) -> Result<Vec<Leftover<'_>>, ToolError> {
    Ok(qarail_stack::leftovers(&host(context), context.root()).await?)
}

/// The stack of the call's checkout and run.
pub(crate) async fn open(call: &Call) -> Result<Stack<'_>, ToolError> {
    match call.context().mode() {
        Mode::Compose => Ok(Stack::open(host(call.context()), settings(call).await?).await?),
        Mode::External => Err(ToolError::new(
            Code::Unavailable,
            "the target is external, so qarail has no containers of it",
            "ask whoever runs the target",
        )),
        _ => Err(ToolError::new(
            Code::Unavailable,
            "the target has no compose file, so there is no stack",
            "ask the operator to set `target.environment.compose_file`",
        )),
    }
}

/// Permission to change the stack, which nobody has on an external target.
pub(crate) fn permit(call: &Call) -> Result<Permit<ControlEnvironment>, Denial> {
    if call.context().mode() == Mode::External {
        return Err(Denial::new(
            "environment.mode",
            "the target is external, so qarail never starts, seeds, resets or tears it down",
            "call it as it is, with `http_request`",
        ));
    }
    call.permit(ControlEnvironment)
}

/// Where the file with the run's flags and clock is.
pub(crate) async fn flags_path(call: &Call) -> Result<String, ToolError> {
    Ok(switches(call).await?.flags_path().display().to_string())
}

/// Changes the flags or the clock, and adds `event` to the ledger in the same transaction.
pub(crate) async fn switch(
    call: &Call,
    change: Change,
    event: EnvEvent,
) -> Result<Stage, ToolError> {
    let permit = call.permit(ControlEnvironment)?;
    let mut pending = switches(call).await?.begin(change, &permit).await?;
    call.record_in(pending.transaction(), Event::Env(event)).await?;
    Ok(pending.commit().await?)
}

/// Adds each of `attempts` to the ledger, whichever tool needed the stack started.
pub(crate) async fn record_starts(
    call: &Call,
    attempts: Vec<StartAttempt>,
) -> Result<(), ToolError> {
    for StartAttempt { services, problem } in attempts {
        call.record(Event::Env(EnvEvent::SpinUp { services, problem })).await?;
    }
    Ok(())
}

/// The flags and the clock of the call's run, which a target with no stack has too.
async fn switches(call: &Call) -> Result<Switches<'_>, ToolError> {
    Ok(Switches::new(call.context().store(), &settings(call).await?))
}

async fn settings(call: &Call) -> Result<Settings<'_>, ToolError> {
    let target = &call.config().target;
    Ok(Settings {
        root: call.context().root(),
        run: call.run().await?.as_str(),
        environment: &target.environment,
        backend_folders: &target.layout.backend,
    })
}

fn host(context: &Context) -> Host<'_> {
    Host {
        variables: context.variables(),
        store: context.store(),
        http: context.http(),
        redactor: Arc::new(ContextRedactor(context.clone())),
    }
}

/// Lends a stack the context's redactor, so that every reply is kept free of the stack's passwords.
#[derive(Debug)]
struct ContextRedactor(Context);

impl Redact for ContextRedactor {
    fn learn(&self, secret: &str) {
        self.0.redactor().learn(secret);
    }

    fn redact(&self, text: &str) -> String {
        self.0.redactor().text(text)
    }
}
