//! Tools that start, seed, reset and call the application under test.

#![allow(unused_imports, unreachable_pub, reason = "the tools are on their way")]

mod calls;
mod stack;

pub use calls::*;
use qarail_context::Toolset;
pub use stack::*;

/// The env server's tools.
pub fn toolset() -> Toolset {
    let purpose =
        "Runs the application under test in a named state (fixture, flags, clock), and calls it.";
    calls::add_to(stack::add_to(Toolset::new("env", purpose)))
}
