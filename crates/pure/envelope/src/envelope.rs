//! The fields of the envelope format, in their stored order.

use std::fmt;
use std::num::NonZeroU32;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{EvidenceUri, Fraction, Text, Title};

/// One finding: what is wrong, where, and how to see it again.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, bon::Builder)]
#[serde(deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Envelope {
    /// The version of the format.
    #[serde(default)]
    #[builder(skip)]
    pub envelope_version: Version,
    /// Names this envelope in every run.
    pub id: String,
    /// The run that recorded it.
    pub run_id: String,
    /// The agent that recorded it.
    pub discovered_by: String,
    /// When it was recorded.
    #[schemars(with = "String")]
    pub discovered_at: Timestamp,
    /// The part of the product that is affected.
    pub domain: Domain,
    /// The kind of defect.
    #[serde(alias = "defect_class")]
    pub class: Class,
    /// The defect in one line.
    pub title: Title,
    /// What happens, and what should.
    pub summary: Text,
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
    pub reproduction: Reproduction,
    /// Whom it hurts.
    #[serde(default)]
    #[builder(default)]
    pub impact: Impact,
    /// How much it matters.
    pub severity: Severity,
    /// How sure the agent is.
    pub confidence: Fraction,
    /// Who should look at it.
    #[serde(default)]
    #[builder(default)]
    pub suggested_owner: Owner,
    /// Where the fix probably belongs.
    #[serde(default)]
    #[builder(default)]
    pub suggested_fix_area: String,
    /// Whether an agent may fix it unattended.
    #[serde(default)]
    #[builder(default)]
    pub autonomy_eligible: bool,
    /// How it relates to other findings.
    #[serde(default)]
    #[builder(default)]
    pub dedupe: Dedupe,
    /// Its ticket, on whichever tracker, as it was when filed.
    #[serde(default, rename = "jira")]
    #[builder(default)]
    pub filing: Filing,
}

/// A version of the envelope format.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum Version {
    /// The first.
    #[default]
    #[serde(rename = "1.0")]
    V1,
}

macro_rules! names {
    ($($(#[$meta:meta])* $name:ident { $($variants:tt)* })*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        $(#[$meta])*
        #[allow(missing_docs, reason = "the names say it all")]
        #[non_exhaustive]
        pub enum $name { $($variants)* }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

names! {
    /// A part of the product.
    #[serde(rename_all = "snake_case")]
    Domain { Architecture, Database, Api, Websocket, Frontend, Ux, Security, Performance }

    /// A kind of defect.
    #[serde(rename_all = "kebab-case")]
    Class { Bug, Regression, UxFriction, TechDebt, Vulnerability, PerfRegression }

    /// How much a defect matters, gravest first.
    #[serde(rename_all = "snake_case")]
    Severity { Blocker, Critical, Major, Minor, Trivial }

    /// A kind of evidence.
    #[serde(rename_all = "snake_case")]
    EvidenceKind { Screenshot, Trace, QueryPlan, Log, FrameCapture, TestOutput, Har }

    /// What came of trying to see a defect again.
    #[derive(Default)]
    #[serde(rename_all = "snake_case")]
    ReproductionStatus { Reproduced, Flaky, NotReproducible, #[default] Unattempted }
}

/// Where a defect is. The fingerprint is made from this.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Location {
    /// The service, such as `api`.
    pub service: Option<String>,
    /// Source files, each with an optional `:line`.
    pub paths: Vec<String>,
    /// Such as `GET /v1/orders`.
    pub endpoint: Option<String>,
    /// Such as `/checkout`.
    pub ui_route: Option<String>,
    /// The commit it was seen at.
    pub commit_sha: Option<String>,
}

/// Something that shows a defect to be real.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Evidence {
    /// Use `test_output` for a check.
    #[serde(rename = "type")]
    pub kind: EvidenceKind,
    /// An artifact://, file:// or http(s):// address.
    pub uri: EvidenceUri,
    /// What it shows.
    #[serde(default)]
    pub note: String,
}

impl Evidence {
    /// Evidence with no note.
    pub fn new(kind: EvidenceKind, uri: EvidenceUri) -> Self {
        Self { kind, uri, note: String::new() }
    }
}

/// How to see a defect again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Reproduction {
    /// What came of trying.
    pub status: ReproductionStatus,
    /// The state that it needs.
    pub environment: Environment,
    /// What to do, in order.
    pub steps: Vec<String>,
    /// A test that fails because of it.
    pub failing_test: Option<String>,
    /// The share of runs that disagreed with the rest.
    pub flake_rate: Fraction,
    /// The agent that tried.
    pub verified_by: Option<String>,
}

/// The state of the application in which a defect shows.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Environment {
    /// The branch that was running.
    pub branch: String,
    /// The fixture that was loaded.
    pub fixture: String,
    /// The flags that were set.
    pub flags: Map<String, Value>,
}

/// Whom a defect hurts, and how.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Impact {
    /// Users can see it.
    pub user_facing: bool,
    /// The features affected.
    pub affected_surface: String,
    /// It can lose data.
    pub data_loss_risk: bool,
    /// It must not be made public.
    pub security_relevant: bool,
    /// How often it happens.
    pub frequency_estimate: String,
}

/// Who should look at a defect.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Owner {
    /// A component's name.
    pub component: Option<String>,
    /// A team's name.
    pub team: Option<String>,
}

/// How a finding relates to others.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Dedupe {
    /// Equal for findings of one kind in one place.
    pub fingerprint: Option<String>,
    /// Envelopes or tickets that look related.
    pub similar_to: Vec<String>,
    /// How often it has been reported.
    pub occurrence_count: NonZeroU32,
}

impl Default for Dedupe {
    fn default() -> Self {
        Self { fingerprint: None, similar_to: Vec::new(), occurrence_count: NonZeroU32::MIN }
    }
}

/// The ticket that a finding became.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Filing {
    /// The ticket's key.
    pub key: Option<String>,
    /// Its project.
    pub project: Option<String>,
    /// Its status when it was filed.
    pub status: Option<String>,
}
