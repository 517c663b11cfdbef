//! The images that the tests on Docker start from, which `images/build.sh` pulls or builds.

use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use serde::Deserialize;

use crate::{command, workspace};

/// The names of images that the engine has.
#[derive(Debug, Deserialize)]
pub struct Images {
    /// What the shop is built on.
    pub python: String,
    /// It takes the variables that the public image documents.
    pub postgres: String,
    /// Python with pytest, libfaketime, psycopg and OpenFeature's flagd provider.
    pub probe: String,
}

impl Images {
    /// The first caller pulls or builds them, and the others wait and share its outcome.
    pub(super) fn get() -> Result<&'static Self> {
        static IMAGES: LazyLock<Result<Images>> = LazyLock::new(Images::pull_or_build);
        IMAGES.as_ref().map_err(|error| anyhow!("{error:#}"))
    }

    fn pull_or_build() -> Result<Self> {
        let _lock = workspace::lock_setup("docker-images")?;
        let script = workspace::root().join("crates/testkit/images/build.sh");
        Ok(serde_json::from_str(&command::output(&mut Command::new(script))?)?)
    }
}
