//! Reading a tracker's response as a reply or as an error.

use std::time::Duration;

use jiff::Timestamp;
use qarail_fault::first_chars;
use qarail_forge::visible;
use serde_json::Value;

use super::HostedError;
use super::error::Result;
use crate::text::one_line;

type Response = http::Response<Vec<u8>>;

/// How long to wait at a rate limit if the tracker does not say.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
const MAX_REASONS_CHARS: usize = 1000;

/// A tracker's reply to a request that succeeded.
#[derive(Debug)]
pub struct Reply {
    pub(super) json: Value,
    /// The address of the next page, from the `Link` header.
    pub(super) next: Option<String>,
}

impl Reply {
    pub(super) fn read(
        response: &Response,
        now: Timestamp,
        login_remedy: &'static str,
    ) -> Result<Self> {
        if is_token_refused(response) {
            return Err(HostedError::Unauthorized { remedy: login_remedy });
        }
        if !response.status().is_success() {
            return Err(failure(response, now));
        }
        let json = match response.body().as_slice() {
            [] => Value::Null,
            body => serde_json::from_slice(body)
                .map_err(|_| HostedError::Unreadable("it is not JSON"))?,
        };
        Ok(Self { json, next: next_page(response).map(str::to_owned) })
    }
}

fn is_token_refused(response: &Response) -> bool {
    // Jira answers an expired token as it would an anonymous user, and says so only in this header.
    let reason = header(response, "x-seraph-loginreason").unwrap_or_default();
    let is_anonymous = reason.contains("FAILED") || reason.contains("AUTHENTICATION_DENIED");
    // With 201 something was made all the same, and the caller has to hear of it.
    response.status() == 401 || (is_anonymous && response.status() != 201)
}

fn next_page(response: &Response) -> Option<&str> {
    for link in header(response, "link")?.split('<') {
        if let Some((address, relation)) = link.split_once('>')
            && relation.contains(r#"rel="next""#)
        {
            return Some(address);
        }
    }
    None
}

fn failure(response: &Response, now: Timestamp) -> HostedError {
    let said = reasons(&serde_json::from_slice(response.body()).unwrap_or_default());
    let wait = requested_wait(response, now);
    match response.status().as_u16() {
        300..=399 => HostedError::Moved,
        403 if wait.is_none() && !said.contains("rate limit") => HostedError::Forbidden(said),
        403 | 429 => HostedError::RateLimited { wait: wait.unwrap_or(DEFAULT_WAIT) },
        404 | 410 => HostedError::NotFound(said),
        409 => HostedError::Conflict(said),
        status @ (408 | 499..) => HostedError::Down { status, said, wait },
        _ => HostedError::Refused(said),
    }
}

fn requested_wait(response: &Response, now: Timestamp) -> Option<Duration> {
    let number = |name| header(response, name)?.trim().parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if number("x-ratelimit-remaining") != Some(0) {
        return None;
    }
    let reset = number("x-ratelimit-reset")?;
    Some(Duration::from_secs(reset.saturating_sub(now.as_second().unsigned_abs())))
}

fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

/// The reasons in an error's body, in either tracker's form, as one short line.
fn reasons(body: &Value) -> String {
    let mut reasons = Vec::new();
    if let Some(message) = body["message"].as_str() {
        reasons.push(message.to_owned());
    }
    for message in items(&body["errorMessages"]).iter().filter_map(Value::as_str) {
        reasons.push(message.to_owned());
    }
    // Jira's `errors` is an object by field, and GitHub's is a list.
    if let Some(by_field) = body["errors"].as_object() {
        for (field, reason) in by_field {
            reasons.push(format!("`{field}`: {}", text(reason)));
        }
    }
    for error in items(&body["errors"]) {
        reasons.push(match error["message"].as_str() {
            Some(message) => message.to_owned(),
            None => format!("`{}` is {}", text(&error["field"]), text(&error["code"])),
        });
    }
    if reasons.is_empty() {
        return "it gave no reason".to_owned();
    }
    let line = one_line(&visible(&reasons.join("; ")));
    first_chars(&line, MAX_REASONS_CHARS).to_owned()
}

/// A string that may be absent or null.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A list that may be absent or null.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn time(value: &Value) -> Timestamp {
    text(value).parse().unwrap_or_default()
}
