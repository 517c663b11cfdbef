//! Serves a set of qarail tools over the Model Context Protocol. No other crate knows MCP.
//!
//! A server binary is one call. It gets the command line and the transports of qarail's own servers.
//!
//! ```standalone_crate
//! use qarail_context::Prompt;
//!
//! fn main() -> std::process::ExitCode {
//! #   // Run with no arguments, as a test, it starts itself to make one call.
//! #   if std::env::args().len() == 1 {
//! #       let mut server = std::process::Command::new(std::env::current_exe().unwrap());
//! #       let change = r#"{"change": {"kind": "endpoint_removed"}}"#;
//! #       let output = server.args(["call", "classify_breaking", change]).output().unwrap();
//! #       assert!(String::from_utf8_lossy(&output.stdout).contains(r#""breaking": true"#));
//! #       return std::process::ExitCode::SUCCESS;
//! #   }
//!     let steps = "Call `diff_openapi` on `main:openapi.yaml` and `openapi.yaml`, and sum it up.";
//!     let review = Prompt::new("review", "Review this branch's API changes", steps);
//!     qarail_mcp::main(qarail_contract_tools::toolset().with_prompt(review))
//! }
//! ```

mod command;
mod http;
mod logging;
mod render;
mod server;
mod shorten;
mod stdio;
mod surrogates;

pub use command::main;
