//! What to ask of Docker Compose, and what its answers mean.
//!
//! Compose itself resolves a project's files into a `Model`. `Model::confine` finds all that reaches
//! outside the run, and `Model::isolate` makes a copy that shares no port or name with any other. The rest of the crate builds a stack's
//! commands and reads how they went. Nothing here runs anything.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_compose::{Isolation, Model, Project};
//!
//! let resolved = r#"{"services": {"api": {"ports": [{"target": 80, "published": "80"}]}}}"#;
//! let project = Project::new("/home/ada/shop", "nightly");
//! let isolation = Isolation::new(&project, "/state/switches".as_ref(), "/state/copy".as_ref());
//!
//! let isolated = Model::parse(resolved.as_bytes())?.isolate(&isolation, |_, _| Some(40_080));
//! assert!(isolated.json().contains(r#""published":"40080""#));
//! # Ok::<(), qarail_compose::OutputError>(())
//! ```

mod confine;
mod container;
mod data_stores;
mod database;
mod digest;
mod document;
mod error;
mod hints;
mod isolate;
mod model;
mod project;
mod secrets;
mod switches;

use digest::digest;

pub mod plan;
pub mod postgres;
pub mod written;
pub use confine::{Bounds, Escape};
pub use container::{Container, Details, Readiness};
pub use database::{Database, DatabaseError};
pub use error::OutputError;
pub use isolate::{Isolated, Isolation};
pub use model::{Model, Service};
pub use project::Project;
pub use secrets::mask_settings;
pub use switches::{Clock, ClockError, SwitchFiles};
