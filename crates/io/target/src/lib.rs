//! The running application: logging in to it, calling it, and running a check against it.
//!
//! A `Target` sends nothing anywhere but below its one address, and follows no redirect. It logs
//! in, and sends methods that may change data, only with a permit.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! use qarail_config::{Auth, Variables};
//! use qarail_fault::{Code, Fault};
//! use qarail_policy::{Agent, ControlEnvironment, Policy, WriteToTarget};
//! use qarail_checks::{Method, Request, Step};
//! use qarail_target::Target;
//!
//! let reader = Agent::new("READER".parse()?, Policy::default());
//! let auth = Auth::default();
//! let variables = Variables::default();
//! let http = Default::default();
//! let target = Target::builder()
//!     .url("http://shop.test".parse()?)
//!     .auth(&auth)
//!     .variables(&variables)
//!     .http(&http)
//!     .control(reader.permit(ControlEnvironment))
//!     .writes(reader.permit(WriteToTarget { is_dry_run: false, is_own_or_allowed: true }))
//!     .build();
//!
//! let step = Step::new(Request::new(Method::Delete, "/orders/1")?, Vec::new());
//! let refusal = tokio::runtime::Runtime::new()?.block_on(target.send(&step)).unwrap_err();
//! assert_eq!(refusal.code(), Code::Denied);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod login;
mod session;
mod target;

pub use error::TargetError;
pub use session::{Logins, Session, Sessions};
pub use target::{Exchange, Judged, MAX_BODY, Target};
