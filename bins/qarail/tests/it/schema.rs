//! `qarail schema`, held to the parser.

use std::fs;

use anyhow::Result;
use qarail_config::{Config, Variables};
use qarail_testkit::Scratch;
use serde_json::{Value, json};

use crate::project::{qarail, source};

fn schema() -> Result<Value> {
    Ok(serde_json::from_str(&qarail(&Scratch::empty()?, "schema")?.1)?)
}

fn assert_verdict(validator: &jsonschema::Validator, text: &str, is_valid: bool) -> Result<()> {
    let parsed = Config::parse(text.as_bytes(), &Variables::default()).map(drop);
    assert_eq!(parsed.is_ok(), is_valid, "the parser, on {text}: {parsed:?}");
    // As an editor does.
    let mut document: serde_yaml::Value = serde_yaml::from_str(text)?;
    document.apply_merge()?;
    let document = serde_json::to_value(document)?;
    let validated = validator.validate(&document);
    assert_eq!(validated.is_ok(), is_valid, "the schema, on {text}: {validated:?}");
    Ok(())
}

#[test]
fn the_shop_and_every_example_in_the_docs_are_valid() -> Result<()> {
    let schema = schema()?;
    let mut examples = vec![fs::read_to_string(source("testdata/shop/qarail.yaml"))?];
    for page in fs::read_dir(source("docs"))? {
        let page = fs::read(page?.path()).unwrap_or_default();
        let page = String::from_utf8_lossy(&page);
        let blocks = page.split("```yaml\n").skip(1).filter_map(|it| it.split("```").next());
        let is_config = |block: &&str| {
            let key = block.lines().find(|line| !line.starts_with('#')).unwrap_or_default();
            key.split_once(':').is_some_and(|(key, _)| schema["properties"].get(key).is_some())
        };
        for block in blocks.filter(is_config) {
            if block.contains("\nsteps:") {
                qarail_proof::CheckFile::parse(block.as_bytes())?;
            } else {
                examples.push(block.to_owned());
            }
        }
    }
    assert!(examples.len() >= 10, "{examples:?}");
    let validator = jsonschema::validator_for(&schema)?;
    examples.iter().try_for_each(|text| assert_verdict(&validator, text, true))
}

#[test]
fn any_optional_key_may_be_left_blank() -> Result<()> {
    let schema = schema()?;
    let validator = jsonschema::validator_for(&schema)?;
    for (path, name) in [
        ("", ""),
        ("target", "Target"),
        ("target layout", "Layout"),
        ("target environment", "Environment"),
        ("target auth", "Auth"),
        ("contract", "Contract"),
        ("vcs", "Vcs"),
        ("tracker", "Tracker"),
        ("flow", "Flow"),
        ("thresholds", "Thresholds"),
        ("agents fixer", "AgentSettings"),
        ("agents NEW policy", "Policy"),
    ] {
        let section = schema["definitions"].get(name).unwrap_or(&schema);
        let keys = section["properties"].as_object().unwrap().keys();
        let blank = Value::from_iter(keys.map(|key| (key.as_str(), Value::Null)));
        let document = path.split_whitespace().rfold(blank, |inner, key| json!({key: inner}));
        assert_verdict(&validator, &document.to_string(), true)?;
    }
    Ok(())
}

#[test]
fn it_agrees_with_the_parser_on_unusual_files_and_on_slips() -> Result<()> {
    let validator = jsonschema::validator_for(&schema()?)?;
    for text in [
        "",
        "agents: {be-dev-1: , A: {policy: &a {may_open_pr: true}}, B: {policy: {<<: *a}}}",
        "target: {tests: {api: }, test_env: {A: }, auth: {roles: {admin: }}}",
        "target: {auth: {roles: {admin: {username: a, password_env: }}}}",
        "target: {environment: {compose_file: [a.yaml, b.yaml], api_url: 'HTTP://shop.test'}}",
        "tracker: {statuses: {open: , in_review: Peer}, fields: {a: [1, {b: }]}}",
        "thresholds: {min_confidence_to_file: 1}",
    ] {
        assert_verdict(&validator, text, true)?;
    }
    for text in [
        "version: 2",
        "traget:",
        "vcs: {backend: sourcehut}",
        "vcs: {timeout_s: 0}",
        "target: {layout: {backend: api}}",
        "target: {environment: {migrate: {service: a, command: }}}",
        "agents: {A: {policy: {write_path: [a]}}}",
        "tracker: {statuses: {opened: New}}",
        "thresholds: {min_confidence_to_file: 60}",
    ] {
        assert_verdict(&validator, text, false)?;
    }
    Ok(())
}
