//! Tools that compare an API with its contract.

#![allow(unused_imports, unreachable_pub, reason = "the tools are on their way")]

mod compare;
mod evidence;
mod spec;

pub use compare::*;
pub use evidence::*;
use qarail_context::Toolset;

/// The contract server's tools.
pub fn toolset() -> Toolset {
    let purpose =
        "Finds where an API breaks its OpenAPI contract, with evidence, and who calls it.";
    evidence::add_to(compare::add_to(Toolset::new("contract", purpose)))
}
