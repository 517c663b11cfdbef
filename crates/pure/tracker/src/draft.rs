//! Where a ticket goes and what it carries, decided once for every tracker.

use std::collections::BTreeSet;

use qarail_envelope::{Envelope, Evidence, Severity};
use qarail_forge::visible;
use serde::{Deserialize, Serialize};

use crate::text::{check_length, digest, head, joined};
use crate::{Overflow, ProjectKey, Projects, TicketError, tags};

const MAX_LABEL: usize = 255;
const MAX_LABELS: usize = 50;
const SECURITY: &str = "security";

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
    /// Cuts the title and the body to what fits. The whole is `kept` at that address.
    pub fn cut(&mut self, overflow: Overflow, kept: String) {
        (self.title, self.body) = overflow.cut(&kept);
        self.whole_text = Some(kept);
    }

    /// Makes it a security finding, whatever its report said.
    pub fn restrict(&mut self, projects: &Projects) -> Result<(), TicketError> {
        (self.project, self.restricted) = (projects.route(None, true)?, true);
        self.labels.push(SECURITY.to_owned());
        self.labels.sort();
        self.labels.dedup();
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
        let title = joined(self.title, " ");
        if visible(&title).is_empty() {
            return Err(TicketError::Blank("title"));
        }
        let envelope = self.envelope;
        let secret = self.security_relevant || envelope.is_some_and(Envelope::is_restricted);
        let project = projects.route(self.project.clone(), secret)?;
        let restricted = projects.is_restricted(&project);

        let draft = Draft {
            identity: envelope.map_or_else(|| digest(&[&title, &body]), |it| it.id.clone()),
            project,
            title,
            body,
            labels: self.labels(restricted)?,
            severity: self.severity.or(envelope.map(|it| it.severity)),
            restricted,
            envelope_id: envelope.map(|it| it.id.clone()),
            fingerprint: envelope.map(Envelope::fingerprint),
            distinct: self.distinct.is_some(),
            component: envelope.and_then(|it| it.suggested_owner.component.clone()),
            evidence: envelope.map(|it| it.evidence.clone()).unwrap_or_default(),
            whole_text: None,
        };
        if !restricted {
            let evidence = draft.evidence.iter().flat_map(|it| [it.uri.as_str(), &it.note]);
            let texts = [&draft.title, &draft.body].into_iter().chain(&draft.labels);
            (texts.map(String::as_str).chain(evidence))
                .try_for_each(|text| projects.check_public(text))?;
        }
        Ok(draft)
    }

    fn labels(&self, restricted: bool) -> Result<Vec<String>, TicketError> {
        let found = self.labels.len();
        if found > MAX_LABELS {
            let (field, unit) = ("labels", "items");
            return Err(TicketError::TooMuch { field, unit, found, most: MAX_LABELS });
        }
        let own = (self.labels.iter())
            .map(|label| head(&joined(&visible(label), "-"), MAX_LABEL).to_owned())
            .filter(|label| !label.is_empty() && !tags::is_reserved(label));
        let automatic = [
            Some("agent-found".to_owned()),
            restricted.then(|| SECURITY.to_owned()),
            self.target.and_then(repo_label),
        ];
        let labels: BTreeSet<_> = own.chain(automatic.into_iter().flatten()).collect();
        Ok(labels.into_iter().collect())
    }
}

fn repo_label(target: &str) -> Option<String> {
    let name = target.to_lowercase().replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', " ");
    let slug = joined(&name, "-");
    let slug = head(slug.trim_matches('-'), 64);
    (!slug.is_empty()).then(|| format!("repo-{slug}"))
}
