//! Serves a set of qarail tools over the Model Context Protocol. No other crate knows MCP.
//!
//! A server binary is one call:
//!
//! ```no_run
//! use qarail_context::Toolset;
//!
//! fn main() -> std::process::ExitCode {
//!     qarail_mcp::main(Toolset::new("mine", "Tools of my own."))
//! }
//! ```

mod command;
mod http;
mod logging;
mod render;
mod server;
mod stdio;

pub use command::main;
