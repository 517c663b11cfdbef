//! From `runs/*/artifacts/*` to the store, under the addresses that findings cite.

use std::collections::BTreeSet;
use std::path::Path;

use qarail_context::{Redactor, ToolError};
use qarail_store::{ArtifactUri, RunName, Source, Transaction};
use serde_json::json;

use super::envelopes::Envelopes;
use super::folder::{self, Cause, Folder};
use super::summary::Summary;
use super::tickets::ImportedTicket;

const SCHEME: &str = "artifact://";

/// The addresses, as `RUN/NAME`, that stand anywhere in an envelope or a ticket.
pub(super) fn cited(envelopes: &Envelopes, tickets: &[ImportedTicket]) -> BTreeSet<String> {
    let envelopes = envelopes.values().map(|found| json!(found.envelope));
    let mut cited = BTreeSet::new();
    for citing in envelopes.chain(tickets.iter().map(|found| json!(found.ticket))) {
        for rest in citing.to_string().split(SCHEME).skip(1) {
            let ends = |c: char| !c.is_ascii_alphanumeric() && !"._-/".contains(c);
            let address = rest.split(ends).next().unwrap_or_default();
            cited.insert(address.trim_end_matches('.').to_owned());
        }
    }
    cited
}

/// Stores the cited artifacts. It walks the folder and not the `cited` addresses, so that no
/// address that an agent wrote is used as a path.
pub(super) async fn store(
    transaction: &mut Transaction,
    folder: &Folder,
    mut cited: BTreeSet<String>,
    redactor: &Redactor,
    summary: &mut Summary,
) -> Result<(), ToolError> {
    let mut new = 0;
    let mut known = 0;
    let mut uncited = 0;
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().into_owned();
    for run in folder.runs(summary) {
        for file in folder::list(&run.join("artifacts"), summary) {
            let address = format!("{}/{}", name(&run), name(&file));
            if !cited.remove(&address) {
                uncited += 1;
                continue;
            }
            let run = name(&run).parse::<RunName>();
            let uri = format!("{SCHEME}{address}").parse::<ArtifactUri>();
            let (Ok(run), Ok(uri)) = (run, uri) else {
                summary.skip(&file, "its run's name is too long");
                continue;
            };
            if transaction.has_artifact(&uri).await? {
                known += 1;
                continue;
            }
            match content(&file, folder, redactor) {
                // It counts as an agent's upload, since no qarail server produced it.
                Ok(content) => {
                    let kept =
                        transaction.put_artifact(&run, uri.name(), &content, Source::Agent).await?;
                    if kept != uri {
                        summary.not_carried_over(&file, format_args!("its address is now {kept}"));
                    }
                    new += 1;
                }
                Err(cause) => summary.skip(&file, cause),
            }
        }
    }
    summary.count("Artifacts", new, known);
    let runs = folder.path().join("runs");
    if uncited > 0 {
        let what = format!("the {uncited} that no envelope or ticket cites");
        summary.not_carried_over(&runs.join("*/artifacts"), what);
    }
    for address in cited {
        summary
            .not_carried_over(&runs, format_args!("{SCHEME}{address} is cited, but has no file"));
    }
    Ok(())
}

fn content(file: &Path, folder: &Folder, redactor: &Redactor) -> Result<Vec<u8>, Cause> {
    // Agents may read an artifact, and a ticket may carry it to a hosted tracker.
    if !file.canonicalize()?.starts_with(folder.path().join("runs").canonicalize()?) {
        return Err("it is a link that leads out of the folder".into());
    }
    Ok(match String::from_utf8(folder::bytes(file)?) {
        Ok(text) => redactor.text(&text).into_bytes(),
        Err(binary) => binary.into_bytes(),
    })
}
