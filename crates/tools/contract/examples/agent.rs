//! An agent with no model and no MCP: it files a ticket for each operation that a new OpenAPI
//! document breaks. Policy, caps, the ledger and the refusal of duplicates are the servers' own.
//!
//! In a project, give it the two documents: `agent main:openapi.yaml openapi.yaml`.
#![allow(clippy::print_stdout, reason = "this is a terminal program")]

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use qarail_context::{Code, Context, Options};
use qarail_contract::Change;
use qarail_contract_tools::DiffOpenapi;
use qarail_envelope::{Class, Domain, Evidence, EvidenceKind, Fraction, Location, Severity};
use qarail_tracker_tools::{CreateIssue, EmitEnvelope, PutArtifact};

#[tokio::main]
async fn main() -> Result<()> {
    let [old, new] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        bail!("usage: agent OLD NEW");
    };
    let context = Context::open(Options::builder().agent("TRIAGE").build())?;
    for line in file_breaks(&context, old, new).await? {
        println!("{line}");
    }
    Ok(())
}

/// Files the first page of breaking changes, and says what became of each operation's.
async fn file_breaks(context: &Context, old: &str, new: &str) -> Result<Vec<String>> {
    let diff = DiffOpenapi::builder().spec_a(old).spec_b(new).only_breaking(true).build();
    let mut breaks: BTreeMap<String, Vec<Change>> = BTreeMap::new();
    for change in context.call(diff).await?.report.changes {
        if change.waived.is_none() {
            breaks.entry(format!("{} {}", change.method, change.path)).or_default().push(change);
        }
    }
    let mut lines = Vec::new();
    for (endpoint, changes) in &breaks {
        lines.push(format!("{endpoint}: {}", file(context, endpoint, changes).await?));
    }
    Ok(lines)
}

async fn file(context: &Context, endpoint: &str, changes: &[Change]) -> Result<String> {
    let content = serde_json::to_string_pretty(changes)?;
    let stored = context.call(PutArtifact::builder().name("changes.json").content(content).build());
    let evidence = Evidence::new(EvidenceKind::Log, stored.await?.uri.to_string().parse()?);

    let title: String = format!("Breaking change in {endpoint}").chars().take(90).collect();
    let summary: String = changes.iter().map(|change| format!("- {}\n", change.detail)).collect();
    // A repeat is recognised by its location.
    let mut location = Location::default();
    location.endpoint = Some(endpoint.to_owned());
    let finding = EmitEnvelope::builder()
        .domain(Domain::Api)
        .class(Class::Regression)
        .title(title.parse()?)
        .summary(summary.parse()?)
        .severity(Severity::Major)
        .confidence(Fraction::percent(90))
        .location(location)
        .evidence(vec![evidence]);
    let envelope_id = context.call(finding.build()).await?.envelope_id;

    let issue = CreateIssue::builder().title(title).body(summary).envelope_id(envelope_id);
    match context.call(issue.build()).await {
        Ok(created) if created.filed => Ok(format!("filed {}", created.ticket.key)),
        Ok(_) => Ok("a dry run, so not filed".to_owned()),
        Err(error) if error.code() == Code::Duplicate => Ok("filed before".to_owned()),
        Err(error) => bail!("{error}; {}", error.remedy()),
    }
}

#[tokio::test]
async fn each_break_is_filed_once_and_only_by_an_agent_that_may() -> Result<()> {
    let root = tempfile::tempdir()?;
    for (name, paths) in [("old.yaml", "{/a: {get: {}}, /b: {get: {}}}"), ("new.yaml", "{}")] {
        std::fs::write(root.path().join(name), format!("openapi: 3.1.0\npaths: {paths}"))?;
    }
    let options = Options::builder().root(root.path()).agent("TRIAGE");
    let triage = Context::open(options.variables(qarail_config::Variables::default()).build())?;
    let reader = triage.for_agent("READER")?;
    let run = |context| file_breaks(context, "old.yaml", "new.yaml");

    assert!(run(&reader).await.unwrap_err().to_string().contains("may not file tickets"));
    assert_eq!(run(&triage).await?, ["GET /a: filed QA-1", "GET /b: filed QA-2"]);
    assert_eq!(run(&triage).await?, ["GET /a: filed before", "GET /b: filed before"]);
    Ok(())
}
