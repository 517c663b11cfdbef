//! Lets qarail's five programs share one build of their dependencies. It has no code.
//!
//! `cargo install` chooses features for each program alone. One feature more in a crate as basic as
//! `smallvec` compiles nearly everything again, so each program depends on this crate, which turns
//! on the features in which they would differ. `cargo xtask lint` names any that is missing.
