//! Opening the stack that a call is about, and telling the ledger what it did.

use qarail_config::Mode;
use qarail_context::{Call, Code, Context, Tool, ToolError};
use qarail_policy::{ControlEnvironment, Denial, Permit};
use qarail_prover::stack_host;
use qarail_stack::{
    Change, Job, Leftover, LockedProcess, LockedStack, ProcessStack, Settings, Stack, StartAttempt,
    Switches,
};
use qarail_store::Stage;
use qarail_store::event::{EnvEvent, Event};

use crate::jobs::Work;

/// A tool that needs the stack to itself, whichever kind that is.
pub(crate) trait StackWork: Tool<Output: Clone + Sync> + Clone + PartialEq + Sync {
    /// The working tree that it takes the code from. By default it is the one that the application
    /// was built from.
    fn worktree(&self, call: &Call) -> impl Future<Output = Result<Context, ToolError>> + Send {
        async {
            match call.stage().await?.worktree {
                Some(worktree) if worktree.exists() => Ok(call.context().in_worktree(&worktree)),
                _ => Ok(call.context().clone()),
            }
        }
    }

    fn on_compose(
        self,
        call: &Call,
        locked: &LockedStack<'_>,
    ) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;

    fn on_process(
        self,
        call: &Call,
        locked: &LockedProcess<'_>,
    ) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

impl<W: StackWork> Work for W {
    const TOOL: &str = W::NAME;
    type Outcome = W::Output;

    async fn perform(self, call: &Call, job: Job) -> Result<W::Output, ToolError> {
        let call = &call.within(self.worktree(call).await?);
        if call.context().mode() == Mode::Process {
            job.report("waiting for other work on the application");
            let locked = LockedProcess::acquire(process(call).await?, permit(call)?, job).await?;
            let outcome = Box::pin(self.on_process(call, &locked)).await;
            locked.release().await?;
            return outcome;
        }
        let locked = lock(call, job).await?;
        let outcome = Box::pin(self.on_compose(call, &locked)).await;
        locked.release().await?;
        outcome
    }
}

/// Waits until `job` has the call's Compose stack to itself.
pub(crate) async fn lock(call: &Call, job: Job) -> Result<LockedStack<'_>, ToolError> {
    let permit = permit(call)?;
    job.report("waiting for other work on the stack");
    Ok(LockedStack::acquire(open(call).await?, permit, job).await?)
}

/// The application of the call's checkout and run, where that is a process.
pub(crate) async fn process(call: &Call) -> Result<ProcessStack<'_>, ToolError> {
    Ok(ProcessStack::open(stack_host(call.context()), settings(call).await?))
}

/// Finds every stack that qarail has on the engine, for an operator. No policy applies.
pub async fn leftovers(context: &Context) -> Result<Vec<Leftover<'_>>, ToolError> {
    Ok(qarail_stack::leftovers(&stack_host(context), context.root()).await?)
}

/// The Compose stack of the call's checkout and run.
pub(crate) async fn open(call: &Call) -> Result<Stack<'_>, ToolError> {
    match call.context().mode() {
        Mode::Compose => Ok(Stack::open(stack_host(call.context()), settings(call).await?).await?),
        Mode::External => Err(ToolError::new(
            Code::Unavailable,
            "the target is external, so qarail has no containers of it",
            "ask whoever runs the target",
        )),
        Mode::Process => Err(ToolError::new(
            Code::Unavailable,
            "the application is a process, so it has no containers",
            "ask the operator to take `service` out of the command",
        )),
        _ => Err(ToolError::new(
            Code::Unavailable,
            "the target has no compose file, so there is no stack",
            "ask the operator to set `target.environment.start` or `compose_file`",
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
        root: call.context().home(),
        code: call.context().root(),
        run: call.run().await?.as_str(),
        environment: &target.environment,
    })
}
