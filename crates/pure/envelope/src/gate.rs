//! Whether a finding may become a ticket, and who may see it.

use std::fmt;

use crate::{Class, Domain, Envelope, Fraction, ReproductionStatus};

/// A reason why an envelope may not be filed.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Lack {
    /// It has neither evidence nor a failing test.
    Evidence,
    /// Its confidence is below this threshold.
    Confidence(Fraction),
    /// An attempt to see it again failed.
    Reproduction,
}

impl Lack {
    /// The envelope's field that falls short.
    pub fn field(self) -> &'static str {
        match self {
            Self::Evidence => "evidence",
            Self::Confidence(_) => "confidence",
            Self::Reproduction => "reproduction",
        }
    }
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Evidence => f.write_str("it cites no evidence"),
            Self::Confidence(threshold) => write!(f, "its confidence is below {threshold}"),
            Self::Reproduction => f.write_str("its checks pass, so it is not reproduced"),
        }
    }
}

impl Envelope {
    /// What keeps this finding from being filed. It is fileable when nothing does.
    pub fn lacks(&self, min_confidence: Fraction) -> Vec<Lack> {
        let has_test = self.reproduction.failing_test.as_ref().is_some_and(|test| !test.is_empty());
        let mut lacks = Vec::new();
        if !has_test && self.evidence.is_empty() {
            lacks.push(Lack::Evidence);
        }
        if self.confidence < min_confidence {
            lacks.push(Lack::Confidence(min_confidence));
        }
        if self.reproduction.status == ReproductionStatus::NotReproducible {
            lacks.push(Lack::Reproduction);
        }
        lacks
    }

    /// Whether publishing this finding would disclose a security defect. Any one sign is enough.
    pub fn is_restricted(&self) -> bool {
        self.impact.security_relevant
            || self.class == Class::Vulnerability
            || self.domain == Domain::Security
    }
}
