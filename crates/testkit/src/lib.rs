//! What qarail's own tests, demo and benchmarks share: scratch projects, an MCP client, the sample
//! shop, fake trackers, PostgreSQL and Docker.
//!
//! Nothing here reads the developer's git configuration, credentials or `QARAIL_*` variables, and
//! every reply that the [`Client`] receives is held to the rules that all results share.

mod client;
pub mod command;
mod conformance;
mod connection;
pub mod demo;
mod description;
mod dice;
pub mod docker;
mod frozen;
mod http;
pub mod outages;
mod postgres;
mod programs;
mod project;
mod python;
mod scratch;
pub mod shop;
pub mod trackers;
pub mod workspace;

use std::net::{Ipv4Addr, TcpListener};

use anyhow::{Context, Result};
use serde_json::Value;

pub use client::{Client, Launch, Reply};
pub use conformance::check_declarations;
pub use connection::Connection;
pub use description::ApiDescription;
pub use dice::Dice;
pub use frozen::FrozenStore;
pub use http::HttpServer;
pub use postgres::Postgres;
pub use programs::{Programs, Server};
pub use project::Project;
pub use python::Python;
pub use scratch::Scratch;

/// A loopback port that was free a moment ago.
pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port())
}

/// The string in `value`, or an error that shows what is there instead.
pub fn text(value: &Value) -> Result<&str> {
    value.as_str().with_context(|| format!("`{value}` is no string"))
}

/// The items of `value`, or none if it is not an array.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Compiles and runs the examples of the manual, from a crate that is not published.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/embedding.md")]
struct Embedding;
