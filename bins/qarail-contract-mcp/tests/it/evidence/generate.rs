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
    assert!(source.contains(r#""path": "/v1/rooms/a%2F1""#));
    assert!(source.contains(r#""password_env": "WORD""#));
    assert!(![PASSWORD, TOKEN, "my-own"].iter().any(|secret| source.contains(secret)));
    assert_eq!(reply["warnings"].as_array().unwrap().len(), 2);
    Ok(())
}
