//! Storing a check that has run, and finding the checks of an envelope or a ticket.

use qarail_checks::{Check, Definitions, Observed, TokenPlace};
use qarail_config::{Mode, Target, TestCommand};
use qarail_context::page::head;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_envelope::Envelope;
use qarail_proof::{Conditions, RecordedCheck, StoredCheck, TestReport};
use qarail_repo::Revision;
use qarail_runners::Report;
use qarail_store::event::{ArtifactEvent, CheckRun, Event};
use qarail_store::{ArtifactUri, Source};
use qarail_tracker::{Ticket, TicketKey};

use crate::ProveError;
use crate::error::Problem;
pub use crate::protection::Protection;

const MAX_NAME_BYTES: usize = 150;

/// A stored check, with its address.
pub type Cited = (ArtifactUri, StoredCheck);

/// An HTTP check that has been stored.
#[derive(Debug, Clone)]
pub struct SavedCheck {
    /// The artifact that holds it.
    pub uri: ArtifactUri,
    /// What was stored.
    pub record: RecordedCheck,
    /// Why it is evidence only, and cannot be run again, if that is so.
    pub warning: Option<String>,
}

/// What a check that runs now runs under.
pub async fn conditions(call: &Call) -> Result<Conditions, ToolError> {
    let context = call.context();
    let mut conditions = call.stage().await?.into_conditions();
    if context.mode() == Mode::External {
        // This only says where the work stood. The root need not be a repository.
        let head = Revision::find(context.root(), "HEAD").await.ok();
        conditions.commit = head.map(|head| head.commit().to_string());
    } else if context.is_external() {
        // The check calls another application than the one that was built.
        conditions.commit = None;
    }
    Ok(conditions)
}

/// The test command `name`. Where none is configured, any name stands for the recognised runner.
pub fn test_command(target: &Target, name: &str) -> Result<TestCommand, ProveError> {
    if target.tests.is_empty() {
        return Ok(TestCommand::default());
    }
    match target.tests.get(name) {
        Some(command) => Ok(command.clone()),
        None => {
            let known = target.tests.keys().cloned().collect();
            Err(Problem::NoCommand { name: name.to_owned(), known }.into())
        }
    }
}

/// How each test of `report` ended, if it shows either that they pass or that they fail.
pub fn judge_tests(report: &Report) -> Result<TestReport, ProveError> {
    TestReport::judged(report).map_err(|cause| Problem::Unjudged(cause).with_output(&report.output))
}

/// `check` without credentials. If it had any, it is no longer the same check.
pub fn without_credentials(call: &Call, check: &Check) -> Result<Check, ToolError> {
    let mut check = check.clone();
    let configured = call.config().target.auth.token_header.as_deref().map(TokenPlace::header);
    for step in &mut check.steps {
        step.request.withhold_credentials(configured.as_ref().unwrap_or(&step.token_place));
    }
    call.redacted(&check)
}

/// Stores an HTTP check that has just run, without its credentials.
pub async fn save(
    call: &Call,
    check: &Check,
    conditions: &Conditions,
    observed: Vec<Observed>,
) -> Result<SavedCheck, ToolError> {
    let is_about_access =
        Protection::default().was_bypassed(call.context(), check, &observed).await;
    save_found(call, check, conditions, observed, is_about_access).await
}

/// As [`save`], for a caller that knows whether the check got at what it should not have.
pub async fn save_found(
    call: &Call,
    check: &Check,
    conditions: &Conditions,
    observed: Vec<Observed>,
    is_about_access: bool,
) -> Result<SavedCheck, ToolError> {
    let mut record = RecordedCheck::new(
        without_credentials(call, check)?,
        call.redacted(conditions)?,
        call.redacted(&observed)?,
    );
    record.bypassed_login = is_about_access;
    let is_replayable = record.check == *check && record.conditions == *conditions;
    let uri = store(call, &StoredCheck::Requests(record.clone()), is_replayable).await?;
    let mut warning = None;
    if !is_replayable {
        warning = Some(format!(
            "{uri} is stored without its credential and cannot be replayed: use `role`"
        ));
    }
    Ok(SavedCheck { uri, record, warning })
}

/// Stores `check`, which must hold no credential, and records that in the ledger.
pub async fn store(
    call: &Call,
    check: &StoredCheck,
    is_replayable: bool,
) -> Result<ArtifactUri, ToolError> {
    let content = serde_json::to_vec_pretty(check).map_err(ToolError::internal)?;
    let title = check.title();
    let name = file_name(&title);
    let source = if is_replayable { Source::Check } else { Source::Server };

    let event = |uri: &ArtifactUri| {
        let run = CheckRun {
            uri: uri.to_string(),
            title: title.to_string(),
            outcome: check.outcome(),
            commit: check.conditions().commit.clone(),
        };
        if is_replayable { Event::Check(run) } else { Event::Artifact(ArtifactEvent::Check(run)) }
    };
    call.store_artifact(&name, &content, source, event).await
}

fn file_name(title: &str) -> String {
    let words: Vec<_> =
        title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-").to_lowercase();
    format!("check-{}.json", head(&slug, MAX_NAME_BYTES))
}

/// The checks that `envelope` cites. What an agent uploaded is never one, whatever it holds.
pub async fn cited_by(context: &Context, envelope: &Envelope) -> Result<Vec<Cited>, ToolError> {
    let mut checks: Vec<Cited> = Vec::new();
    for evidence in &envelope.evidence {
        let Ok(uri) = evidence.uri.as_str().parse() else { continue };
        if checks.iter().all(|(cited, _)| *cited != uri)
            && let Some(check) = read(context, &uri).await?
        {
            checks.push((uri, check));
        }
    }
    Ok(checks)
}

/// The checks at `uris`, each of which has to be one.
pub async fn at(context: &Context, uris: &[ArtifactUri]) -> Result<Vec<Cited>, ToolError> {
    let mut checks: Vec<Cited> = Vec::new();
    for uri in uris {
        let Some(check) = read(context, uri).await? else {
            return Err(ToolError::new(
                Code::NotFound,
                format!("`{uri}` is not a check that can be run again"),
                "give the `uri` that `check_contract`, `run_test`, or `http_request` with `expect` returned",
            ));
        };
        if checks.iter().all(|(cited, _)| cited != uri) {
            checks.push((uri.clone(), check));
        }
    }
    Ok(checks)
}

/// The checks of `ticket`'s finding, if this store has that.
pub async fn of_finding(context: &Context, ticket: &Ticket) -> Result<Vec<Cited>, ToolError> {
    let Some(id) = &ticket.envelope_id else { return Ok(Vec::new()) };
    let envelope = context.store().read().await?.envelope(id).await?;
    match envelope {
        Some(envelope) => cited_by(context, &envelope).await,
        None => Ok(Vec::new()),
    }
}

/// Whether `ticket` has a finding that is in another store, and so may have checks that cannot be run.
pub(crate) async fn are_elsewhere(context: &Context, ticket: &Ticket) -> Result<bool, ToolError> {
    let Some(id) = &ticket.envelope_id else { return Ok(false) };
    Ok(context.store().read().await?.envelope(id).await?.is_none())
}

/// The checks that a fix of `ticket` is held to: its finding's, unless others have replaced those.
pub async fn of_ticket(context: &Context, ticket: &Ticket) -> Result<Vec<Cited>, ToolError> {
    let replacement = replacement(context, &ticket.key).await?;
    if replacement.is_empty() { of_finding(context, ticket).await } else { Ok(replacement) }
}

/// The checks that `prove` was given for the ticket `key`, if it was given any.
pub(crate) async fn replacement(
    context: &Context,
    key: &TicketKey,
) -> Result<Vec<Cited>, ToolError> {
    let proofs = context.store().read().await?.proofs(key).await?;
    let mut uris = Vec::new();
    for uri in &proofs.checks {
        uris.push(uri.parse()?);
    }
    at(context, &uris).await
}

async fn read(context: &Context, uri: &ArtifactUri) -> Result<Option<StoredCheck>, ToolError> {
    let artifact = context.store().read().await?.artifact(uri).await?;
    let Some(artifact) = artifact else { return Ok(None) };
    if artifact.source != Source::Check {
        return Ok(None);
    }
    let unreadable = |cause: serde_json::Error| {
        let message = format!("`{uri}` cannot be read: {cause}");
        ToolError::new(Code::Unavailable, message, "upgrade qarail")
    };
    let mut check = serde_json::from_slice(&artifact.content).map_err(unreadable)?;
    if let StoredCheck::Requests(record) = &mut check
        && let Some(address) = &record.check.definitions_at
    {
        let Some(shared) = context.store().read().await?.artifact(&address.parse()?).await? else {
            let message = format!("`{uri}` keeps its schemas in `{address}`, which is missing");
            return Err(ToolError::new(Code::NotFound, message, "run `check_contract` again"));
        };
        let definitions: Definitions =
            serde_json::from_slice(&shared.content).map_err(unreadable)?;
        definitions.give_back(&mut record.check);
    }
    Ok(Some(check))
}
