//! Listing and searching the tickets of a hosted tracker.

use qarail_fault::first_chars;
use serde_json::Value;

use super::error::Result;
use super::pages::Pages;
use super::{Hosted, Runner, either};
use crate::text::one_line;
use crate::{Filing, Found, ProjectKey, Query, Status, Ticket, tags};

/// The most text that is sent to a tracker's index.
const MAX_WORDS_CHARS: usize = 150;

/// Which of a project's tickets to list, newest first. The tracker may return more than these.
#[derive(Debug, Default)]
pub(super) struct Selection {
    pub(super) labels: Vec<String>,
    /// With `None`, both open and closed tickets are listed.
    pub(super) is_open: Option<bool>,
    /// Whole words, for the tracker's index.
    pub(super) words: Option<String>,
}

impl Hosted {
    /// The tickets of `project` that match `query`.
    ///
    /// No tracker finds a part of a word, so the newest tickets are read and matched here. Only
    /// beyond those is the tracker's index of whole words asked.
    pub async fn search(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
        query: &Query,
    ) -> Result<Found> {
        let mut selection = Selection {
            labels: tags::for_query(query),
            is_open: query.status.map(Status::is_open),
            words: None,
        };
        let mut found = self.list_matching(runner, project, &selection, query).await?;
        if found.partial
            && let Some(words) = whole_words(query)
        {
            selection.words = Some(words);
            let mut older = self.list_matching(runner, project, &selection, query).await?.tickets;
            older.retain(|ticket| found.tickets.iter().all(|newer| newer.key != ticket.key));
            found.tickets.extend(older);
        }
        Ok(found)
    }

    /// Reads pages of `selection` until enough tickets match `query`.
    async fn list_matching(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
        selection: &Selection,
        query: &Query,
    ) -> Result<Found> {
        let mut pages = self.list(project, selection);
        let mut tickets = Vec::new();
        while let Some(page) = pages.next(runner).await? {
            for ticket in self.read_page(project, &page)? {
                if query.matches(&ticket) {
                    tickets.push(ticket);
                }
            }
            if tickets.len() >= query.limit as usize {
                return Ok(Found { tickets, partial: false, unreadable: Vec::new() });
            }
        }
        Ok(Found { tickets, partial: !pages.is_complete(), unreadable: Vec::new() })
    }

    /// One page of the newest open tickets of `project`.
    pub async fn newest_open(
        &self,
        runner: &impl Runner,
        project: &ProjectKey,
    ) -> Result<Vec<Ticket>> {
        let selection = Selection { is_open: Some(true), ..Selection::default() };
        let page = self.list(project, &selection).next(runner).await?;
        self.read_page(project, &page.unwrap_or_default())
    }

    /// The ticket that carries the marker of `filing`. Finding none does not prove that there is none.
    pub async fn find_by_marker(
        &self,
        runner: &impl Runner,
        filing: &Filing,
    ) -> Result<Option<Ticket>> {
        let marker = tags::marker(filing);
        let has_marker =
            |ticket: &Ticket| ticket.labels.contains(&marker) || ticket.body.contains(&marker);
        for mut pages in either!(self, adapter => adapter.marker_searches(filing)) {
            while let Some(page) = pages.next(runner).await? {
                let newest_first = self.read_page(&filing.draft.project, &page)?;
                // Take the oldest, since a later one can only be a copy.
                if let Some(ticket) = newest_first.into_iter().rfind(has_marker) {
                    return Ok(Some(ticket));
                }
            }
        }
        Ok(None)
    }

    fn list(&self, project: &ProjectKey, selection: &Selection) -> Pages {
        either!(self, adapter => adapter.list(project, selection))
    }

    fn read_page(&self, project: &ProjectKey, page: &[Value]) -> Result<Vec<Ticket>> {
        let mut tickets = Vec::new();
        for issue in page {
            if let Some(ticket) = either!(self, adapter => adapter.ticket(project, issue))? {
                tickets.push(ticket);
            }
        }
        Ok(tickets)
    }
}

/// The words of the query's text, without the punctuation that an index would read as operators.
fn whole_words(query: &Query) -> Option<String> {
    let text = query.needle()?.replace(|c: char| !c.is_alphanumeric(), " ");
    let words = one_line(first_chars(&text, MAX_WORDS_CHARS));
    if words.is_empty() { None } else { Some(words) }
}
