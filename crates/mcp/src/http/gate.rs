//! What a request has to pass before it reaches a tool.
//!
//! There are no sessions. Each request brings its own token, and is handed to the server of that
//! token's agent, so nothing that one agent sends can act as another.

use std::collections::HashMap;
use std::convert::Infallible;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use hyper::{HeaderMap, Request, StatusCode};
use qarail_context::{Code, Context, ToolError, Toolset};
use qarail_store::StoreError;
use qarail_store::token::{self, Token};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::rate::Rate;
use super::{IO_TIMEOUT, Settings};
use crate::server::Server;

/// Room for the largest artifact, as JSON.
const MAX_BODY: usize = 8 << 20;

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

pub(super) struct Gate {
    tools: Arc<Toolset>,
    context: Context,
    protocol: StreamableHttpServerConfig,
    max_rate: NonZeroU32,
    in_flight: Arc<Semaphore>,
    max_in_flight_per_token: usize,
    /// By token id. Only a valid token gets an entry, so strangers cannot grow it.
    holders: Mutex<HashMap<String, Arc<Holder>>>,
}

/// The server and the limits for the client that holds one token.
struct Holder {
    service: StreamableHttpService<Arc<Server>, NeverSessionManager>,
    rate: Mutex<Rate>,
    in_flight: Arc<Semaphore>,
}

impl Gate {
    pub(super) fn new(
        tools: Toolset,
        context: Context,
        settings: &Settings,
        own_hosts: Vec<String>,
    ) -> Self {
        let mut protocol = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY)
            .with_allowed_origins(&settings.allow_origin)
            .enforce_origin_validation();
        protocol.allowed_hosts.extend(own_hosts);
        protocol.allowed_hosts.extend(settings.allow_host.iter().cloned());
        let in_flight = settings.max_in_flight.get() as usize;
        Self {
            tools: Arc::new(tools),
            context,
            protocol,
            max_rate: settings.max_rate,
            in_flight: Arc::new(Semaphore::new(in_flight)),
            max_in_flight_per_token: in_flight.div_ceil(2),
            holders: Mutex::default(),
        }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let answered = match request.uri().path() {
            "/mcp" | "/mcp/" => self.call(request).await,
            "/health" => self.health().await,
            _ => Err(Refusal::NoRoute),
        };
        answered.unwrap_or_else(Refusal::into_response)
    }

    async fn health(&self) -> Result<Response, Refusal> {
        let store = self.context.store();
        ask_store(async { store.read().await?.current_run().await }).await?;
        Ok(json_response(StatusCode::OK, &json!({"status": "ok"})))
    }

    async fn call(&self, request: Request<Incoming>) -> Result<Response, Refusal> {
        let slot = take_slot(&self.in_flight, Refusal::Busy)?;
        let secret = bearer(request.headers()).ok_or(Refusal::NoToken)?;
        let token = ask_store(token::verify(self.context.store(), secret))
            .await?
            .ok_or(Refusal::NoToken)?;
        let holder = self.holder(&token)?;
        if !holder.rate.lock().unwrap_or_else(PoisonError::into_inner).allows(Instant::now()) {
            return Err(Refusal::TooFast);
        }
        let slots = [slot, take_slot(&holder.in_flight, Refusal::TooFast)?];

        let (head, body) = request.into_parts();
        let response = holder.service.handle(Request::from_parts(head, read(body).await?)).await;
        if response.status() == StatusCode::FORBIDDEN {
            tracing::warn!("refused a Host or an Origin; see `--allow-host` and `--allow-origin`");
        }
        // A call that reports progress is still running when its response begins, so a streamed
        // body keeps the slots until it ends.
        Ok(response.map(|body| {
            let hold_slots = move |frame| {
                let _ = &slots;
                frame
            };
            if body.size_hint().exact().is_some() {
                body
            } else {
                body.map_frame(hold_slots).boxed()
            }
        }))
    }

    fn holder(&self, token: &Token) -> Result<Arc<Holder>, Refusal> {
        let mut holders = self.holders.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(holder) = holders.get(&token.id) {
            return Ok(Arc::clone(holder));
        }
        let context = self.context.for_agent(token.agent.as_str()).map_err(|_| Refusal::NoAgent)?;
        let server = Arc::new(Server::for_context(Arc::clone(&self.tools), context));
        let serve = move || Ok(Arc::clone(&server));
        let holder = Arc::new(Holder {
            service: StreamableHttpService::new(serve, Arc::default(), self.protocol.clone()),
            rate: Mutex::new(Rate::per_second(self.max_rate, Instant::now())),
            in_flight: Arc::new(Semaphore::new(self.max_in_flight_per_token)),
        });
        holders.insert(token.id.clone(), Arc::clone(&holder));
        Ok(holder)
    }
}

/// The cause of a failure is logged and not returned, since the client is not authenticated yet.
async fn ask_store<T>(question: impl Future<Output = Result<T, StoreError>>) -> Result<T, Refusal> {
    match tokio::time::timeout(IO_TIMEOUT, question).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(error)) => tracing::error!("{error}"),
        Err(_) => tracing::error!("the store did not answer within {IO_TIMEOUT:?}"),
    }
    Err(Refusal::StoreDown)
}

fn take_slot(slots: &Arc<Semaphore>, full: Refusal) -> Result<OwnedSemaphorePermit, Refusal> {
    Arc::clone(slots).try_acquire_owned().map_err(|_| full)
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(secret.trim()) } else { None }
}

async fn read(body: Incoming) -> Result<Full<Bytes>, Refusal> {
    if body.size_hint().lower() > MAX_BODY as u64 {
        return Err(Refusal::TooLarge);
    }
    match tokio::time::timeout(IO_TIMEOUT, Limited::new(body, MAX_BODY).collect()).await {
        Ok(Ok(whole)) => Ok(Full::new(whole.to_bytes())),
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(Refusal::TooLarge),
        Ok(Err(_)) | Err(_) => Err(Refusal::Unfinished),
    }
}

enum Refusal {
    NoRoute,
    NoToken,
    NoAgent,
    TooFast,
    Busy,
    TooLarge,
    Unfinished,
    StoreDown,
}

impl Refusal {
    fn into_response(self) -> Response {
        use StatusCode as Status;
        const ASK: &str = "ask the operator for a token from `qarail token new`";
        const WAIT: &str = "wait a second, then try again";
        let (status, code, message, remedy) = match self {
            Self::NoRoute => {
                (Status::NOT_FOUND, Code::NotFound, "nothing is here", "MCP is at `/mcp`")
            }
            Self::NoToken => {
                (Status::UNAUTHORIZED, Code::Denied, "no valid bearer token was sent", ASK)
            }
            Self::NoAgent => (
                Status::UNAUTHORIZED,
                Code::Denied,
                "this server does not know the token's agent",
                "ask the operator to add that agent to the configuration, and to restart the server",
            ),
            Self::TooFast => (
                Status::TOO_MANY_REQUESTS,
                Code::Limit,
                "this token has sent too many requests",
                WAIT,
            ),
            Self::Busy => {
                (Status::SERVICE_UNAVAILABLE, Code::Limit, "too many requests are in flight", WAIT)
            }
            Self::TooLarge => {
                (Status::PAYLOAD_TOO_LARGE, Code::Limit, "the body is over 8 MiB", "send less")
            }
            Self::Unfinished => {
                (Status::REQUEST_TIMEOUT, Code::Timeout, "the body did not arrive", "send it again")
            }
            Self::StoreDown => (
                Status::SERVICE_UNAVAILABLE,
                Code::Unavailable,
                "the store cannot be reached",
                WAIT,
            ),
        };
        let error = ToolError::new(code, message, remedy);
        tracing::info!(
            status = status.as_u16(),
            correlation_id = error.correlation_id(),
            "{message}"
        );
        let mut response = json_response(status, &json!(error));
        if status == Status::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        } else if remedy == WAIT {
            response.headers_mut().insert(RETRY_AFTER, 1.into());
        }
        response
    }
}

fn json_response(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
