use anyhow::{Result, bail};

use crate::workspace::Programs;

pub(crate) async fn run(_programs: &Programs) -> Result<()> {
    bail!("not built yet")
}
