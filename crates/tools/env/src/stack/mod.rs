//! The application's Compose stack: starting it, and putting it into a named state.

mod data;
mod engine;
mod error;
mod fixture;
mod flags;
mod job;
mod leftovers;
mod logs;
mod outline;
mod ready;
mod reconnect;
mod refresh;
mod reset;
mod seed;
mod set_clock;
mod site;
mod spin_up;
mod start;
mod status;
mod switches;
mod tear_down;
mod worktree;

pub(crate) use data::Data;
pub(crate) use engine::{GLANCE, tail};
pub(crate) use fixture::Fixture;
pub use flags::{FlagSet, Flags, GetFlags, SetFlag};
pub(crate) use job::{AFTERMATH, Job, Work, run};
pub use leftovers::{Leftover, leftovers};
pub use logs::{Log, Logs};
pub use outline::{Outline, Outlined};
pub use reset::{Reset, WasReset};
pub use seed::{Seed, Seeded};
pub use set_clock::{ClockSet, SetClock};
pub(crate) use site::running;
pub(crate) use spin_up::{LONGEST, usual_time};
pub use spin_up::{SpinUp, SpunUp};
pub use status::{ServiceStatus, StackStatus, Status};
pub use tear_down::{TearDown, TornDown};
pub(crate) use worktree::Worktree;

/// Names for a message: each in backticks, with commas between.
pub(crate) fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
