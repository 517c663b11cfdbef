//! Reading a response that is no success, in any vendor's form.

use std::time::Duration;

use jiff::Timestamp;
use qarail_fault::first_chars;
use qarail_forge::visible;
use qarail_tracker::one_line;
use serde_json::Value;

use super::reply::{Response, header};
use super::{Request, items, text};
use crate::HostError;

/// How long to wait at a rate limit if the host does not say.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
const MAX_REASONS_CHARS: usize = 1000;
const MAX_BODY_BYTES: usize = 1 << 20;

/// The error, if the host did not take the token.
pub(super) fn of_token(request: &Request, response: &Response) -> Option<HostError> {
    // Jira answers an expired token as it would an anonymous user, and says so only in this header.
    let reason = header(response.headers(), "x-seraph-loginreason").unwrap_or_default();
    let is_anonymous = reason.contains("FAILED") || reason.contains("AUTHENTICATION_DENIED");
    // With 201 something was made all the same, and the caller has to hear of it.
    if response.status() != 401 && (!is_anonymous || response.status() == 201) {
        return None;
    }
    let said = reasons(response);
    // Atlassian's gateway answers 401 to a good token that lacks a scope.
    if said.contains("scope does not match") {
        return Some(HostError::Forbidden(said));
    }
    Some(HostError::Unauthorized { said, remedy: request.site.vendor.login_remedy })
}

pub(super) fn read(request: &Request, response: &Response, now: Timestamp) -> HostError {
    let said = reasons(response);
    let wait = requested_wait(response, now);
    match response.status().as_u16() {
        403 if wait.is_none() && !said.contains("rate limit") => HostError::Forbidden(said),
        403 | 429 => HostError::RateLimited { wait: wait.unwrap_or(DEFAULT_WAIT) },
        404 => HostError::NotFound(request.url.path().to_owned()),
        405 | 423 => HostError::NotAllowed(said),
        406 => HostError::TooLarge { mebibytes: None },
        409 => HostError::Conflict(said),
        410 => HostError::Gone(said),
        status @ (408 | 499..) => HostError::Down { status, said, wait },
        _ => HostError::Refused(said),
    }
}

fn requested_wait(response: &Response, now: Timestamp) -> Option<Duration> {
    let number = |name: &str| header(response.headers(), name)?.trim().parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    for prefix in ["x-ratelimit", "ratelimit"] {
        if number(&format!("{prefix}-remaining")) == Some(0) {
            let reset = number(&format!("{prefix}-reset"))?;
            return Some(Duration::from_secs(reset.saturating_sub(now.as_second().unsigned_abs())));
        }
    }
    None
}

/// The reasons in an error's body, as one short line. A page of HTML gives none, nor does a huge body.
fn reasons(response: &Response) -> String {
    let start = response.body().get(..MAX_BODY_BYTES).unwrap_or(response.body());
    let body: Value = serde_json::from_slice(start).unwrap_or_default();
    let mut reasons = Vec::new();
    for key in ["message", "error", "error_description", "errorMessages", "errors"] {
        match &body[key] {
            Value::Object(by_field) => {
                for (field, reason) in by_field {
                    reasons.push(format!("`{field}`: {}", sentences(reason).join(", ")));
                }
            }
            reason => reasons.extend(sentences(reason)),
        }
    }
    if reasons.is_empty() {
        return "it gave no reason".to_owned();
    }
    short_line(&reasons.join("; "))
}

/// The sentence that `reason` is, or one for each of its items.
fn sentences(reason: &Value) -> Vec<String> {
    let mut sentences = Vec::from_iter(reason.as_str().map(str::to_owned));
    for item in items(reason) {
        sentences.push(match item.as_str().or(item["message"].as_str()) {
            Some(sentence) => sentence.to_owned(),
            None => format!("`{}` is {}", text(&item["field"]), text(&item["code"])),
        });
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

pub(super) fn short_line(said: &str) -> String {
    first_chars(&one_line(&visible(said)), MAX_REASONS_CHARS).to_owned()
}
