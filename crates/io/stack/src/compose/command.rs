//! Running a configured command, such as `migrate`, in its service.

use qarail_compose::plan;
use qarail_config::ServiceCommand;
use qarail_exec::Output;

use super::project::running_container;
use crate::{LockedStack, Result, StackError};

/// The exit code of a process that got SIGKILL.
const KILLED: i32 = 137;

/// Runs the `migrate` command, if there is one.
pub(crate) async fn migrate(locked: &LockedStack<'_>) -> Result<()> {
    let Some(command) = &locked.compose().environment.migrate else { return Ok(()) };
    locked.report("migrating");
    execute(locked, "`migrate`", command).await
}

/// Runs `command`, which must succeed. `what` names it in an error.
pub(crate) async fn execute(
    locked: &LockedStack<'_>,
    what: &str,
    command: &ServiceCommand,
) -> Result<()> {
    let what = what.to_owned();
    let Some(service) = command.service.clone() else {
        return Err(StackError::CommandNamesNoService(what));
    };
    match attempt(locked, &service, command).await {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(StackError::CommandFailed {
            what,
            service,
            status: output.status,
            output: locked.compose().engine.output_tail(&output),
        }),
        Err(_) if locked.time_left().is_zero() => Err(StackError::SlowCommand { what, service }),
        Err(error) => Err(error),
    }
}

/// Runs `command` in its service's container, or in a new one if that is not running.
async fn attempt(
    locked: &LockedStack<'_>,
    service: &str,
    command: &ServiceCommand,
) -> Result<Output> {
    let compose = locked.compose();
    if let Some(container) = running_container(&compose.containers().await?, service) {
        let output = locked.attempt(plan::exec(&container.id, &command.command)).await?;
        // A service that crashes, as for want of the schema, takes the command with it.
        let died_with_service = !output.status.success()
            && (output.status.code() == Some(KILLED)
                || running_container(&compose.containers().await?, service).is_none());
        if !died_with_service {
            return Ok(output);
        }
    }
    let isolated = compose.isolate_service(service).await?;
    let plan = plan::run(&compose.project, &compose.folder(), &isolated, service, &command.command);
    locked.attempt(plan).await
}
