//! The rules for tickets, which hold on every tracker.
//!
//! An agent's [`Report`] is given a project and labels, which makes it a [`Draft`]. Unless an
//! [`Earlier`] ticket covers the draft, a [`Filing`] records the intent to file it, and then it
//! becomes a [`Ticket`].
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_tracker::{Projects, Report};
//!
//! let projects = Projects::new("QA".parse()?, Some("SEC".parse()?))?;
//! let report = Report::builder().title("Invoices leak").body("Steps…").security_relevant(true);
//!
//! let draft = report.build().draft(&projects)?;
//! assert_eq!(draft.project.as_str(), "SEC");
//! assert_eq!(draft.labels, ["agent-found", "security"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draft;
mod duplicate;
mod error;
mod filing;
mod key;
mod link;
mod projects;
mod query;
mod similar;
pub mod tags;
mod text;
mod ticket;
mod words;

pub use draft::{Draft, Report};
pub use duplicate::{Decision, Earlier};
pub use error::{InvalidKey, TicketError};
pub use filing::{Filing, FilingState};
pub use key::{ProjectKey, TicketKey};
pub use link::{Link, LinkType};
pub use projects::Projects;
pub use qarail_policy::ticket::Status;
pub use query::{Found, Query};
pub use similar::{keywords, most_similar};
pub use text::{Overflow, check_length, digest, one_line};
pub use ticket::{Event, Summary, Ticket};
pub use words::normalised;
