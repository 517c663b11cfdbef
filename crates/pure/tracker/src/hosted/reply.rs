//! Replies: what a status, its headers and its body come to.

use std::time::Duration;

use http::Response;
use jiff::Timestamp;
use qarail_forge::visible;
use serde_json::Value;

use super::HostedError;
use super::error::Result;
use crate::text::{head, joined};

/// A reply of success.
#[derive(Debug)]
pub struct Reply {
    pub(super) json: Value,
    /// The address of the next page, from the `Link` header.
    pub(super) next: Option<String>,
}

impl Reply {
    /// `login` is the remedy for a token that is refused.
    pub(super) fn read(
        response: &Response<Vec<u8>>,
        now: Timestamp,
        login: &'static str,
    ) -> Result<Self> {
        let header = |name| response.headers().get(name)?.to_str().ok();
        let status = response.status().as_u16();
        let json = match response.body().as_slice() {
            [] => Ok(Value::Null),
            body => serde_json::from_slice(body),
        };
        // Jira answers an expired token as it would an anonymous user, and says so only here.
        let reason = header("x-seraph-loginreason").unwrap_or_default();
        let is_anonymous = reason.contains("FAILED") || reason.contains("AUTHENTICATION_DENIED");
        if status == 401 || (is_anonymous && status != 201) {
            return Err(HostedError::Unauthorized { remedy: login });
        }
        if response.status().is_success() {
            let links = header("link").unwrap_or_default().split('<');
            let next = (links.filter_map(|link| link.split_once('>')))
                .find(|(_, relation)| relation.contains(r#"rel="next""#));
            let json = json.map_err(|_| HostedError::Unreadable("it is not JSON"))?;
            return Ok(Self { json, next: next.map(|(address, _)| address.to_owned()) });
        }

        let said = said(&json.unwrap_or_default());
        let number = |name| header(name)?.trim().parse::<u64>().ok();
        let reset =
            number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0));
        let until_reset = reset.map(|at| at.saturating_sub(now.as_second().unsigned_abs()));
        let wait = number("retry-after").or(until_reset).map(Duration::from_secs);
        Err(match status {
            300..=399 => HostedError::Moved,
            403 if wait.is_none() && !said.contains("rate limit") => HostedError::Forbidden(said),
            403 | 429 => HostedError::RateLimited { wait: wait.unwrap_or(Duration::from_secs(60)) },
            404 | 410 => HostedError::NotFound(said),
            409 => HostedError::Conflict(said),
            408 | 499.. => HostedError::Down { status, said, wait },
            _ => HostedError::Refused(said),
        })
    }
}

/// The reasons in an error's body, in either tracker's form, as one short line.
fn said(body: &Value) -> String {
    let overall = [&body["message"]].into_iter().chain(items(&body["errorMessages"]));
    let by_field = body["errors"].as_object().into_iter().flatten();
    let listed = items(&body["errors"]).iter().map(|error| match error["message"].as_str() {
        Some(message) => message.to_owned(),
        None => format!("`{}` is {}", text(&error["field"]), text(&error["code"])),
    });
    let reasons: Vec<_> = (overall.filter_map(Value::as_str).map(str::to_owned))
        .chain(by_field.map(|(field, why)| format!("`{field}`: {}", text(why))))
        .chain(listed)
        .collect();
    if reasons.is_empty() {
        return "it gave no reason".to_owned();
    }
    head(&joined(&visible(&reasons.join("; ")), " "), 1000).to_owned()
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
