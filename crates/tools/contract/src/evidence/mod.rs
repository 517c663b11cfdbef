//! Evidence for a finding: a live check, a test that fails, and the callers at risk.

mod arguments;
mod check;
mod conformance;
mod consumers;
mod generate;
mod survey;
mod walk;

pub use arguments::OperationArguments;
pub use check::CheckContract;
pub use conformance::{CheckedOperation, Conformance, OperationViolation, Unreached};
pub use consumers::{Consumers, FindConsumers, InFile};
pub use generate::{GenerateContractTest, GeneratedTest};

/// Keeps the first item, and as many more as fit in `room` characters of JSON. Says if any went.
fn cut<T: serde::Serialize>(items: &mut Vec<T>, mut room: usize) -> bool {
    let fitting = items.iter().take_while(|item| {
        room = room.saturating_sub(serde_json::to_string(item).map_or(0, |json| json.len()));
        room > 0
    });
    let (before, kept) = (items.len(), fitting.count().max(1));
    items.truncate(kept);
    items.len() < before
}
