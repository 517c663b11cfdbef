//! Tools that start, seed, reset and call the application under test.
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
mod stack;

pub use calls::*;
use qarail_context::Toolset;
pub use stack::*;

/// The env server's tools.
pub fn toolset() -> Toolset {
    let purpose =
        "Runs the application under test in a named state (fixture, flags, clock), and calls it.";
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
}
