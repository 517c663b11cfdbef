//! From an endpoint, as people write one, to its operation.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::EvidenceError;
use crate::model::{Operation, Spec};

/// The method, in upper case, and the path of `GET /orders` or `/orders`.
pub fn split_endpoint(endpoint: &str) -> Result<(Option<String>, &str), EvidenceError> {
    const MAX_LENGTH: usize = 2_000;
    let (method, path) = match endpoint.trim().split_once(char::is_whitespace) {
        Some((method, path)) if !method.starts_with('/') => (Some(method), path.trim_start()),
        _ => (None, endpoint.trim()),
    };
    let is_method = method.is_none_or(|word| word.bytes().all(|b| b.is_ascii_alphabetic()));
    if !is_method || !path.starts_with('/') || endpoint.len() > MAX_LENGTH {
        return Err(EvidenceError::NotAnEndpoint(endpoint.escape_debug().take(200).collect()));
    }
    Ok((method.map(str::to_ascii_uppercase), path))
}

/// The operation that `endpoint` names, and the values that it puts in the path's placeholders.
///
/// With no method in either argument, it is the path's GET, or its only operation.
pub fn locate<'a>(
    spec: &'a Spec,
    endpoint: &str,
    method: Option<&str>,
) -> Result<(&'a Operation, Map<String, Value>), EvidenceError> {
    let (named, path) = split_endpoint(endpoint)?;
    let method = match (named, method.map(|method| method.trim().to_ascii_uppercase())) {
        (Some(named), Some(method)) if named != method => {
            return Err(EvidenceError::TwoMethods(named, method.escape_debug().to_string()));
        }
        (named, method) => named.or(method),
    };
    let wanted = method.as_deref().unwrap_or("GET");
    let operations = operations_at(spec, path);
    let operation = match operations[..] {
        [only] if method.is_none() => Some(only),
        _ => operations.into_iter().find(|operation| operation.method == wanted),
    };
    let found = operation.and_then(|operation| Some((operation, values_in(operation, path)?)));
    found.ok_or_else(|| unknown(spec, wanted, path))
}

/// The operations of the one template that fits `path` best. `path` may have values in place of
/// placeholders, other names for them, or a server's prefix.
pub fn operations_at<'a>(spec: &'a Spec, path: &str) -> Vec<&'a Operation> {
    let best = spec
        .operations()
        .iter()
        .filter(|operation| values_in(operation, path).is_some())
        .min_by_key(|operation| (operation.path != path, operation.placeholders().count()));
    let Some(best) = best else { return Vec::new() };
    spec.operations().iter().filter(|operation| operation.path == best.path).collect()
}

fn values_in(operation: &Operation, path: &str) -> Option<Map<String, Value>> {
    let path = path.split_once("{?").map_or(path, |(path, _)| path);
    let inner = operation.prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix.as_str()));
    let mut paths = [path].into_iter().chain(inner.filter(|inner| inner.starts_with('/')));
    paths.find_map(|path| match_template(operation.template(), path))
}

/// The values that `path` has in place of the placeholders of `template`, if it fits.
fn match_template(template: &str, path: &str) -> Option<Map<String, Value>> {
    let mut segments = path.trim_end_matches('/').split('/');
    let mut values = Map::new();
    for wanted in template.trim_end_matches('/').split('/') {
        let given = segments.next()?;
        if wanted == given {
            continue;
        }
        let (head, rest) = wanted.split_once('{')?;
        let (name, tail) = rest.split_once('}')?;
        let value = given.strip_prefix(head)?.strip_suffix(tail)?;
        if value.contains('?') {
            return None;
        }
        // `{key}` and `:key` are the placeholder under another name, not a value for it.
        if !value.starts_with(['{', ':']) {
            values.insert(name.into(), percent_decode_str(value).decode_utf8_lossy().into());
        }
    }
    if segments.next().is_none() { Some(values) } else { None }
}

fn unknown(spec: &Spec, method: &str, path: &str) -> EvidenceError {
    let mut operations: Vec<_> = spec.operations().iter().collect();
    let asked = path.to_lowercase();
    operations.sort_by_cached_key(|operation| {
        (strsim::levenshtein(&asked, &operation.path.to_lowercase()), operation.method != method)
    });
    EvidenceError::Unknown {
        spec: spec.name().to_owned(),
        endpoint: format!("{method} {path}").escape_debug().to_string(),
        nearest: operations.into_iter().take(5).map(title).collect(),
    }
}

/// Such as `GET /orders/{id}`.
pub(super) fn title(operation: &Operation) -> String {
    format!("{} {}", operation.method, operation.path)
}
