//! What to ask of Docker Compose, and what its answers mean.
//!
//! Compose itself resolves a project's files into a `Model`. `Model::isolate` turns that into a
//! copy that shares no port or name with any other. The rest of the crate builds the env tools'
//! commands and reads how they went. Nothing here runs anything.
//!
//! Only qarail's own crates need this one, so its items are hidden and may change in any release.
//!
//! ```
//! use qarail_compose::{Isolation, Model, Project};
//!
//! let resolved = r#"{"services": {"api": {"ports": [{"target": 80, "published": "80"}]}}}"#;
//! let project = Project::new("/home/ada/shop", "nightly");
//! let isolation = Isolation::new(&project, "/home/ada/shop/.qarail/switches");
//!
//! let isolated = Model::parse(resolved.as_bytes())?.isolate(&isolation, |_, _| Some(40_080));
//! assert!(isolated.json().contains(r#""published":"40080""#));
//! # Ok::<(), qarail_compose::OutputError>(())
//! ```

mod container;
mod database;
mod digest;
mod error;
mod isolate;
mod model;
mod project;
mod secrets;
mod switches;

use digest::digest;

#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod postgres;
#[doc(hidden)]
pub use self::{
    container::{Container, Details, Readiness},
    database::{Database, DatabaseError},
    error::OutputError,
    isolate::{Isolated, Isolation},
    model::{Model, Service},
    project::Project,
    secrets::mask_settings,
    switches::{Clock, ClockError, Switches},
};
