//! `qarail diff`

use std::fs;
use std::path::Path;

use anyhow::Result;
use qarail_testkit::Scratch;
use serde_json::Value;

const API: &str = "
openapi: 3.1.0
paths:
  /rooms:
    get:
      responses: {200: {content: {application/json: {schema: {$ref: 'models/room.yaml'}}}}}
";

struct Outcome {
    status: i32,
    stdout: String,
    stderr: String,
}

fn diff(scratch: &Scratch, arguments: &[&str]) -> Result<Outcome> {
    let output =
        scratch.command(env!("CARGO_BIN_EXE_qarail")).arg("diff").args(arguments).output()?;
    let stdout = String::from_utf8(output.stdout)?;
    let stderr = String::from_utf8(output.stderr)?;
    Ok(Outcome { status: output.status.code().unwrap(), stdout, stderr })
}

/// A repository in which a referenced file has gained a value and a field since the last commit.
fn edited_repository() -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    scratch.write("api/openapi.yaml", API)?;
    scratch.write("api/models/room.yaml", "properties: {state: {enum: [free]}}")?;
    scratch.publish()?;
    scratch.write("api/models/room.yaml", "properties: {state: {enum: [free, shut]}, wing: {}}")?;
    Ok(scratch)
}

const BOTH: [&str; 2] = ["HEAD:api/openapi.yaml", "api/openapi.yaml"];

#[test]
fn every_labelled_pair_gets_its_verdict() -> Result<()> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/diff");
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(folder.join("cases.json"))?)?;
    let scratch = Scratch::empty()?;
    for case in &cases {
        let [old, new] = ["base", "revision"]
            .map(|key| folder.join(case[key].as_str().unwrap()).display().to_string());
        let outcome = diff(&scratch, &[&old, &new, "--format", "json"])?;
        assert_eq!(
            outcome.status,
            i32::from(case["expect"] == "breaking"),
            "{case}: {}",
            outcome.stderr
        );
        let report: Value = serde_json::from_str(&outcome.stdout)?;
        assert!(case["expect"] != "identical" || report["total"] == 0, "{case}: {report}");
    }
    assert_eq!(fs::read_dir(scratch.root())?.count(), 0, "the command keeps no state");
    Ok(())
}

#[test]
fn a_revision_is_read_with_its_own_referenced_files() -> Result<()> {
    let outcome = diff(&edited_repository()?, &BOTH)?;
    assert_eq!(outcome.status, 1);
    insta::assert_snapshot!(outcome.stdout);
    Ok(())
}

#[test]
fn annotations_name_files_from_the_top_of_the_repository() -> Result<()> {
    let scratch = edited_repository()?;
    let output = scratch
        .command(env!("CARGO_BIN_EXE_qarail"))
        .current_dir(scratch.root().join("api"))
        .args(["diff", "HEAD:./openapi.yaml", "openapi.yaml", "--format=github"])
        .output()?;
    let stdout = String::from_utf8(output.stdout)?;
    assert!(stdout.starts_with("::error file=api/models/room.yaml,"), "{stdout}");
    Ok(())
}

#[test]
fn flags_and_the_configuration_decide_what_fails() -> Result<()> {
    let scratch = edited_repository()?;
    let with = |flags: &[&str]| diff(&scratch, &[&BOTH, flags].concat());
    assert_eq!(with(&["--ruleset", "declared"])?.status, 0);
    assert_eq!(with(&["--accept-additive"])?.status, 0);

    let report: Value = serde_json::from_str(
        &with(&["--format=json", "--only-breaking", "--no-witnesses"])?.stdout,
    )?;
    let [change] = &report["changes"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(report["total"], 2);
    assert!(change.get("witness").is_none());

    scratch.write(
        "qarail.yaml",
        format!("contract: {{waivers: [{{id: {}, reason: agreed}}]}}", change["id"]),
    )?;
    let waived = with(&[])?;
    assert_eq!(waived.status, 0, "{}", waived.stdout);
    assert!(waived.stdout.contains("waived: agreed"), "{}", waived.stdout);

    scratch.write("qarail.yaml", "contract: {accept_additive: true}")?;
    assert_eq!(with(&[])?.status, 0);

    scratch.write("qarail.yaml", "contract: {ruleset: declared}")?;
    assert_eq!([with(&[])?.status, with(&["--ruleset", "wire"])?.status], [0, 1]);
    Ok(())
}

#[test]
fn what_cannot_be_compared_exits_with_2() -> Result<()> {
    let scratch = edited_repository()?;
    scratch.write("alone.yaml", API)?;
    scratch.write("empty.json", "")?;
    let mut complaints = String::new();
    for arguments in [
        &["missing.yaml", BOTH[1]][..],
        &["alone.yaml", "alone.yaml"],
        &[BOTH[0], "empty.json"],
        &["HEAD:alone.yaml", BOTH[1]],
        &["HEAD:api/models/room.yaml", BOTH[1]],
        &["ftp://example.test/api.yaml", BOTH[1]],
        &[BOTH[0], BOTH[1], "--endpoint", "GET /room"],
    ] {
        let outcome = diff(&scratch, arguments)?;
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""), "{arguments:?}");
        complaints += &outcome.stderr;
    }
    insta::assert_snapshot!(complaints);
    assert_contains!(
        diff(&scratch, &["mian:api/openapi.yaml", BOTH[1]])?.stderr,
        "revision `mian`"
    );
    Ok(())
}
