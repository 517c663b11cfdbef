//! What `cargo xtask demo` shows.

use anyhow::Result;
use qarail_testkit::demo;

use crate::programs;

#[tokio::test]
async fn a_defect_goes_from_discovery_to_a_proven_fix() -> Result<()> {
    demo::run(&programs()).await
}
