//! The rules for controlling the running application.

use crate::permit::Judge;
use crate::{Agent, Denial};

/// Changing the environment, running something in it, logging in, or sending a request whose
/// method may change data.
#[derive(Debug, Clone, Copy)]
pub struct ControlEnvironment;

impl Judge for ControlEnvironment {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        let what =
            "change the environment, log in, or send methods other than GET, HEAD and OPTIONS";
        Denial::unless(agent.policy().may_control_env, agent, "may_control_env", what)
    }
}

/// Sending the application a request that may change its data.
#[derive(Debug, Clone, Copy)]
pub struct WriteToTarget {
    /// Whether the call is only a rehearsal.
    pub is_dry_run: bool,
    /// Whether qarail started the application, or the operator has allowed writes to it.
    pub is_own_or_allowed: bool,
}

impl Judge for WriteToTarget {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        ControlEnvironment.judge(agent)?;
        if self.is_dry_run {
            let reason = "this is a dry run, so the application is sent only GET, HEAD and OPTIONS";
            return Err(Denial::new("dry_run", reason, "ask the operator to unset QARAIL_DRY_RUN"));
        }
        if !self.is_own_or_allowed {
            return Err(Denial::new(
                "allow_writes",
                "qarail did not start this application, so it is sent only GET, HEAD and OPTIONS",
                "if its data may be changed, the operator sets `target.environment.allow_writes: \
                 true`, or gives `qarail replay` or `explore` the option `--allow-writes`",
            ));
        }
        Ok(())
    }
}
