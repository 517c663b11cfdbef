//! Test runners: how to recognise one, plan its command and read its report, and how to tell a
//! project's tests from its code.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_runners::{Report, Status};
//!
//! let xml = r#"<testsuite><testcase classname="cart" name="total"><failure message="41 != 42"/>
//!              </testcase></testsuite>"#;
//! let mut report = Report::default();
//! qarail_runners::read_junit(&mut xml.as_bytes(), &mut report)?;
//!
//! let test = report.get("cart::total").ok_or("the test is missing")?;
//! assert_eq!(test.status, Status::Failed);
//! assert_eq!(&*test.message, "41 != 42");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canary;
mod events;
mod invocation;
mod junit;
mod language;
mod machine;
mod messages;
mod needs;
mod path;
mod plan;
mod project;
mod report;
mod roles;
mod runner;
mod runners;
mod selection;
mod suite;
mod test;
mod units;

pub use canary::{CANARY, Canary};
pub use junit::read_junit;
pub use language::is_javascript;
pub use machine::{Machine, NoMachine};
pub use messages::{declared_names, declared_tests, lacks_dependency, missing_name, names_in};
pub use needs::{Needs, PrivateView};
pub use plan::{Folders, Plan, ReportFiles, Reports, Request};
pub use project::Project;
pub use report::{Ending, LoadError, Report, ReportError};
pub use roles::{
    Role, Roles, installed_dependencies, is_named_as_test, may_hold_runner_settings, mix,
    runner_settings,
};
pub use runner::{Exit, Runner};
pub use selection::Selection;
pub use suite::{Configured, Suite, SuiteError};
pub use test::{Status, Test};
pub use units::Units;
