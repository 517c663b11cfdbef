//! Evidence for a finding: a live check, a test that fails, and the callers at risk.

mod arguments;
mod check;
mod checker;
mod conformance;
mod consumers;
mod generate;
mod keeper;
mod walk;

pub use arguments::OperationArguments;
pub use check::CheckContract;
pub use conformance::{CheckedOperation, Conformance, OperationViolation, Unreached};
pub use consumers::{Consumers, FindConsumers, InFile};
pub use generate::{GenerateContractTest, GeneratedTest};

/// Keeps as many items as fit in `room` bytes of JSON, and always the first. Returns whether any
/// were dropped.
pub(crate) fn truncate_to_fit<T: serde::Serialize>(items: &mut Vec<T>, room: usize) -> bool {
    let before = items.len();
    *items = qarail_context::page::items_within(std::mem::take(items), room);
    items.len() < before
}
