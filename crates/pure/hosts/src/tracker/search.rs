//! Listing and searching the tickets of a hosted tracker.

use jiff::{SignedDuration, Timestamp};
use qarail_fault::first_chars;
use qarail_tracker::{Filing, Found, ProjectKey, Query, Status, Ticket, one_line, tags};

use super::Tracker;
use crate::error::Result;
use crate::{HostError, Pages};

/// The most text that is sent to a tracker's index.
const MAX_WORDS_CHARS: usize = 150;
const CLOCK_SKEW: SignedDuration = SignedDuration::from_hours(1);

/// Which of a project's tickets to list. The tracker may return more than these.
#[derive(Debug, Default)]
pub struct Selection {
    pub(crate) label: Option<String>,
    /// With `None`, both open and closed tickets are listed.
    pub(crate) is_open: Option<bool>,
    /// Whole words, for the tracker's index.
    pub(crate) words: Option<String>,
    /// The earliest time of a ticket's last change.
    pub(crate) since: Option<Timestamp>,
}

impl Selection {
    /// All tickets from shortly before `filing` on.
    pub(super) fn since(filing: &Filing) -> Self {
        let since = filing.started_at.checked_sub(CLOCK_SKEW).unwrap_or_default();
        Self { since: Some(since), ..Self::default() }
    }
}

impl dyn Tracker + '_ {
    /// The tickets of `project` that match `query`.
    ///
    /// No tracker finds a part of a word, so the newest tickets are read and matched here. Only
    /// beyond those is the tracker's index of whole words asked.
    pub async fn search(&self, project: &ProjectKey, query: &Query) -> Result<Found> {
        let mut selection = Selection {
            label: query.label.clone(),
            is_open: query.status.map(Status::is_open),
            ..Selection::default()
        };
        let mut found = Found::default();
        let mut older = Vec::new();
        if let Some(tag) = tags::for_query(query) {
            // The index lags, so the newest page is read too.
            found.tickets = self.list(project, &selection).first().await?;
            older = self.tagged(std::slice::from_ref(project), &tag).await?;
        } else {
            found = matching(self.list(project, &selection), query).await?;
            selection.words = whole_words(query);
            if found.partial && selection.words.is_some() {
                older = matching(self.list(project, &selection), query).await?.tickets;
            }
        }
        older.retain(|ticket| found.tickets.iter().all(|newer| newer.key != ticket.key));
        found.tickets.extend(older);
        found.tickets.retain(|ticket| query.matches(ticket));
        if found.tickets.is_empty() {
            self.check_login().await?;
        }
        Ok(found)
    }

    /// One page of the newest open tickets of `project`.
    pub async fn newest_open(&self, project: &ProjectKey) -> Result<Vec<Ticket>> {
        let selection = Selection { is_open: Some(true), ..Selection::default() };
        self.list(project, &selection).first().await
    }

    /// The ticket that carries the marker of `filing`. Finding none does not prove that there is none.
    pub async fn find_by_marker(&self, filing: &Filing) -> Result<Option<Ticket>> {
        let marker = tags::marker(filing);
        let has_marker =
            |ticket: &Ticket| ticket.labels.contains(&marker) || ticket.body.contains(&marker);
        for mut pages in self.marker_searches(filing) {
            while let Some(newest_first) = pages.next().await? {
                // Take the oldest, since a later one can only be a copy.
                if let Some(ticket) = newest_first.into_iter().rfind(has_marker) {
                    return Ok(Some(ticket));
                }
            }
        }
        Ok(None)
    }
}

/// Every ticket of a search, which must not have stopped short: the one that it left out may be the
/// duplicate.
pub(crate) async fn whole(mut pages: Pages<'_, Ticket>) -> Result<Vec<Ticket>> {
    let tickets = pages.all().await?;
    if !pages.is_complete() {
        return Err(HostError::unreadable("its search gave only a part of what it found"));
    }
    Ok(tickets)
}

/// Reads `pages` until enough tickets match `query`.
async fn matching(mut pages: Pages<'_, Ticket>, query: &Query) -> Result<Found> {
    let mut found = Found::default();
    while let Some(page) = pages.next().await? {
        found.tickets.extend(page.into_iter().filter(|ticket| query.matches(ticket)));
        if found.tickets.len() >= query.limit as usize {
            return Ok(found);
        }
    }
    found.partial = !pages.is_complete();
    Ok(found)
}

/// The words of the query's text, without the punctuation that an index would read as operators.
fn whole_words(query: &Query) -> Option<String> {
    let text = query.needle()?.replace(|c: char| !c.is_alphanumeric(), " ");
    let words = one_line(first_chars(&text, MAX_WORDS_CHARS));
    if words.is_empty() { None } else { Some(words) }
}
