use anyhow::{Result, bail};

#[derive(clap::Args)]
pub(crate) struct Arguments {}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        bail!("not built yet")
    }
}
