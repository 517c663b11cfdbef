//! A search for tickets, and what it finds.

use crate::{ProjectKey, Status, Ticket};

/// What a search asks for. A ticket has to match every filter that is set.
#[derive(Debug, Clone, Default, bon::Builder)]
#[non_exhaustive]
pub struct Query {
    /// A part of the title or the body, in any case.
    pub text: Option<String>,
    /// Without one, every configured project is searched.
    pub project: Option<ProjectKey>,
    /// The status that a ticket has now.
    pub status: Option<Status>,
    /// A label that it has, in any case.
    pub label: Option<String>,
    /// The envelope that it was filed from.
    pub envelope_id: Option<String>,
    /// That envelope's fingerprint.
    pub fingerprint: Option<String>,
    /// The most tickets to return, newest first.
    pub limit: u32,
}

impl Query {
    /// What [`Ticket::haystack`] has to contain, if anything.
    pub fn needle(&self) -> Option<String> {
        self.text.as_ref().map(|text| fold_case(text.trim())).filter(|text| !text.is_empty())
    }

    /// Whether `ticket` passes every filter.
    pub fn matches(&self, ticket: &Ticket) -> bool {
        let has_label = |wanted: &String| {
            ticket.labels.iter().any(|label| label.to_lowercase() == wanted.to_lowercase())
        };
        self.project.as_ref().is_none_or(|project| project == ticket.key.project())
            && self.status.is_none_or(|status| status == ticket.status)
            && self.label.as_ref().is_none_or(has_label)
            && (self.envelope_id.is_none() || self.envelope_id == ticket.envelope_id)
            && (self.fingerprint.is_none() || self.fingerprint == ticket.fingerprint)
            && self.needle().is_none_or(|needle| ticket.haystack().contains(&needle))
    }
}

impl Ticket {
    /// The text that searches look in.
    pub fn haystack(&self) -> String {
        fold_case(&format!("{}\n{}", self.title, self.body))
    }
}

/// Lowers the case letter by letter. `str::to_lowercase` writes a final sigma differently, so a part
/// of a word would not match the whole. NUL is dropped, because SQL ends text there.
fn fold_case(text: &str) -> String {
    let letters = text.chars().filter(|c| *c != '\0').flat_map(char::to_lowercase);
    letters.map(|c| if c == 'ς' { 'σ' } else { c }).collect()
}

/// What a search found.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// The tickets, newest first.
    pub tickets: Vec<Ticket>,
    /// Whether older tickets that were not looked at may match too.
    pub partial: bool,
    /// The tickets that match too, and whose stored text is damaged.
    pub unreadable: Vec<crate::TicketKey>,
}
