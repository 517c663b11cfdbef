//! The defect record, its filing gate and its fingerprint.
//!
//! An [`Envelope`] holds what an agent found, where, and the evidence for it. Its JSON form is
//! version 1.0 of the envelope format: every field is written, and unknown fields are refused.
//!
//! ```
//! use qarail_envelope::{Envelope, Fraction};
//!
//! let envelope: Envelope = serde_json::from_str(
//!     r#"{"id": "e1", "run_id": "default", "discovered_by": "API",
//!         "discovered_at": "2026-01-01T09:00:00Z", "domain": "api", "class": "bug",
//!         "title": "Invoices have no currency", "summary": "The spec requires one.",
//!         "severity": "major", "confidence": 0.9}"#,
//! )?;
//! assert!(envelope.fingerprint().starts_with("sha256:"));
//!
//! let lacks = envelope.lacks(Fraction::try_from(0.6)?);
//! assert_eq!(lacks[0].field(), "evidence");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod envelope;
mod fingerprint;
mod gate;
mod value;

pub use envelope::{
    Class, Dedupe, Domain, Envelope, Environment, Evidence, EvidenceKind, Filing, Impact, Location,
    Owner, Reproduction, ReproductionStatus, Severity, Version,
};
pub use gate::Lack;
pub use value::{EvidenceUri, Fraction, InvalidValue, Text, Title};
