//! What a ledger entry says: one type for those who write the ledger and those who read it.
//!
//! The names and the order of the fields are the stored JSON, which later releases must still read,
//! so a field that is added needs a default. Keys, paths and commit ids are plain strings, because
//! redaction may leave one that no longer parses.
//!
//! The enums are exhaustive on purpose. A new variant must not compile until every reader, such as
//! the code that hides restricted findings, has decided what to do with it.
#![expect(missing_docs, reason = "a field has a comment where its name does not say it all")]

mod env;
mod ticket;
mod vcs;

use qarail_checks::Outcome;
use qarail_proof::{ReasonKind, Verdict};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::env::EnvEvent;
pub use self::ticket::{
    Duplicate, FilingEvent, NewTicket, TicketComment, TicketEvent, TicketLink, TicketMove,
};
pub use self::vcs::{FileChange, PullRequest, Push, VcsEvent};
use crate::error::Result;

/// What happened. The variant's name is the entry's `kind`, and its content is the `detail`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "detail", rename_all = "snake_case")]
pub enum Event {
    /// A call that may change something has begun.
    ToolCall {},
    /// Such a call failed, with the code `error`.
    ToolError { error: String, reason: String },
    /// Policy refused a call.
    Denial { reason: String, rule: Option<String> },
    /// A person needs to look.
    Escalation(Escalation),
    /// A write was rehearsed, not made.
    DryRun(DryRun),
    /// An envelope was stored.
    Envelope(EnvelopeEvent),
    /// An artifact was stored.
    Artifact(ArtifactEvent),
    /// A ticket was filed or changed.
    Ticket(TicketEvent),
    /// A filing began, came into doubt, came to nothing or met a duplicate.
    Filing(FilingEvent),
    /// A file, a branch or a pull request changed.
    Vcs(VcsEvent),
    /// The environment was changed or called.
    Env(EnvEvent),
    /// A contract test was generated, as the file `path` and as the artifact `uri`.
    ContractTest { endpoint: String, path: String, uri: String },
    /// A check was run and stored.
    Check(CheckRun),
    /// The application was explored.
    Exploration(Exploration),
    /// A finding's checks were run again.
    Replay(Replay),
    /// A change was judged.
    Proof(Proof),
    /// A task was made or changed.
    Task(TaskChange),
    /// An entry that this release does not understand, such as one from a later release.
    #[serde(untagged)]
    Unknown { kind: String, detail: Value },
}

/// An event as the ledger's two columns hold it.
#[derive(Deserialize)]
pub(crate) struct Stored {
    pub(crate) kind: String,
    pub(crate) detail: Value,
}

impl Event {
    /// This event, after `redact` has edited the value of each field.
    ///
    /// The names of the fields and of the action are qarail's own words, and are left alone. A
    /// credential that happens to be part of one would otherwise make the entry unreadable.
    pub fn redacted(&self, redact: impl Fn(&mut Value)) -> Result<Self> {
        let Stored { kind, mut detail } = self.to_stored()?;
        match (self, &mut detail) {
            (Self::Unknown { .. }, detail) => redact(detail),
            (_, Value::Object(fields)) => {
                for (name, value) in fields {
                    if name != "action" {
                        redact(value);
                    }
                }
            }
            (_, detail) => redact(detail),
        }
        Ok(Self::from_stored(&kind, &detail))
    }

    pub(crate) fn from_stored(kind: &str, detail: &Value) -> Self {
        serde_json::from_value(json!({"kind": kind, "detail": detail}))
            .unwrap_or_else(|_| Self::Unknown { kind: kind.to_owned(), detail: detail.clone() })
    }

    pub(crate) fn to_stored(&self) -> Result<Stored> {
        Ok(serde_json::from_value(serde_json::to_value(self)?)?)
    }
}

/// Why a person needs to look.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Escalation {
    /// A task was halted, or handed to a person.
    Task(TaskChange),
    /// An agent reached one of its caps.
    Cap { reason: String, cap: u32 },
}

impl Escalation {
    /// The reason, in words for that person.
    pub fn reason(&self) -> &str {
        match self {
            Self::Task(change) => change.reason.as_deref().unwrap_or_default(),
            Self::Cap { reason, .. } => reason,
        }
    }
}

/// The write that was rehearsed. A ticket's key may be a placeholder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum DryRun {
    CreateIssue {
        #[serde(flatten)]
        ticket: NewTicket,
        title: String,
        labels: Vec<String>,
    },
    Duplicate(Duplicate),
    Transition(TicketMove),
    Link(TicketLink),
    Comment(TicketComment),
    Note(TicketComment),
    Push(Push),
    OpenPr(PullRequest),
}

/// How an envelope came into the store.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub enum EnvelopeEvent {
    /// `qarail import` read it from a file.
    Imported { envelope_id: String },
    /// An agent recorded it. This is stored with no `action`.
    #[serde(untagged)]
    Recorded {
        envelope_id: String,
        domain: String,
        severity: String,
        confidence: f64,
        fingerprint: String,
    },
}

/// What an artifact holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ArtifactEvent {
    /// An agent's text.
    Text { uri: String, bytes: usize },
    /// A check that lost a credential, and so is evidence that cannot be replayed.
    Check(CheckRun),
}

/// A check that was run, and stored as the artifact `uri`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    pub uri: String,
    pub title: String,
    pub outcome: Outcome,
    pub commit: Option<String>,
}

/// The summary of an exploration.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Exploration {
    pub operations: usize,
    pub reached: usize,
    pub requests: u32,
    pub seed: u32,
    /// Without those that are restricted.
    pub findings: Vec<Sighting>,
}

/// A defect that an exploration found.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub kind: String,
    pub endpoint: String,
    pub summary: String,
}

/// The summary of a replay. The store keeps the whole of it beside the envelope.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Replay {
    pub envelope_id: String,
    pub ticket: Option<String>,
    pub outcome: Outcome,
    pub runs: u32,
    pub flake_rate: f64,
    pub commit: Option<String>,
    pub branch: Option<String>,
    /// Whether it shows the defect on code that was not broken on purpose.
    pub red: bool,
    /// The files of the checks that were not as they had been cited. Only release 1 wrote any.
    pub altered: Vec<String>,
}

/// The summary of a proof. The store keeps the whole of it with the ticket.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Proof {
    pub ticket: Option<String>,
    pub branch: Option<String>,
    pub base: String,
    pub head: String,
    pub verdict: Verdict,
    pub reasons: Vec<ReasonKind>,
    /// The addresses of the checks that it was held to.
    pub checks: Vec<String>,
}

/// One step in the history of a task.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TaskChange {
    /// The verb or the command that changed it.
    pub action: String,
    pub task: String,
    /// Its status afterwards.
    pub status: String,
    pub holder: Option<String>,
    /// Only an escalation has one.
    pub reason: Option<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_later_release_wrote_is_unknown_and_is_kept_whole() {
        for (kind, detail) in [
            ("exploration", json!({"seed": 7})),
            ("vcs", json!({"action": "rebase", "branch": "fix/a"})),
            ("check", json!({"uri": "a", "title": "b", "outcome": "skipped"})),
            ("denial", json!("no")),
        ] {
            let event = Event::from_stored(kind, &detail);
            assert_eq!(event, Event::Unknown { kind: kind.to_owned(), detail: detail.clone() });
            assert_eq!(json!(event), json!({"kind": kind, "detail": detail}));
        }
    }

    #[test]
    fn an_event_keeps_its_variant_when_all_of_its_text_is_redacted() {
        let branch = |name: &str, base: &str, ticket: &str| {
            Event::Vcs(VcsEvent::CreateBranch {
                branch: name.to_owned(),
                base: base.to_owned(),
                ticket: Some(ticket.to_owned()),
            })
        };
        let redacted = branch("fix/a", "main", "QA-123").redacted(|value| *value = json!("***"));
        assert_eq!(redacted.unwrap(), branch("***", "***", "***"));
    }
}
