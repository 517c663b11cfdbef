//! How an action is judged, and the two answers: a permit or a denial.

use qarail_fault::{Code, Fault};

use crate::Agent;

/// Something that an agent needs permission for. Only this crate defines actions.
pub trait Action: Judge {}

impl<A: Judge> Action for A {}

/// The rules of one action. It cannot be named outside this crate, which seals [`Action`].
pub trait Judge {
    /// Refuses with the first rule that `agent` would break.
    fn judge(&self, agent: &Agent) -> Result<(), Denial>;
}

/// Proof that policy allowed this exact action. Only [`Agent::permit`] makes one.
#[derive(Debug)]
#[must_use = "a permit does nothing until it is handed to the code that acts"]
pub struct Permit<A>(A);

impl<A> Permit<A> {
    /// The action that was allowed.
    pub fn action(&self) -> &A {
        &self.0
    }

    /// Consumes the permit and returns its action, so that one permit is used only once.
    pub fn redeem(self) -> A {
        self.0
    }
}

impl Agent {
    /// Judges `action` under this agent's policy.
    pub fn permit<A: Action>(&self, action: A) -> Result<Permit<A>, Denial> {
        action.judge(self)?;
        Ok(Permit(action))
    }
}

/// A refusal: the rule behind it, why it applies, and the way forward.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{reason}")]
pub struct Denial {
    rule: &'static str,
    reason: String,
    remedy: String,
    missing: Vec<String>,
}

impl Denial {
    /// The rule that keeps a security finding out of public tickets.
    pub const RESTRICTED_FINDING: &str = "restricted_finding";
    /// The rule that keeps the work on a restricted ticket from being published.
    pub const RESTRICTED_TICKET: &str = "restricted_ticket";

    /// A refusal under `rule`: the name of a policy field, or of a rule that binds every agent.
    pub fn new(rule: &'static str, reason: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { rule, reason: reason.into(), remedy: remedy.into(), missing: Vec::new() }
    }

    /// Lists what has to be supplied before the action can be allowed.
    #[must_use]
    pub fn lacking(mut self, missing: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.missing = missing.into_iter().map(Into::into).collect();
        self
    }

    /// Refuses unless `granted`, the value of the policy field `rule`, holds.
    pub(crate) fn unless(
        granted: bool,
        agent: &Agent,
        rule: &'static str,
        what: &str,
    ) -> Result<(), Self> {
        if granted {
            return Ok(());
        }
        let name = agent.name();
        Err(Self::new(
            rule,
            format!("agent `{name}` may not {what}"),
            format!(
                "leave this to an agent that may, or ask the operator to set \
                 `agents.{name}.policy.{rule}` in qarail.yaml"
            ),
        ))
    }
}

impl Fault for Denial {
    fn code(&self) -> Code {
        Code::Denied
    }

    fn remedy(&self) -> String {
        self.remedy.clone()
    }

    fn missing(&self) -> Vec<String> {
        self.missing.clone()
    }

    fn rule(&self) -> Option<&'static str> {
        Some(self.rule)
    }
}
