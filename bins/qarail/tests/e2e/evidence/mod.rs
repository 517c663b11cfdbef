//! Evidence fails on a faulty server and passes on a correct one: the live check and the generated
//! test alike.

mod faults;
mod judges;
mod library;

use std::collections::BTreeSet;

use anyhow::Result;
use qarail_testkit::shop::{self, Defect, FoundBy, Shop};
use qarail_testkit::{items, text};
use serde_json::json;

use self::judges::{Judges, Verdict};
use self::library::{ADD, Fault, LIST, Library, ONE, PASSWORD_VARIABLE, SPEC};
use crate::assert_mentions;

/// Would end a Python string or a line, if it were pasted into the source of a test.
const AWKWARD: &str = "\"\"\" ''' \\ \\\" {0} %s é 😀 # \n\r\0\u{2028} raise SystemExit(3) \\";

#[tokio::test]
async fn awkward_text_reaches_the_server_as_the_live_check_sends_it() -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let quoted = serde_json::to_string(AWKWARD)?.replace('\u{2028}', "\\u2028");
    let spec = SPEC
        .replace("enum: [in, out]", &format!("enum: [in, out, {quoted}]"))
        .replace("    sequel:", &format!("    {quoted}: {{ type: string }}\n            sequel:"));
    library.project.write("awk'\"ward.yaml", spec)?;
    let header = AWKWARD.replace(|c: char| !c.is_ascii_graphic(), "");
    let mut arguments = json!({
        "endpoint": ADD, "spec": "awk'\"ward.yaml", "query": {AWKWARD: AWKWARD},
        "headers": {"X-Note": header}, "body": {"title": AWKWARD},
    });
    let check = judges.check(&arguments).await?;
    assert_eq!(check["conforms"], true, "{check:#}");
    let sent_by_check = library.take_requests();

    arguments["expectation"] = AWKWARD.into();
    let test = judges.generate(&arguments).await?;
    judges.pytest(&test, Verdict::Passes).await?;
    assert_eq!(library.take_requests(), sent_by_check);

    library.inject(Fault::Remove("/title"));
    judges.pytest(&test, Verdict::Fails).await?;
    Ok(())
}

#[tokio::test]
async fn awkward_text_in_a_path_stays_text() -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let test = judges.generate(&json!({"endpoint": ONE, "path_params": {"id": AWKWARD}})).await?;
    assert_mentions(&judges.pytest(&test, Verdict::Fails).await?, "expected 200, got 404");
    Ok(())
}

#[tokio::test]
async fn a_wrong_password_cannot_be_judged() -> Result<()> {
    check_password_cannot_be_judged("wrong").await
}

#[tokio::test]
async fn an_empty_password_cannot_be_judged() -> Result<()> {
    check_password_cannot_be_judged("").await
}

async fn check_password_cannot_be_judged(password: &'static str) -> Result<()> {
    let library = Library::start().await?;
    let mut judges = library.judges().await?;
    let test = judges.generate(&json!({"endpoint": LIST})).await?;
    judges.passwords = vec![(PASSWORD_VARIABLE, password)];
    judges.pytest(&test, Verdict::Unable).await?;
    Ok(())
}

#[tokio::test]
async fn an_empty_list_cannot_be_judged() -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let test = judges.generate(&json!({"endpoint": LIST})).await?;
    library.inject(Fault::Set("/items", "[]"));
    judges.pytest(&test, Verdict::Unable).await?;
    Ok(())
}

#[tokio::test]
async fn a_503_cannot_be_judged() -> Result<()> {
    check_fault_cannot_be_judged(Fault::Status(503), "unavailable").await
}

#[tokio::test]
async fn an_endless_body_cannot_be_judged() -> Result<()> {
    check_fault_cannot_be_judged(Fault::Endless, "limit").await
}

async fn check_fault_cannot_be_judged(fault: Fault, error_code: &str) -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let operation = json!({"endpoint": LIST});
    let test = judges.generate(&operation).await?;
    library.inject(fault);
    judges.pytest(&test, Verdict::Unable).await?;
    judges.client.refusal(error_code, "check_contract", operation).await?;
    Ok(())
}

#[tokio::test]
async fn a_server_that_is_down_cannot_be_judged() -> Result<()> {
    let library = Library::start().await?;
    let judges = library.judges().await?;
    let operation = json!({"endpoint": LIST});
    let test = judges.generate(&operation).await?;
    library.stop().await;
    judges.pytest(&test, Verdict::Unable).await?;
    judges.client.refusal("unavailable", "check_contract", operation).await?;
    judges.client.refusal("unavailable", "check_contract", json!({})).await?;
    Ok(())
}

#[tokio::test]
async fn a_sweep_finds_every_contract_defect_of_the_shop() -> Result<()> {
    let shop = Shop::start()?;
    let defects = contract_defects()?;
    let judges = Judges::start(shop.scratch(), shop::PASSWORDS.to_vec()).await?;

    let sweep = judges.check(&json!({})).await?;
    let mut found = BTreeSet::new();
    for violation in items(&sweep["violations"]) {
        found.insert(text(&violation["endpoint"])?);
    }
    assert_eq!(found, endpoints(&defects), "{sweep:#}");
    assert_eq!(sweep["unreached_count"], 0, "{sweep:#}");
    for endpoint in endpoints(&defects) {
        let test = judges.generate(&json!({"endpoint": endpoint})).await?;
        judges.pytest(&test, Verdict::Fails).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_sweep_finds_nothing_in_the_mended_shop() -> Result<()> {
    let mut shop = Shop::start()?;
    let defects = contract_defects()?;
    for defect in &defects {
        defect.fix.apply(shop.scratch())?;
    }
    shop.restart()?;
    let judges = Judges::start(shop.scratch(), shop::PASSWORDS.to_vec()).await?;

    let sweep = judges.check(&json!({})).await?;
    assert_eq!(sweep["conforms"], true, "{sweep:#}");
    assert_eq!(sweep["unreached_count"], 0, "{sweep:#}");
    for endpoint in endpoints(&defects) {
        let test = judges.generate(&json!({"endpoint": endpoint})).await?;
        judges.pytest(&test, Verdict::Passes).await?;
    }
    Ok(())
}

fn contract_defects() -> Result<Vec<Defect>> {
    let mut defects = shop::defects()?;
    defects.retain(|defect| defect.found_by != FoundBy::Request);
    Ok(defects)
}

/// Every endpoint in which one of `defects` shows.
fn endpoints(defects: &[Defect]) -> BTreeSet<&str> {
    let mut endpoints = BTreeSet::new();
    for defect in defects {
        endpoints.insert(defect.endpoint.as_str());
        endpoints.extend(defect.also_in.iter().map(String::as_str));
    }
    endpoints
}
