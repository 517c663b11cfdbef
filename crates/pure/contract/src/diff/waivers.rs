//! Applying waivers to the changes of a diff.

use jiff::civil::Date;
use qarail_rules::Waiver;

use super::causes::Cause;
use crate::model::Operation;
use crate::report::Change;

/// Marks the breaking changes that `waivers` accept, and returns a warning for each stale waiver.
///
/// `operations` is the list that the causes index into.
pub(super) fn apply(
    waivers: &[Waiver],
    today: Option<Date>,
    changes: &mut [(&Cause, Change)],
    operations: &[&Operation],
) -> Vec<String> {
    let mut breaking: Vec<_> = changes.iter_mut().filter(|(_, change)| change.breaking).collect();
    let mut stale = Vec::new();
    for waiver in waivers {
        if let Some(expiry) = waiver.expires()
            && today.is_none_or(|today| today > expiry)
        {
            stale.push(format!("stale waiver `{waiver}`: it expired on {expiry}"));
            continue;
        }
        let mut is_used = false;
        for (_, change) in &mut breaking {
            if waiver.covers(&change.id, change.kind, &change.method, &change.path) {
                change.waived = Some(waiver.reason().into());
                is_used = true;
            }
        }
        if is_used {
            continue;
        }
        let mut warning = format!("stale waiver `{waiver}`: it matches no breaking change");
        for (cause, change) in &breaking {
            if names_a_reached_operation(waiver, cause, change, operations) {
                let Change { method, path, .. } = change;
                warning += &format!("; one that reaches it is listed under `{method} {path}`");
                break;
            }
        }
        stale.push(warning);
    }
    stale
}

/// Whether `waiver` would cover `change` if that were listed under another operation that it
/// reaches. Only the cause has them all, since a change names just the first few.
fn names_a_reached_operation(
    waiver: &Waiver,
    cause: &Cause,
    change: &Change,
    operations: &[&Operation],
) -> bool {
    cause.operations.iter().any(|&index| {
        let Operation { method, path, .. } = operations[index];
        waiver.covers(&change.id, change.kind, method, path)
    })
}
