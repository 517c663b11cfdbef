//! Runs the experiment that tells whether a change fixes something.
//!
//! Two versions of a repository go in, and a [`Judgement`](qarail_proof::Judgement) comes out. The
//! prover makes the trees and the runs; every rule about what they show is in `qarail-proof`. It
//! writes nothing in the repository.
//!
//! For tickets, [`checks`] stores the evidence and [`gate`] says whether it proves a fix.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_prover::{Order, prove};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! let order = Order { folder: "/".into(), subject: "main..HEAD".parse()?, ..Order::default() };
//! let error = prove(order, &|step| eprintln!("{step}")).await.unwrap_err();
//! assert!(error.to_string().contains("is in no git checkout"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bench;
mod cache;
mod certainty;
pub mod checks;
mod error;
pub mod gate;
mod hints;
mod lab;
mod loans;
mod machine;
mod order;
mod proof;
mod reports;
mod settings;
mod sides;
mod surroundings;
mod version;

pub use error::ProveError;
pub use order::{Order, Subject};
pub use proof::prove;

/// Told what the prover is doing now, in a few words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

type Result<T, E = ProveError> = std::result::Result<T, E>;
