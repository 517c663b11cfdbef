use anyhow::Result;
use qarail_context::{Context, Options};
use serde_json::{Value, json};

use super::{PASSWORD, Setup, TOKEN, lines};

const TOOL: &str = "check_contract";

#[tokio::test]
async fn a_violation_comes_with_a_command_and_a_stored_check() -> Result<()> {
    let setup = Setup::new().await?;
    let reply = setup.start("API").await?.call(TOOL, json!({"endpoint": "get /v1/rooms/"})).await?;
    assert_eq!(reply["conforms"], false);
    let keys = ["pointer", "expected", "actual"];
    assert_eq!(lines(&reply["violations"], &keys), ["/rooms/1/beds integer true"]);
    let curl = reply["curl"].as_str().unwrap();
    assert_contains!(curl, r#"/v1/rooms' -H 'Authorization: Bearer '"$TOKEN""#);

    let (source, text) = setup.artifact(&reply).await?;
    assert_eq!(source, "check");
    assert!(![TOKEN, PASSWORD, "127.0.0.1", "components"].iter().any(|it| text.contains(it)));
    let stored: Value = serde_json::from_str(&text)?;
    assert_eq!((&stored["check"]["version"], &stored["outcome"]), (&json!(1), &json!("fails")));
    assert_eq!(lines(&stored["check"]["steps"], &["role"]), ["admin", "null"]);
    Ok(())
}

#[tokio::test]
async fn a_sweep_takes_ids_from_examples_and_lists_and_sends_only_gets() -> Result<()> {
    let setup = Setup::new().await?;
    let reply = setup.start("API").await?.call(TOOL, json!({})).await?;
    assert_eq!(
        lines(&reply["violations"], &["endpoint", "kind"]),
        ["GET /rooms type", "GET /rates/{code} auth"]
    );
    assert_eq!(reply["checked_count"], 5);
    assert_eq!(
        lines(&reply["unreached"], &["endpoint", "reason"]),
        [
            "GET /rooms/{roomId}/stays/{id} there is no value for `path_params.id`, and no example or list gives one"
        ]
    );
    assert_eq!(
        reply["warnings"],
        json!(["`GET /rooms/{roomId}/stays` is empty, so no item was checked"])
    );
    let requests = setup.requests();
    assert!(requests.contains(&"GET /v1/rates/EUR?days=1,2".to_owned()), "{requests:?}");
    assert!(requests[1..].iter().all(|request| request.starts_with("GET ")), "{requests:?}");
    Ok(())
}

#[tokio::test]
async fn a_sweep_that_cannot_log_in_tries_once_and_says_so() -> Result<()> {
    for (agent, logins, reason) in [("API", 1, "could not log in"), ("READER", 0, "may not")] {
        let setup = Setup::new().await?;
        let reply = setup.start_with(agent, "wrong").await?.call(TOOL, json!({})).await?;
        assert_eq!(lines(&reply["checked"], &["endpoint"]), ["GET /health"]);
        assert_eq!((&reply["conforms"], &reply["violation_count"]), (&json!(false), &json!(0)));
        let reasons = lines(&reply["unreached"], &["reason"]);
        assert_eq!(reasons.len(), 5, "{reasons:?}");
        assert!(reasons.iter().all(|it| it.contains(reason)), "{reasons:?}");
        assert_eq!(setup.requests().len(), logins + 1);
    }
    Ok(())
}

#[tokio::test]
async fn anyone_may_check_that_anonymous_calls_are_refused() -> Result<()> {
    let setup = Setup::new().await?;
    let reply = setup.start("READER").await?.call(TOOL, json!({"role": "anonymous"})).await?;
    assert_eq!(lines(&reply["violations"], &["endpoint", "kind"]), ["GET /rates/{code} auth"]);
    Ok(())
}

#[tokio::test]
async fn a_given_id_is_held_against_the_app_and_a_guessed_one_is_not() -> Result<()> {
    let setup = Setup::new().await?;
    let client = setup.start("API").await?;
    assert_eq!(client.call(TOOL, json!({"endpoint": "/rooms/{id}"})).await?["conforms"], true);
    let absent = client.call(TOOL, json!({"endpoint": "/rooms/9"})).await?;
    assert_eq!(lines(&absent["violations"], &["kind", "expected", "actual"]), ["status 200 404"]);
    let mut arguments = json!({"endpoint": "/rooms/{id}", "expected_status": 404});
    client.refusal("unavailable", TOOL, arguments.clone()).await?;
    for name in ["id", "roomId"] {
        arguments["path_params"] = json!({name: 9});
        assert_eq!(client.call(TOOL, arguments.clone()).await?["conforms"], true);
    }

    setup.scratch.write("openapi.yaml", super::SPEC.replace("EUR", "USD"))?;
    let error = client.refusal("unavailable", TOOL, json!({"endpoint": "/rates/{code}"})).await?;
    assert!(error["message"].as_str().unwrap().starts_with("unable to judge"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_write_needs_the_right_and_gets_its_body_from_the_schema() -> Result<()> {
    let setup = Setup::new().await?;
    let post = json!({"endpoint": "/rooms", "method": "post"});
    setup.start("READER").await?.refusal("denied", TOOL, post.clone()).await?;
    assert_eq!(setup.requests(), [""; 0]);
    assert_eq!(setup.start("API").await?.call(TOOL, post).await?["conforms"], true);
    assert_eq!(setup.requests()[1], r#"POST /v1/rooms {"beds":2}"#);
    Ok(())
}

#[tokio::test]
async fn bad_input_names_its_cause_and_sends_nothing() -> Result<()> {
    let setup = Setup::new().await?;
    let client = setup.start("API").await?;
    let outside = setup.scratch.home().join("openapi.yaml");
    std::fs::write(&outside, super::SPEC)?;
    let invalid = "invalid_argument";
    for (code, arguments, cause) in [
        ("not_found", json!({"endpoint": "GET /room"}), "nearest: `GET /rooms`, `POST /rooms`"),
        (invalid, json!({"endpoint": "rooms"}), "is not an endpoint"),
        (invalid, json!({"endpoint": "GET /rooms", "method": "POST"}), "names the method `GET`"),
        (invalid, json!({"endpoint": "/rooms", "expected_status": 418}), "only `200`"),
        (invalid, json!({"endpoint": "/rooms", "path_params": {"id": 1}}), "no path parameter"),
        (invalid, json!({"endpoint": "/rooms", "role": "guest"}), "no role `guest`"),
        (invalid, json!({"endpoint": "/rooms", "rol": "admin"}), "`rol`"),
        (invalid, json!({"endpoint": "DELETE /rooms/{roomId}"}), "`path_params.roomId`"),
        (invalid, json!({"method": "DELETE"}), "sends GET only"),
        ("denied", json!({"endpoint": "/rooms/.."}), "not a path inside"),
        ("denied", json!({"spec": outside}), "outside"),
    ] {
        let error = client.refusal(code, TOOL, arguments).await?;
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(setup.requests(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_spec_comes_only_from_the_root_the_target_and_allowed_urls() -> Result<()> {
    let setup = Setup::new().await?;
    let other = Setup::new().await?;
    let theirs = format!("{}/spec.yaml", other.url);
    let referring =
        |to: &str| format!("openapi: 3.1.0\npaths: {{/health: {{$ref: '{to}#/paths/~1health'}}}}");
    std::fs::write(setup.scratch.home().join("spec.yaml"), super::SPEC)?;
    setup.scratch.write("to-file.yaml", referring("../home/spec.yaml"))?;
    setup.scratch.write("to-url.yaml", referring(&theirs))?;
    let redirected = format!("{}/moved?{theirs}", setup.url);
    let health = |spec: &str| json!({"endpoint": "/health", "spec": spec});

    let client = setup.start("API").await?;
    for spec in [&theirs, &redirected, "to-url.yaml", "to-file.yaml"] {
        for tool in [TOOL, "generate_contract_test", "find_consumers"] {
            client.refusal("denied", tool, health(spec)).await?;
        }
    }
    assert_eq!(other.requests(), [""; 0]);
    let ours = format!("{}/spec.yaml", setup.url);
    assert_eq!(client.call(TOOL, health(&ours)).await?["conforms"], true);

    let config = setup.scratch.read("qarail.yaml")?;
    let config = config.replace("{api_url", "{live_spec: /spec.yaml, api_url");
    setup
        .scratch
        .write("qarail.yaml", format!("{config}\ncontract: {{allowed_urls: ['{}']}}", other.url))?;
    let client = setup.start("API").await?;
    assert_eq!(client.call(TOOL, health(&redirected)).await?["conforms"], true);
    assert_eq!(other.requests(), ["GET /spec.yaml"]);
    assert_eq!(client.call("diff_openapi", json!({})).await?["spec_b"], ours);
    Ok(())
}

#[tokio::test]
async fn an_id_that_cannot_be_looked_up_says_why() -> Result<()> {
    let setup = Setup::new().await?;
    let client = setup.start_with("API", "wrong").await?;
    let error = client.refusal("unavailable", TOOL, json!({"endpoint": "/rooms/{roomId}"})).await?;
    assert!(error["message"].as_str().unwrap().starts_with("could not log in"), "{error}");
    Ok(())
}

#[tokio::test]
async fn a_refusal_that_qarail_may_have_caused_is_no_violation() -> Result<()> {
    const SPEC: &str = "
openapi: 3.0.3
servers: [{url: /v1}]
paths:
  /health: {get: {responses: {'204': {}}}}
  /safe: {get: {responses: {'200': {}}}}
  /invitation:
    get: {parameters: [{name: token, in: query, required: true}], responses: {'200': {}}}
  /vault:
    get:
      parameters: [{name: pin, in: query, required: true, example: 1}]
      responses: {'200': {}, '403': {}}
  /lookup:
    get: {parameters: [{name: room, in: query, required: true, example: 9}], responses: {'200': {}}}
";
    let setup = Setup::new().await?;
    setup.scratch.write("openapi.yaml", SPEC)?;
    let client = setup.start("API").await?;
    let sweep = client.call(TOOL, json!({"role": "admin"})).await?;
    assert_eq!(sweep["violations"], json!([]));
    assert_eq!(
        lines(&sweep["unreached"], &["reason"]),
        [
            "unable to judge: the status is 403, and the role may have no right to this operation",
            "unable to judge: the status is 422, and `query.token` is required and was not sent",
            "unable to judge: the status is 403, and the role may have no right to this operation",
            "unable to judge: the status is 404, and `query.room` had to be guessed",
        ]
    );
    client.refusal("unavailable", TOOL, json!({"endpoint": "/vault"})).await?;
    let named = client.call(TOOL, json!({"endpoint": "/safe", "role": "admin"})).await?;
    assert_eq!(lines(&named["violations"], &["kind", "actual"]), ["status 403"]);
    let given = json!({"endpoint": "/invitation", "role": "anonymous", "query": {"token": 7}});
    assert_eq!(client.call(TOOL, given.clone()).await?["conforms"], true);
    let test = client.call("generate_contract_test", given).await?;
    assert_contains!(test["source"].as_str().unwrap(), "is required and was not sent");
    Ok(())
}

#[tokio::test]
async fn a_packed_body_is_read_and_a_closed_connection_is_evidence() -> Result<()> {
    let setup = Setup::new().await?;
    let content = json!({"application/json": {"schema": {"required": ["beds"]}}});
    let item = json!({"get": {"responses": {"200": {"content": content}}}});
    let spec = json!({"openapi": "3.1.0", "paths": {"/packed": item, "/dropped": item}});
    setup.scratch.write("openapi.yaml", spec.to_string())?;
    let reply = setup.start("API").await?.call(TOOL, json!({})).await?;
    assert_eq!(reply["checked_count"], 2);
    assert_eq!(
        lines(&reply["violations"], &["endpoint", "actual"]),
        ["GET /dropped a connection that closed with no answer"]
    );
    Ok(())
}

#[tokio::test]
async fn with_no_saved_description_the_live_one_is_used() -> Result<()> {
    let setup = Setup::new().await?;
    std::fs::remove_file(setup.scratch.root().join("openapi.yaml"))?;
    setup.scratch.replace("qarail.yaml", "allow_writes", "live_spec: /spec.yaml, allow_writes")?;
    let reply = setup.start("API").await?.call(TOOL, json!({"endpoint": "/rooms"})).await?;
    assert_eq!(lines(&reply["violations"], &["pointer"]), ["/rooms/1/beds"]);
    Ok(())
}

#[tokio::test]
async fn the_checks_of_a_sweep_share_large_schemas_and_are_read_whole() -> Result<()> {
    let setup = Setup::new().await?;
    let beds = format!("beds: {{type: integer, enum: {:?}}}}}\n", Vec::from_iter(0..5_000));
    setup.scratch.write("openapi.yaml", super::SPEC.replace("beds: {type: integer}}\n", &beds))?;
    let client = setup.start("API").await?;
    let sweep = client.call(TOOL, json!({})).await?;
    let rooms = &sweep["checked"][0];
    assert_eq!((&rooms["endpoint"], &rooms["conforms"]), (&json!("GET /rooms"), &json!(false)));
    let (source, text) = setup.artifact(rooms).await?;
    assert_eq!(source, "check");
    assert!(!text.contains("4999"), "{text}");

    // Replays and the files under `qa/checks` get their checks this way.
    let alone = client.call(TOOL, json!({"endpoint": "GET /rooms"})).await?;
    let context = Context::open(
        Options::builder().root(setup.scratch.root()).state(setup.scratch.state()).build(),
    )?;
    let mut schemas = Vec::new();
    for reply in [rooms, &alone] {
        let uri = reply["uri"].as_str().unwrap().parse()?;
        let stored = json!(qarail_prover::checks::at(&context, &[uri]).await?[0].1);
        assert_eq!(stored["check"]["definitions_at"], Value::Null);
        schemas.push(stored["check"]["steps"][0]["expect"].clone());
    }
    assert_eq!(schemas[0], schemas[1]);
    assert_contains!(schemas[0].to_string(), "4999");
    Ok(())
}
