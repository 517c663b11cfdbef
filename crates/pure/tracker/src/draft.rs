//! Where a ticket goes and what it carries, decided once for every tracker.

use std::collections::BTreeSet;

use qarail_envelope::{Envelope, Evidence, Severity};
use qarail_fault::first_chars;
use qarail_forge::visible;
use serde::{Deserialize, Serialize};

use crate::text::{check_length, digest, hyphenated, one_line};
use crate::{Overflow, ProjectKey, Projects, TicketError, tags};

const MAX_LABEL_CHARS: usize = 255;
const MAX_LABELS: usize = 50;
const MAX_SLUG_CHARS: usize = 64;
const SECURITY_LABEL: &str = "security";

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
    /// Whether a person wrote it. Any other gets the label `agent-found`.
    #[builder(default)]
    is_by_person: bool,
    /// Why this is another defect than the one that has its fingerprint.
    distinct: Option<&'a str>,
    /// The target's name, for the `repo-` label.
    target: Option<&'a str>,
}

/// A report that has been routed and labelled.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the other fields are those of `Ticket`")]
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
    /// Equal for repeats of one report: the envelope's id, or without one a digest of the text.
    pub identity: String,
    /// Whether it is to be filed even though a ticket has its fingerprint.
    pub distinct: bool,
    /// The component that the envelope suggests.
    pub component: Option<String>,
    /// The envelope's evidence.
    pub evidence: Vec<Evidence>,
    /// The address of the whole text, where it was cut.
    pub whole_text: Option<String>,
}

impl Draft {
    /// Replaces the title and the body with what fits, and notes where the whole text is stored.
    pub fn cut(&mut self, overflow: &Overflow, whole_text_uri: String) {
        self.title = overflow.title().to_owned();
        self.body = overflow.body(&whole_text_uri);
        self.whole_text = Some(whole_text_uri);
    }

    /// Makes it a security finding, whatever its report said.
    pub fn restrict(&mut self, projects: &Projects) -> Result<(), TicketError> {
        self.project = projects.route_restricted(None)?;
        self.restricted = true;
        self.labels.push(SECURITY_LABEL.to_owned());
        self.labels.sort();
        self.labels.dedup();
        Ok(())
    }

    /// Refuses a draft that names a restricted ticket anywhere.
    fn check_public(&self, projects: &Projects) -> Result<(), TicketError> {
        projects.check_public(&self.title)?;
        projects.check_public(&self.body)?;
        for label in &self.labels {
            projects.check_public(label)?;
        }
        for evidence in &self.evidence {
            projects.check_public(evidence.uri.as_str())?;
            projects.check_public(&evidence.note)?;
        }
        Ok(())
    }
}

impl Report<'_> {
    /// Routes and labels the report. A security finding goes to the restricted project or nowhere.
    pub fn draft(self, projects: &Projects) -> Result<Draft, TicketError> {
        let body = match self.distinct.map(str::trim) {
            Some("") => return Err(TicketError::Blank("reason")),
            Some(reason) => format!("Filed as a distinct defect: {reason}\n\n{}", self.body),
            None => self.body.to_owned(),
        };
        check_length("title", self.title)?;
        check_length("body", &body)?;
        let title = one_line(self.title);
        if visible(&title).is_empty() {
            return Err(TicketError::Blank("title"));
        }

        let envelope = self.envelope;
        let project = if self.security_relevant || envelope.is_some_and(Envelope::is_restricted) {
            projects.route_restricted(self.project.clone())?
        } else {
            projects.route_ordinary(self.project.clone())?
        };
        let restricted = projects.is_restricted(&project);
        let envelope_id = envelope.map(|envelope| envelope.id.clone());
        let draft = Draft {
            identity: envelope_id.clone().unwrap_or_else(|| digest(&[&title, &body])),
            project,
            title,
            body,
            labels: self.labels(restricted)?,
            severity: self.severity.or(envelope.map(|envelope| envelope.severity)),
            restricted,
            envelope_id,
            fingerprint: envelope.map(Envelope::fingerprint),
            distinct: self.distinct.is_some(),
            component: envelope.and_then(|envelope| envelope.suggested_owner.component.clone()),
            evidence: envelope.map(|envelope| envelope.evidence.clone()).unwrap_or_default(),
            whole_text: None,
        };
        if !restricted {
            draft.check_public(projects)?;
        }
        Ok(draft)
    }

    /// The agent's labels, cleaned, together with those that qarail adds. They are sorted.
    fn labels(&self, restricted: bool) -> Result<Vec<String>, TicketError> {
        let found = self.labels.len();
        if found > MAX_LABELS {
            return Err(TicketError::TooMuch {
                field: "labels",
                unit: "items",
                found,
                most: MAX_LABELS,
            });
        }
        let mut labels = BTreeSet::new();
        if !self.is_by_person {
            labels.insert(tags::AGENT_FOUND.to_owned());
        }
        for label in &self.labels {
            let label = hyphenated(&visible(label));
            let label = first_chars(&label, MAX_LABEL_CHARS);
            if !label.is_empty() && !tags::is_reserved(label) {
                labels.insert(label.to_owned());
            }
        }
        if restricted {
            labels.insert(SECURITY_LABEL.to_owned());
        }
        if let Some(label) = self.target.and_then(repo_label) {
            labels.insert(label);
        }
        Ok(labels.into_iter().collect())
    }
}

fn repo_label(target: &str) -> Option<String> {
    let name = target.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', " ");
    let slug = hyphenated(&name);
    let slug = first_chars(slug.trim_matches('-'), MAX_SLUG_CHARS);
    if slug.is_empty() { None } else { Some(format!("repo-{slug}")) }
}
