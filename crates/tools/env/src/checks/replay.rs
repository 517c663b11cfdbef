use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_config::Mode;
use qarail_context::{Bounded, Call, Effect, Tool, ToolError, page};
use qarail_envelope::{Envelope, ReproductionStatus};
use qarail_policy::{Agent, ControlEnvironment, Denial, ProofStatus};
use qarail_proof::{self as proof, Tally};
use qarail_prover::checks;
use qarail_prover::gate;
use qarail_prover::gate::At;
use qarail_store::event::{self, Event};
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::error::CheckError;
use super::rerun::{Cited, rerun};
use crate::stack::{self, Job, Work, quoted};

const MAX_LISTED: usize = 20;
const SHOWN_REASON: usize = 300;

/// Run a finding's checks again on the committed code: rebuilds, and restores their fixture, flags
/// and clock. Proof of a fix is a replay that fails on the default branch's code (tests may be
/// added), and one that passes at the head of the fix.
#[derive(Debug, Default, Deserialize, JsonSchema, Builder)]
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

impl Tool for Replay {
    const NAME: &str = "replay";
    const EFFECT: Effect = Effect::Overwrites;
    const OPEN_WORLD: bool = true;
    type Output = Replayed;

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        stack::LONGEST + stack::AFTERMATH
    }

    async fn run(self, call: &Call) -> Result<Replayed, ToolError> {
        // Looked up first, so that no stack is built for a finding that cannot be replayed.
        let (envelope, checks) = self.finding(call).await?;
        if call.context().mode() != Mode::External {
            return Ok(stack::run(call, self, stack::LONGEST).await?.output);
        }
        // Nothing puts its data back, so a second write might fail for that reason alone.
        let writes = checks.iter().any(|(_, check)| !check.only_reads());
        let runs = if writes && self.runs.is_none() { 1 } else { self.runs(call) };
        record(call, &envelope.id, &rerun(call, None, &checks, runs).await?).await
    }
}

impl Work for Replay {
    async fn perform(self, job: &Job) -> Result<Replayed, ToolError> {
        let (envelope, checks) = self.finding(&job.call).await?;
        let replay = rerun(&job.call, Some(job), &checks, self.runs(&job.call)).await?;
        record(&job.call, &envelope.id, &replay).await
    }
}

impl Replay {
    fn runs(&self, call: &Call) -> u32 {
        self.runs.map_or(call.config().thresholds.flake_runs.max(1), Bounded::get)
    }

    async fn finding(&self, call: &Call) -> Result<(Envelope, Vec<Cited>), ToolError> {
        let context = call.context();
        let id = self.envelope_id.as_deref().map(str::trim).filter(|id| !id.is_empty());
        let (id, subject) = match (&self.ticket, id) {
            (Some(key), _) => {
                let ticket = context.tickets()?.get_for(call.agent(), key).await?;
                if id.is_some() && id != ticket.envelope_id.as_deref() {
                    return Err(CheckError::WhichFinding.into());
                }
                let subject = format!("ticket `{key}`");
                (ticket.envelope_id.ok_or_else(|| CheckError::NoCheck(subject.clone()))?, subject)
            }
            (None, Some(id)) => (id.replace('\0', ""), format!("envelope `{id}`")),
            (None, None) => return Err(CheckError::WhichFinding.into()),
        };
        let envelope = context.store().read().await?.envelope(&id).await?;
        let envelope = envelope.ok_or(CheckError::NoEnvelope(id))?;
        let checks = checks::cited_by(context, &envelope).await?;
        if checks.is_empty() {
            return Err(CheckError::NoCheck(subject).into());
        }
        Ok((envelope, checks))
    }
}

/// Stores `replay` with the envelope `id` and in the ledger, and says where the proof stands.
async fn record(call: &Call, id: &str, replay: &proof::Replay) -> Result<Replayed, ToolError> {
    let mut transaction = call.write().await?;
    let envelope = transaction.envelope(id).await?;
    let mut envelope = envelope.ok_or_else(|| CheckError::NoEnvelope(id.to_owned()))?;
    let mut result = Replayed::new(&envelope, replay);
    note_on(&mut envelope, replay);
    transaction.update_envelope(&envelope).await?;
    transaction.add_replay(id, replay).await?;
    let Replayed { ticket, red, .. } = &result;
    let summary = event::Replay {
        envelope_id: id.to_owned(),
        ticket: ticket.clone(),
        outcome: result.outcome,
        runs: result.runs,
        flake_rate: result.flake_rate,
        commit: result.commit.clone(),
        branch: result.branch.clone(),
        red: *red,
        altered: replay.altered.iter().cloned().collect(),
    };
    call.record_in(&mut transaction, Event::Replay(summary)).await?;
    let replays = transaction.replays(id).await?;
    transaction.commit().await?;

    let head = replay
        .revision
        .as_ref()
        .map(|it| At::Head(it.branch.as_deref().unwrap_or("HEAD"), &it.commit));
    let at = if replay.is_external { Some(At::Target(None)) } else { head };
    if let Some((key, at)) = ticket.as_ref().zip(at).filter(|_| !red) {
        let default_branch = call.context().repo().and_then(|repo| repo.known_default_branch());
        let default_branch = default_branch
            .map_or_else(|_| "the default branch".to_owned(), |default_branch| default_branch.name);
        match gate::judge(call.context(), key, &replays, at, &default_branch) {
            ProofStatus::Proven(proof) => result.proof = Some(proof),
            ProofStatus::Unproven { missing, .. } => result.missing = missing,
            _ => {}
        }
    }
    Ok(result)
}

/// Sets the envelope's reproduction to what `replay` found, unless that says nothing of the finding.
fn note_on(envelope: &mut Envelope, replay: &proof::Replay) {
    let (revision, reproduction) = (replay.revision.as_ref(), &mut envelope.reproduction);
    let status = match replay.outcome() {
        Outcome::Fails => ReproductionStatus::Reproduced,
        Outcome::Flaky => ReproductionStatus::Flaky,
        Outcome::Passes => ReproductionStatus::NotReproducible,
    };
    // A finding must stay fileable when its fix is tried before it is filed.
    let may_be_fixed = reproduction.status != ReproductionStatus::Unattempted
        || (!replay.is_external && revision.is_some_and(|it| !it.is_baseline));
    let is_early_fix =
        replay.outcome() == Outcome::Passes && envelope.filing.key.is_none() && may_be_fixed;
    if is_early_fix || !replay.altered.is_empty() {
        return;
    }
    reproduction.status = status;
    reproduction.flake_rate = replay.flake_rate().try_into().unwrap_or_default();
    reproduction.verified_by = Some(replay.agent.clone());
    if let Some(revision) = revision {
        envelope.location.commit_sha = Some(revision.commit.to_string());
    }
}

impl Replayed {
    fn new(envelope: &Envelope, replay: &proof::Replay) -> Self {
        let mut tallies: Vec<_> = replay.checks.iter().collect();
        tallies.sort_by_key(|tally| tally.outcome() == Outcome::Passes);
        let altered = quoted(replay.altered.iter().take(MAX_LISTED));
        let warnings = [
            replay.is_external.then(|| {
                "the target is external: deployment not verified, and no state restored".to_owned()
            }),
            (!altered.is_empty()).then(|| {
                format!(
                    "this is not the check that was cited, and proves nothing: {altered} changed"
                )
            }),
        ];
        let revision = replay.revision.as_ref();
        Self {
            envelope_id: envelope.id.clone(),
            ticket: envelope.filing.key.clone(),
            outcome: replay.outcome(),
            runs: replay.runs(),
            flake_rate: replay.flake_rate(),
            commit: revision.map(|it| it.commit.to_string()),
            branch: revision.and_then(|it| it.branch.clone()),
            checks: tallies.into_iter().take(MAX_LISTED).map(ReplayedCheck::new).collect(),
            red: replay.is_red(),
            proof: None,
            missing: Vec::new(),
            warnings: warnings.into_iter().flatten().collect(),
        }
    }
}

impl ReplayedCheck {
    fn new(tally: &Tally) -> Self {
        let reasons = tally.reasons.iter().map(|it| page::head(it, SHOWN_REASON).to_owned());
        Self {
            uri: tally.uri.clone(),
            title: tally.title.clone(),
            outcome: tally.outcome(),
            failures: tally.failures,
            reasons: reasons.collect(),
        }
    }
}

impl fmt::Display for Replayed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = self.ticket.as_ref().unwrap_or(&self.envelope_id);
        let verb = if self.outcome == Outcome::Flaky { "is " } else { "" };
        write!(f, "{subject} {verb}{}", self.outcome)?;
        self.commit.iter().try_for_each(|commit| write!(f, " at {}", page::head(commit, 10)))?;
        f.write_str(if self.red { ". This is the red for a proof." } else { "." })?;
        for ReplayedCheck { title, failures, reasons, .. } in &self.checks {
            write!(f, "\n- {title}: {failures} of {} runs failed", self.runs)?;
            reasons
                .first()
                .iter()
                .try_for_each(|it| write!(f, ": {}", it.lines().next().unwrap_or_default()))?;
        }
        self.warnings.iter().try_for_each(|warning| write!(f, "\nWarning: {warning}."))?;
        self.missing.iter().try_for_each(|step| write!(f, "\nThe proof lacks {step}"))?;
        self.proof.iter().try_for_each(|proof| write!(f, "\n{proof}"))
    }
}
