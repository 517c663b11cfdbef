use http::Response;
use serde_json::Value;
use url::Url;

use crate::ForgeError;

/// Tells apart the failures that share a status. GitHub does so only in words.
pub(super) fn read(url: &Url, response: &Response<&[u8]>) -> ForgeError {
    let said = said(response.body());
    let mentions = |words| said.to_lowercase().contains(words);
    let number = |name| response.headers().get(name)?.to_str().ok()?.trim().parse::<i64>().ok();
    let is_spent = number("x-ratelimit-remaining") == Some(0);
    let is_limited = is_spent || number("retry-after").is_some() || mentions("rate limit");

    match response.status().as_u16() {
        401 => ForgeError::Unauthorized(said),
        403 if !is_limited => ForgeError::Forbidden(said),
        403 | 429 => {
            let reset = number("x-ratelimit-reset").filter(|_| is_spent);
            let reset = reset.and_then(|at| jiff::Timestamp::from_second(at).ok());
            let until = match (number("retry-after"), reset) {
                (None, Some(reset)) => format!("until {reset}"),
                (seconds, _) => format!("{} seconds", seconds.unwrap_or(60)),
            };
            ForgeError::RateLimited { until }
        }
        404 => ForgeError::NotFound(url.path().to_owned()),
        406 => ForgeError::TooLarge,
        422 if mentions("pull request already exists") => ForgeError::AlreadyOpen,
        422 if mentions("draft pull requests are not supported") => ForgeError::NoDrafts,
        status @ 500.. => ForgeError::Down { status, said },
        status => ForgeError::Refused { status, said },
    }
}

fn said(body: &[u8]) -> String {
    let reply: Value = serde_json::from_slice(body).unwrap_or_default();
    let Some(message) = reply["message"].as_str() else { return "no reason given".to_owned() };
    let details = reply["errors"].as_array().into_iter().flatten().map(|error| {
        match (error["message"].as_str().or(error.as_str()), &error["field"], &error["code"]) {
            (Some(message), ..) => message.to_owned(),
            (None, Value::String(field), Value::String(code)) => format!("`{field}` is {code}"),
            _ => error.to_string(),
        }
    });
    let parts: Vec<_> = std::iter::once(message.to_owned()).chain(details).collect();
    parts.join(": ").chars().take(500).collect()
}
