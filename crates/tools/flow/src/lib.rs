//! The 22 task verbs. Each is answered by the embedded engine, or passed to an orchestrator.
//!
//! A Rust program calls the verbs as it does any tool, and acts as the person in charge with an
//! [`Operator`]. A server wraps its other tools in a [`FlowService`].
//!
//! ```
//! use qarail_context::{Context, Options};
//! use qarail_flow_tools::{GiveMeWork, IWillWorkOn};
//! # use qarail_flow_tools::{NewTask, Operator};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! std::fs::write(root.path().join("qarail.yaml"), "agents: {DEV: {flow_role: developer}}")?;
//! let context = Context::open(Options::builder().root(root.path()).agent("DEV").build())?;
//! // An operator has run `qarail task new "Charge tax"`.
//! # Operator::new(&context).await?.create(NewTask::builder().title("Charge tax").build()).await?;
//!
//! let id = context.call(GiveMeWork::default()).await?.task_id.unwrap();
//! let claimed = context.call(IWillWorkOn::builder().task_id(id).plan("Add 20%").build()).await?;
//! assert_eq!(claimed.status.as_deref(), Some("in_progress"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod backend;
mod bridge;
mod engine;
mod reply;
mod service;
mod verbs;

pub use engine::{NewTask, Operator, OrderOutcome};
use qarail_context::Toolset;
pub use reply::Reply;
pub use service::FlowService;
pub use verbs::{
    Assignment, ClaimDocTask, ClaimReview, Complete, Delegate, EscalateToCeo, EscalateUp, Fail,
    GiveMeWork, IAmBlocked, IAmDone, IAmIdle, IDocumented, IWillPlan, IWillWorkOn, OpenPr, Pass,
    Resume, SubmitUp, Triage, TriageAll, Unblock, Unclaim,
};

/// The verbs alone. An agent is offered those of its role, or of its manifest.
pub fn toolset() -> Toolset {
    verbs::add_to(Toolset::new("flow", "Shares tasks among a team of agents."))
}
