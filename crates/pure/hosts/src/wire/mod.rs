//! How every host is talked to: requests, replies, redirects, refusals and pages.

mod pages;
mod redirect;
mod refusal;
mod reply;
mod request;

use std::fmt::Debug;

use async_trait::async_trait;
use qarail_tracker::ProjectKey;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::pages::Pages;
pub(crate) use self::pages::Paging;
pub use self::reply::{Reply, Step};
pub use self::request::{Attachment, Request};
use crate::Site;
use crate::error::Result;

/// Sends the adapters' requests. It alone has the credentials, the clock and the network.
#[async_trait]
pub trait Runner: Debug + Send + Sync {
    /// Sends `request`. A write is carried out at most once, and fails as
    /// [`after_write`](crate::HostError::after_write) says.
    async fn send(&self, request: Request) -> Result<Reply>;
}

/// A site, and the runner that reaches it.
#[derive(Debug)]
pub struct Api {
    pub(crate) site: Site,
    runner: Box<dyn Runner>,
}

impl Api {
    /// Nothing is sent yet.
    pub fn new(site: Site, runner: impl Runner + 'static) -> Self {
        Self { site, runner: Box::new(runner) }
    }

    /// A GET of `path` below the API. Each segment is escaped.
    pub(crate) fn get(&self, path: &[&str]) -> Request {
        Request::get(&self.site, path)
    }

    /// A GET of `path` below `repos/OWNER/NAME`, where GitHub and Gitea keep a repository.
    pub(crate) fn in_repository(&self, repository: &ProjectKey, path: &[&str]) -> Request {
        let (owner, name) = repository.owner_and_name();
        self.get(&[&["repos", owner, name], path].concat())
    }

    pub(crate) async fn send(&self, request: Request) -> Result<Reply> {
        self.runner.send(request).await
    }

    /// Sends `request`, and reads its reply as JSON.
    pub(crate) async fn ask<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.send(request).await?.json()
    }
}

/// A string that may be absent or null.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list that may be absent or null.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
