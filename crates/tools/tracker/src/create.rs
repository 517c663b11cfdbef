//! The `create_issue` tool.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_envelope::{Envelope, Lack, Severity};
use qarail_fault::Fault;
use qarail_policy::ticket::FileTicket;
use qarail_policy::{Agent, Denial};
use qarail_tickets::TrackerError;
use qarail_tracker::{ProjectKey, Report, Summary};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{DRY_RUN, UNTRUSTED, envelopes, escalate};

/// File one ticket. Call `emit_envelope` first and give its `envelope_id`: without one, the ticket has
/// no evidence and cannot be replayed. Safe to repeat: a known defect is answered `duplicate` with
/// its `key`. Security findings go to the restricted project. Capped for each run.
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
    /// After `duplicate`: this is another defect in the same place. Needs `reason`.
    #[serde(default)]
    #[builder(default)]
    pub distinct: bool,
    /// How it differs.
    #[serde(default, alias = "distinct_reason")]
    #[builder(default)]
    pub reason: String,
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
    /// Open tickets with much the same title, which is untrusted text.
    pub similar: Vec<Summary>,
    /// What the ticket lacks, and why.
    pub warnings: Vec<String>,
    /// Whether it was only rehearsed, so that its key is a placeholder.
    pub dry_run: bool,
    /// Whether the ticket exists.
    pub filed: bool,
}

impl Tool for CreateIssue {
    const NAME: &str = "create_issue";
    const EFFECT: Effect = Effect::Adds;
    const IDEMPOTENT: bool = true;
    const OPEN_WORLD: bool = true;
    const UNTRUSTED: &[&str] = &["similar"];
    type Output = CreatedIssue;

    fn notices(created: &CreatedIssue) -> Vec<String> {
        let mut notices = Vec::new();
        if created.dry_run {
            notices.push(DRY_RUN.to_owned());
        }
        if !created.similar.is_empty() {
            notices.push(
                "`link` any of the `similar` open tickets that belong with this one.".to_owned(),
            );
        }
        notices
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        FileTicket::admit(agent)
    }

    async fn run(self, call: &Call) -> Result<CreatedIssue, ToolError> {
        let envelope = match self.envelope_id.as_deref().filter(|id| !id.is_empty()) {
            Some(id) => Some(load_fileable(call, id).await?),
            None => None,
        };
        let tickets = call.context().tickets()?;
        let title = call.redact(&self.title);
        let body = call.redact(&self.body);
        let reason = call.redact(&self.reason);
        let report = Report::builder()
            .is_by_person(call.agent().is_operator() && envelope.is_none())
            .title(&title)
            .body(&body)
            .maybe_envelope(envelope.as_ref())
            .maybe_project(self.project)
            .labels(self.labels.iter().map(|label| call.redact(label)).collect())
            .maybe_severity(self.severity)
            .security_relevant(self.security_relevant)
            .maybe_distinct(if self.distinct { Some(&reason) } else { None })
            .maybe_target(call.config().target.name.as_deref())
            .build();
        let draft = report.draft(tickets.projects())?;

        let tickets_cap = call.agent().policy().max_tickets_per_run;
        let error = match tickets.file(call.origin().await?, call.agent(), draft).await {
            Ok(filed) => {
                return Ok(CreatedIssue {
                    restricted: filed.ticket.restricted,
                    ticket: filed.ticket.into(),
                    tickets_filed: filed.count,
                    tickets_cap,
                    similar: filed.similar.into_iter().map(Summary::from).collect(),
                    warnings: filed.warnings,
                    dry_run: tickets.is_dry_run(),
                    filed: !tickets.is_dry_run(),
                });
            }
            Err(error) => error,
        };
        if error.rule() == Some(FileTicket::CAP_RULE) {
            escalate(call, "ticket cap reached", tickets_cap).await?;
        }
        let mut error = with_details(error);
        if tickets.is_dry_run() {
            // In a dry run, the key of a duplicate may be a placeholder.
            error = error.with("dry_run", json!(true));
        }
        Err(error)
    }
}

/// Adds what a program needs from the error as JSON keys, so that it need not parse the message.
fn with_details(error: TrackerError) -> ToolError {
    let details = match &error {
        TrackerError::Duplicate { key, status, occurrences } => {
            vec![
                ("key", json!(key)),
                ("status", json!(status)),
                ("occurrences", json!(occurrences)),
            ]
        }
        TrackerError::InDoubt { filing, .. } => vec![("filing", json!(filing))],
        _ => Vec::new(),
    };
    let mut error = ToolError::from(error);
    for (key, value) in details {
        error = error.with(key, value);
    }
    error
}

async fn load_fileable(call: &Call, id: &str) -> Result<Envelope, ToolError> {
    let envelope = envelopes::load(call, id).await?;
    let lacks = envelopes::lacks(call, &envelope);
    // An envelope that was filed and then fixed no longer reproduces. Let it through, so that
    // filing it again is answered as a duplicate.
    if lacks.is_empty() || envelope.filing.key.is_some() {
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
        let Self { ticket: Summary { key, url, links, .. }, tickets_filed, tickets_cap, .. } = self;
        if self.dry_run {
            write!(f, "{DRY_RUN} It would have been filed, here under the placeholder {key},")?;
        } else {
            write!(f, "Filed {key}")?;
        }
        let place = if self.restricted { " in the restricted project" } else { "" };
        write!(f, "{place} ({tickets_filed} of {tickets_cap} in this run).")?;
        if let Some(url) = url {
            write!(f, " {url}")?;
        }
        for link in links {
            write!(f, "\nLinked: {} {}", link.kind, link.to)?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {warning}")?;
        }
        if !self.similar.is_empty() {
            write!(
                f,
                "\nSimilar open tickets follow; `link` any that belong with it. {UNTRUSTED}"
            )?;
        }
        for ticket in &self.similar {
            write!(f, "\n{ticket}")?;
        }
        Ok(())
    }
}
