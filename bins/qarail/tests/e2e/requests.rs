//! The shop's defects that no contract shows, each seen by a request with expectations.

use anyhow::Result;
use qarail_testkit::Server;
use qarail_testkit::shop::{self, Shop};
use serde_json::json;

use crate::programs;

#[tokio::test]
async fn shipping_charged_for_each_item_fails_until_it_is_fixed() -> Result<()> {
    check_fails_until_fixed("shipping-per-item").await
}

#[tokio::test]
async fn another_tenants_invoice_fails_until_it_is_fixed() -> Result<()> {
    check_fails_until_fixed("invoice-other-tenant").await
}

#[test]
fn the_shop_has_no_other_such_defect() -> Result<()> {
    let count = shop::defects()?.iter().filter(|defect| defect.request.is_some()).count();
    assert_eq!(count, 2, "each needs a test above");
    Ok(())
}

async fn check_fails_until_fixed(id: &str) -> Result<()> {
    let defect = shop::defect(id)?;
    let request = defect.request.expect("the defect is found by a request");
    let check = json!({
        "method": "GET", "path": request.path, "role": request.role,
        "expect": {"status": request.status, "json": request.json},
    });
    let mut shop = Shop::start()?;
    let launch = shop.scratch().server(programs().server(Server::Env));
    let env = launch.agent("API").envs(shop::PASSWORDS).start().await?;

    let before = env.call("http_request", check.clone()).await?;
    assert_eq!(before["outcome"], "fails", "{before:#}");

    defect.fix.apply(shop.scratch())?;
    shop.restart()?;
    let after = env.call("http_request", check).await?;
    assert_eq!(after["outcome"], "passes", "{after:#}");
    Ok(())
}
