//! Which redirects are followed.

use super::Request;
use super::reply::{Response, header};
use super::request::Purpose;
use crate::HostError;
use crate::error::Result;

/// The request to send in place of one that was redirected.
///
/// A renamed repository is followed within its API, by writes too. Only a download may lead
/// elsewhere, and it goes there without the token.
pub(super) fn follow(request: &Request, response: &Response) -> Result<Request> {
    let location = header(response.headers(), "location");
    let Some(mut url) = location.and_then(|location| request.url.join(location).ok()) else {
        return Err(HostError::Redirected("to no address"));
    };
    if request.purpose == Purpose::Download {
        if url.scheme() != "https" && url.scheme() != request.url.scheme() {
            return Err(HostError::Redirected("to plain HTTP"));
        }
    } else {
        let api = &request.site.api;
        if url.origin() != api.origin() || !url.path().starts_with(api.path()) {
            return Err(HostError::Redirected("away from the API"));
        }
        if !matches!(response.status().as_u16(), 301 | 307 | 308) {
            return Err(HostError::Redirected("to a page, such as one to log in"));
        }
        // Without its filters, a list would be taken for the answer to another question.
        if url.query().is_none() {
            url.set_query(request.url.query());
        }
    }
    let mut moved = request.clone();
    moved.url = url;
    moved.was_moved = true;
    Ok(moved)
}
