//! Tickets, and the rules that route and label them on every tracker.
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
mod key;
mod query;
mod ticket;

pub use draft::{Draft, Projects, Report};
pub use error::TicketError;
pub use key::{ProjectKey, TicketKey};
pub use qarail_policy::ticket::Status;
pub use query::Query;
pub use ticket::{Event, Link, LinkType, Summary, Ticket};
