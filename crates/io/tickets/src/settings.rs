//! From the configuration to the projects, and to the client of a hosted tracker.

use base64::prelude::{BASE64_STANDARD, Engine};
use qarail_config::{Tracker, TrackerBackend, Variables, WebUrl};
use qarail_exec::{HttpClient, is_loopback};
use qarail_tracker::hosted::{GitHub, Hosted, Jira};
use qarail_tracker::{ProjectKey, Projects};
use url::Url;

use crate::TrackerError;
use crate::client::{Client, Login};
use crate::error::Result;

const GITHUB_API: &str = "https://api.github.com";
/// These are variables and not settings, so that a committed file can never turn a dry run off.
const DRY_RUN_VARIABLES: [&str; 2] = ["QARAIL_DRY_RUN", "QAAS_TRACKER_DRY_RUN"];

/// A value that is neither on nor off is refused: whoever mistyped it wanted no real ticket.
pub(crate) fn is_dry_run(variables: &Variables) -> Result<bool> {
    let mut is_dry_run = false;
    for name in DRY_RUN_VARIABLES {
        is_dry_run |= variables.switch(name).ok_or(TrackerError::Switch(name))?;
    }
    Ok(is_dry_run)
}

pub(crate) fn projects(settings: &Tracker) -> Result<Projects> {
    let mut public = settings.project.as_deref();
    let mut restricted = settings.security_project.as_deref();
    if settings.backend == TrackerBackend::Local {
        public = public.or(Some("QA"));
        restricted = restricted.or(Some("SEC"));
    }
    let public = match public {
        Some(name) => project_key(settings.backend, "project", name)?,
        None => return Err(TrackerError::Unset(vec!["tracker.project"])),
    };
    let restricted = match restricted {
        Some(name) => Some(project_key(settings.backend, "security_project", name)?),
        None => None,
    };
    Ok(Projects::new(public, restricted)?)
}

/// Parses `name`, the value of the setting `key`, as the kind of project that `backend` has.
fn project_key(backend: TrackerBackend, key: &'static str, name: &str) -> Result<ProjectKey> {
    let wants_repository = backend == TrackerBackend::Github;
    if let Ok(project) = name.parse::<ProjectKey>() {
        let is_repository = project.repository().is_some();
        if backend == TrackerBackend::Local || is_repository == wants_repository {
            return Ok(project);
        }
    }
    let problem = if wants_repository {
        "must be a repository, `owner/name`"
    } else {
        "must be a project's key, such as `QA`"
    };
    Err(TrackerError::Setting { key, problem })
}

/// `None` for the local tracker.
pub(crate) fn client<'a>(
    settings: &Tracker,
    variables: &Variables,
    http: &'a HttpClient,
) -> Result<Option<Client<'a>>> {
    match settings.backend {
        TrackerBackend::Local => Ok(None),
        TrackerBackend::Jira => jira(settings, variables, http).map(Some),
        TrackerBackend::Github => github(settings, variables, http).map(Some),
        _ => Err(TrackerError::Setting {
            key: "backend",
            problem: "is not one that this qarail has",
        }),
    }
}

fn jira<'a>(settings: &Tracker, variables: &Variables, http: &'a HttpClient) -> Result<Client<'a>> {
    let (Some(site), Some(email), Some(token), Some(_)) = (
        &settings.base_url,
        variables.get("JIRA_EMAIL"),
        variables.get("JIRA_API_TOKEN"),
        &settings.project,
    ) else {
        return Err(TrackerError::Unset(unset_for_jira(settings, variables)));
    };
    let site = secure_url("base_url", site)?;
    let api = settings.api_url.as_ref().map(|api| secure_url("api_url", api)).transpose()?;
    let jira = Jira::builder()
        .site(site)
        .maybe_api(api)
        .maybe_issue_type(settings.issue_type.clone())
        .components(settings.components.clone())
        .fields(settings.fields.clone())
        .statuses(settings.statuses.clone())
        .build();
    let basic = BASE64_STANDARD.encode(format!("{}:{}", email.trim(), token.trim()));
    Ok(Client::new(Hosted::Jira(Box::new(jira)), Login::Basic(basic), http))
}

fn unset_for_jira(settings: &Tracker, variables: &Variables) -> Vec<&'static str> {
    let mut unset = Vec::new();
    if settings.base_url.is_none() {
        unset.push("JIRA_BASE_URL");
    }
    for name in ["JIRA_EMAIL", "JIRA_API_TOKEN"] {
        if variables.get(name).is_none() {
            unset.push(name);
        }
    }
    if settings.project.is_none() {
        unset.push("JIRA_PROJECT_KEY");
    }
    unset
}

fn github<'a>(
    settings: &Tracker,
    variables: &Variables,
    http: &'a HttpClient,
) -> Result<Client<'a>> {
    let Some(api) = settings.api_url.clone().or_else(|| GITHUB_API.parse().ok()) else {
        return Err(TrackerError::Unset(vec!["tracker.api_url"]));
    };
    let api = secure_url("api_url", &api)?;
    let host = api.host_str().unwrap_or_default();
    let host = host.strip_prefix("api.").unwrap_or(host).to_owned();
    let login = Login::GitHub { variables: variables.clone(), host };
    Ok(Client::new(Hosted::GitHub(GitHub::new(api)), login, http))
}

/// Refuses an address to which a token would travel in the clear.
fn secure_url(key: &'static str, url: &WebUrl) -> Result<Url> {
    let url = url.as_url();
    if url.scheme() == "https" || url.host_str().is_some_and(is_loopback) {
        return Ok(url.clone());
    }
    Err(TrackerError::Setting { key, problem: "must start with https://" })
}
