//! Decides what an agent may do, and answers with a [`Permit`] or a [`Denial`].
//!
//! The set of [`Action`]s is closed. An action carries every fact that its rules need, and the code
//! that performs it takes the permit, so what was judged is what gets done.
//!
//! ```
//! use qarail_policy::{Agent, ControlEnvironment, Policy};
//!
//! let mut policy = Policy::default();
//! let reader = Agent::new("READER".parse()?, policy.clone());
//! assert!(reader.permit(ControlEnvironment).is_err());
//!
//! policy.may_control_env = true;
//! let tester = Agent::new("TESTER".parse()?, policy);
//! assert!(tester.permit(ControlEnvironment).is_ok());
//! # Ok::<(), qarail_policy::InvalidAgentName>(())
//! ```

mod agent;
mod credential;
mod environment;
pub mod git;
mod permit;
mod policy;
mod proof_status;
pub mod ticket;

pub use agent::{Agent, AgentName, InvalidAgentName};
pub use credential::{Credential, find_credentials};
pub use environment::{ControlEnvironment, WriteToTarget};
pub use permit::{Action, Denial, Permit};
pub use policy::Policy;
pub use proof_status::ProofStatus;
