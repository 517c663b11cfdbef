//! The `replay` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::{Tally, Verdict};
use qarail_prover::gate;
use qarail_prover::ticket::{self, Finding};
use qarail_stack::Job;
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use crate::jobs::{Jobs, MAX_JOB_TIME, OnCode, REPORT_GRACE, Work, until_deadline};
use crate::text;

const MAX_LISTED: usize = 20;
const MAX_REASON_LENGTH: usize = 300;
const SHORT_COMMIT_LENGTH: usize = 10;

/// Run a finding's checks again on committed code, in an app of its own with their fixtures, flags
/// and clock. If they pass on a ticket's fix, it goes on to `prove` that.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema, Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Replay {
    /// The ticket, such as `QA-12`.
    pub ticket: Option<TicketKey>,
    /// Or the envelope.
    pub envelope_id: Option<String>,
    /// The branch whose head to run; by default what is checked out.
    pub branch: Option<String>,
    /// How often to run each check. Default 5.
    pub runs: Option<Bounded<1, 100>>,
}

/// The result of [`Replay`].
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Replayed {
    /// The finding.
    pub envelope_id: String,
    /// Its ticket, if it has been filed.
    pub ticket: Option<String>,
    /// What came of its checks together.
    pub outcome: Outcome,
    /// How often each ran.
    pub runs: u32,
    /// The share of runs that disagreed with the rest.
    pub flake_rate: f64,
    /// The commit that it ran on.
    pub commit: Option<String>,
    /// Its branch.
    pub branch: Option<String>,
    /// The first 20 checks, those that did not pass first.
    pub checks: Vec<ReplayedCheck>,
    /// Whether it shows the defect on code that was not broken on purpose.
    pub red: bool,
    /// The verdict on this commit as the fix of the ticket, if it was judged as one.
    pub verdict: Option<Verdict>,
    /// The text of that verdict, if it allows a pull request.
    pub proof: Option<String>,
    /// What a proof still lacks.
    pub missing: Vec<String>,
    /// What limits the worth of this replay.
    pub warnings: Vec<String>,
}

/// The runs of one check.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ReplayedCheck {
    /// Its address.
    pub uri: String,
    /// What it is about.
    pub title: String,
    /// What came of it.
    pub outcome: Outcome,
    /// How many of its runs failed.
    pub failures: u32,
    /// Why it first failed.
    pub reasons: Vec<String>,
}

static JOBS: Jobs<OnCode<Replay>> = Jobs::new();

impl Tool for Replay {
    const NAME: &str = "replay";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    const UNTRUSTED: &[&str] = &["checks"];
    type Output = Replayed;

    fn notices(replayed: &Replayed) -> Vec<String> {
        if replayed.red { vec!["This reproduces the defect.".to_owned()] } else { Vec::new() }
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<Replayed, ToolError> {
        let head = ticket::head_of(call.context(), self.branch.as_deref()).await;
        let work = OnCode { work: self, version: format!("{head:?}") };
        Ok(JOBS.run(call, work, MAX_JOB_TIME).await?.output)
    }
}

impl Work for Replay {
    const TOOL: &str = Self::NAME;
    type Outcome = Replayed;

    async fn perform(self, call: &Call, job: Job) -> Result<Replayed, ToolError> {
        let id = self.find_envelope_id(call).await?;
        let finding = Finding::read(call.context(), &id).await?;
        if !finding.has_checks() {
            let subject = match &self.ticket {
                Some(key) => format!("ticket `{key}`"),
                None => format!("envelope `{id}`"),
            };
            return Err(CheckError::NoCheck(subject).into());
        }
        let runs = self.runs.map_or(call.config().thresholds.flake_runs.max(1), Bounded::get);
        let progress = |step: &str| job.report(step);
        let replay = finding.replay(call, self.branch.as_deref(), runs, &progress);
        Ok(Replayed::new(id, until_deadline(&job, replay).await?))
    }
}

impl Replay {
    /// The id of the envelope that the arguments name. Both may be given if they agree.
    async fn find_envelope_id(&self, call: &Call) -> Result<String, ToolError> {
        let given = self.envelope_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let Some(key) = &self.ticket else {
            // PostgreSQL refuses text with a NUL in it.
            return Ok(given.ok_or(CheckError::WhichFinding)?.replace('\0', ""));
        };
        let ticket = call.context().tickets()?.get_for(call.agent(), key).await?;
        if given.is_some() && given != ticket.envelope_id.as_deref() {
            return Err(CheckError::WhichFinding.into());
        }
        Ok(ticket.envelope_id.ok_or_else(|| CheckError::NoCheck(format!("ticket `{key}`")))?)
    }
}

impl Replayed {
    fn new(envelope_id: String, replayed: ticket::Replayed) -> Self {
        let ticket::Replayed { replay, ticket, judgement, warnings } = replayed;
        let mut tallies: Vec<_> = replay.checks.iter().collect();
        tallies.sort_by_key(|tally| tally.outcome() == Outcome::Passes);
        let revision = replay.revision.as_ref();
        let mut replayed = Self {
            envelope_id,
            ticket: ticket.as_ref().map(ToString::to_string),
            outcome: replay.outcome(),
            runs: replay.runs(),
            flake_rate: replay.flake_rate(),
            commit: revision.map(|revision| revision.commit.to_string()),
            branch: revision.and_then(|revision| revision.branch.clone()),
            checks: tallies.into_iter().take(MAX_LISTED).map(ReplayedCheck::new).collect(),
            red: replay.is_red(),
            verdict: None,
            proof: None,
            missing: Vec::new(),
            warnings,
        };
        match (judgement, &ticket) {
            (Some(Ok(judgement)), Some(key)) => {
                replayed.verdict = Some(judgement.verdict);
                replayed.missing = gate::next_steps(&judgement);
                if judgement.verdict != Verdict::NotProven {
                    replayed.proof = Some(gate::verdict_markdown(&judgement, key));
                }
            }
            (Some(Err(error)), _) => {
                replayed.missing.push(format!("a verdict: {error}; {}", error.remedy()));
            }
            _ => {}
        }
        replayed
    }
}

impl ReplayedCheck {
    fn new(tally: &Tally) -> Self {
        let shorten = |reason: &String| page::head(reason, MAX_REASON_LENGTH).to_owned();
        Self {
            uri: tally.uri.clone(),
            title: tally.title.clone(),
            outcome: tally.outcome(),
            failures: tally.failures,
            reasons: tally.reasons.iter().map(shorten).collect(),
        }
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.ticket.as_ref().unwrap_or(&self.envelope_id);
        let verb = if self.outcome == Outcome::Flaky { "is " } else { "" };
        write!(f, "{subject} {verb}{}", self.outcome)?;
        if let Some(commit) = &self.commit {
            write!(f, " at {}", page::head(commit, SHORT_COMMIT_LENGTH))?;
        }
        f.write_str(if self.red { ". This reproduces the defect." } else { "." })?;
        for ReplayedCheck { title, failures, reasons, .. } in &self.checks {
            write!(f, "\n- {title}: {failures} of {} runs failed", self.runs)?;
            if let Some(reason) = reasons.first() {
                write!(f, ": {}", reason.lines().next().unwrap_or_default())?;
            }
        }
        text::write_warnings(f, &self.warnings)?;
        for step in &self.missing {
            write!(f, "\nThe proof lacks {step}")?;
        }
        if let Some(proof) = &self.proof {
            write!(f, "\n{proof}")?;
        }
        Ok(())
    }
}
