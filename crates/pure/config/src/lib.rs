//! The settings of `qarail.yaml`, parsed and checked.
//!
//! Every key has a default, so an empty file is a whole configuration. Credentials are never in it:
//! it names the [`Variables`] that hold them.
//!
//! ```
//! use qarail_config::{Config, Variables};
//!
//! let text = "target: {layout: {backend: [api]}}\nagents: {FIXER: {policy: {max_diff_files: 3}}}";
//! let config = Config::parse(text.as_bytes(), &Variables::default())?;
//!
//! let fixer = config.agent("FIXER")?;
//! assert_eq!(fixer.policy().write_paths, ["api", "qa/repro"]);
//! assert_eq!(fixer.policy().max_diff_files, Some(3));
//! # Ok::<(), qarail_config::ConfigError>(())
//! ```

mod agents;
mod auth;
mod blank;
mod config;
mod contract;
mod environment;
mod error;
mod flow;
mod garbled;
mod line;
mod parse;
mod restrictions;
mod target;
mod tracker;
mod variables;
mod vcs;
mod web_url;

pub use agents::AgentSettings;
pub use auth::{Auth, AuthMode, Encoding, Role};
pub use config::{Config, Thresholds};
pub use contract::Contract;
pub use environment::{Environment, Mode, ServiceCommand};
pub use error::ConfigError;
pub use flow::{Flow, FlowBackend, FlowRole};
pub use target::{Confinement, DiffBudget, Layout, Target, TestCommand};
pub use tracker::{Tracker, TrackerBackend};
pub use variables::Variables;
pub use vcs::{Vcs, VcsBackend};
pub use web_url::WebUrl;
