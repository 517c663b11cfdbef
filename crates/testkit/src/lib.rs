//! Scratch repositories and an MCP client, for qarail's own tests and demo.
//!
//! Nothing here reads the developer's git configuration, credentials or `QARAIL_*` variables, and
//! every reply that the [`Client`] receives is held to the rules that all results share.

mod client;
mod conformance;
mod description;
mod frozen;
mod http;
mod scratch;

pub use client::{Client, Launch, Reply};
pub use conformance::check_declarations;
pub use description::ApiDescription;
pub use frozen::FrozenStore;
pub use http::HttpServer;
pub use scratch::Scratch;

/// Compiles and runs the examples of the manual, from a crate that is not published.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
struct Embedding;
