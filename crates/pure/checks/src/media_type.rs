//! Media types, and which of those that are allowed a response has.

use crate::Content;

/// Whether a body of this media type is JSON.
pub fn is_json(media_type: &str) -> bool {
    let media_type = without_parameters(media_type);
    media_type.ends_with("/json") || media_type.ends_with("+json")
}

/// A media type in lower case and without its parameters.
pub(crate) fn without_parameters(media_type: &str) -> String {
    media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase()
}

/// A media type in lower case, with each of its parameters except `charset`.
pub(crate) fn normalised(media_type: &str) -> String {
    let mut parts = vec![without_parameters(media_type)];
    parts.extend(parameters(media_type));
    parts.join(";")
}

fn parameters(media_type: &str) -> Vec<String> {
    let plain = media_type.to_ascii_lowercase().replace([' ', '"'], "");
    let is_kept = |part: &&str| !part.is_empty() && !part.starts_with("charset=");
    plain.split(';').skip(1).filter(is_kept).map(str::to_owned).collect()
}

/// Those of `allowed` that a `Content-Type` header matches most exactly. There are several if they
/// differ only by a parameter that the header does not have.
pub(crate) fn best_matches<'a>(allowed: &'a [Content], header: &str) -> Vec<&'a Content> {
    let closeness = |content: &Content| closeness(&content.media_type, header);
    let Some(best) = allowed.iter().filter_map(closeness).max() else { return Vec::new() };
    allowed.iter().filter(|content| closeness(content) == Some(best)).collect()
}

/// How exactly a declared type names an actual one. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Closeness {
    /// How much of the declared type is no wildcard.
    exact_length: usize,
    shared_parameters: usize,
    lacks_no_parameter: bool,
}

fn closeness(declared: &str, actual: &str) -> Option<Closeness> {
    let range = without_parameters(declared);
    let media_type = without_parameters(actual);
    let is_match = match range.split_once('*') {
        Some(("", _)) => true,
        Some((before, after)) => media_type.starts_with(before) && media_type.ends_with(after),
        None => range == media_type,
    };
    if !is_match {
        return None;
    }
    let wanted = parameters(declared);
    let given = parameters(actual);
    let shared_parameters = wanted.iter().filter(|parameter| given.contains(parameter)).count();
    Some(Closeness {
        exact_length: range.replace('*', "").len(),
        shared_parameters,
        lacks_no_parameter: shared_parameters == wanted.len(),
    })
}
