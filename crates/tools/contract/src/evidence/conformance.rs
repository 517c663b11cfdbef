//! What `check_contract` reports.

use std::fmt;

use qarail_checks::{Outcome, Violation};
use qarail_prover::checks::SavedCheck;
use qarail_store::ArtifactUri;
use qarail_target::Target;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::truncate_to_fit;

/// The result of [`CheckContract`](super::CheckContract).
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Conformance {
    /// Whether something was checked, with no violation, and nothing was left unjudged.
    pub conforms: bool,
    /// How the responses differ from the spec.
    pub violations: Vec<OperationViolation>,
    /// How many violations there are, listed or not.
    pub violation_count: usize,
    /// For one endpoint: the status of its response.
    pub status: Option<u16>,
    /// For one endpoint: a command that sends the same request.
    pub curl: Option<String>,
    /// For one endpoint: the address of the stored check.
    pub uri: Option<ArtifactUri>,
    /// The operations that were checked, those with violations first.
    pub checked: Vec<CheckedOperation>,
    /// How many there are, listed or not.
    pub checked_count: usize,
    /// The operations that a sweep was unable to judge.
    pub unreached: Vec<Unreached>,
    /// How many there are, listed or not.
    pub unreached_count: usize,
    /// What limits the worth of this result.
    pub warnings: Vec<String>,
    /// Whether a list was cut. Checking one endpoint gives more of its violations.
    pub truncated: bool,
}

/// A violation, and the operation that it was found in.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct OperationViolation {
    /// Such as `GET /orders/{id}`.
    pub endpoint: String,
    /// What is wrong.
    #[serde(flatten)]
    pub violation: Violation,
}

/// An operation that was checked.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct CheckedOperation {
    /// Such as `GET /orders/{id}`.
    pub endpoint: String,
    /// Whether no violation was found.
    pub conforms: bool,
    /// The status of its response.
    pub status: u16,
    /// A command that sends the same request. It reads the role's token from `$TOKEN`.
    pub curl: String,
    /// The address of the stored check.
    pub uri: ArtifactUri,
}

/// An operation that was not judged.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Unreached {
    /// Such as `GET /orders/{id}`.
    pub endpoint: String,
    /// Why.
    pub reason: String,
}

impl Conformance {
    /// Adds what a check found: at most `max_violations` for each step.
    pub(super) fn add(&mut self, target: &Target<'_>, saved: SavedCheck, max_violations: usize) {
        let endpoint = saved.record.check.title;
        let observed = saved.record.observed;
        let mut steps = saved.record.check.steps.iter().zip(&observed);
        // The request to repeat is the one that showed a violation.
        let violating = steps.clone().find(|(_, observed)| observed.violation_count > 0);
        if let Some((step, step_observed)) = violating.or_else(|| steps.next()) {
            self.checked.push(CheckedOperation {
                endpoint: endpoint.clone(),
                conforms: saved.record.outcome == Outcome::Passes,
                status: observed.first().unwrap_or(step_observed).status,
                curl: target.curl(step),
                uri: saved.uri,
            });
        }
        self.warnings.extend(saved.warning);
        for observed in observed {
            if observed.empty_collection {
                self.warnings.push(format!("`{endpoint}` is empty, so no item was checked"));
            }
            self.violation_count += observed.violation_count;
            let placed = |violation| OperationViolation { endpoint: endpoint.clone(), violation };
            self.violations
                .extend(observed.violations.into_iter().take(max_violations).map(placed));
        }
    }

    /// Fills in the verdict and the counts, then cuts the lists to fit a reply.
    pub(super) fn finished(mut self) -> Self {
        self.conforms =
            self.violation_count == 0 && !self.checked.is_empty() && self.unreached.is_empty();
        self.checked_count = self.checked.len();
        self.unreached_count = self.unreached.len();
        self.checked.sort_by_key(|operation| operation.conforms);
        self.truncated = self.violations.len() < self.violation_count;
        self.truncated |= truncate_to_fit(&mut self.violations, 16_000);
        self.truncated |= truncate_to_fit(&mut self.checked, 12_000);
        self.truncated |= truncate_to_fit(&mut self.unreached, 6_000);
        self.truncated |= truncate_to_fit(&mut self.warnings, 2_000);
        self
    }
}

impl fmt::Display for Conformance {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { checked_count, violation_count, unreached_count, .. } = self;
        let is_sweep = self.uri.is_none();
        if is_sweep {
            write!(f, "Operations checked: {checked_count}. Not reached: {unreached_count}. ")?;
        }
        write!(f, "Violations: {violation_count}.")?;
        for operation in &self.checked {
            if is_sweep && operation.conforms {
                continue;
            }
            let CheckedOperation { endpoint, uri, curl, .. } = operation;
            let verdict = if operation.conforms { "conforms" } else { "breaks its contract" };
            write!(f, "\n{endpoint} {verdict}. Stored as {uri}")?;
            for found in &self.violations {
                if found.endpoint == *endpoint {
                    write!(f, "\n  {}", found.violation.message)?;
                }
            }
            if !is_sweep {
                write!(f, "\n{curl}")?;
            }
        }
        for Unreached { endpoint, reason } in &self.unreached {
            write!(f, "\n{endpoint} was not reached: {reason}")?;
        }
        for warning in &self.warnings {
            write!(f, "\nWarning: {warning}")?;
        }
        if self.truncated {
            write!(
                f,
                "\n[Not all is listed. Check one `endpoint`, or mend these and check again.]"
            )?;
        }
        Ok(())
    }
}
