//! The one loop for every host: credentials, deadlines, redirects, retries and rate limits.

use std::fmt;
use std::time::Duration;

use async_trait::async_trait;
use http::HeaderValue;
use jiff::Timestamp;
use qarail_exec::{HttpClient, HttpError, Limits};
use qarail_hosts::{Api, HostError, Reply, Request, Runner, Site, Step};
use tokio::sync::OnceCell;

use crate::Login;

const MAX_MEBIBYTES: usize = 64;
const LIMITS: Limits = Limits::new(Duration::from_secs(20), MAX_MEBIBYTES << 20);
const READ_ATTEMPTS: u32 = 3;
const MAX_REDIRECTS: u32 = 5;
/// A longer wait is left to the caller, whose own deadline it would use up.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);

/// Reaches one site over HTTP.
pub struct Client {
    site: Site,
    http: HttpClient,
    login: Login,
    authorization: OnceCell<Option<HeaderValue>>,
}

impl Client {
    /// The API of `site`, for an adapter to use. Nothing is sent yet.
    pub fn api(site: Site, login: Login, http: &HttpClient) -> Api {
        let authorization = OnceCell::new();
        Api::new(site.clone(), Self { site, http: http.clone(), login, authorization })
    }

    async fn send_with_retries(&self, request: Request) -> Result<Reply, HostError> {
        for _ in 1..READ_ATTEMPTS {
            let error = match self.send_once(request.clone()).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match error.retry_delay() {
                Some(delay) if delay <= MAX_RETRY_DELAY => tokio::time::sleep(delay).await,
                _ => return Err(error),
            }
        }
        self.send_once(request).await
    }

    /// Sends `request` to wherever the host says that it belongs.
    async fn send_once(&self, mut request: Request) -> Result<Reply, HostError> {
        let login = self.authorization.get_or_try_init(|| self.login.header(&self.site)).await?;
        for _ in 0..=MAX_REDIRECTS {
            let response = self.http.send(request.to_http(login.as_ref())?, LIMITS).await;
            let response = response.map_err(|error| match error {
                HttpError::Timeout { .. } => HostError::Timeout(error.to_string()),
                _ if error.may_have_arrived() => HostError::Dropped(error.to_string()),
                _ => HostError::Unreachable(error.to_string()),
            })?;
            if response.body().truncated {
                return Err(HostError::TooLarge { mebibytes: Some(MAX_MEBIBYTES) });
            }
            match request.receive(response.map(|body| body.bytes), Timestamp::now())? {
                Step::Done(reply) => return Ok(reply),
                Step::Moved(moved) => request = *moved,
            }
        }
        Err(HostError::Redirected("in a loop"))
    }
}

#[async_trait]
impl Runner for Client {
    async fn send(&self, request: Request) -> Result<Reply, HostError> {
        if request.is_write() {
            self.send_once(request).await.map_err(HostError::after_write)
        } else {
            self.send_with_retries(request).await
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("site", &self.site).finish_non_exhaustive()
    }
}
