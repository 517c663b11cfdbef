//! The pages under `docs/` that are generated from the code, and the links of all pages.

mod commands;
mod flow;
mod links;
mod rules;
mod schema;
mod settings;
mod tools;

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, command, workspace};

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Fail if a page is out of date, and write nothing
    #[arg(long)]
    pub(crate) check: bool,
}

impl Arguments {
    pub(crate) async fn run(self) -> Result<()> {
        let programs = Programs::build_debug()?;
        let schema = command::output(Command::new(programs.qarail()).arg("schema"))?;
        for (name, text) in [
            ("docs/tools.md", tools::page(&programs).await?),
            ("docs/rules.md", rules::page()?),
            ("docs/flow.md", flow::page()?),
            ("docs/commands.md", commands::page(&programs)?),
            ("docs/settings.md", settings::page(&schema)?),
            ("docs/qarail.schema.json", schema),
        ] {
            let path = workspace::root().join(name);
            if self.check {
                let is_current = fs::read_to_string(path).is_ok_and(|page| page == text);
                ensure!(is_current, "{name} is out of date; run `cargo xtask docs`");
            } else {
                fs::write(path, text)?;
            }
        }
        let broken = links::broken()?;
        ensure!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
        Ok(())
    }
}
