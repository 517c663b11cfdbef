//! Tools that start, seed, reset, call and test the application, replay findings, and prove fixes.
//!
//! ```
//! use qarail_context::{Code, Context, Options};
//! use qarail_env_tools::SpinUp;
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! let context = Context::open(Options::builder().root(root.path()).agent("READER").build())?;
//! let refusal = context.call(SpinUp::builder().build()).await.unwrap_err();
//! assert_eq!((refusal.code(), refusal.rule()), (Code::Denied, Some("may_control_env")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod calls;
mod checks;
mod environment;
mod jobs;
mod stack;
mod text;
mod worktree;

pub use calls::{Answer, EarlierRequest, Expect, HttpRequest, Impersonate, Impersonated};
pub use checks::{Prove, Proved, Replay, Replayed, ReplayedCheck, RunTest, TestFailure, TestsRun};
pub use environment::{
    ClockSet, FlagSet, Flags, GetFlags, Log, Logs, Reset, Seed, Seeded, ServiceStatus, SetClock,
    SetFlag, SpinUp, SpunUp, StackStatus, Status, TearDown, TornDown, WasReset,
};
// These are for the `qarail` command.
pub use environment::{Outline, Outlined};
use qarail_context::Toolset;
pub use stack::leftovers;

/// The env server's tools.
pub fn toolset() -> Toolset {
    let purpose = "Runs the application under test in a named state (fixture, flags, clock), calls and tests it, replays findings, and proves fixes.";
    Toolset::new("env", purpose)
        .with::<SpinUp>()
        .with::<Seed>()
        .with::<Reset>()
        .with::<SetFlag>()
        .with::<GetFlags>()
        .with::<SetClock>()
        .with::<Status>()
        .with::<Logs>()
        .with::<TearDown>()
        .with::<Impersonate>()
        .with::<HttpRequest>()
        .with::<RunTest>()
        .with::<Replay>()
        .with::<Prove>()
}
