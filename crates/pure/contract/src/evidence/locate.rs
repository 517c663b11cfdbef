//! From an endpoint, as people write one, to its operation.

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::EvidenceError;
use crate::model::{Operation, Spec};

/// The method, in upper case, and the path of `GET /orders` or `/orders`.
pub fn split_endpoint(endpoint: &str) -> Result<(Option<String>, &str), EvidenceError> {
    const LONGEST: usize = 2_000;
    let (method, path) = match endpoint.trim().split_once(char::is_whitespace) {
        Some((method, path)) if !method.starts_with('/') => (Some(method), path.trim_start()),
        _ => (None, endpoint.trim()),
    };
    let is_method = method.is_none_or(|word| word.bytes().all(|b| b.is_ascii_alphabetic()));
    if !is_method || !path.starts_with('/') || endpoint.len() > LONGEST {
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
    let operations = operations_at(spec, path);
    let operation = match (&method, &operations[..]) {
        (None, [only]) => Some(*only),
        _ => operations.into_iter().find(|it| it.method == method.as_deref().unwrap_or("GET")),
    };
    let found = operation.and_then(|operation| Some((operation, values_in(operation, path)?)));
    found.ok_or_else(|| unknown(spec, method.as_deref().unwrap_or("GET"), path))
}

/// The operations of the one template that fits `path` best. `path` may have values in place of
/// placeholders, other names for them, or a server's prefix.
pub fn operations_at<'a>(spec: &'a Spec, path: &str) -> Vec<&'a Operation> {
    let fitting = spec.operations().iter().filter(|it| values_in(it, path).is_some());
    let best = fitting.min_by_key(|it| (it.path != path, it.placeholders().count()));
    spec.operations().iter().filter(|it| best.is_some_and(|best| best.path == it.path)).collect()
}

fn values_in(operation: &Operation, path: &str) -> Option<Map<String, Value>> {
    let inner = operation.prefixes.iter().filter_map(|prefix| path.strip_prefix(prefix.as_str()));
    let mut paths = [path].into_iter().chain(inner.filter(|inner| inner.starts_with('/')));
    paths.find_map(|path| {
        let [wanted, given] = [operation.path.as_str(), path]
            .map(|path| path.trim_end_matches('/').split('/').collect::<Vec<_>>());
        let mut values = Map::new();
        for (wanted, given) in wanted.iter().zip(&given).filter(|(wanted, given)| wanted != given) {
            let (head, rest) = wanted.split_once('{')?;
            let (name, tail) = rest.split_once('}')?;
            let value =
                given.strip_prefix(head)?.strip_suffix(tail).filter(|it| !it.contains('?'))?;
            if !value.starts_with(['{', ':']) {
                values.insert(name.into(), percent_decode_str(value).decode_utf8_lossy().into());
            }
        }
        (wanted.len() == given.len()).then_some(values)
    })
}

fn unknown(spec: &Spec, method: &str, path: &str) -> EvidenceError {
    let mut operations: Vec<_> = spec.operations().iter().collect();
    let asked = path.to_lowercase();
    operations.sort_by_cached_key(|it| {
        (strsim::levenshtein(&asked, &it.path.to_lowercase()), it.method != method)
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
