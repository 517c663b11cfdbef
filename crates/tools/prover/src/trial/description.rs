//! Compares the API's description before and after a change: the one that is committed, and the one
//! that the running application publishes.

use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use qarail_contract::{MAX_BYTES, Options, Progress, Sources, Spec, diff};
use qarail_exec::Limits;
use qarail_proof::{Reason, ReasonKind};
use qarail_repo::scratch::Files;
use qarail_rules::Ruleset;
use qarail_target::TargetError;

use crate::Result;
use crate::application::Application;
use crate::version::regular_file;
use crate::workspace::Workspace;

const FETCH_LIMITS: Limits = Limits::new(Duration::from_secs(30), MAX_BYTES + 1);
const LIVE: &str = "the live description";

/// A description, or why it cannot be read.
type Reading = Result<Spec, String>;

/// The description that `application` publishes, if it does.
pub(super) async fn fetch(
    workspace: &Workspace,
    application: &Application<'_>,
) -> Result<Option<String>> {
    let path = workspace.environment().live_spec();
    let Some(url) = application.url() else { return Ok(None) };
    // A whole address leads to another application than this one.
    if path.contains("://") {
        return Ok(None);
    }
    let request = http::Request::get(format!("{url}/{}", path.trim_start_matches('/')));
    let request = request.body(Vec::new()).map_err(TargetError::from)?;
    let response = workspace.identity.http.send(request, FETCH_LIMITS).await;
    let response = response.map_err(TargetError::from)?;
    if !response.status().is_success() {
        return Ok(None);
    }
    Ok(Some(String::from_utf8_lossy(&response.body().bytes).into_owned()))
}

/// The breaks between what the old and the new application published.
pub(super) fn compare_live(
    workspace: &Workspace,
    old: Option<String>,
    new: Option<String>,
) -> Vec<Reason> {
    if old == new {
        return Vec::new();
    }
    // Many an application answers every path with a page, and then it has no description.
    let Some(Ok(old)) = old.map(|text| Spec::parse(LIVE, text.as_bytes())) else {
        return Vec::new();
    };
    let new = match new {
        Some(text) => Spec::parse(LIVE, text.as_bytes()).map_err(|cause| cause.to_string()),
        None => Err("the application no longer publishes it".to_owned()),
    };
    breaks(workspace, LIVE, &old, new)
}

/// The breaks between the committed descriptions. One that could not be compared goes in `notes`.
pub(crate) async fn compare_committed(
    workspace: &Workspace,
    notes: &mut Vec<String>,
) -> Result<Vec<Reason>> {
    let versions = &workspace.versions;
    let path = workspace.in_project(workspace.config.target.layout.spec());
    // It may refer to other files, which are not known before it is read.
    let may_be_part = |changed: String| {
        changed == path || [".json", ".yaml", ".yml"].iter().any(|ending| changed.ends_with(ending))
    };
    if !versions.base.project.has(&path) || !versions.changed_paths().any(may_be_part) {
        return Ok(Vec::new());
    }
    match read(workspace, &versions.base.files, &path).await? {
        Ok(old) => {
            let new = read(workspace, &versions.head.files, &path).await?;
            Ok(breaks(workspace, &path, &old, new))
        }
        Err(cause) => {
            notes
                .push(format!("`{path}` was not compared, as the old one cannot be read: {cause}"));
            Ok(Vec::new())
        }
    }
}

/// The description at `path` among `files`, with all that it refers to.
async fn read(workspace: &Workspace, files: &Files, path: &str) -> Result<Reading> {
    let unreadable = |cause: &dyn ToString| Ok(Err(cause.to_string()));
    let Some(bytes) = read_file(workspace, files, path).await? else {
        return unreadable(&"it is gone");
    };
    let mut sources = match Sources::new(path, &bytes) {
        Ok(sources) => sources,
        Err(cause) => return unreadable(&cause),
    };
    loop {
        let wanted = match sources.read() {
            Ok(Progress::Done(spec)) => return Ok(Ok(spec)),
            Ok(Progress::Needs(wanted)) => wanted,
            Err(cause) => return unreadable(&cause),
        };
        for file in wanted {
            let Some(bytes) = read_file(workspace, files, &file.name).await? else {
                return unreadable(&format!("`{}` is no file of the repository", file.name));
            };
            if let Err(cause) = sources.add(&file.name, &bytes) {
                return unreadable(&cause);
            }
        }
    }
}

async fn read_file(workspace: &Workspace, files: &Files, path: &str) -> Result<Option<Vec<u8>>> {
    let Some(entry) = regular_file(files, path.as_bytes()) else { return Ok(None) };
    Ok(workspace.objects.read(&[entry]).await?.pop())
}

fn breaks(workspace: &Workspace, name: &str, old: &Spec, new: Reading) -> Vec<Reason> {
    let contract = &workspace.config.contract;
    let mut options = Options::new(contract.ruleset.unwrap_or(Ruleset::Wire));
    options.witnesses = false;
    options.waivers = &contract.waivers;
    options.accept_additive = contract.accept_additive;
    options.today = Some(TimeZone::UTC.to_datetime(Timestamp::now()).date());

    let report = new.and_then(|new| diff(old, &new, &options).map_err(|cause| cause.to_string()));
    let report = match report {
        Ok(report) => report,
        Err(cause) => {
            let detail = "the API's description can no longer be read";
            return vec![
                Reason::new(ReasonKind::ContractBroken, detail).about(name).with_message(&cause),
            ];
        }
    };
    let mut reasons = Vec::new();
    for change in report.changes {
        if change.breaking && change.waived.is_none() {
            let detail = "the change breaks what the API's description promised";
            let reason = Reason::new(ReasonKind::ContractBroken, detail).about(name);
            reasons.push(reason.with_message(&change.to_string()));
        }
    }
    reasons
}
