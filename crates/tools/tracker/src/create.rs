use std::fmt;

use bon::Builder;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_envelope::{Envelope, Lack, Severity};
use qarail_fault::Fault;
use qarail_policy::ticket::FileTicket;
use qarail_policy::{Agent, Denial};
use qarail_tracker::{ProjectKey, Report, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{envelopes, escalate, tickets};

/// File one ticket. Security findings are routed to the restricted project. Each agent has a cap
/// for each run.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct CreateIssue {
    /// The defect in one line.
    pub title: String,
    /// Markdown: steps, expected and actual behaviour, impact.
    pub body: String,
    /// The envelope that it files, which gives routing and severity.
    pub envelope_id: Option<String>,
    /// Best left out.
    pub project: Option<ProjectKey>,
    /// Labels beside the automatic ones.
    #[serde(default)]
    #[builder(default)]
    pub labels: Vec<String>,
    /// By default the envelope's.
    pub severity: Option<Severity>,
    /// Treat it as a security finding, whatever the envelope says.
    #[serde(default)]
    #[builder(default)]
    pub security_relevant: bool,
}

/// The result of [`CreateIssue`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CreatedIssue {
    /// The new ticket.
    #[serde(flatten)]
    pub ticket: Summary,
    /// How many this agent has filed in this run.
    pub tickets_filed: u32,
    /// How many it may.
    pub tickets_cap: u32,
    /// Whether it went to the restricted project.
    pub restricted: bool,
}

impl Tool for CreateIssue {
    const NAME: &str = "create_issue";
    const EFFECT: Effect = Effect::Adds;
    const OPEN_WORLD: bool = true;
    type Output = CreatedIssue;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        FileTicket::ever(agent)
    }

    async fn run(self, call: &Call) -> Result<CreatedIssue, ToolError> {
        let envelope = match self.envelope_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => Some(fileable(call, id).await?),
            None => None,
        };
        let tickets = tickets(call)?;
        let (title, body) = (call.redact(&self.title), call.redact(&self.body));
        let report = Report::builder()
            .title(&title)
            .body(&body)
            .maybe_envelope(envelope.as_ref())
            .maybe_project(self.project)
            .labels(self.labels.iter().map(|label| call.redact(label)).collect())
            .maybe_severity(self.severity)
            .security_relevant(self.security_relevant)
            .maybe_target(call.config().target.name.as_deref())
            .build();
        let draft = report.draft(tickets.projects())?;

        let tickets_cap = call.agent().policy().max_tickets_per_run;
        let filed = tickets.file(call.origin().await?, call.agent(), draft).await;
        if filed.as_ref().is_err_and(|error| error.rule() == Some(FileTicket::CAP_RULE)) {
            escalate(call, "ticket cap reached", tickets_cap).await?;
        }
        let filed = filed?;
        let restricted = filed.ticket.restricted;
        Ok(CreatedIssue {
            ticket: filed.ticket.into(),
            tickets_filed: filed.count,
            tickets_cap,
            restricted,
        })
    }
}

async fn fileable(call: &Call, id: &str) -> Result<Envelope, ToolError> {
    let envelope = envelopes::load(call, id).await?;
    if let Some(key) = envelope.filing.key {
        let message = format!("envelope `{id}` was filed as `{key}`");
        return Err(
            ToolError::new(Code::Duplicate, message, "work with that ticket").with("key", key)
        );
    }
    let lacks = envelopes::lacks(call, &envelope);
    if lacks.is_empty() {
        return Ok(envelope);
    }
    let reasons: Vec<_> = lacks.iter().map(Lack::to_string).collect();
    let denial = Denial::new(
        "fileable",
        format!("envelope `{id}` cannot be filed: {}", reasons.join(", and ")),
        "gather what it lacks, and record a new envelope",
    );
    Err(denial.lacking(lacks.into_iter().map(Lack::field)).into())
}

impl fmt::Display for CreatedIssue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { ticket, tickets_filed, tickets_cap, restricted } = self;
        let place = if *restricted { " in the restricted project" } else { "" };
        write!(f, "Filed {}{place} ({tickets_filed} of {tickets_cap} in this run).", ticket.key)
    }
}
