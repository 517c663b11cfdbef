//! The `emit_envelope` tool.

use std::fmt;

use bon::Builder;
use qarail_checks::Outcome;
use qarail_context::{Call, Code, Effect, Tool, ToolError};
use qarail_envelope::{
    Class, Domain, Envelope, Environment, Evidence, Fraction, Impact, Lack, Location, Owner,
    ReproductionStatus, Severity, Text, Title,
};
use qarail_policy::ticket::RecordFinding;
use qarail_proof::StoredCheck;
use qarail_prover::checks;
use qarail_store::event::{EnvelopeEvent, Event};
use qarail_store::now;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::fingerprint::Identity;
use super::{lacks, pass_marks_on};
use crate::{artifacts, escalate};

/// The most JSON in one envelope: all of it has to fit in one reply.
const MAX_BYTES: usize = 40_000;

/// Record one defect as an envelope, for `create_issue` to file. It is fileable only with evidence
/// and enough `confidence` (0.6 by default). Cite the `uri` of a failed check if you can: nothing
/// else can later prove a fix. Repeats are recognised by that check, or else by `location`.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct EmitEnvelope {
    /// The part of the product.
    pub domain: Domain,
    /// The kind of defect.
    #[serde(alias = "defect_class")]
    pub class: Class,
    /// One line, up to 90 characters.
    pub title: Title,
    /// What happens, and what should.
    pub summary: Text,
    /// How much it matters.
    pub severity: Severity,
    /// How sure you are.
    pub confidence: Fraction,
    /// Where it is.
    #[serde(default)]
    #[builder(default)]
    pub location: Location,
    /// What shows that it is real.
    #[serde(default)]
    #[builder(default)]
    pub evidence: Vec<Evidence>,
    /// How to see it again.
    #[serde(default)]
    #[builder(default)]
    pub reproduction: Steps,
    /// Whom it hurts.
    #[serde(default)]
    #[builder(default)]
    pub impact: Impact,
    /// Who should look at it.
    #[serde(default)]
    #[builder(default)]
    pub suggested_owner: Owner,
    /// Where the fix probably belongs.
    #[serde(default)]
    #[builder(default, into)]
    pub suggested_fix_area: String,
    /// Related envelope ids or ticket keys.
    #[serde(default)]
    #[builder(default)]
    pub similar_to: Vec<String>,
}

/// What an agent may say about reproducing a defect. Whether it does reproduce is not the agent's
/// to claim.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Steps {
    /// What to do, in order.
    pub steps: Vec<String>,
    /// The state that it needs; a cited check's own replaces it.
    pub environment: Environment,
}

/// The result of [`EmitEnvelope`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EmittedEnvelope {
    /// The new envelope's id.
    pub envelope_id: String,
    /// Whether it must not be made public.
    pub restricted: bool,
    /// Equal for findings of one defect.
    pub fingerprint: String,
    /// Whether it may become a ticket.
    pub fileable: bool,
    /// Why it may not.
    pub lacks: Vec<String>,
    /// How many checks it cites. With none, it cannot be replayed.
    pub checks: usize,
}

impl Tool for EmitEnvelope {
    const NAME: &str = "emit_envelope";
    const EFFECT: Effect = Effect::Adds;
    type Output = EmittedEnvelope;

    fn notices(emitted: &EmittedEnvelope) -> Vec<String> {
        let mut notices = Vec::new();
        if emitted.restricted {
            notices.push("It is restricted: keep it out of all that is public.".to_owned());
        }
        if emitted.checks == 0 {
            notices.push("It cites no check, so it cannot be replayed.".to_owned());
        }
        notices
    }

    async fn run(self, call: &Call) -> Result<EmittedEnvelope, ToolError> {
        // `redacted` checks the size first, which bounds how much evidence is looked up below.
        let mut envelope = redacted(call, &self.into_envelope(call).await?)?;
        for evidence in &envelope.evidence {
            if evidence.uri.as_str().starts_with("artifact://") {
                artifacts::require(call, &evidence.uri.as_str().parse()?).await?;
            }
        }
        let checks = checks::cited_by(call.context(), &envelope).await?;
        // The first check that does not pass, or else the first of all.
        let chosen = checks.iter().min_by_key(|(_, check)| check.outcome() == Outcome::Passes);
        if let Some((_, check)) = chosen {
            adopt_conditions(&mut envelope, check);
        }
        if chosen.is_some_and(|(_, check)| check.outcome() == Outcome::Passes) {
            envelope.reproduction.status = ReproductionStatus::NotReproducible;
        }
        pass_marks_on(call, std::slice::from_mut(&mut envelope)).await?;
        let identity = Identity::of(call.context(), &envelope, &checks).await?;

        let cap = call.config().thresholds.max_findings_per_agent_run;
        let mut transaction = call.write().await?;
        let recorded = transaction.count_envelopes(call.run().await?, call.agent().name()).await?;
        let permit = match call.permit(RecordFinding::new(recorded, cap)) {
            Ok(permit) => permit,
            Err(denial) => {
                drop(transaction);
                escalate(call, "finding cap reached", cap).await?;
                return Err(denial.into());
            }
        };
        let fingerprint = identity.claim_fingerprint(&mut transaction).await?;
        envelope.dedupe.fingerprint = Some(fingerprint.clone());
        transaction.add_envelope(permit, &envelope).await?;
        let event = EnvelopeEvent::Recorded {
            envelope_id: envelope.id.clone(),
            domain: envelope.domain.to_string(),
            severity: envelope.severity.to_string(),
            confidence: envelope.confidence.get(),
            fingerprint: fingerprint.clone(),
        };
        call.record_in(&mut transaction, Event::Envelope(event)).await?;
        transaction.commit().await?;

        let lacks: Vec<_> = lacks(call, &envelope).iter().map(Lack::to_string).collect();
        Ok(EmittedEnvelope {
            restricted: envelope.is_restricted(),
            envelope_id: envelope.id,
            fingerprint,
            fileable: lacks.is_empty(),
            lacks,
            checks: checks.len(),
        })
    }
}

impl EmitEnvelope {
    async fn into_envelope(self, call: &Call) -> Result<Envelope, ToolError> {
        let mut envelope = Envelope::builder()
            .id(uuid::Uuid::new_v4().to_string())
            .run_id(call.run().await?.as_str())
            .discovered_by(call.agent().name().as_str())
            .discovered_at(now())
            .domain(self.domain)
            .class(self.class)
            .title(self.title)
            .summary(self.summary)
            .location(self.location)
            .evidence(self.evidence)
            .impact(self.impact)
            .severity(self.severity)
            .confidence(self.confidence)
            .suggested_owner(self.suggested_owner)
            .suggested_fix_area(self.suggested_fix_area)
            .build();
        envelope.reproduction.steps = self.reproduction.steps;
        envelope.reproduction.environment = self.reproduction.environment;
        envelope.dedupe.similar_to = self.similar_to;
        Ok(envelope)
    }
}

/// Replaces the conditions that the agent reported with those that the server recorded for `check`.
fn adopt_conditions(envelope: &mut Envelope, check: &StoredCheck) {
    let conditions = check.conditions().clone();
    let reproduction = &mut envelope.reproduction;
    reproduction.environment.branch = conditions.branch.unwrap_or_default();
    reproduction.environment.fixture = conditions.fixture.unwrap_or_default();
    reproduction.environment.flags = conditions.flags.into_iter().collect();
    if let StoredCheck::Tests(record) = check {
        reproduction.failing_test =
            if record.outcome == Outcome::Fails { Some(check.title()) } else { None };
    }
    if let Some(commit) = conditions.commit {
        envelope.location.commit_sha = Some(commit);
    }
}

fn redacted(call: &Call, envelope: &Envelope) -> Result<Envelope, ToolError> {
    let mut value = json!(envelope);
    let bytes = value.to_string().len();
    if bytes > MAX_BYTES {
        let message = format!("the envelope has {bytes} bytes, and {MAX_BYTES} is the most");
        let remedy = "store long text with `put_artifact`, and cite it as evidence";
        return Err(ToolError::new(Code::Limit, message, remedy));
    }
    call.context().redactor().value(&mut value);
    serde_json::from_value(value).map_err(|cause| {
        let message = format!("with its credentials masked, the envelope is not valid: {cause}");
        ToolError::new(Code::InvalidArgument, message, "leave the credentials out")
    })
}

impl fmt::Display for EmittedEnvelope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Recorded envelope {}.", self.envelope_id)?;
        for notice in EmitEnvelope::notices(self) {
            write!(f, " {notice}")?;
        }
        if self.fileable {
            f.write_str(" It can be filed.")
        } else {
            write!(f, " It cannot be filed: {}.", self.lacks.join(", and "))
        }
    }
}
