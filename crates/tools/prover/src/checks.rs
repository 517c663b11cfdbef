//! Storing a check that has run, and finding the checks that an envelope cites.

use qarail_checks::{Check, Observed, TokenPlace};
use qarail_context::page::head;
use qarail_context::{Call, Code, Context, ToolError};
use qarail_envelope::Envelope;
use qarail_proof::{Conditions, RecordedCheck, StoredCheck};
use qarail_repo::Revision;
use qarail_store::event::{ArtifactEvent, CheckRun, Event};
use qarail_store::{ArtifactUri, Source};

const MAX_NAME_BYTES: usize = 150;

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
    // The root need not be a repository.
    let head = Revision::find(call.context().root(), "HEAD").await.ok();
    let commit = head.map(|head| head.commit().to_string());
    Ok(call.stage().await?.into_conditions(commit))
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
    let record = RecordedCheck::new(
        without_credentials(call, check)?,
        call.redacted(conditions)?,
        call.redacted(&observed)?,
    );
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

    let mut transaction = call.write().await?;
    let uri = transaction.put_artifact(call.run().await?, &name, &content, source).await?;
    let run = CheckRun {
        uri: uri.to_string(),
        title: title.to_string(),
        outcome: check.outcome(),
        commit: check.conditions().commit.clone(),
    };
    let event =
        if is_replayable { Event::Check(run) } else { Event::Artifact(ArtifactEvent::Check(run)) };
    call.record_in(&mut transaction, event).await?;
    transaction.commit().await?;
    Ok(uri)
}

fn file_name(title: &str) -> String {
    let words: Vec<_> =
        title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug = words.join("-").to_lowercase();
    format!("check-{}.json", head(&slug, MAX_NAME_BYTES))
}

/// The checks that `envelope` cites. What an agent uploaded is never one, whatever it holds.
pub async fn cited_by(
    context: &Context,
    envelope: &Envelope,
) -> Result<Vec<(ArtifactUri, StoredCheck)>, ToolError> {
    let mut reader = context.store().read().await?;
    let mut checks = Vec::new();
    for evidence in &envelope.evidence {
        let Ok(uri) = evidence.uri.as_str().parse() else { continue };
        if checks.iter().any(|(cited, _)| *cited == uri) {
            continue;
        }
        let Some(artifact) = reader.artifact(&uri).await? else { continue };
        if artifact.source != Source::Check {
            continue;
        }
        let check = serde_json::from_slice(&artifact.content).map_err(|cause| {
            let message = format!("`{uri}` cannot be read: {cause}");
            ToolError::new(Code::Unavailable, message, "upgrade qarail")
        })?;
        checks.push((uri, check));
    }
    Ok(checks)
}
