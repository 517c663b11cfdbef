//! The rules for tickets, which hold on every tracker, and the hosted trackers' dialects.
//!
//! A [`Report`] is routed and labelled into a [`Draft`]. Unless an earlier ticket covers it, the
//! intent to file it is recorded, and a [`Ticket`] comes of it.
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
//! # Ok::<(), qarail_tracker::TicketError>(())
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

pub use draft::{Draft, Report};
pub use error::TicketError;
pub use key::{ProjectKey, TicketKey};
pub use link::{Link, LinkType};
pub use projects::Projects;
pub use qarail_policy::ticket::Status;
pub use query::{Found, Query};
pub use ticket::{Event, Summary, Ticket};

// Hidden: only qarail's own crates need these, so they may change in any release.
#[doc(hidden)]
pub mod hosted;
#[doc(hidden)]
pub use filing::{Earlier, Filing, FilingState, Verdict};
#[doc(hidden)]
pub use similar::{keywords, most_similar};
#[doc(hidden)]
pub use text::{Overflow, check_length};
