//! What to ask of Docker Compose, and what its answers mean.
//!
//! Compose itself resolves a project's files into a [`Model`]. [`Model::isolate`] turns that into a
//! copy that shares no port or name with any other. The rest of the crate builds the env tools'
//! commands and reads how they went. Nothing here runs anything.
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
mod isolate;
mod model;
mod project;
mod secrets;
mod switches;

pub use isolate::{Isolated, Isolation};
pub use model::{Model, Service};
pub use project::Project;
use qarail_fault::{Code, Fault};

// Hidden: only qarail's own crates need these, so they may change in any release.
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod postgres;
#[doc(hidden)]
pub use container::{Container, Details, Readiness};
#[doc(hidden)]
pub use database::{Database, DatabaseError};
#[doc(hidden)]
pub use secrets::mask_settings;
#[doc(hidden)]
pub use switches::{Clock, ClockError, Switches};

/// Output of Compose or Docker that is not what the command promises.
#[derive(Debug, thiserror::Error)]
#[error("could not read the output of `{command}`, at line {line}, column {column}")]
pub struct OutputError {
    command: &'static str,
    line: usize,
    column: usize,
}

impl OutputError {
    // Serde's own message quotes the value that it refused, which may be a password.
    fn of(command: &'static str) -> impl Fn(serde_json::Error) -> Self {
        move |error| Self { command, line: error.line(), column: error.column() }
    }
}

impl Fault for OutputError {
    fn code(&self) -> Code {
        Code::Unavailable
    }

    fn remedy(&self) -> String {
        format!("run `{}` by hand, and upgrade Docker and Compose if they are old", self.command)
    }
}

/// A short digest of `parts`, for names that must change when the parts do.
fn digest(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> String {
    use sha2::{Digest, Sha256};
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..6])
}
