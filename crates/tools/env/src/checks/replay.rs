use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_config::Mode;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use qarail_envelope::Envelope;
use qarail_fault::quoted_list;
use qarail_policy::{Agent, ControlEnvironment, Denial, ProofStatus};
use qarail_proof::{self as proof, Tally};
use qarail_prover::checks;
use qarail_stack::LockedStack;
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use super::recording::{self, Recorded};
use super::rerun::{Cited, rerun};
use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, Work};
use crate::text;

const MAX_LISTED: usize = 20;
const MAX_REASON_LENGTH: usize = 300;
const SHORT_COMMIT_LENGTH: usize = 10;

/// Run a finding's checks again on the committed code: rebuilds, and restores their fixture, flags
/// and clock. Proof of a fix is a replay that fails on the default branch's code (tests may be
/// added), and one that passes at the head of the fix.
#[derive(Debug, Clone, Default, PartialEq, Deserialize, JsonSchema, Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Replay {
    /// The ticket, such as `QA-12`.
    pub ticket: Option<TicketKey>,
    /// Or the envelope.
    pub envelope_id: Option<String>,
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
    /// The commit that was checked out.
    pub commit: Option<String>,
    /// Its branch.
    pub branch: Option<String>,
    /// The first 20 checks, those that did not pass first.
    pub checks: Vec<ReplayedCheck>,
    /// Whether this replay can be the red of a proof.
    pub red: bool,
    /// The proof that this commit fixes the ticket, once there is one.
    pub proof: Option<String>,
    /// What that proof still lacks.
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

static JOBS: Jobs<Replay> = Jobs::new();

impl Tool for Replay {
    const NAME: &str = "replay";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = Replayed;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<Replayed, ToolError> {
        // The finding is looked up first, so that no stack is built if it cannot be replayed.
        let finding = self.finding(call).await?;
        if call.context().mode() != Mode::External {
            return Ok(JOBS.run(call, self, MAX_JOB_TIME).await?.output);
        }
        // Nothing restores an external target's data, so a repeated write might fail for that alone.
        let writes = finding.checks.iter().any(|(_, check)| !check.only_reads());
        let runs = if writes && self.runs.is_none() { 1 } else { self.runs(call) };
        finding.replay(call, None, runs).await
    }
}

impl Work for Replay {
    async fn perform(self, call: &Call, locked: &LockedStack<'_>) -> Result<Replayed, ToolError> {
        self.finding(call).await?.replay(call, Some(locked), self.runs(call)).await
    }
}

impl Replay {
    fn runs(&self, call: &Call) -> u32 {
        self.runs.map_or(call.config().thresholds.flake_runs.max(1), Bounded::get)
    }

    async fn finding(&self, call: &Call) -> Result<Finding, ToolError> {
        let context = call.context();
        let id = self.find_envelope_id(call).await?;
        let Some(envelope) = context.store().read().await?.envelope(&id).await? else {
            return Err(CheckError::NoEnvelope(id).into());
        };
        let checks = checks::cited_by(context, &envelope).await?;
        if checks.is_empty() {
            let subject = match &self.ticket {
                Some(key) => format!("ticket `{key}`"),
                None => format!("envelope `{id}`"),
            };
            return Err(CheckError::NoCheck(subject).into());
        }
        Ok(Finding { envelope, checks })
    }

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

/// An envelope, and the checks that it cites.
struct Finding {
    envelope: Envelope,
    checks: Vec<Cited>,
}

impl Finding {
    async fn replay(
        &self,
        call: &Call,
        locked: Option<&LockedStack<'_>>,
        runs: u32,
    ) -> Result<Replayed, ToolError> {
        let replay = rerun(call, locked, &self.checks, runs).await?;
        let recorded = recording::record(call, &self.envelope.id, &replay).await?;
        Ok(Replayed::new(&self.envelope.id, &replay, recorded))
    }
}

impl Replayed {
    fn new(envelope_id: &str, replay: &proof::Replay, recorded: Recorded) -> Self {
        let mut tallies: Vec<_> = replay.checks.iter().collect();
        tallies.sort_by_key(|tally| tally.outcome() == Outcome::Passes);
        let revision = replay.revision.as_ref();
        let mut replayed = Self {
            envelope_id: envelope_id.to_owned(),
            ticket: recorded.ticket,
            outcome: replay.outcome(),
            runs: replay.runs(),
            flake_rate: replay.flake_rate(),
            commit: revision.map(|revision| revision.commit.to_string()),
            branch: revision.and_then(|revision| revision.branch.clone()),
            checks: tallies.into_iter().take(MAX_LISTED).map(ReplayedCheck::new).collect(),
            red: replay.is_red(),
            proof: None,
            missing: Vec::new(),
            warnings: warnings(replay),
        };
        match recorded.proof_status {
            Some(ProofStatus::Proven(proof)) => replayed.proof = Some(proof),
            Some(ProofStatus::Unproven { missing, .. }) => replayed.missing = missing,
            _ => {}
        }
        replayed
    }
}

fn warnings(replay: &proof::Replay) -> Vec<String> {
    let mut warnings = Vec::new();
    if replay.is_external {
        warnings.push(
            "the target is external: deployment not verified, and no state restored".to_owned(),
        );
    }
    if !replay.altered.is_empty() {
        let altered = quoted_list(replay.altered.iter().take(MAX_LISTED));
        warnings.push(format!(
            "this is not the check that was cited, and proves nothing: {altered} changed"
        ));
    }
    warnings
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
        f.write_str(if self.red { ". This is the red for a proof." } else { "." })?;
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
