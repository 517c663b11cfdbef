//! One bounded walk through the pages of any list.

use std::collections::HashSet;

use serde_json::Value;

use super::error::Result;
use super::request::Body;
use super::{HostedError, Reply, Request, Runner};

pub(super) const PAGE_SIZE: usize = 100;
/// A walk ends after this many items. Pages may be short, so their number has a wider bound.
const MAX_ITEMS: usize = 1000;
const MAX_PAGES: usize = 50;

/// How a reply points to the next page.
#[derive(Debug, Clone, Copy)]
pub(super) enum Paging {
    /// `nextPageToken` in the body.
    Token,
    /// `startAt` and `total`.
    Offset,
    /// The `Link` header.
    Link,
}

#[derive(Debug)]
pub(super) struct Pages {
    next: Option<Request>,
    paging: Paging,
    /// A JSON pointer to the items in a reply.
    list: &'static str,
    seen_cursors: HashSet<String>,
    seen_keys: HashSet<String>,
    count: usize,
    is_complete: bool,
}

impl Pages {
    pub(super) fn new(first: Request, paging: Paging, list: &'static str) -> Self {
        Self {
            next: Some(first),
            paging,
            list,
            seen_cursors: HashSet::new(),
            seen_keys: HashSet::new(),
            count: 0,
            is_complete: false,
        }
    }

    /// Whether the walk reached the end of the list.
    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub(super) async fn all(mut self, runner: &impl Runner) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        while let Some(page) = self.next(runner).await? {
            all.extend(page);
        }
        Ok(all)
    }

    pub(super) async fn next(&mut self, runner: &impl Runner) -> Result<Option<Vec<Value>>> {
        let Some(request) = self.next.take() else { return Ok(None) };
        let mut reply = runner.send(request.clone()).await?;
        let Some(Value::Array(mut page)) = reply.json.pointer_mut(self.list).map(Value::take)
        else {
            return Err(HostedError::Unreadable("it lacks the list that was asked for"));
        };
        self.count += page.len();

        match self.next_cursor(&reply) {
            None => self.is_complete = reply.json["incomplete_results"] != true,
            Some(cursor) => {
                let has_room = self.count < MAX_ITEMS && self.seen_cursors.len() < MAX_PAGES;
                // An empty page or a repeated cursor means that the walk is getting nowhere.
                if has_room && !page.is_empty() && self.seen_cursors.insert(cursor.clone()) {
                    self.next = Some(self.with_cursor(request, cursor));
                }
            }
        }

        // Pages overlap when the list grows meanwhile.
        page.retain(|item| match item.get("key").or(item.get("number")) {
            Some(key) => self.seen_keys.insert(key.to_string()),
            None => true,
        });
        Ok(Some(page))
    }

    fn next_cursor(&self, reply: &Reply) -> Option<String> {
        match self.paging {
            Paging::Token => reply.json["nextPageToken"].as_str().map(str::to_owned),
            Paging::Offset => {
                let total = reply.json["total"].as_u64()?;
                if total > self.count as u64 { Some(self.count.to_string()) } else { None }
            }
            Paging::Link => {
                // Only the query is taken, so no reply can lead the token to another address.
                let (_, query) = reply.next.as_ref()?.split_once('?')?;
                Some(query.to_owned())
            }
        }
    }

    fn with_cursor(&self, mut request: Request, cursor: String) -> Request {
        match self.paging {
            Paging::Token => {
                if let Body::Json(json) = &mut request.body {
                    json["nextPageToken"] = cursor.into();
                }
            }
            Paging::Offset => request = request.with_query("startAt", &cursor),
            Paging::Link => request.url.set_query(Some(&cursor)),
        }
        request
    }
}
