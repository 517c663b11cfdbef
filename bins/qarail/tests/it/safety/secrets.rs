//! Every server knows the project's secrets, and masks nothing else.

use anyhow::Result;
use qarail_testkit::Server;
use serde_json::json;

use super::{SECRET, Shop};

#[tokio::test]
async fn a_password_is_masked_wherever_the_project_keeps_it() -> Result<()> {
    let compose = |text: &str| {
        format!("services: {{api: {{{text}}}}}\nsecrets: {{db: {{file: ../keys/db}}}}")
    };
    for (path, content) in [
        (".env", format!("\u{feff}DB_PASSWORD={SECRET}\r\n")),
        ("api/.env.local", format!("export URL=\"postgres://shop:{SECRET}@db/shop\"")),
        ("deploy/compose.yaml", compose(&format!("environment: [DB_PASSWORD={SECRET}]"))),
        ("config/master.key", SECRET.to_owned()),
        ("keys/db", format!("{SECRET}\n")),
    ] {
        let shop = Shop::open().await?;
        shop.write("deploy/compose.yaml", compose(""))?;
        let tracker = shop.start("SOLO", Server::Tracker).await?;
        tracker.call("search", json!({})).await?;
        shop.write(path, content)?;

        tracker
            .call("create_issue", json!({"title": "A 500", "body": format!("It tried {SECRET}.")}))
            .await?;
        let ticket = tracker.call("get_issue", json!({"key": "QA-1"})).await?;
        assert_eq!(ticket["body"], "It tried [redacted].", "{path}");
    }
    Ok(())
}

#[tokio::test]
async fn a_password_is_masked_when_it_is_encoded_or_lies_across_a_cut() -> Result<()> {
    let password = "marked+s3cret/7 é=";
    let shop = Shop::open().await?;
    shop.write(".env", format!("DB_PASSWORD='{password}'"))?;
    let env = shop.start("SOLO", Server::Env).await?;
    let request = json!({"method": "GET", "path": "/orders/1", "query": {"word": password}});
    let reply = env.call("http_request", request).await?;
    assert_contains!(reply["url"].to_string(), "?word=[redacted]");

    let filler = "a".repeat(158);
    shop.write("api/client.py", format!("get('/orders/1', n='{filler}', p='{password}')\n"))?;
    shop.git(&["add", "api"])?;
    shop.git(&["commit", "--quiet", "--message", &format!("{} {password}", "a".repeat(189))])?;
    let log = shop.start("SOLO", Server::Vcs).await?.call("log", json!({})).await?;
    let contract = shop.start("SOLO", Server::Contract).await?;
    let callers = contract.call("find_consumers", json!({"endpoint": "GET /orders/{id}"})).await?;
    for reply in [log, callers] {
        assert_contains!(reply.to_string(), &filler);
        assert_lacks!(reply.to_string(), "marked");
    }
    Ok(())
}

#[tokio::test]
async fn an_ignored_file_is_read_only_if_the_configuration_names_it() -> Result<()> {
    let shop = Shop::open().await?;
    shop.write("config/master.key", "0123")?;
    let vcs = shop.start("READER", Server::Vcs).await?;
    let contract = shop.start("READER", Server::Contract).await?;
    let read = json!({"path": "config/master.key"});
    assert_eq!(vcs.refusal("denied", "read_file", read.clone()).await?["rule"], "read_ignored");
    let as_spec = json!({"spec_a": "config/master.key", "spec_b": "openapi.yaml"});
    contract.refusal("denied", "diff_openapi", as_spec).await?;

    shop.replace("qarail.yaml", "target:", "vcs: {read_ignored: [config]}\ntarget:")?;
    assert_eq!(vcs.call("read_file", read).await?["content"], "0123");
    Ok(())
}

#[tokio::test]
async fn an_agents_own_ignored_file_is_read_only_until_a_person_fills_it_in() -> Result<()> {
    let shop = Shop::open().await?;
    shop.write(".git/info/exclude", "local.py\n")?;
    let vcs = shop.start("SOLO", Server::Vcs).await?;
    vcs.call("create_branch", json!({"name": "fix/settings"})).await?;
    vcs.call("write_file", json!({"path": "api/local.py", "content": "KEY = None"})).await?;
    let read = json!({"path": "api/local.py"});
    assert_eq!(vcs.call("read_file", read.clone()).await?["content"], "KEY = None");

    shop.write("api/local.py", "KEY = 123")?;
    assert_eq!(vcs.refusal("denied", "read_file", read).await?["rule"], "read_ignored");
    Ok(())
}

#[tokio::test]
async fn ordinary_text_is_left_as_it_is() -> Result<()> {
    let shop = Shop::open().await?;
    let env = shop.start("SOLO", Server::Env).await?;
    let me =
        env.call("http_request", json!({"method": "GET", "path": "/me", "role": "admin"})).await?;
    assert_eq!(me["body"], r#"{"zone":"Europe/Berlin"}"#);

    let tracker = shop.start("SOLO", Server::Tracker).await?;
    let body = "It wants \"-----BEGIN PRIVATE KEY-----\" first.\n\n1. Type `<!--`.\n2. Save.\n3. Type `-->`.";
    tracker.call("create_issue", json!({"title": "A", "body": body})).await?;
    assert_eq!(tracker.call("get_issue", json!({"key": "QA-1"})).await?["body"], body);
    Ok(())
}
