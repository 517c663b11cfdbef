//! Tools that compare an API with its contract.
//!
//! ```
//! use qarail_context::{Context, Options};
//! use qarail_contract_tools::DiffOpenapi;
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! let head = "openapi: 3.1.0\ninfo: {title: Shop, version: '1'}\npaths: ";
//! std::fs::write(root.path().join("old.yaml"), format!("{head}{{/orders: {{get: {{}}}}}}"))?;
//! std::fs::write(root.path().join("new.yaml"), format!("{head}{{}}"))?;
//!
//! let context = Context::open(Options::builder().root(root.path()).build())?;
//! let diff = DiffOpenapi::builder().spec_a("old.yaml").spec_b("new.yaml").build();
//! assert!(context.call(diff).await?.to_string().contains("endpoint_removed"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compare;
mod evidence;
mod explore;
mod spec;

pub use compare::{
    ChangeToClassify, Classification, ClassifyBreaking, DiffOpenapi, Differences, Verdict,
};
pub use evidence::{
    CheckContract, CheckedOperation, Conformance, Consumers, FindConsumers, GenerateContractTest,
    GeneratedTest, InFile, OperationArguments, OperationViolation, Unreached,
};
pub use explore::{Explore, Explored, ExploredFinding, ExploredStep, USUAL_PATHS};
use qarail_context::Toolset;
pub use qarail_explore::{Kind as FindingKind, Noise};
pub use spec::{load_confined, load_unconfined};

/// The contract server's tools.
pub fn toolset() -> Toolset {
    let purpose =
        "Finds where an API breaks its OpenAPI contract, with evidence, and who calls it.";
    Toolset::new("contract", purpose)
        .with::<DiffOpenapi>()
        .with::<ClassifyBreaking>()
        .with::<FindConsumers>()
        .with::<Explore>()
        .with::<CheckContract>()
        .with::<GenerateContractTest>()
}
