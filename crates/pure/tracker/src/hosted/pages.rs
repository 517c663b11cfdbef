//! One bounded walk through the pages of any list.

use std::collections::HashSet;

use serde_json::Value;

use super::error::Result;
use super::request::Body;
use super::{HostedError, Reply, Request, Runner};

pub(super) const PAGE: usize = 100;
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
    cursors: HashSet<String>,
    keys: HashSet<String>,
    count: usize,
    is_complete: bool,
}

impl Pages {
    pub(super) fn new(first: Request, paging: Paging, list: &'static str) -> Self {
        Self {
            next: Some(first),
            paging,
            list,
            cursors: HashSet::new(),
            keys: HashSet::new(),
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
        let Some(Value::Array(page)) = reply.json.pointer_mut(self.list).map(Value::take) else {
            return Err(HostedError::Unreadable("it lacks the list that was asked for"));
        };
        let is_empty = page.is_empty();
        self.count += page.len();
        // Pages overlap when the list grows meanwhile.
        let is_new = |item: &Value| {
            item.get("key")
                .or(item.get("number"))
                .is_none_or(|key| self.keys.insert(key.to_string()))
        };
        let page: Vec<_> = page.into_iter().filter(is_new).collect();
        let Some(cursor) = self.cursor(&reply) else {
            self.is_complete = reply.json["incomplete_results"] != true;
            return Ok(Some(page));
        };
        let has_room = self.count < MAX_ITEMS && self.cursors.len() < MAX_PAGES;
        if has_room && !is_empty && self.cursors.insert(cursor.clone()) {
            self.next = Some(self.at(request, cursor));
        }
        Ok(Some(page))
    }

    fn cursor(&self, reply: &Reply) -> Option<String> {
        match self.paging {
            Paging::Token => Some(reply.json["nextPageToken"].as_str()?.to_owned()),
            Paging::Offset => {
                (reply.json["total"].as_u64()? > self.count as u64).then(|| self.count.to_string())
            }
            // Only the query is taken, so no reply can lead the token to another address.
            Paging::Link => Some(reply.next.as_ref()?.split_once('?')?.1.to_owned()),
        }
    }

    fn at(&self, mut request: Request, cursor: String) -> Request {
        match (self.paging, &mut request.body) {
            (Paging::Token, Body::Json(json)) => json["nextPageToken"] = cursor.into(),
            (Paging::Offset, _) => return request.with("startAt", &cursor),
            _ => request.url.set_query(Some(&cursor)),
        }
        request
    }
}
