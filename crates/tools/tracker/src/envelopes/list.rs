//! The `list_envelopes` tool.

use std::fmt;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError, page};
use qarail_envelope::{
    Domain, Envelope, Evidence, Fraction, Location, Reproduction, ReproductionStatus, Severity,
    Text, Title,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{lacks, may_see, pass_marks_on};

/// List this run's envelopes, oldest first.
#[derive(Debug, Deserialize, JsonSchema, Builder)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ListEnvelopes {
    /// Only those with this reproduction status.
    pub status: Option<ReproductionStatus>,
    /// Only those that may be filed.
    #[serde(default)]
    #[builder(default)]
    pub fileable_only: bool,
    /// How many to skip.
    pub offset: Option<usize>,
}

/// The result of [`ListEnvelopes`].
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct EnvelopeList {
    /// The envelopes from `offset`.
    pub envelopes: Vec<EnvelopeSummary>,
    /// How many match in all.
    pub total: usize,
    /// The `offset` of those that did not fit.
    pub next_offset: Option<usize>,
}

/// What is needed of an envelope to decide whether to file it.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[expect(missing_docs, reason = "the fields are those of `Envelope`")]
#[non_exhaustive]
pub struct EnvelopeSummary {
    pub id: String,
    pub discovered_by: String,
    pub domain: Domain,
    pub severity: Severity,
    pub confidence: Fraction,
    pub title: Title,
    pub summary: Text,
    pub location: Location,
    pub evidence: Vec<Evidence>,
    pub reproduction: Reproduction,
    pub fingerprint: String,
    pub fileable: bool,
    /// The ticket that it was filed as.
    pub ticket: Option<String>,
}

impl Tool for ListEnvelopes {
    const NAME: &str = "list_envelopes";
    const EFFECT: Effect = Effect::Reads;
    const UNTRUSTED: &[&str] = &["envelopes"];
    type Output = EnvelopeList;

    async fn run(self, call: &Call) -> Result<EnvelopeList, ToolError> {
        let run = call.run().await?;
        let mut envelopes = call.context().store().read().await?.envelopes(run).await?;
        pass_marks_on(call, &mut envelopes).await?;
        let matching: Vec<_> = envelopes
            .into_iter()
            .filter(|envelope| may_see(call, envelope).is_ok())
            .map(|envelope| summarise(call, envelope))
            .filter(|found| self.status.is_none_or(|status| status == found.reproduction.status))
            .filter(|found| found.fileable || !self.fileable_only)
            .collect();
        let total = matching.len();
        let offset = self.offset.unwrap_or(0);
        let envelopes = page::items(matching.into_iter().skip(offset));
        let next_offset = page::next_offset(offset, envelopes.len(), total);
        Ok(EnvelopeList { envelopes, total, next_offset })
    }
}

fn summarise(call: &Call, envelope: Envelope) -> EnvelopeSummary {
    EnvelopeSummary {
        fingerprint: envelope.fingerprint(),
        fileable: lacks(call, &envelope).is_empty(),
        id: envelope.id,
        discovered_by: envelope.discovered_by,
        domain: envelope.domain,
        severity: envelope.severity,
        confidence: envelope.confidence,
        title: envelope.title,
        summary: envelope.summary,
        location: envelope.location,
        evidence: envelope.evidence,
        reproduction: envelope.reproduction,
        ticket: envelope.filing.key,
    }
}

impl fmt::Display for EnvelopeList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Envelopes that match: {}.", self.total)?;
        for EnvelopeSummary { id, severity, title, .. } in &self.envelopes {
            write!(f, "\n{id} [{severity}] {title}")?;
        }
        page::write_more(f, self.next_offset)
    }
}
