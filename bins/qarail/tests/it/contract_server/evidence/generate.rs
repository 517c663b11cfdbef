use anyhow::Result;
use serde_json::json;

use super::{PASSWORD, Setup, TOKEN};

const TOOL: &str = "generate_contract_test";

#[tokio::test]
async fn writes_a_file_and_an_artifact_without_calling_the_app() -> Result<()> {
    let setup = Setup::new().await?;
    let arguments = json!({"endpoint": "/rooms", "method": "GET"});
    let reply = setup.start("READER").await?.call(TOOL, arguments).await?;
    assert_eq!(reply["expected_status"], 200);
    assert_eq!(reply["required_fields"], json!(["rooms"]));
    assert_eq!(reply["required_item_fields"], json!(["beds", "id"]));

    let file = setup.scratch.read(".qarail/generated/test_contract_get_rooms.py")?;
    assert_eq!(reply["source"], file);
    assert_eq!(setup.artifact(&reply).await?, ("server".to_owned(), file));
    assert_eq!(setup.requests(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn takes_an_id_from_a_list_and_leaves_credentials_out() -> Result<()> {
    let setup = Setup::new().await?;
    let arguments = json!({
        "endpoint": "GET /rooms/{roomId}", "expectation": format!("{PASSWORD} is in the way"),
        "headers": {"Authorization": "Bearer my-own"},
    });
    let reply = setup.start("API").await?.call(TOOL, arguments).await?;
    let source = reply["source"].as_str().unwrap();
    assert_contains!(source, r#""path": "/v1/rooms/a%2F1""#);
    assert_contains!(source, r#""password_env": "WORD""#);
    assert!(![PASSWORD, TOKEN, "my-own"].iter().any(|secret| source.contains(secret)));
    assert_eq!(reply["warnings"].as_array().unwrap().len(), 2);
    Ok(())
}

#[tokio::test]
async fn another_test_of_one_operation_gets_another_file() -> Result<()> {
    let setup = Setup::new().await?;
    let client = setup.start("READER").await?;
    for (role, name) in [("admin", "rooms.py"), ("anonymous", "rooms_2.py"), ("admin", "rooms.py")]
    {
        let reply = client.call(TOOL, json!({"endpoint": "/rooms", "role": role})).await?;
        assert!(reply["path"].as_str().unwrap().ends_with(name), "{}", reply["path"]);
    }
    Ok(())
}

#[tokio::test]
async fn an_example_that_the_app_does_not_know_gives_way_to_a_listed_id() -> Result<()> {
    let setup = Setup::new().await?;
    let spec = super::SPEC.replace("{name: roomId,", "{name: roomId, example: gone,");
    setup.scratch.write("openapi.yaml", spec)?;
    let reply = setup.start("API").await?.call(TOOL, json!({"endpoint": "/rooms/{id}"})).await?;
    assert_contains!(reply["source"].as_str().unwrap(), r#""path": "/v1/rooms/a%2F1""#);
    Ok(())
}

#[tokio::test]
async fn a_masked_password_cannot_make_the_test_fail() -> Result<()> {
    let setup = Setup::new().await?;
    let arguments = json!({"endpoint": "POST /rooms", "body": {"word": PASSWORD}});
    let reply = setup.start("API").await?.call(TOOL, arguments).await?;
    let source = reply["source"].as_str().unwrap();
    assert_contains!(source, r#""422": "a credential in the request had to be masked""#);
    Ok(())
}
