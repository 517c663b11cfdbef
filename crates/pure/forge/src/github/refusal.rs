//! Reading GitHub's error replies.

use http::Response;
use jiff::Timestamp;
use qarail_fault::first_chars;
use serde_json::Value;
use url::Url;

use crate::ForgeError;

/// How long to wait at a rate limit if GitHub does not say.
const DEFAULT_WAIT_S: i64 = 60;
const MAX_REASONS_CHARS: usize = 500;

/// Reads a response that is not a success. Several failures share a status, and GitHub tells them
/// apart only in words.
pub(super) fn read(url: &Url, response: &Response<&[u8]>) -> ForgeError {
    let said = reasons(response.body());
    let mentions = |words| said.to_lowercase().contains(words);
    let is_rate_limited = is_quota_spent(response)
        || number_in(response, "retry-after").is_some()
        || mentions("rate limit");

    match response.status().as_u16() {
        401 => ForgeError::Unauthorized(said),
        403 if !is_rate_limited => ForgeError::Forbidden(said),
        403 | 429 => ForgeError::RateLimited { until: how_long_to_wait(response) },
        404 => ForgeError::NotFound(url.path().to_owned()),
        406 => ForgeError::TooLarge,
        422 if mentions("pull request already exists") => ForgeError::AlreadyOpen,
        422 if mentions("draft pull requests are not supported") => ForgeError::NoDrafts,
        status @ 500.. => ForgeError::Down { status, said },
        status => ForgeError::Refused { status, said },
    }
}

/// Words that follow "wait".
fn how_long_to_wait(response: &Response<&[u8]>) -> String {
    if let Some(seconds) = number_in(response, "retry-after") {
        return format!("{seconds} seconds");
    }
    if is_quota_spent(response)
        && let Some(second) = number_in(response, "x-ratelimit-reset")
        && let Ok(reset) = Timestamp::from_second(second)
    {
        return format!("until {reset}");
    }
    format!("{DEFAULT_WAIT_S} seconds")
}

fn is_quota_spent(response: &Response<&[u8]>) -> bool {
    number_in(response, "x-ratelimit-remaining") == Some(0)
}

fn number_in(response: &Response<&[u8]>, header: &str) -> Option<i64> {
    response.headers().get(header)?.to_str().ok()?.trim().parse().ok()
}

/// The message in an error's body, followed by its details.
fn reasons(body: &[u8]) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let Some(message) = reply["message"].as_str() else { return "no reason given".to_owned() };
    let mut parts = vec![message.to_owned()];
    if let Some(errors) = reply["errors"].as_array() {
        parts.extend(errors.iter().map(detail));
    }
    first_chars(&parts.join(": "), MAX_REASONS_CHARS).to_owned()
}

fn detail(error: &Value) -> String {
    if let Some(message) = error["message"].as_str().or(error.as_str()) {
        return message.to_owned();
    }
    match (error["field"].as_str(), error["code"].as_str()) {
        (Some(field), Some(code)) => format!("`{field}` is {code}"),
        _ => error.to_string(),
    }
}
