//! The rules for tickets, which hold on every tracker, and the hosted trackers' dialects.
//!
//! A `Report` is routed and labelled into a `Draft`. Unless an earlier ticket covers it, the
//! intent to file it is recorded, and a `Ticket` comes of it.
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
mod error;
mod filing;
mod key;
mod link;
mod projects;
mod query;
mod similar;
mod tags;
mod text;
mod ticket;

pub use error::InvalidKey;
pub use key::{ProjectKey, TicketKey};
pub use link::{Link, LinkType};
pub use qarail_policy::ticket::Status;
pub use ticket::{Event, Summary};

pub mod hosted;
pub use draft::{Draft, Report};
pub use error::TicketError;
pub use filing::{Earlier, Filing, FilingState, Verdict};
pub use projects::Projects;
pub use query::{Found, Query};
pub use similar::{keywords, most_similar};
pub use text::{Overflow, check_length};
pub use ticket::Ticket;
