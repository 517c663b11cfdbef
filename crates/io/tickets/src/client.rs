//! The one runner for every hosted tracker: credentials, deadlines and rate limits.

use std::fmt;
use std::time::Duration;

use http::HeaderValue;
use http::header::AUTHORIZATION;
use qarail_config::Variables;
use qarail_exec::{HttpClient, HttpError, Limits};
use qarail_store::now;
use qarail_tracker::hosted::{Hosted, HostedError, Reply, Request, Runner};
use tokio::sync::OnceCell;

use crate::github_token;

const LIMITS: Limits = Limits::new(Duration::from_secs(20), 32 << 20);
const READ_ATTEMPTS: u32 = 3;
/// A longer wait is left to the caller, whose own deadline it would use up.
const MAX_RETRY_DELAY: Duration = Duration::from_secs(10);

/// Where the credential comes from.
pub(crate) enum Login {
    Basic(String),
    GitHub { variables: Variables, host: String },
}

pub(crate) struct Client<'a> {
    pub(crate) hosted: Hosted,
    http: &'a HttpClient,
    login: Login,
    /// Set once the credential has been found and checked.
    authorization: OnceCell<HeaderValue>,
}

impl<'a> Client<'a> {
    pub(crate) fn new(hosted: Hosted, login: Login, http: &'a HttpClient) -> Self {
        Self { hosted, http, login, authorization: OnceCell::new() }
    }

    async fn log_in(&self) -> Result<HeaderValue, HostedError> {
        let credential = match &self.login {
            Login::Basic(encoded) => format!("Basic {encoded}"),
            Login::GitHub { variables, host } => {
                let token = github_token(variables, host).await.ok_or(HostedError::NoToken)?;
                format!("Bearer {token}")
            }
        };
        let mut header = HeaderValue::try_from(credential).map_err(|_| HostedError::NoToken)?;
        header.set_sensitive(true);
        if let Some(check) = self.hosted.login_check() {
            self.send_with_retries(&check, &header).await?;
        }
        Ok(header)
    }

    async fn send_with_retries(
        &self,
        request: &Request,
        login: &HeaderValue,
    ) -> Result<Reply, HostedError> {
        for _ in 1..READ_ATTEMPTS {
            let error = match self.send_once(request, login).await {
                Ok(reply) => return Ok(reply),
                Err(error) => error,
            };
            match error.retry_delay() {
                Some(delay) if delay <= MAX_RETRY_DELAY => tokio::time::sleep(delay).await,
                _ => return Err(error),
            }
        }
        self.send_once(request, login).await
    }

    async fn send_once(
        &self,
        request: &Request,
        login: &HeaderValue,
    ) -> Result<Reply, HostedError> {
        let mut request = request.to_http()?;
        request.headers_mut().insert(AUTHORIZATION, login.clone());
        let response = self.http.send(request, LIMITS).await.map_err(|error| match error {
            HttpError::Timeout { .. } => HostedError::Timeout(error.to_string()),
            _ if error.may_have_arrived() => HostedError::Dropped(error.to_string()),
            _ => HostedError::Unreachable(error.to_string()),
        })?;
        if response.body().truncated {
            return Err(HostedError::Unreadable("it is larger than 32 MiB"));
        }
        self.hosted.read(&response.map(|body| body.bytes), now())
    }
}

impl Runner for Client<'_> {
    async fn send(&self, request: Request) -> Result<Reply, HostedError> {
        let login = self.authorization.get_or_try_init(|| self.log_in()).await?;
        if request.is_write() {
            self.send_once(&request, login).await.map_err(HostedError::after_write)
        } else {
            self.send_with_retries(&request, login).await
        }
    }
}

impl fmt::Debug for Client<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("hosted", &self.hosted).finish_non_exhaustive()
    }
}
