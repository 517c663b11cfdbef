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

mod events;
mod invocation;
mod junit;
mod messages;
mod path;
mod project;
mod report;
mod runner;
mod runners;
mod sides;
mod suite;

pub use junit::read_junit;
pub use messages::{declared_names, declared_tests, lacks_dependency, missing_name, names_in};
pub use project::{Machine, NoMachine, Project};
pub use report::{Ending, LoadError, Report, ReportError, Status, Test};
pub use runner::{
    CANARY, Exit, Folders, Loan, Needs, Plan, ReportFiles, Reports, Request, Runner, Selection,
};
pub use sides::{
    Role, Roles, installed_dependencies, is_named_as_test, may_hold_runner_settings, mix,
    runner_settings,
};
pub use suite::{Configured, Suite, SuiteError};
