//! The path that every qarail tool call takes: arguments, policy, ledger and redaction.
//!
//! A [`Context`] is one agent in one project. [`Context::call`] is the only way to run a [`Tool`],
//! so a Rust program gets the same policy, ledger and redaction as an MCP client.
//!
//! - **To call tools**, open a [`Context`] with [`Options`]. A failure is a [`ToolError`].
//! - **To write a tool**, implement [`Tool`]. It works with a [`Call`], and [`page`] helps it to
//!   keep a result small.
//! - **To call tools by name, with JSON**, put them in a [`Toolset`], which `qarail-mcp` can serve.
//!
//! An item that is said to serve qarail's own tools has the types of internal crates, or exists for
//! their sake, and may change in any release.
//!
//! ```
//! use qarail_context::{Call, Code, Context, Effect, Options, Tool, ToolError};
//! use qarail_policy::ControlEnvironment;
//! # use schemars::JsonSchema;
//! # use serde::{Deserialize, Serialize};
//!
//! /// Empty the application's cache.
//! #[derive(Deserialize, JsonSchema)]
//! #[serde(deny_unknown_fields)]
//! struct Flush {}
//!
//! #[derive(Debug, Serialize, Deserialize, JsonSchema)]
//! struct Flushed {}
//! # impl std::fmt::Display for Flushed {
//! #     fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
//! #         f.write_str("The cache is empty.")
//! #     }
//! # }
//!
//! impl Tool for Flush {
//!     const NAME: &str = "flush";
//!     const EFFECT: Effect = Effect::Overwrites;
//!     type Output = Flushed;
//!
//!     async fn run(self, call: &Call) -> Result<Flushed, ToolError> {
//!         let _permit = call.permit(ControlEnvironment)?;
//!         Ok(Flushed {})
//!     }
//! }
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! let context = Context::open(Options::builder().root(root.path()).agent("READER").build())?;
//! assert_eq!(context.call(Flush {}).await.unwrap_err().code(), Code::Denied);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod bounded;
mod call;
mod caller;
mod config_file;
mod context;
mod dispatch;
mod error;
mod notices;
mod options;
pub mod page;
mod prompt;
mod redact;
mod schema;
mod secret_files;
mod service;
mod target;
mod tool;
mod toolset;

pub use bounded::Bounded;
pub use call::Call;
pub use caller::Caller;
pub use context::Context;
pub use error::ToolError;
pub use notices::add_notice;
pub use options::Options;
pub use prompt::{Prompt, PromptArgument};
pub use qarail_fault::Code;
pub use redact::Redactor;
pub use service::{Clients, Service};
pub use tool::{Effect, Tool};
pub use toolset::{Declaration, Reply, Toolset};
