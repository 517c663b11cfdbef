//! From the configuration to the projects, and to a hosted tracker.

use qarail_config::{Config, Tracker, TrackerBackend, Variables};
use qarail_exec::HttpClient;
use qarail_host_client::{Client, Login, code_host, tracker_site};
use qarail_hosts::{JIRA, Jira, Remote, Site};
use qarail_tracker::{ProjectKey, Projects};

use crate::TrackerError;
use crate::error::Result;

type Hosted = Box<dyn qarail_hosts::Tracker>;

/// These are variables and not settings, so that a committed file can never turn a dry run off.
const DRY_RUN_VARIABLES: [&str; 2] = ["QARAIL_DRY_RUN", "QARAIL_TRACKER_DRY_RUN"];

/// A value that is neither on nor off is refused: whoever mistyped it wanted no real ticket.
pub(crate) fn is_dry_run(variables: &Variables) -> Result<bool> {
    let mut is_dry_run = false;
    for name in DRY_RUN_VARIABLES {
        is_dry_run |=
            variables.switch(name).ok_or(TrackerError::Switch(variables.name_in_use(name)))?;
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
    if let Some(host) = code_host(backend.as_str()) {
        let problem = "must be a repository, `owner/name`";
        return host.repository(name).ok_or(TrackerError::Setting { key, problem });
    }
    match name.parse::<ProjectKey>() {
        Ok(project) if backend == TrackerBackend::Local || !project.is_repository() => Ok(project),
        _ => Err(TrackerError::Setting { key, problem: "must be a project's key, such as `QA`" }),
    }
}

/// `None` for the local tracker.
pub(crate) fn hosted(
    config: &Config,
    variables: &Variables,
    http: &HttpClient,
    remote_urls: impl FnOnce() -> Vec<String>,
) -> Result<Option<Hosted>> {
    if config.tracker.backend == TrackerBackend::Jira {
        return jira(&config.tracker, variables, http).map(Some);
    }
    let Some(host) = code_host(config.tracker.backend.as_str()) else { return Ok(None) };
    let site = tracker_site(host, config, || Remote::first_of(&remote_urls()))?;
    Ok(Some((host.tracker)(Client::api(site, Login::Find(variables.clone()), http))))
}

fn jira(settings: &Tracker, variables: &Variables, http: &HttpClient) -> Result<Hosted> {
    let (Some(site), Some(email), Some(token), Some(_)) = (
        &settings.base_url,
        variables.get("QARAIL_JIRA_EMAIL"),
        variables.get("QARAIL_JIRA_API_TOKEN"),
        &settings.project,
    ) else {
        return Err(TrackerError::Unset(unset_for_jira(settings, variables)));
    };
    let api = Site::new(&JIRA, settings.api_url.as_ref().unwrap_or(site).as_url().clone())?;
    let login = Login::Basic { user: email.trim().to_owned(), token: token.trim().to_owned() };
    let jira = Jira::builder()
        .api(Client::api(api, login, http))
        .site(site.as_url().clone())
        .maybe_issue_type(settings.issue_type.clone())
        .components(settings.components.clone())
        .fields(settings.fields.clone())
        .statuses(settings.statuses.clone())
        .build();
    Ok(Box::new(jira))
}

fn unset_for_jira(settings: &Tracker, variables: &Variables) -> Vec<&'static str> {
    let mut unset = Vec::new();
    if settings.base_url.is_none() {
        unset.push("JIRA_BASE_URL");
    }
    for name in ["JIRA_EMAIL", "JIRA_API_TOKEN"] {
        if variables.get(Variables::own_name(name)).is_none() {
            unset.push(name);
        }
    }
    if settings.project.is_none() {
        unset.push("JIRA_PROJECT_KEY");
    }
    unset
}
