//! From the configuration to the projects, and to a hosted tracker's adapter and login.

use base64::prelude::{BASE64_STANDARD, Engine};
use qarail_config::{Tracker, TrackerBackend, Variables, WebUrl};
use qarail_tracker::hosted::{GitHub, Hosted, Jira};
use qarail_tracker::{ProjectKey, Projects};
use url::{Host, Url};

use crate::TrackerError;
use crate::client::Login;
use crate::error::Result;

const GITHUB_API: &str = "https://api.github.com";
/// Not keys of the configuration, so that a committed file can never turn a rehearsal real.
const DRY_RUN: [&str; 2] = ["QARAIL_DRY_RUN", "QAAS_TRACKER_DRY_RUN"];

/// A value that is neither on nor off is refused: whoever mistyped it wanted no real ticket.
pub(crate) fn is_dry_run(variables: &Variables) -> Result<bool> {
    DRY_RUN.into_iter().try_fold(false, |is_on, name| {
        Ok(variables.switch(name).ok_or(TrackerError::Switch(name))? || is_on)
    })
}

pub(crate) fn projects(settings: &Tracker) -> Result<Projects> {
    let is_local = settings.backend == TrackerBackend::Local;
    let is_github = settings.backend == TrackerBackend::Github;
    let project = |key, setting: &Option<String>, default| {
        let Some(name) = setting.as_deref().or(is_local.then_some(default)) else {
            return Ok(None);
        };
        match name.parse::<ProjectKey>() {
            Ok(project) if is_local || project.repository().is_some() == is_github => {
                Ok(Some(project))
            }
            _ if is_github => {
                Err(TrackerError::Setting { key, problem: "must be a repository, `owner/name`" })
            }
            _ => {
                Err(TrackerError::Setting { key, problem: "must be a project's key, such as `QA`" })
            }
        }
    };
    let public = project("project", &settings.project, "QA")?;
    let public = public.ok_or(TrackerError::Unset(vec!["tracker.project"]))?;
    Ok(Projects::new(public, project("security_project", &settings.security_project, "SEC")?)?)
}

/// `None` for the local tracker.
pub(crate) fn hosted(settings: &Tracker, variables: &Variables) -> Result<Option<(Hosted, Login)>> {
    match settings.backend {
        TrackerBackend::Local => Ok(None),
        TrackerBackend::Jira => jira(settings, variables).map(Some),
        TrackerBackend::Github => github(settings, variables).map(Some),
        _ => Err(TrackerError::Setting {
            key: "backend",
            problem: "is not one that this qarail has",
        }),
    }
}

fn jira(settings: &Tracker, variables: &Variables) -> Result<(Hosted, Login)> {
    let (email, token) = (variables.get("JIRA_EMAIL"), variables.get("JIRA_API_TOKEN"));
    let (Some(site), Some(email), Some(token), Some(_)) =
        (&settings.base_url, email, token, &settings.project)
    else {
        let needed = [
            ("JIRA_BASE_URL", settings.base_url.is_none()),
            ("JIRA_EMAIL", email.is_none()),
            ("JIRA_API_TOKEN", token.is_none()),
            ("JIRA_PROJECT_KEY", settings.project.is_none()),
        ];
        let unset = needed.into_iter().filter_map(|(name, is_unset)| is_unset.then_some(name));
        return Err(TrackerError::Unset(unset.collect()));
    };
    let jira = Jira::builder()
        .site(safe("base_url", site)?)
        .maybe_api(settings.api_url.as_ref().map(|api| safe("api_url", api)).transpose()?)
        .maybe_issue_type(settings.issue_type.clone())
        .components(settings.components.clone())
        .fields(settings.fields.clone())
        .statuses(settings.statuses.clone())
        .build();
    let basic = BASE64_STANDARD.encode(format!("{}:{}", email.trim(), token.trim()));
    Ok((Hosted::Jira(Box::new(jira)), Login::Basic(basic)))
}

fn github(settings: &Tracker, variables: &Variables) -> Result<(Hosted, Login)> {
    let api = settings.api_url.clone().or_else(|| GITHUB_API.parse().ok());
    let api = safe("api_url", &api.ok_or(TrackerError::Unset(vec!["tracker.api_url"]))?)?;
    let host = api.host_str().unwrap_or_default();
    let host = host.strip_prefix("api.").unwrap_or(host).to_owned();
    Ok((Hosted::GitHub(GitHub::new(api)), Login::GitHub { variables: variables.clone(), host }))
}

/// Refuses an address to which a token would travel in the clear.
fn safe(key: &'static str, url: &WebUrl) -> Result<Url> {
    let url = url.as_url();
    let is_loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    if url.scheme() == "https" || is_loopback {
        return Ok(url.clone());
    }
    Err(TrackerError::Setting { key, problem: "must start with https://" })
}
