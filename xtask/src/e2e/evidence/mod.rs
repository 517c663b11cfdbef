//! Evidence fails on a faulty server and passes on a correct one: the live check and the generated
//! test alike.

mod library;

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use qarail_testkit::{Client, Scratch};
use serde_json::{Value, json};

use self::library::Fault::{self, Endless, Header, Open, Remove, Set, Status, Text};
use self::library::{Library, PASSWORD, SPEC};
use crate::python::Python;
use crate::shop::{self, FoundBy, Shop};
use crate::workspace::Programs;

const LIST: &str = "GET /books";
const ONE: &str = "GET /books/{id}";
const ADD: &str = "POST /books";
const BARE: &str = "GET /shelves";

/// Each fault, with the kind and the pointer of the violation that it must cause.
#[rustfmt::skip]
const FAULTS: [(&str, &str, Fault, &str, &str); 30] = [
    ("a required field is missing", ONE, Remove("/title"), "required", "/title"),
    ("a nested one is missing", ONE, Remove("/author/name"), "required", "/author/name"),
    ("a later item lacks one", LIST, Remove("/items/1/id"), "required", "/items/1/id"),
    ("a recursive schema is broken", ONE, Remove("/sequel/id"), "required", "/sequel/id"),
    ("a string for an integer", ONE, Set("/id", r#""41""#), "type", "/id"),
    ("true for an integer", ONE, Set("/id", "true"), "type", "/id"),
    ("a fraction for an integer", ONE, Set("/id", "41.5"), "type", "/id"),
    ("null where none is allowed", ONE, Set("/title", "null"), "type", "/title"),
    ("a nullable of the wrong type", ONE, Set("/note", "0"), "type", "/note"),
    ("an array item of the wrong type", ONE, Set("/tags/1", "7"), "type", "/tags/1"),
    ("a bare array for a page", LIST, Set("", "[]"), "type", ""),
    ("a page for a bare array", BARE, Set("", r#"{"items": []}"#), "type", ""),
    ("a bad item in a bare array", BARE, Set("/0", "1"), "type", "/0"),
    ("a value outside its enum", ONE, Set("/state", r#""lost""#), "enum", "/state"),
    ("no alternative of a union", ONE, Set("/place", r#"{"shelf": "3"}"#), "oneOf", "/place"),
    ("two alternatives of a union", ONE, Set("/place", r#"{"shelf": 3, "reader": ""}"#), "oneOf", "/place"),
    ("a forbidden property", ONE, Set("/author", r#"{"name": "", "pay": 1}"#), "additionalProperties", "/author/pay"),
    ("a number below its minimum", ONE, Set("/id", "0"), "minimum", "/id"),
    ("a string that is too long", ONE, Set("/title", r#""Sense and Sensibility""#), "maxLength", "/title"),
    ("a broken pattern", ONE, Set("/isbn", r#""9780141439587\n""#), "pattern", "/isbn"),
    ("a broken format", ONE, Set("/added", r#""2026-02-30T09:00:00Z""#), "format", "/added"),
    ("a repeated item", ONE, Set("/tags/1", r#""old""#), "uniqueItems", "/tags"),
    ("a bad answer to a write", ADD, Remove("/state"), "required", "/state"),
    ("the wrong success status", ADD, Status(200), "status", ""),
    ("a crash", LIST, Status(500), "status", ""),
    ("the wrong content type", LIST, Header("content-type", Some("text/html")), "content_type", ""),
    ("a body that is not JSON", LIST, Text(r#"{"items": NaN}"#), "json", ""),
    ("a required header is missing", LIST, Header("x-total", None), "header", ""),
    ("a header of the wrong type", LIST, Header("x-total", Some("two")), "header", ""),
    ("an anonymous call is let in", LIST, Open, "auth", ""),
];

pub(crate) async fn run(programs: &Programs) -> Result<()> {
    let (python, library) = (Python::shop()?, Library::start().await?);
    let scratch = Scratch::with_config(&format!(
        "target:\n  environment: {{api_url: '{}'}}\n  auth: {{mode: login, login_endpoint: /login, \
         encoding: form, username_field: user, password_field: word, token_path: session.token, \
         roles: {{clerk: {{username: ada, password_env: WORD}}}}}}",
        library.url
    ))?;
    scratch.write("openapi.yaml", SPEC)?;
    let judges = Judges::start(programs, &python, &scratch, &[("WORD", PASSWORD)]).await?;
    injected_faults(&judges, &library).await?;
    text_stays_text(&judges, &library).await?;
    unable_to_judge(&judges, library).await?;
    the_shop(programs, &python).await
}

async fn injected_faults(judges: &Judges<'_>, library: &Library) -> Result<()> {
    for (name, endpoint, fault, kind, pointer) in FAULTS {
        let arguments = json!({"endpoint": endpoint});
        library.inject(None);
        let test = judges.generate(&arguments).await?;
        let check = judges.check(&arguments).await?;
        ensure!(check["conforms"] == true, "{endpoint} is correct, yet: {check:#}");
        judges.pytest(&test, &[], Verdict::Passes).await.context(endpoint)?;

        library.inject(Some(fault));
        let check = judges.check(&arguments).await.context(name)?;
        let first = &check["violations"][0];
        let is_exact =
            check["violation_count"] == 1 && first["kind"] == kind && first["pointer"] == pointer;
        ensure!(check["conforms"] == false && is_exact, "{name}: {check:#}");
        judges.pytest(&test, &[], Verdict::Fails).await.context(name)?;
        println!("ok  both fail with it, and pass without: {name}");
    }
    library.inject(None);
    Ok(())
}

/// Awkward text in every field changes only the literal, and reaches the server as the check sends it.
async fn text_stays_text(judges: &Judges<'_>, library: &Library) -> Result<()> {
    const AWKWARD: &str = "\"\"\" ''' \\ \\\" {0} %s é 😀 # \n\r\0\u{2028} raise SystemExit(3) \\";
    let in_spec = serde_json::to_string(AWKWARD)?.replace('\u{2028}', "\\u2028");
    let spec = SPEC.replace("enum: [in, out]", &format!("enum: [in, out, {in_spec}]"));
    let spec = spec
        .replace("    sequel:", &format!("    {in_spec}: {{ type: string }}\n            sequel:"));
    judges.scratch.write("awk'\"ward.yaml", spec)?;
    let arguments = json!({
        "endpoint": ADD, "spec": "awk'\"ward.yaml", "query": {AWKWARD: AWKWARD},
        "headers": {"X-Note": AWKWARD.replace(|c: char| !c.is_ascii_graphic(), "")}, "body": {"title": AWKWARD},
    });
    library.take_heard();
    ensure!(judges.check(&arguments).await?["conforms"] == true, "awkward text broke the check");
    let from_check = library.take_heard();

    let mut explained = arguments;
    explained["expectation"] = AWKWARD.into();
    let test = judges.generate(&explained).await?;
    judges.pytest(&test, &[], Verdict::Passes).await?;
    ensure!(library.take_heard() == from_check, "the test sent other text than the check");
    library.inject(Some(Remove("/title")));
    judges.pytest(&test, &[], Verdict::Fails).await?;
    library.inject(None);

    let by_id = json!({"endpoint": ONE, "path_params": {"id": AWKWARD}});
    let output = judges.pytest(&judges.generate(&by_id).await?, &[], Verdict::Fails).await?;
    ensure!(output.contains("expected 200, got 404"), "{output}");
    println!("ok  quotes, backslashes and newlines stay text");
    Ok(())
}

async fn unable_to_judge(judges: &Judges<'_>, library: Library) -> Result<()> {
    let arguments = json!({"endpoint": LIST});
    let test = judges.generate(&arguments).await?;
    for password in ["wrong", ""] {
        judges.pytest(&test, &[("WORD", password)], Verdict::Unable).await?;
    }
    library.inject(Some(Set("/items", "[]")));
    judges.pytest(&test, &[], Verdict::Unable).await?;
    for (fault, code) in [(Status(503), "unavailable"), (Endless, "limit")] {
        library.inject(Some(fault));
        judges.pytest(&test, &[], Verdict::Unable).await?;
        judges.client.refusal(code, "check_contract", arguments.clone()).await?;
    }
    library.stop().await;
    judges.pytest(&test, &[], Verdict::Unable).await?;
    judges.client.refusal("unavailable", "check_contract", arguments).await?;
    judges.client.refusal("unavailable", "check_contract", json!({})).await?;
    println!("ok  no login, no items, a 503, an endless body and no server: unable to judge");
    Ok(())
}

async fn the_shop(programs: &Programs, python: &Python) -> Result<()> {
    let (mut shop, mut defects) = (Shop::start()?, shop::defects()?);
    defects.retain(|defect| defect.found_by != FoundBy::Request);
    let planted = defects.iter().flat_map(|it| it.also_in.iter().chain([&it.endpoint]));
    let planted: BTreeSet<_> = planted.map(String::as_str).collect();

    for (is_mended, verdict) in [(false, Verdict::Fails), (true, Verdict::Passes)] {
        if is_mended {
            defects.iter().try_for_each(|defect| defect.fix.apply(shop.scratch()))?;
            shop.restart()?;
        }
        let judges = Judges::start(programs, python, shop.scratch(), &shop::PASSWORDS).await?;
        let sweep = judges.check(&json!({})).await?;
        let violations = sweep["violations"].as_array().into_iter().flatten();
        let found: BTreeSet<_> = violations.filter_map(|it| it["endpoint"].as_str()).collect();
        let is_right = if is_mended { sweep["conforms"] == true } else { found == planted };
        ensure!(is_right && sweep["unreached_count"] == 0, "{sweep:#}");
        for endpoint in &planted {
            let test = judges.generate(&json!({"endpoint": endpoint})).await?;
            judges.pytest(&test, &[], verdict).await.context(endpoint.to_string())?;
        }
    }
    println!(
        "ok  the sweep finds the shop's {} contract defects, and nothing once they are mended",
        defects.len()
    );
    Ok(())
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Verdict {
    Passes,
    Fails,
    Unable,
}

/// The contract server and pytest, in one project.
struct Judges<'a> {
    client: Client,
    python: &'a Python,
    scratch: &'a Scratch,
    passwords: &'a [(&'a str, &'a str)],
}

impl<'a> Judges<'a> {
    async fn start(
        programs: &Programs,
        python: &'a Python,
        scratch: &'a Scratch,
        passwords: &'a [(&'a str, &'a str)],
    ) -> Result<Self> {
        let server = scratch.server(programs.server("contract")).agent("API");
        let client = server.envs(passwords.iter().copied()).start().await?;
        Ok(Self { client, python, scratch, passwords })
    }

    async fn check(&self, arguments: &Value) -> Result<Value> {
        self.client.call("check_contract", arguments.clone()).await
    }

    /// Returns the path of the test.
    async fn generate(&self, arguments: &Value) -> Result<String> {
        let test = self.client.call("generate_contract_test", arguments.clone()).await?;
        Ok(test["path"].as_str().context("no path")?.to_owned())
    }

    /// Runs `test`, which has to give the verdict `wanted`, and returns what pytest printed.
    async fn pytest(
        &self,
        test: &str,
        variables: &[(&str, &str)],
        wanted: Verdict,
    ) -> Result<String> {
        let mut command = self.scratch.command(self.python.interpreter());
        command.args(["-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", test]);
        command.env("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
        command.envs(self.passwords.iter().chain(variables).copied());
        let output = tokio::process::Command::from(command).output().await?;
        let text = String::from_utf8_lossy(&output.stdout).into_owned();

        let summary = text.lines().last().unwrap_or_default();
        let verdict = match ["failed", "error", "skipped"].map(|word| summary.contains(word)) {
            [false, false, false] if output.status.success() => Verdict::Passes,
            [true, false, false] if text.contains("breaks its contract") => Verdict::Fails,
            [false, true, false] if text.contains("unable to judge: ") => Verdict::Unable,
            _ => bail!("the test gave no clear verdict:\n{text}"),
        };
        ensure!(verdict == wanted, "expected {wanted:?}, got {verdict:?}:\n{text}");
        Ok(text)
    }
}
