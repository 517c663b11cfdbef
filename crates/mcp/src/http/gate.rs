//! What a request has to pass before it reaches a tool.
//!
//! There are no sessions. Each request brings its own token, and is handed to the server of that
//! token's agent, so nothing that one agent sends can act as another.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{AUTHORIZATION, CONNECTION, EXPECT, HeaderValue};
use hyper::http::request::Parts;
use hyper::{HeaderMap, Request, StatusCode};
use qarail_context::{Context, Service};
use qarail_store::StoreError;
use qarail_store::token::{Token, Verifier};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::json;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::rate::Rate;
use super::response::{Refusal, Response, json_response};
use super::{IO_TIMEOUT, Settings};
use crate::server::Server;

/// Room for the largest artifact, as JSON.
const MAX_BODY_BYTES: usize = 8 << 20;

pub(super) struct Gate {
    service: Arc<dyn Service>,
    context: Context,
    tokens: Verifier,
    protocol: StreamableHttpServerConfig,
    max_rate: NonZeroU32,
    in_flight: Arc<Semaphore>,
    max_in_flight_per_token: usize,
    /// By token id. Only a valid token gets an entry, so strangers cannot grow it.
    clients: Mutex<HashMap<String, Arc<Client>>>,
}

/// The server and the limits for the client that holds one token.
struct Client {
    transport: StreamableHttpService<Server, NeverSessionManager>,
    rate: Mutex<Rate>,
    in_flight: Arc<Semaphore>,
}

impl Gate {
    pub(super) fn new(
        service: Arc<dyn Service>,
        context: Context,
        settings: &Settings,
        own_hosts: Vec<String>,
    ) -> Self {
        let mut protocol = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_allowed_origins(&settings.allow_origin)
            .enforce_origin_validation();
        protocol.allowed_hosts.extend(own_hosts);
        protocol.allowed_hosts.extend(settings.allow_host.iter().cloned());
        let in_flight = settings.max_in_flight.get() as usize;
        Self {
            service,
            context,
            tokens: Verifier::default(),
            protocol,
            max_rate: settings.max_rate,
            in_flight: Arc::new(Semaphore::new(in_flight)),
            max_in_flight_per_token: in_flight.div_ceil(2),
            clients: Mutex::default(),
        }
    }

    pub(super) async fn answer(&self, request: Request<Incoming>) -> Response {
        let (head, mut body) = request.into_parts();
        let waits_to_send = head.headers.contains_key(EXPECT);
        let answered = match head.uri.path() {
            "/mcp" | "/mcp/" => self.call(head, &mut body).await,
            "/health" => self.health().await,
            _ => Err(Refusal::NoRoute),
        };
        let refusal = match answered {
            Ok(response) => return response,
            Err(refusal) => refusal,
        };
        // A client that is still sending would get a broken pipe in place of the refusal.
        let is_sending =
            !waits_to_send && !matches!(refusal, Refusal::TooLarge | Refusal::Unfinished);
        let mut response = refusal.into_response();
        if !(is_sending && discard(body).await) {
            response.headers_mut().insert(CONNECTION, HeaderValue::from_static("close"));
        }
        response
    }

    async fn health(&self) -> Result<Response, Refusal> {
        let store = self.context.store();
        ask_store(async { store.read().await?.current_run().await }).await?;
        Ok(json_response(StatusCode::OK, &json!({"status": "ok"})))
    }

    async fn call(&self, head: Parts, body: &mut Incoming) -> Result<Response, Refusal> {
        let server_slot = take_slot(&self.in_flight, Refusal::Busy)?;
        let secret = bearer(&head.headers).ok_or(Refusal::NoToken)?;
        let Some(token) = ask_store(self.tokens.verify(self.context.store(), secret)).await? else {
            return Err(Refusal::NoToken);
        };
        let client = self.client(&token)?;
        if !client.rate.lock().unwrap_or_else(PoisonError::into_inner).allows(Instant::now()) {
            return Err(Refusal::TooFast);
        }
        let client_slot = take_slot(&client.in_flight, Refusal::TooFast)?;

        let request = Request::from_parts(head, read_body(body).await?);
        let response = client.transport.handle(request).await;
        if response.status() == StatusCode::FORBIDDEN {
            tracing::warn!("refused a Host or an Origin; see `--allow-host` and `--allow-origin`");
        }
        Ok(hold_while_streaming(response, [server_slot, client_slot]))
    }

    fn client(&self, token: &Token) -> Result<Arc<Client>, Refusal> {
        let mut clients = self.clients.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(client) = clients.get(&token.id) {
            return Ok(Arc::clone(client));
        }
        let context = self.context.for_agent(token.agent.as_str()).map_err(|_| Refusal::NoAgent)?;
        let server = Server::for_context(Arc::clone(&self.service), context);
        let make_server = move || Ok(server.clone());
        let client = Arc::new(Client {
            transport: StreamableHttpService::new(
                make_server,
                Arc::default(),
                self.protocol.clone(),
            ),
            rate: Mutex::new(Rate::per_second(self.max_rate, Instant::now())),
            in_flight: Arc::new(Semaphore::new(self.max_in_flight_per_token)),
        });
        clients.insert(token.id.clone(), Arc::clone(&client));
        Ok(client)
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

fn take_slot(slots: &Arc<Semaphore>, when_full: Refusal) -> Result<OwnedSemaphorePermit, Refusal> {
    Arc::clone(slots).try_acquire_owned().map_err(|_| when_full)
}

/// A call that reports progress is still running when its response begins, so a streamed body keeps
/// the `slots` until it ends.
fn hold_while_streaming(response: Response, slots: [OwnedSemaphorePermit; 2]) -> Response {
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    let own_slots = move |frame| {
        // Naming the slots moves them into this closure, which is dropped with the body.
        let _ = &slots;
        frame
    };
    response.map(|body| body.map_frame(own_slots).boxed())
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, secret) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") { Some(secret.trim()) } else { None }
}

/// Reads `body` and keeps none of it. Returns whether its end was reached.
async fn discard(body: Incoming) -> bool {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return false;
    }
    let mut body = Limited::new(body, MAX_BODY_BYTES);
    let reaches_end = async {
        while let Some(frame) = body.frame().await {
            if frame.is_err() {
                return false;
            }
        }
        true
    };
    tokio::time::timeout(IO_TIMEOUT, reaches_end).await.unwrap_or(false)
}

async fn read_body(body: &mut Incoming) -> Result<Full<Bytes>, Refusal> {
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(Refusal::TooLarge);
    }
    match tokio::time::timeout(IO_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(whole)) => {
            let mut json = Vec::from(whole.to_bytes());
            crate::surrogates::mend(&mut json);
            Ok(Full::new(json.into()))
        }
        Ok(Err(cause)) if cause.is::<LengthLimitError>() => Err(Refusal::TooLarge),
        Ok(Err(_)) | Err(_) => Err(Refusal::Unfinished),
    }
}
