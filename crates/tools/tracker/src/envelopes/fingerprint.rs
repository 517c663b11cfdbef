//! Which defect a finding is: that of its checks where they fail, and otherwise that of its place.

use std::collections::BTreeSet;

use qarail_context::{Context, ToolError};
use qarail_envelope::Envelope;
use qarail_prover::checks::{self, Cited};
use qarail_store::{Record, Transaction};
use serde::{Deserialize, Serialize};

/// Stored under the digest of a symptom: the fingerprint of the first finding that showed it.
#[derive(Serialize, Deserialize)]
struct Symptom(String);

impl Record for Symptom {
    const KIND: &'static str = "symptom";
}

/// Stored under a fingerprint that a finding with symptoms has been given.
#[derive(Serialize, Deserialize)]
struct Taken {}

impl Record for Taken {
    const KIND: &'static str = "fingerprint";
}

/// What is known of a new finding's defect.
pub(super) struct Identity {
    symptoms: BTreeSet<String>,
    /// The fingerprint of its place.
    place: String,
    /// The symptoms of the tickets that have that fingerprint. Release 1 stored no [`Symptom`].
    filed_there: BTreeSet<String>,
}

impl Identity {
    pub(super) async fn of(
        context: &Context,
        envelope: &Envelope,
        cited: &[Cited],
    ) -> Result<Self, ToolError> {
        let place = envelope.fingerprint_of_place();
        let mut filed_there = BTreeSet::new();
        let filed = context.store().read().await?.envelopes_filed_as(&place).await?;
        for earlier in &filed {
            filed_there.extend(symptoms(&checks::cited_by(context, earlier).await?));
        }
        Ok(Self { symptoms: symptoms(cited), place, filed_there })
    }

    /// The fingerprint of the finding that showed all its symptoms before, or else one of its own. The
    /// first defect in a place gets that of the place, which a finding with no check has too.
    pub(super) async fn claim_fingerprint(
        self,
        transaction: &mut Transaction,
    ) -> Result<String, ToolError> {
        let mut known = None;
        let mut unknown = Vec::new();
        for symptom in &self.symptoms {
            match transaction.record(symptom).await? {
                Some(Symptom(fingerprint)) => known = known.or(Some(fingerprint)),
                None => unknown.push(symptom.as_str()),
            }
        }
        if unknown.is_empty() {
            return Ok(known.unwrap_or(self.place));
        }

        let is_place_free = self.filed_there.is_empty()
            && transaction.record::<Taken>(&self.place).await?.is_none();
        let fingerprint = if is_place_free || self.symptoms.is_subset(&self.filed_there) {
            self.place
        } else {
            format!("sha256:{}", qarail_proof::digest(unknown.concat().as_bytes()))
        };
        transaction.put_record(&fingerprint, &Taken {}).await?;
        for symptom in unknown {
            transaction.put_record(symptom, &Symptom(fingerprint.clone())).await?;
        }
        Ok(fingerprint)
    }
}

/// Digests, since a symptom may be too long for a key.
fn symptoms(cited: &[Cited]) -> BTreeSet<String> {
    let symptoms = cited.iter().flat_map(|(_, check)| check.symptoms());
    symptoms.map(|symptom| qarail_proof::digest(symptom.as_bytes())).collect()
}
