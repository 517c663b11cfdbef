//! Sending one HTTP request, with a deadline and a bound on the reply.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use http::{Request, Response};
use qarail_fault::{Code, Fault};

use crate::Captured;

/// How long one exchange may take, and how much of its reply is read.
#[derive(Debug, Clone, Copy)]
pub struct Limits {
    deadline: Duration,
    max_body: usize,
}

impl Limits {
    /// `deadline` covers the whole exchange; a body is cut off after `max_body` bytes.
    pub const fn new(deadline: Duration, max_body: usize) -> Self {
        Self { deadline, max_body }
    }
}

/// Sends requests that pure code has built.
///
/// It follows no redirect and repeats nothing: only the caller knows where a credential may go and
/// whether a write is safe to send twice. Loopback addresses never go through a proxy. Clones
/// share their connections.
#[derive(Debug, Clone, Default)]
pub struct HttpClient {
    // Each is built on first use, since loading the trust store takes longer than starting a server.
    local: Arc<OnceLock<reqwest::Client>>,
    remote: Arc<OnceLock<reqwest::Client>>,
}

impl HttpClient {
    /// Sends `request`. Any status is a response, not an error.
    pub async fn send(
        &self,
        request: Request<Vec<u8>>,
        limits: Limits,
    ) -> Result<Response<Captured>, HttpError> {
        let uri = request.uri();
        let host = uri.host().unwrap_or_default();
        // The origin alone, since a path or a query may hold a credential.
        let origin = match uri.port() {
            Some(port) => format!("{host}:{port}"),
            None => host.to_owned(),
        };
        let is_local = uri.scheme_str() == Some("http") && is_loopback(host);

        let exchange = async {
            let mut reply = self.client(is_local)?.execute(request.try_into()?).await?;
            let mut response = Response::new(Captured::default());
            *response.status_mut() = reply.status();
            *response.headers_mut() = reply.headers().clone();
            while !response.body().truncated
                && let Some(chunk) = reply.chunk().await?
            {
                response.body_mut().push(&chunk, limits.max_body);
            }
            reqwest::Result::Ok(response)
        };
        match tokio::time::timeout(limits.deadline, exchange).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(error)) if error.is_connect() || error.is_builder() => {
                Err(HttpError::Unreachable { origin, cause: root_cause(&error.without_url()) })
            }
            Ok(Err(error)) => {
                Err(HttpError::Dropped { origin, cause: root_cause(&error.without_url()) })
            }
            Err(_) => Err(HttpError::Timeout { origin, after: limits.deadline }),
        }
    }

    fn client(&self, is_local: bool) -> reqwest::Result<&reqwest::Client> {
        let slot = if is_local { &self.local } else { &self.remote };
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("qarail/", env!("CARGO_PKG_VERSION")))
            .redirect(reqwest::redirect::Policy::none())
            .connect_timeout(Duration::from_secs(10))
            // A kept connection may have died with a restarted server, and a write sent on it
            // would have an unknown outcome.
            .pool_max_idle_per_host(0);
        if is_local {
            builder = builder.no_proxy().tls_certs_only([]);
        }
        let client = builder.build()?;
        Ok(slot.get_or_init(|| client))
    }
}

/// Whether `host`, as a URL spells it, is this machine.
fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse::<std::net::IpAddr>();
    host.eq_ignore_ascii_case("localhost") || address.is_ok_and(|address| address.is_loopback())
}

fn root_cause(error: &dyn Error) -> String {
    match error.source() {
        Some(source) => root_cause(source),
        None => error.to_string(),
    }
}

/// A request that got no whole response.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
pub enum HttpError {
    #[error("could not reach `{origin}`: {cause}")]
    Unreachable { origin: String, cause: String },
    #[error("the connection to `{origin}` broke: {cause}")]
    Dropped { origin: String, cause: String },
    #[error("`{origin}` did not answer within {after:.0?}")]
    Timeout { origin: String, after: Duration },
}

impl HttpError {
    /// Whether the server may have received the request, and acted on it.
    pub fn may_have_arrived(&self) -> bool {
        !matches!(self, Self::Unreachable { .. })
    }
}

impl Fault for HttpError {
    fn code(&self) -> Code {
        match self {
            Self::Unreachable { .. } | Self::Dropped { .. } => Code::Unavailable,
            Self::Timeout { .. } => Code::Timeout,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::Timeout { .. } => {
                "see why it is slow, or raise the call's `timeout_s` if it has one"
            }
            _ => "check that the server is running at that address, then try again",
        }
        .to_owned()
    }
}
