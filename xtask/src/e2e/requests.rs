//! The shop's defects that no contract shows, each seen by a request with expectations.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::shop::{self, Shop};
use crate::workspace::Programs;

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let mut shop = Shop::start()?;
    let launch = shop.scratch().server(programs.server("env"));
    let env = launch.agent("API").envs(shop::PASSWORDS).start().await?;
    for defect in shop::defects()? {
        let Some(request) = &defect.request else { continue };
        let check = json!({
            "method": "GET", "path": request.path, "role": request.role,
            "expect": {"status": request.status, "json": request.json},
        });
        let before = env.call("http_request", check.clone()).await?;
        defect.fix.apply(shop.scratch())?;
        shop.restart()?;
        let after = env.call("http_request", check).await?;
        ensure!(
            before["outcome"] == "fails" && after["outcome"] == "passes",
            "{before:#}\n{after:#}"
        );
        let kind = if defect.security { "security defect" } else { "defect" };
        println!("ok  the {kind} {} fails its check, and passes once it is fixed", defect.id);
    }
    Ok(())
}
