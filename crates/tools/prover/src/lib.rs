//! Runs the experiment that tells whether a change fixes something.
//!
//! Two versions of a repository go in, and a [`Judgement`](qarail_proof::Judgement) comes out. The
//! prover makes the trees and the runs; every rule about what they show is in `qarail-proof`. It
//! writes nothing in the repository.
//!
//! To follow a proof, read `proof.rs`, which chooses the suites; `suite.rs`, which runs the
//! experiment on each; `scheduler.rs`, which orders its runs; and `work_folder`, which makes one.
//!
//! For tickets, [`checks`] stores the evidence and [`gate`] says whether it proves a fix.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_prover::{ProofRequest, prove};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let revisions = "main..HEAD".parse()?;
//! let request = ProofRequest { folder: "/".into(), revisions, ..ProofRequest::default() };
//! let error = prove(request, &|step| eprintln!("{step}")).await.unwrap_err();
//! assert!(error.to_string().contains("is in no git checkout"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cache;
mod change;
pub mod checks;
mod environment;
mod error;
pub mod gate;
mod hints;
mod machine;
mod mixed;
mod proof;
mod request;
mod scheduler;
mod settings;
mod suite;
mod validate;
mod version;
mod work_folder;

pub use error::ProveError;
pub use proof::prove;
pub use request::{ProofRequest, Revisions};

/// A callback that is told in a few words what the prover is doing now.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

type Result<T, E = ProveError> = std::result::Result<T, E>;
