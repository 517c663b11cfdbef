//! The responses that the gate itself sends, for requests that do not reach a tool.

use std::convert::Infallible;

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::StatusCode;
use hyper::body::Bytes;
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER, WWW_AUTHENTICATE};
use qarail_context::{Code, ToolError};
use serde_json::{Value, json};

pub(super) type Response = hyper::Response<BoxBody<Bytes, Infallible>>;

#[derive(Clone, Copy)]
pub(super) enum Refusal {
    NoRoute,
    /// The token is absent, unknown or no longer valid.
    NoToken,
    /// The token is valid, but its agent is not in the configuration.
    NoAgent,
    /// One token has passed its own limits.
    TooFast,
    /// The whole server has too many requests in flight.
    Busy,
    TooLarge,
    /// The body broke off, or came too slowly.
    Unfinished,
    StoreDown,
}

impl Refusal {
    pub(super) fn into_response(self) -> Response {
        let status = self.status();
        let error = self.error();
        tracing::info!(
            status = status.as_u16(),
            correlation_id = error.correlation_id(),
            "{error}"
        );

        let mut response = json_response(status, &json!(error));
        let headers = response.headers_mut();
        match self {
            Self::NoToken | Self::NoAgent => {
                headers.insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
            }
            Self::TooFast | Self::Busy | Self::StoreDown => {
                headers.insert(RETRY_AFTER, HeaderValue::from(1));
            }
            Self::NoRoute | Self::TooLarge | Self::Unfinished => {}
        }
        response
    }

    fn status(self) -> StatusCode {
        match self {
            Self::NoRoute => StatusCode::NOT_FOUND,
            Self::NoToken | Self::NoAgent => StatusCode::UNAUTHORIZED,
            Self::TooFast => StatusCode::TOO_MANY_REQUESTS,
            Self::Busy | Self::StoreDown => StatusCode::SERVICE_UNAVAILABLE,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::Unfinished => StatusCode::REQUEST_TIMEOUT,
        }
    }

    fn error(self) -> ToolError {
        const WAIT: &str = "wait a second, then try again";
        match self {
            Self::NoRoute => ToolError::new(Code::NotFound, "nothing is here", "MCP is at `/mcp`"),
            Self::NoToken => ToolError::new(
                Code::Denied,
                "no valid bearer token was sent",
                "ask the operator for a token from `qarail token new`",
            ),
            Self::NoAgent => ToolError::new(
                Code::Denied,
                "this server does not know the token's agent",
                "ask the operator to add that agent to the configuration, and to restart the server",
            ),
            Self::TooFast => {
                ToolError::new(Code::Limit, "this token has sent too many requests", WAIT)
            }
            Self::Busy => ToolError::new(Code::Limit, "too many requests are in flight", WAIT),
            Self::TooLarge => ToolError::new(Code::Limit, "the body is over 8 MiB", "send less"),
            Self::Unfinished => {
                ToolError::new(Code::Timeout, "the body did not arrive", "send it again")
            }
            Self::StoreDown => {
                ToolError::new(Code::Unavailable, "the store cannot be reached", WAIT)
            }
        }
    }
}

pub(super) fn json_response(status: StatusCode, body: &Value) -> Response {
    let mut response = Response::new(Full::from(body.to_string()).boxed());
    *response.status_mut() = status;
    response.headers_mut().insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
