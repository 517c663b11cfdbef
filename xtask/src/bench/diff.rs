use anyhow::{Result, bail};

use crate::workspace::Programs;

#[derive(clap::Args)]
pub(crate) struct Arguments {}

impl Arguments {
    pub(crate) async fn run(self, _programs: &Programs) -> Result<()> {
        bail!("not built yet")
    }
}
