//! What an exploration may do, and as whom.

use std::collections::HashSet;
use std::ptr;

use qarail_checks::TokenPlace;
use qarail_contract::Spec;
use qarail_contract::evidence::{operations_at, split_endpoint};
use qarail_contract::model::Operation;
use qarail_fault::{Code, Fault};
use serde_json::{Map, Value};

/// The settings of one exploration.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// Decides every choice that the replies leave open.
    pub seed: u32,
    /// The most requests to send.
    pub requests: u32,
    /// The application's address, which is the only one that is put in a field for a URL.
    pub address: String,
    /// The host in that address.
    pub host: String,
    /// The path in that address.
    pub base_path: String,
    /// Those who can log in. With none, every call is anonymous.
    pub callers: Vec<Caller>,
    /// Where a role's token goes, whatever the description says.
    pub token_place: Option<TokenPlace>,
    /// What may be changed.
    pub writes: Writes,
    /// Operations to leave out: `METHOD /path`, or a path alone. A final `*` stands for any rest.
    pub exclude: Vec<String>,
    /// Values for parameters and fields, by name.
    pub values: Map<String, Value>,
}

/// Someone who sends requests.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Caller {
    /// The role that it logs in as.
    pub role: Option<String>,
    /// The headers that it adds to every request.
    pub headers: Map<String, Value>,
}

impl Caller {
    pub(crate) fn is_anonymous(&self) -> bool {
        *self == Self::default()
    }

    pub(crate) fn is_named_as_privileged(&self) -> bool {
        let role = self.role.as_deref().unwrap_or_default().to_lowercase();
        ["admin", "root", "super", "staff"].iter().any(|word| role.contains(word))
    }
}

/// What an exploration may change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Writes {
    /// Nothing.
    #[default]
    Nothing,
    /// It may make things, and change and delete those.
    WhatItMakes,
    /// It may also change the application's settings and call its other actions, since all the data is to be thrown away.
    AlsoSettings,
}

/// An exclusion that matches no operation, and so would protect nothing.
#[derive(Debug, thiserror::Error)]
#[error("the exclusion `{}` matches no operation", .0.escape_debug())]
pub struct UnknownExclusion(String);

impl Fault for UnknownExclusion {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "write it as the description does, such as `DELETE /orders/{id}` or `/admin/*`".to_owned()
    }
}

impl Settings {
    /// The operations of `spec` that are not excluded.
    pub(crate) fn operations<'a>(
        &self,
        spec: &'a Spec,
    ) -> Result<Vec<&'a Operation>, UnknownExclusion> {
        let mut kept: Vec<_> = spec.operations().iter().collect();
        for exclusion in &self.exclude {
            let excluded = matching(spec, exclusion);
            if excluded.is_empty() {
                return Err(UnknownExclusion(exclusion.clone()));
            }
            let excluded: HashSet<_> = excluded.into_iter().map(ptr::from_ref).collect();
            kept.retain(|operation| !excluded.contains(&ptr::from_ref(*operation)));
        }
        Ok(kept)
    }
}

fn matching<'a>(spec: &'a Spec, exclusion: &str) -> Vec<&'a Operation> {
    let Ok((method, path)) = split_endpoint(exclusion) else { return Vec::new() };
    let mut operations = match path.strip_suffix('*') {
        Some(start) => spec.operations().iter().filter(|it| is_below(it, start)).collect(),
        None => operations_at(spec, path),
    };
    operations.retain(|operation| method.as_ref().is_none_or(|method| *method == operation.method));
    operations
}

/// Whether the path of `operation` begins with `start`, whatever its placeholders are called.
fn is_below(operation: &Operation, start: &str) -> bool {
    let start = crate::endpoint::shape(start);
    let path = crate::endpoint::shape(&operation.path) + "/";
    let mut prefixes = operation.prefixes.iter().map(String::as_str).chain([""]);
    prefixes.any(|prefix| format!("{prefix}{path}").starts_with(&start))
}
