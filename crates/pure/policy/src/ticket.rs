//! Rules for recording findings, and for filing, moving and linking tickets.

use std::fmt;

use qarail_fault::quoted_list;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::permit::Judge;
use crate::{Agent, Denial, ProofStatus};

/// Where a ticket stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it all")]
#[non_exhaustive]
pub enum Status {
    Open,
    InProgress,
    InReview,
    Resolved,
    Closed,
    WontFix,
    Duplicate,
}

impl Status {
    /// Whether work on the ticket is still to be done.
    pub fn is_open(self) -> bool {
        matches!(self, Self::Open | Self::InProgress | Self::InReview)
    }

    /// Whether the defect counts as fixed, so that seeing it again is a regression.
    pub fn is_fixed(self) -> bool {
        matches!(self, Self::Resolved | Self::Closed)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

const CAP_REMEDY: &str = "stop, and report what is left in your final message; an operator starts \
                          a new run with `qarail run new`";

/// Recording one more envelope in this run.
#[derive(Debug)]
pub struct RecordFinding {
    recorded: u32,
    cap: u32,
}

impl RecordFinding {
    /// The rule that caps an agent's envelopes.
    pub const CAP_RULE: &str = "max_findings_per_agent_run";

    /// `recorded` counts this agent's envelopes in this run.
    pub fn new(recorded: u32, cap: u32) -> Self {
        Self { recorded, cap }
    }
}

impl Judge for RecordFinding {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        if self.recorded < self.cap {
            return Ok(());
        }
        let reason =
            format!("agent `{}` has reached its cap of {} findings a run", agent.name(), self.cap);
        Err(Denial::new(Self::CAP_RULE, reason, CAP_REMEDY))
    }
}

/// Filing one more ticket in this run.
#[derive(Debug)]
pub struct FileTicket {
    filed: u32,
    has_envelope: bool,
}

impl FileTicket {
    /// The rule that caps an agent's tickets.
    pub const CAP_RULE: &str = "max_tickets_per_run";

    /// `filed` counts this agent's tickets in this run.
    pub fn new(filed: u32, has_envelope: bool) -> Self {
        Self { filed, has_envelope }
    }

    /// Refuses an agent that may never file.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        let granted = agent.policy().may_create_tickets;
        Denial::unless(granted, agent, "may_create_tickets", "file tickets")
    }

    /// Applies every rule of filing except the cap, since a duplicate does not count against it.
    pub fn check_all_but_cap(agent: &Agent, has_envelope: bool) -> Result<(), Denial> {
        Self::admit(agent)?;
        if agent.policy().require_envelope && !has_envelope {
            let name = agent.name();
            let reason = format!("agent `{name}` may file only findings that have an envelope");
            let remedy = "record the finding with `emit_envelope`, and pass its `envelope_id`";
            return Err(Denial::new("require_envelope", reason, remedy).lacking(["envelope_id"]));
        }
        Ok(())
    }
}

impl Judge for FileTicket {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        Self::check_all_but_cap(agent, self.has_envelope)?;
        let name = agent.name();
        let cap = agent.policy().max_tickets_per_run;
        if self.filed >= cap {
            let reason = format!("agent `{name}` has reached its cap of {cap} tickets a run");
            return Err(Denial::new(Self::CAP_RULE, reason, CAP_REMEDY));
        }
        Ok(())
    }
}

/// Moving a ticket to a status.
#[derive(Debug)]
pub struct MoveTicket {
    to: Status,
    proof_status: ProofStatus,
}

impl MoveTicket {
    /// A move to `status`. `proof_status` is judged only if [`Status::is_fixed`] holds for `status`.
    pub fn new(status: Status, proof_status: ProofStatus) -> Self {
        Self { to: status, proof_status }
    }

    /// The status that the ticket moves to.
    pub fn status(&self) -> Status {
        self.to
    }

    /// Refuses an agent that may never move a ticket.
    pub fn admit(agent: &Agent) -> Result<(), Denial> {
        let policy = agent.policy();
        let what = "move tickets";
        Denial::unless(policy.may_transition_tickets, agent, "may_transition_tickets", what)?;
        let has_destination = policy.transition_statuses.as_ref().is_none_or(|to| !to.is_empty());
        Denial::unless(has_destination, agent, "transition_statuses", what)
    }

    /// Refuses an agent that may move no ticket to `status`, however well it is proven.
    pub fn may_reach(agent: &Agent, status: Status) -> Result<(), Denial> {
        Self::admit(agent)?;
        if let Some(allowed) = &agent.policy().transition_statuses
            && !allowed.contains(&status)
        {
            return Err(Denial::new(
                "transition_statuses",
                format!("agent `{}` may not move a ticket to `{status}`", agent.name()),
                format!(
                    "choose among {}, and leave this move to another agent",
                    quoted_list(allowed)
                ),
            ));
        }
        Ok(())
    }
}

impl Judge for MoveTicket {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        Self::may_reach(agent, self.to)?;
        if self.to.is_fixed() {
            self.proof_status.judge(agent)?;
        }
        Ok(())
    }
}

/// Linking tickets, commenting on them, or reading restricted ones. Either ticket permission allows it.
#[derive(Debug, Clone, Copy)]
pub struct HandleTickets;

impl Judge for HandleTickets {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        let policy = agent.policy();
        let granted = policy.may_create_tickets || policy.may_transition_tickets;
        Denial::unless(
            granted,
            agent,
            "may_transition_tickets",
            "change tickets or see restricted ones",
        )
    }
}

/// Seeing a restricted finding, or what came of it. That is for agents that may reproduce it or handle
/// its ticket.
#[derive(Debug, Clone, Copy)]
pub struct SeeRestricted;

impl Judge for SeeRestricted {
    fn judge(&self, agent: &Agent) -> Result<(), Denial> {
        if agent.policy().may_control_env { Ok(()) } else { HandleTickets.judge(agent) }
    }
}

#[cfg(test)]
mod tests {
    use qarail_fault::Fault;
    use serde_json::json;

    use super::*;
    use crate::Action;

    fn refusal(policy: &serde_json::Value, action: impl Action) -> Option<&'static str> {
        let policy = serde_json::from_value(policy.clone()).unwrap();
        Agent::new("AGENT".parse().unwrap(), policy).permit(action).err()?.rule()
    }

    #[test]
    fn filing_needs_the_grant_an_envelope_and_room_under_the_cap() {
        let triage =
            json!({"may_create_tickets": true, "max_tickets_per_run": 2, "require_envelope": true});
        assert_eq!(refusal(&json!({}), FileTicket::new(0, true)), Some("may_create_tickets"));
        assert_eq!(refusal(&triage, FileTicket::new(0, false)), Some("require_envelope"));
        assert_eq!(refusal(&triage, FileTicket::new(1, true)), None);
        assert_eq!(refusal(&triage, FileTicket::new(2, true)), Some(FileTicket::CAP_RULE));
    }

    #[test]
    fn moves_are_limited_to_the_listed_statuses() {
        let fixer = json!({"may_transition_tickets": true, "transition_statuses": ["in_review"]});
        let to = |status| MoveTicket::new(status, ProofStatus::Proven);
        assert_eq!(refusal(&fixer, to(Status::InReview)), None);
        assert_eq!(refusal(&fixer, to(Status::Closed)), Some("transition_statuses"));
    }
}
