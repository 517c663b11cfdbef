//! A confined process on this machine.
//!
//! The process reads the system and the installed tools, writes only in the folders that it is
//! given, and reaches no server but those that it starts. Its time and output are bounded, and
//! nothing that it starts outlives it.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_sandbox::{Access, Job, Limits, Sandbox, Scratch};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let scratch = Scratch::create(&std::env::temp_dir())?;
//! let sandbox = Sandbox::best_available(Access::system(), &scratch).await;
//! let log = scratch.folder().join("log");
//! let job = Job {
//!     command: &["echo".into(), "hello".into()],
//!     folder: "/".as_ref(),
//!     variables: &[("PATH".into(), "/usr/bin:/bin".into())].into(),
//!     mounts: &[],
//!     limits: Limits::default(),
//!     log: &log,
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
#[cfg(target_os = "linux")]
mod landlock;
mod leftovers;
mod process;
mod sandbox;
mod scratch;
mod seatbelt;
mod usage;

pub use access::Access;
pub use denial::{Denial, says_absent, words_in};
pub use process::{Limits, RunError};
pub use sandbox::{Confinement, Job, Mount, Sandbox};
pub use scratch::{Scratch, remove_tree};
