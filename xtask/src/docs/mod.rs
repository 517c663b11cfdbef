//! The pages under `docs/` that are generated from the code.

mod flow;
mod rules;
mod tools;

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::workspace::{self, Programs};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Fail if a page is out of date, and write nothing
    #[arg(long)]
    pub(crate) check: bool,
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let programs = Programs::debug()?;
        let tools = tools::page(&programs).await?;
        for (name, text) in [
            ("docs/tools.md", tools),
            ("docs/rules.md", rules::page()),
            ("docs/flow.md", flow::page()?),
            ("docs/qarail.schema.json", schema(&programs)?),
        ] {
            let path = workspace::root().join(name);
            if self.check {
                let is_current = fs::read_to_string(path).is_ok_and(|page| page == text);
                ensure!(is_current, "{name} is out of date; run `cargo xtask docs`");
            } else {
                fs::write(path, text)?;
            }
        }
        Ok(())
    }
}

fn schema(programs: &Programs) -> Result<String> {
    let output = Command::new(programs.qarail()).arg("schema").output()?;
    ensure!(output.status.success(), "`qarail schema` failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
