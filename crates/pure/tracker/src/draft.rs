//! Where a ticket goes and what it carries, decided once for every tracker.

use std::collections::BTreeSet;

use qarail_envelope::{Envelope, Severity};

use crate::{ProjectKey, TicketError};

const MAX_TITLE: usize = 255;
const MAX_LABEL: usize = 255;
const MAX_BODY: usize = 32_000;

/// The only projects that tools may touch.
#[derive(Debug, Clone)]
pub struct Projects {
    public: ProjectKey,
    restricted: Option<ProjectKey>,
}

impl Projects {
    /// With no `restricted` project, security findings are filed nowhere.
    pub fn new(public: ProjectKey, restricted: Option<ProjectKey>) -> Result<Self, TicketError> {
        if restricted.as_ref() == Some(&public) {
            return Err(TicketError::SameProject(public));
        }
        Ok(Self { public, restricted })
    }

    /// Refuses any project but these.
    pub fn admit(&self, project: &ProjectKey) -> Result<(), TicketError> {
        if *project == self.public || self.is_restricted(project) {
            Ok(())
        } else {
            Err(TicketError::ForeignProject(project.clone()))
        }
    }

    fn is_restricted(&self, project: &ProjectKey) -> bool {
        self.restricted.as_ref() == Some(project)
    }

    fn route(&self, asked: Option<ProjectKey>, secret: bool) -> Result<ProjectKey, TicketError> {
        if !secret {
            let project = asked.unwrap_or_else(|| self.public.clone());
            return self.admit(&project).map(|()| project);
        }
        let restricted = self.restricted.clone().ok_or(TicketError::NoRestrictedProject)?;
        match asked {
            Some(asked) if asked != restricted => {
                Err(TicketError::WouldDisclose { asked, restricted })
            }
            _ => Ok(restricted),
        }
    }
}

/// What an agent asks to have filed.
#[derive(Debug, bon::Builder)]
pub struct Report<'a> {
    title: &'a str,
    body: &'a str,
    envelope: Option<&'a Envelope>,
    project: Option<ProjectKey>,
    #[builder(default)]
    labels: Vec<String>,
    severity: Option<Severity>,
    #[builder(default)]
    security_relevant: bool,
    /// The target's name, for the `repo-` label.
    target: Option<&'a str>,
}

/// A ticket that is ready to be filed: routed, labelled and within every tracker's limits.
#[derive(Debug, Clone)]
#[expect(missing_docs, reason = "the fields are those of `Ticket`")]
#[non_exhaustive]
pub struct Draft {
    pub project: ProjectKey,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub severity: Option<Severity>,
    pub restricted: bool,
    pub envelope_id: Option<String>,
    pub fingerprint: Option<String>,
}

impl Report<'_> {
    /// Routes and labels the report. A security finding goes to the restricted project or nowhere.
    pub fn draft(self, projects: &Projects) -> Result<Draft, TicketError> {
        let title = joined(self.title, " ");
        if title.is_empty() {
            return Err(TicketError::BlankTitle);
        }
        let secret = self.security_relevant || self.envelope.is_some_and(Envelope::is_restricted);
        let project = projects.route(self.project, secret)?;
        let restricted = projects.is_restricted(&project);

        let automatic = [
            Some("agent-found".to_owned()),
            restricted.then(|| "security".to_owned()),
            self.target.and_then(repo_label),
        ];
        let labels: BTreeSet<_> = (self.labels.into_iter().chain(automatic.into_iter().flatten()))
            .map(|label| cut(&joined(&label, "-"), MAX_LABEL, ""))
            .filter(|label| !label.is_empty())
            .collect();

        Ok(Draft {
            project,
            title: cut(&title, MAX_TITLE, "…"),
            body: cut(self.body, MAX_BODY, "\n\n[Cut: the rest is too long for a ticket.]"),
            labels: labels.into_iter().collect(),
            severity: self.severity.or(self.envelope.map(|envelope| envelope.severity)),
            restricted,
            envelope_id: self.envelope.map(|envelope| envelope.id.clone()),
            fingerprint: self.envelope.map(Envelope::fingerprint),
        })
    }
}

fn joined(text: &str, separator: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(separator)
}

/// At most `limit` characters, `notice` included where anything was left out.
fn cut(text: &str, limit: usize, notice: &str) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit - notice.chars().count()).chain(notice.chars()).collect()
}

fn repo_label(target: &str) -> Option<String> {
    let name = target.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', " ");
    let slug = cut(joined(&name, "-").trim_matches('-'), 64, "");
    (!slug.is_empty()).then(|| format!("repo-{slug}"))
}
