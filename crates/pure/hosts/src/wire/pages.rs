//! One bounded walk through the pages of any list.

use std::collections::HashSet;
use std::fmt;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::reply::unreadable;
use super::request::Body;
use super::{Api, Reply, Request};
use crate::HostError;
use crate::error::Result;

/// A walk ends after this many items or bytes. Pages may be short, so their number has a wider bound.
const MAX_ITEMS: usize = 1000;
const MAX_BYTES: usize = 64 << 20;
const MAX_PAGES: usize = 50;

/// How a reply points to the next page.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Paging {
    /// `nextPageToken` in the body.
    Token,
    /// `startAt` and `total`.
    Offset,
    /// The header `Link`, or else `X-Next-Page` or `X-Total-Count`.
    Headers,
}

/// Reads one item of a list, or passes over it.
type Reader<'a, T> = Box<dyn Fn(Value) -> Result<Option<T>> + Send + Sync + 'a>;

/// The pages of a list, which are fetched as they are asked for.
pub struct Pages<'a, T> {
    api: &'a Api,
    next: Option<Request>,
    paging: Paging,
    /// A JSON pointer to the items in a reply.
    list: &'static str,
    read: Reader<'a, T>,
    seen_cursors: HashSet<String>,
    seen_ids: HashSet<String>,
    count: usize,
    bytes: usize,
    is_complete: bool,
}

impl Api {
    /// The list that `first` asks for, whose items `read` turns into `T` or leaves out.
    pub(crate) fn pages<'a, Item: DeserializeOwned, T>(
        &'a self,
        first: Request,
        read: impl Fn(Item) -> Option<T> + Send + Sync + 'a,
    ) -> Pages<'a, T> {
        let read = move |item| match serde_json::from_value(item) {
            Ok(item) => Ok(read(item)),
            Err(cause) => Err(unreadable(&cause)),
        };
        Pages {
            api: self,
            next: Some(first),
            paging: Paging::Headers,
            list: "",
            read: Box::new(read),
            seen_cursors: HashSet::new(),
            seen_ids: HashSet::new(),
            count: 0,
            bytes: 0,
            is_complete: false,
        }
    }
}

impl<T> Pages<'_, T> {
    /// For a reply that is an object, with the items at the JSON pointer `list`.
    pub(crate) fn at(self, list: &'static str) -> Self {
        Self { list, ..self }
    }

    pub(crate) fn paged_by(self, paging: Paging) -> Self {
        Self { paging, ..self }
    }

    /// Whether the walk reached the end of the list.
    pub(crate) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The items of the next page alone.
    pub(crate) async fn first(mut self) -> Result<Vec<T>> {
        Ok(self.next().await?.unwrap_or_default())
    }

    /// The items of every page that is left.
    pub(crate) async fn all(&mut self) -> Result<Vec<T>> {
        let mut all = Vec::new();
        while let Some(page) = self.next().await? {
            all.extend(page);
        }
        Ok(all)
    }

    pub(crate) async fn next(&mut self) -> Result<Option<Vec<T>>> {
        let Some(request) = self.next.take() else { return Ok(None) };
        let reply = self.api.send(request.clone()).await?;
        let mut json: Value = reply.json()?;
        let page = match json.pointer_mut(self.list).map(Value::take) {
            Some(Value::Array(page)) => page,
            // Gitea writes some empty lists as null.
            Some(Value::Null) => Vec::new(),
            _ => return Err(HostError::unreadable("it lacks the list that was asked for")),
        };
        self.count += page.len();
        self.bytes += reply.size();

        match self.next_page(request, &reply, &json) {
            None => self.is_complete = json["incomplete_results"] != true,
            // A total may count items that the token is not shown.
            Some(_) if page.is_empty() => self.is_complete = self.paging == Paging::Headers,
            Some((next, cursor)) => {
                let has_room = self.count < MAX_ITEMS
                    && self.bytes < MAX_BYTES
                    && self.seen_cursors.len() < MAX_PAGES;
                // A repeated cursor means that the walk is getting nowhere.
                if has_room && self.seen_cursors.insert(cursor) {
                    self.next = Some(next);
                }
            }
        }

        let mut items = Vec::new();
        for item in page {
            // Pages overlap when the list grows meanwhile.
            let id = ["key", "number", "iid"].iter().find_map(|name| item.get(name));
            if id.is_none_or(|id| self.seen_ids.insert(id.to_string())) {
                items.extend((self.read)(item)?);
            }
        }
        Ok(Some(items))
    }

    /// The request for the page after `reply`, and what tells it from those for other pages.
    fn next_page(
        &self,
        mut request: Request,
        reply: &Reply,
        json: &Value,
    ) -> Option<(Request, String)> {
        match self.paging {
            Paging::Token => {
                let token = json["nextPageToken"].as_str()?;
                if let Body::Json(body) = &mut request.body {
                    body["nextPageToken"] = token.into();
                }
                Some((request, token.to_owned()))
            }
            Paging::Offset => {
                if json["total"].as_u64()? <= self.count as u64 {
                    return None;
                }
                let start = self.count.to_string();
                Some((request.with_query("startAt", &start), start))
            }
            Paging::Headers => {
                // Only the query is taken, so no reply can lead the token to another address.
                if let Some(query) = reply.header("link").and_then(next_query) {
                    request.url.set_query(Some(query));
                    return Some((request, query.to_owned()));
                }
                let number = |name| reply.header(name)?.parse::<usize>().ok();
                let has_more = number("x-next-page").is_some()
                    || number("x-total-count").is_some_and(|total| total > self.count);
                if !has_more {
                    return None;
                }
                let page = (self.seen_cursors.len() + 2).to_string();
                Some((request.with_query("page", &page), page))
            }
        }
    }
}

/// The query of the address that a `Link` header gives for the next page.
fn next_query(links: &str) -> Option<&str> {
    for link in links.split('<') {
        if let Some((address, relation)) = link.split_once('>')
            && relation.contains(r#"rel="next""#)
        {
            return address.split_once('?').map(|(_, query)| query);
        }
    }
    None
}

impl<T> fmt::Debug for Pages<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pages").field("next", &self.next).finish_non_exhaustive()
    }
}
