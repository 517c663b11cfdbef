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
    /// The ticket cites no check.
    NoCheck,
    /// The ticket's checks have not been seen to fail before the fix and pass after it.
    Unproven {
        /// Why the replays so far are not a proof.
        reason: String,
        /// The calls that would complete the proof.
        missing: Vec<String>,
    },
    /// The ticket's checks failed before the fix and pass after it. Holds the proof, in Markdown.
    Proven(String),
}

impl ProofStatus {
    /// Refuses unless `agent` may call the ticket fixed.
    pub(crate) fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        let name = agent.name();
        match self {
            Self::Proven(_) => Ok(()),
            _ if agent.is_operator() => Ok(()),
            Self::NoTicket | Self::NoCheck if !agent.policy().require_proof => Ok(()),
            Self::NoTicket => Err(Denial::new(
                "require_proof",
                format!("agent `{name}` may push only a branch that is bound to a ticket"),
                "call `create_branch` with `ticket`, from this branch, and push the new one",
            )
            .lacking(["create_branch(name=…, ticket=…)"])),
            Self::NoCheck => Err(Denial::new(
                "require_proof",
                format!(
                    "the ticket cites no check, and agent `{name}` may not go on without proof"
                ),
                "leave it to a person, or have it filed again with an envelope that cites a check; \
                 `create_issue` then needs `distinct`, with this as its `reason`",
            )
            .lacking([
                "a check: check_contract(…), http_request(…, expect=…) or run_test(…)",
                "a ticket whose envelope cites its `uri`: emit_envelope(…), create_issue(…)",
            ])),
            Self::Unproven { reason, missing } => Err(Denial::new(
                "proof",
                reason,
                format!("use the env server, then try again. It lacks {}", missing.join("; and ")),
            )
            .lacking(missing)),
            Self::Unknown => {
                Err(Denial::new("proof", "the proof was not looked up", "use the tool for this"))
            }
        }
    }
}
