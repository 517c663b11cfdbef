//! Replaying a finding and proving a fix for an agent, with the results on the record.

mod commits;
mod proving;
mod replaying;

pub use commits::{bindings_of, head_of};
pub use proving::Claim;
pub use replaying::{Finding, Replayed};
