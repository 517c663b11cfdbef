//! Running a stack with Docker Compose. `qarail-compose` plans the commands and reads their output.

mod command;
mod container;
mod copy;
mod engine;
mod env_files;
mod leftovers;
mod project;
mod ready;
mod services;
mod spin_up;
mod start;
mod version;

pub(crate) use command::{execute, migrate};
pub use container::{ServiceContainer, TestOutput, TestProcess};
pub(crate) use engine::QUERY_TIMEOUT;
pub use leftovers::{Leftover, leftovers};
pub(crate) use project::{ComposeProject, Endpoint, ids, require_own_images, running_container};
pub(crate) use services::service_states;
pub use services::{ClockReading, RunningServices, ServiceState};
pub(crate) use spin_up::spin_up;
pub use spin_up::{StartAttempt, Started};
pub(crate) use start::{Start, restart, start};
pub(crate) use version::is_built_from;
