//! The rule for controlling the running application.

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
