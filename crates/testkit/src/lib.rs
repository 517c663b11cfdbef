//! What qarail's own tests, demo and benchmarks share: scratch projects, an MCP client, the sample
//! shop, fake trackers, Gitea, PostgreSQL and Docker.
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
mod gitea;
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

use std::hash::{BuildHasher, RandomState};
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;

use anyhow::{Context, Result, bail};
use serde_json::Value;

pub use self::http::HttpServer;
pub use client::{Client, Launch, Reply};
pub use conformance::check_declarations;
pub use connection::Connection;
pub use description::ApiDescription;
pub use dice::Dice;
pub use frozen::{FrozenStore, Release};
pub use gitea::Gitea;
pub use postgres::Postgres;
pub use programs::{Programs, Server};
pub use project::Project;
pub use python::Python;
pub use scratch::Scratch;

/// A loopback port that was free a moment ago. It lies below those that the system hands out, one of
/// which another test could be given before a slow server has started.
pub fn free_port() -> Result<u16> {
    const PORTS: Range<u16> = 10_000..30_000;
    let mut dice = Dice(RandomState::new().hash_one(std::process::id()));
    for _ in 0..100 {
        let port = PORTS.start + u16::try_from(dice.below(PORTS.len()))?;
        if TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok() {
            return Ok(port);
        }
    }
    bail!("no port is free")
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
