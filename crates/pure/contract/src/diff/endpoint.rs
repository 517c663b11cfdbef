//! Narrowing a diff to one operation or path.

use qarail_fault::{Code, Fault, nearest};

use super::operations::template;
use crate::model::Operation;

/// An endpoint that neither document has. Reporting no changes for it would hide a typing error.
#[derive(Debug, Clone, thiserror::Error)]
#[error("neither document has the endpoint `{endpoint}`")]
pub struct UnknownEndpoint {
    endpoint: String,
    nearest: Option<String>,
}

impl Fault for UnknownEndpoint {
    fn code(&self) -> Code {
        Code::NotFound
    }

    fn remedy(&self) -> String {
        match &self.nearest {
            Some(nearest) => format!("did you mean `{nearest}`?"),
            None => "name it as the document does, such as `GET /orders/{id}` or `/orders`".into(),
        }
    }
}

/// Marks the operations that `endpoint` names, with or without their server's prefix.
pub(super) fn select(
    endpoint: &str,
    operations: &[&Operation],
) -> Result<Vec<bool>, UnknownEndpoint> {
    let (method, path) = match endpoint.trim().split_once(' ') {
        Some((method, path)) if !method.starts_with('/') => (Some(method), path.trim()),
        _ => (None, endpoint.trim()),
    };
    let wanted = template(path);
    let is_named = |operation: &&Operation| {
        let prefixes = operation.prefixes.iter().map(String::as_str).chain([""]);
        let mut rests = prefixes.filter_map(|prefix| wanted.strip_prefix(prefix));
        method.is_none_or(|method| method.eq_ignore_ascii_case(&operation.method))
            && rests.any(|rest| {
                rest == template(&operation.path) || rest == template(operation.template())
            })
    };
    let selected: Vec<_> = operations.iter().map(is_named).collect();
    if selected.contains(&true) {
        return Ok(selected);
    }
    let name = |operation: &&Operation| {
        if method.is_some() {
            format!("{} {}", operation.method, operation.path)
        } else {
            operation.path.clone()
        }
    };
    let names: Vec<_> = operations.iter().map(name).collect();
    let nearest = nearest(endpoint, names.iter().map(String::as_str)).map(String::from);
    Err(UnknownEndpoint { endpoint: endpoint.into(), nearest })
}
