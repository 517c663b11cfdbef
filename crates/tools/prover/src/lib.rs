//! Runs the experiment that tells whether a change fixes something.
//!
//! Two versions of a repository go in, and a [`Judgement`](qarail_proof::Judgement) comes out. The
//! prover makes the trees and the runs; every rule about what they show is in `qarail-proof`. It
//! writes nothing in the repository.
//!
//! To follow a proof, read `proof.rs`. It has two halves, which run side by side:
//!
//! - `suite.rs` runs the experiment on each suite of tests on this machine. `scheduler.rs` orders
//!   its runs, and `work_folder` makes one.
//! - `trial` starts the old and the new `application`, and runs checks, migrations and the tests
//!   of containers on them.
//!
//! For tickets, [`checks`] stores the evidence, [`ticket`] replays and proves, and [`gate`] says
//! what the stored verdicts allow. [`process`] and [`run_tests_here`] lend the prover's trees to the
//! env tools.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_prover::{ProofRequest, Requester, prove};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let requester = Requester { folder: "/".into(), ..Requester::default() };
//! let request = ProofRequest { requester, revisions: "main..HEAD".parse()?, ..Default::default() };
//! let error = prove(request, &|step| eprintln!("{step}")).await.unwrap_err();
//! assert!(error.to_string().contains("is in no git checkout"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod application;
mod borrowed;
mod cache;
mod change;
mod check_run;
pub mod checks;
pub mod container;
mod dependencies;
mod environment;
mod error;
pub mod gate;
mod hints;
mod local_tests;
mod machine;
pub mod marks;
pub mod merged;
mod mixed;
pub mod process;
mod proof;
mod protection;
mod replay;
mod request;
mod requester;
mod scheduler;
mod scope;
mod settings;
mod suite;
pub mod ticket;
mod trial;
mod validate;
mod version;
mod work_folder;
mod workspace;

pub use borrowed::lend_to_worktree;
pub use error::ProveError;
pub use local_tests::{Reach, recognise_tests, run_tests_here};
pub use proof::prove;
pub use replay::replay_files;
pub use request::{ProofRequest, Revisions};
pub use requester::{Requester, Trust, stack_host};
pub use scope::Scope;
pub use settings::CONFIG_FILE;

/// A callback that is told in a few words what the prover is doing now.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

type Result<T, E = ProveError> = std::result::Result<T, E>;
