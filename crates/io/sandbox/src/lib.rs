//! A confined process on this machine.
//!
//! The process reads the system and the installed tools, writes only in the folders that it is
//! given, and reaches no server but those that it starts. Its time and output are bounded, and
//! nothing that it starts outlives it.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_sandbox::{Access, Job, Sandbox, Scratch};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let scratch = Scratch::create(&std::env::temp_dir())?;
//! let sandbox = Sandbox::best_available(Access::system(), &scratch).await;
//! let log = scratch.folder().join("log");
//! let job = Job {
//!     command: vec!["echo".into(), "hello".into()],
//!     folder: "/".into(),
//!     variables: [("PATH".into(), "/usr/bin:/bin".into())].into(),
//!     log: log.clone(),
//!     ..Job::default()
//! };
//! assert_eq!(sandbox.run(&job).await?, Some(0));
//! assert_eq!(std::fs::read_to_string(log)?, "hello\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod access;
mod bubblewrap;
mod denial;
mod helper;
#[cfg(target_os = "linux")]
mod landlock;
mod leftovers;
mod process;
mod relay;
mod sandbox;
mod scratch;
mod seatbelt;
mod service;
mod usage;

pub use access::Access;
pub use denial::{Denial, says_absent, words_in};
pub use helper::{HELPER_COMMAND, help};
pub use process::{Limits, RunError};
pub use relay::Port;
pub use sandbox::{Confinement, Job, Mount, Sandbox};
pub use scratch::{Scratch, remove_tree};
pub use service::{Lifetime, Service, ServiceState};
