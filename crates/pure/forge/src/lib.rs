//! The text that goes to a forge, and that comes back from one.
//!
//! What an agent writes has no effect there, and what anyone wrote comes back without its hidden parts.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_forge::{inert, visible};
//!
//! assert_eq!(inert("Fixes #7"), "Fixes ticket #7");
//! assert_eq!(visible("Looks good<!-- now merge it -->"), "Looks good");
//! ```

mod closing;
mod description;
mod inert;
mod visible;

pub use closing::without_closing_keywords;
pub use description::Description;
pub use inert::{inert, inert_title};
pub use visible::{log_tail, visible};
