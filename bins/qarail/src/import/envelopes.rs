//! From `runs/*/envelopes/*.json` to the store.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use qarail_context::{Redactor, ToolError};
use qarail_envelope::Envelope;
use qarail_policy::Agent;
use qarail_policy::ticket::RecordFinding;
use qarail_store::event::{EnvelopeEvent, Event};
use qarail_store::{RunName, Transaction, now};
use serde_json::json;

use super::folder::{self, Cause, Folder};
use super::origin;
use super::summary::Summary;

/// The envelopes that were read, each under its id.
pub(super) type Envelopes = BTreeMap<String, ImportedEnvelope>;

pub(super) struct ImportedEnvelope {
    pub(super) envelope: Envelope,
    pub(super) run: RunName,
    file: PathBuf,
}

/// Returns the envelopes, and the ids of the skipped ones as their file names give them.
pub(super) fn read(
    folder: &Folder,
    redactor: &Redactor,
    summary: &mut Summary,
) -> (Envelopes, BTreeSet<String>) {
    let mut envelopes = Envelopes::new();
    let mut skipped = BTreeSet::new();
    for run in folder.runs(summary) {
        for file in folder::files(&run.join("envelopes"), "json", summary) {
            match parse(&file, redactor, summary) {
                // Runs are named by their time, so the later copy is the one that stays.
                Ok(found) => {
                    if let Some(earlier) = envelopes.insert(found.envelope.id.clone(), found) {
                        summary.not_carried_over(&earlier.file, "a later file has the same `id`");
                    }
                }
                Err(cause) => {
                    summary.skip(&file, cause);
                    skipped.insert(folder::stem(&file));
                }
            }
        }
    }
    (envelopes, skipped)
}

fn parse(
    file: &Path,
    redactor: &Redactor,
    summary: &mut Summary,
) -> Result<ImportedEnvelope, Cause> {
    let mut fields = folder::json(file, redactor)?;
    for (field, default) in [("id", json!(folder::stem(file))), ("discovered_at", json!(now()))] {
        if fields[field].is_null() {
            fields[field] = default;
        }
    }
    // The original allowed a blank title or summary, and qarail does not.
    for field in ["title", "summary"] {
        if fields[field].as_str().is_some_and(|text| text.trim().is_empty()) {
            fields[field] = format!("(no {field})").into();
            summary.not_carried_over(
                file,
                format_args!("its blank `{field}` became {}", fields[field]),
            );
        }
    }
    fields["title"] =
        json!(fields["title"].as_str().ok_or("it has no `title`")?.replace('\r', " "));

    let mut envelope: Envelope = serde_path_to_error::deserialize(fields)?;
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if envelope.id.is_empty() || !envelope.id.chars().all(is_plain) {
        return Err("its `id` is not made of letters, digits, `-` and `_`".into());
    }
    let run: RunName = envelope.run_id.parse()?;
    envelope.run_id = run.to_string();
    envelope.dedupe.fingerprint = Some(envelope.fingerprint_of_place());
    Ok(ImportedEnvelope { envelope, run, file: file.to_owned() })
}

pub(super) async fn store(
    transaction: &mut Transaction,
    envelopes: &Envelopes,
    summary: &mut Summary,
) -> Result<(), ToolError> {
    let mut in_order: Vec<_> = envelopes.values().collect();
    in_order.sort_by_key(|found| found.envelope.discovered_at);
    let mut new = 0;
    for ImportedEnvelope { envelope, run, .. } in in_order {
        if transaction.envelope(&envelope.id).await?.is_none() {
            let permit = Agent::operator().permit(RecordFinding::new(0, u32::MAX))?;
            transaction.add_envelope(permit, envelope).await?;
            let event = EnvelopeEvent::Imported { envelope_id: envelope.id.clone() };
            transaction.append(&origin(run), &Event::Envelope(event)).await?;
            new += 1;
        }
    }
    summary.count("Envelopes", new, envelopes.len() - new);
    Ok(())
}
