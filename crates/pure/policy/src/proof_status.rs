//! The rule that a ticket needs proof before it counts as fixed.

use crate::{Agent, Denial};

/// How far a ticket is proven to be fixed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum ProofStatus {
    /// The proof was not looked up, so any action that needs it is refused.
    #[default]
    Unknown,
    /// There is no ticket.
    NoTicket,
    /// The ticket cites no check, and nobody has asked for a verdict on its fix.
    NoCheck {
        /// The call that would give one.
        missing: String,
    },
    /// The fix has no verdict that counts, or the verdict is `not_proven`.
    Unproven {
        /// Why not.
        reason: String,
        /// What would lead to a proof.
        missing: Vec<String>,
    },
    /// The verdict is `review`.
    Review {
        /// The call that lets the ticket be resolved, once a person has merged the fix.
        missing: String,
    },
    /// What failed now passes on the default branch, or on an external target.
    SeenFixed,
    /// The verdict is `proven`.
    Proven,
}

impl ProofStatus {
    /// Refuses unless `agent` may put the fix before a person, in a draft pull request.
    pub(crate) fn judge_draft(&self, agent: &Agent) -> Result<(), Denial> {
        match self {
            Self::Review { .. } => Ok(()),
            _ => self.judge(agent),
        }
    }

    /// Refuses unless `agent` may call the ticket fixed.
    pub(crate) fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        let name = agent.name();
        match self {
            Self::Proven | Self::SeenFixed => Ok(()),
            _ if agent.is_operator() => Ok(()),
            Self::NoTicket | Self::NoCheck { .. } if !agent.policy().require_proof => Ok(()),
            Self::NoTicket => Err(Denial::new(
                "require_proof",
                format!("agent `{name}` may push only a branch that is bound to a ticket"),
                "call `create_branch` with `ticket`, from this branch, and push the new one",
            )
            .lacking(["create_branch(name=…, ticket=…)"])),
            Self::NoCheck { missing } => Err(Denial::new(
                "require_proof",
                format!("the fix has no verdict, and agent `{name}` may not go on without proof"),
                format!(
                    "commit a test that fails without the fix, then call `{missing}` on the env server"
                ),
            )
            .lacking([missing])),
            Self::Unproven { reason, missing } => Err(Denial::new(
                "proof",
                reason,
                format!("use the env server, then try again. It lacks {}", missing.join("; and ")),
            )
            .lacking(missing)),
            Self::Review { missing } => Err(Denial::new(
                "proof",
                "the verdict is `review`, so a person has to look at the fix first",
                format!("open a draft pull request; once a person has merged it, call `{missing}` with the default branch as `branch`"),
            )
            .lacking([missing])),
            Self::Unknown => {
                Err(Denial::new("proof", "the proof was not looked up", "use the tool for this"))
            }
        }
    }
}
