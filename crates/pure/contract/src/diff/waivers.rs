//! Applying waivers to the changes of a diff.

use jiff::civil::Date;
use qarail_rules::Waiver;

use super::causes::Cause;
use crate::model::Operation;
use crate::report::Change;

/// Marks the breaking changes that `waivers` accept, and returns a warning for each waiver that accepts
/// none.
///
/// One change may reach several operations, and is accepted only if it is waived for each of them.
/// `operations` is the list that the causes index into.
pub(super) fn apply(
    waivers: &[Waiver],
    today: Option<Date>,
    changes: &mut [(&Cause, Change)],
    operations: &[&Operation],
) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut live = Vec::new();
    for waiver in waivers {
        match waiver.expires() {
            Some(expiry) if today.is_none_or(|today| today > expiry) => {
                warnings.push(format!("stale waiver `{waiver}`: it expired on {expiry}"));
            }
            _ => live.push((waiver, Use::None)),
        }
    }
    if live.is_empty() {
        return warnings;
    }

    for (cause, change) in changes.iter_mut().filter(|(_, change)| change.breaking) {
        let covers = |waiver: &Waiver, operation: &Operation| {
            waiver.covers(&change.id, change.kind, &operation.method, &operation.path)
        };
        let reached = || cause.operations.iter().map(|&index| operations[index]);
        let uncovered =
            reached().find(|operation| live.iter().all(|(waiver, _)| !covers(waiver, operation)));
        let mut reason = None;
        for (waiver, usage) in &mut live {
            if !reached().any(|operation| covers(waiver, operation)) {
                continue;
            }
            match uncovered {
                Some(Operation { method, path, .. }) => {
                    *usage = Use::Partial(format!("{method} {path}"))
                }
                None => {
                    reason = Some(waiver.reason().into());
                    if matches!(usage, Use::None) {
                        *usage = Use::Whole;
                    }
                }
            }
        }
        change.waived = reason;
    }

    for (waiver, usage) in live {
        match usage {
            Use::None => warnings.push(format!("stale waiver `{waiver}`: it matches no breaking change")),
            Use::Partial(other) => warnings.push(format!(
                "the waiver `{waiver}` is not enough: the change also reaches `{other}`; waive that \
                 too, or the change's `id`"
            )),
            Use::Whole => {}
        }
    }
    warnings
}

/// What a waiver has been good for.
enum Use {
    None,
    /// It names a change that also reaches this operation, for which nothing waives it.
    Partial(String),
    Whole,
}
