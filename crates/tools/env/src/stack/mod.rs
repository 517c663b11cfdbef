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
mod reset;
mod seed;
mod set_clock;
mod site;
mod spin_up;
mod start;
mod status;
mod switches;
mod tear_down;

pub use flags::{FlagSet, Flags, GetFlags, SetFlag};
pub use leftovers::{Leftover, leftovers};
pub use logs::{Log, Logs};
#[doc(hidden)]
pub use outline::{Outline, Outlined};
pub use reset::{Reset, WasReset};
pub use seed::{Seed, Seeded};
pub use set_clock::{ClockSet, SetClock};
pub use spin_up::{SpinUp, SpunUp};
pub use status::{ServiceStatus, StackStatus, Status};
pub use tear_down::{TearDown, TornDown};

/// Names for a message: each in backticks, with commas between.
fn quoted(names: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    names.into_iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
}
