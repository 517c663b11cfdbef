//! The tools that start the application, put it into a named state, look at it and remove it.

mod flags;
mod logs;
mod outline;
mod reach;
mod reset;
mod seed;
mod set_clock;
mod spin_up;
mod status;
mod tear_down;

pub use flags::{FlagSet, Flags, GetFlags, SetFlag};
pub use logs::{Log, Logs};
pub use outline::{Outline, Outlined};
pub use reset::{Reset, WasReset};
pub use seed::{Seed, Seeded};
pub use set_clock::{ClockSet, SetClock};
pub use spin_up::{SpinUp, SpunUp};
pub use status::{ServiceStatus, StackStatus, Status};
pub use tear_down::{TearDown, TornDown};
