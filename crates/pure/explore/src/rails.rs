//! What the explorer must not send. Every request passes [`refusal`] first, in a replay too.
//!
//! A write is safe if its path names something that the explorer made. Any other write can only be
//! judged by the words in its path.

use std::fmt;

use qarail_checks::Method;

use crate::Writes;
use crate::draft::{Draft, Owner};
use crate::endpoint::{Endpoint, Purpose};
use crate::words::{is_plural, joined, split};

/// Actions whose reach cannot be told from outside.
const DRASTIC: &str = "backup clean cleanup clear deactivate delete destroy disable drop erase exec \
    execute flush import kill migrate prune purge reboot remove reset restart restore shutdown stop \
    truncate uninstall upgrade wipe";

/// Actions that leave the data as it is, or only add to it.
const HARMLESS: &str = "analyse analyze calculate check compare convert estimate evaluate format \
    history login lookup markdown markup parse preview quote register render signin signup validate";

const ENDS_LOGIN: &str = "logoff logout refresh regenerate revoke rotate signout";
const CREDENTIAL: &str = "2fa apikey credential mfa otp passkey passwd password token totp";
/// What an account has, beside its credentials.
const PART_OF_ACCOUNT: &str = "email key phone session";
/// Whole segments that stand for whoever is calling.
const CALLER: &str = "account current me my profile self user";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    UnknownMethod,
    NoWrites,
    NotOwn,
    Account,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::UnknownMethod => "its method is never sent",
            Self::NoWrites => "it writes, which is not allowed here",
            Self::NotOwn => "it could change something that the exploration did not make",
            Self::Account => "it could change the caller's own account or tokens",
        })
    }
}

/// Why no request at all is sent to `endpoint`.
pub(crate) fn closed(endpoint: &Endpoint<'_>, writes: Writes) -> Option<Refusal> {
    let last = last_segment(&endpoint.shape);
    if endpoint.operation.method.parse::<Method>().is_err() {
        return Some(Refusal::UnknownMethod);
    }
    if endpoint.purpose == Purpose::Read {
        // Some applications act on a GET.
        if says(last, ENDS_LOGIN) {
            return Some(Refusal::Account);
        }
        return Some(Refusal::NotOwn).filter(|_| says(last, DRASTIC) && !is_plural(last));
    }
    if writes == Writes::Nothing {
        return Some(Refusal::NoWrites);
    }
    if endpoint.placeholders.is_empty() { by_words(endpoint, writes) } else { None }
}

/// Why `draft` is not sent.
pub(crate) fn refusal(endpoint: &Endpoint<'_>, draft: &Draft, writes: Writes) -> Option<Refusal> {
    let closed = closed(endpoint, writes);
    if closed.is_some() || endpoint.purpose == Purpose::Read {
        return closed;
    }
    let mut named = endpoint.placeholders.iter().zip(&draft.path);
    let Some(own) = draft.last_own() else {
        // To add to what is there changes it too, which is done only where nothing else can be.
        let has_other_parent =
            named.any(|(place, value)| place.can_be_made && value.owner == Owner::Others);
        // `follow_ups` has tried such a filter on a read.
        let is_filtered =
            draft.path.is_empty() && draft.query.contains_key("id") && !draft.after.is_empty();
        if has_other_parent || (endpoint.purpose == Purpose::Delete && !is_filtered) {
            return Some(Refusal::NotOwn);
        }
        return by_words(endpoint, writes);
    };
    // A server may ignore the parent in a path, so what follows it has to be known to lie inside.
    for (placeholder, value) in named.skip(own + 1) {
        let collection = last_segment(placeholder.shape.trim_end_matches("/{}"));
        if matches!(value.owner, Owner::Others | Owner::Given) {
            return Some(Refusal::NotOwn);
        }
        if says(collection, "user account") || says(collection, CREDENTIAL) {
            return Some(Refusal::Account);
        }
    }
    None
}

/// Why a write is not sent to `endpoint` unless its path names something of the explorer's.
fn by_words(endpoint: &Endpoint<'_>, writes: Writes) -> Option<Refusal> {
    let path = endpoint.shape.as_str();
    let last = last_segment(path);
    let is_under_caller = path.split('/').any(|segment| is_in(&segment.to_lowercase(), CALLER));
    let is_about_people = is_under_caller || says(path, "user account auth");
    if says(path, CREDENTIAL)
        || says(path, ENDS_LOGIN)
        || (is_about_people && says(last, PART_OF_ACCOUNT))
    {
        return Some(Refusal::Account);
    }
    if says(path, DRASTIC) {
        return Some(Refusal::NotOwn);
    }
    if endpoint.purpose == Purpose::Create {
        let only_adds = !endpoint.names_one() && !says(last, "setting preference option");
        return Some(Refusal::NotOwn).filter(|_| !only_adds);
    }
    if endpoint.only_reads() {
        return None;
    }
    if is_under_caller || (is_about_people && !says(last, HARMLESS)) {
        return Some(Refusal::Account);
    }
    let is_disposable = writes == Writes::AlsoSettings;
    let is_batch = endpoint.fields().iter().any(|field| field.name == "requests");
    let is_safe = endpoint.placeholders.is_empty()
        && match endpoint.purpose {
            // An action may apply to everything, above all where its filter is optional.
            Purpose::Act => {
                says(path, HARMLESS) || is_batch || (is_disposable && endpoint.body.is_some())
            }
            Purpose::Update => is_disposable,
            Purpose::Delete => endpoint.query.iter().any(|member| member.name == "id"),
            Purpose::Read | Purpose::Create => true,
        };
    if is_safe { None } else { Some(Refusal::NotOwn) }
}

fn last_segment(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Whether `path` has one of the words in `list`, in any spelling, such as `sign-out` or `SignOut`.
fn says(path: &str, list: &str) -> bool {
    let mut words = split(path).into_iter().chain(path.split('/').map(joined));
    words.any(|word| is_in(&word, list))
}

fn is_in(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

#[cfg(test)]
mod tests {
    use qarail_contract::Spec;
    use serde_json::json;

    use super::*;
    use crate::Settings;

    /// Why an operation that takes a body is closed, where the explorer may make things.
    fn verdict(name: &str) -> Option<Refusal> {
        let (method, path) = name.split_once(' ').unwrap();
        let operation = json!({"requestBody": {"content": {"application/json": {}}}});
        let document =
            json!({"openapi": "3.1.0", "paths": {path: {method.to_lowercase(): operation}}});
        let spec = Spec::parse("api.json", document.to_string().as_bytes()).unwrap();
        let endpoints = Endpoint::all(&spec, &[&spec.operations()[0]], &Settings::default());
        closed(&endpoints[0], Writes::WhatItMakes)
    }

    #[test]
    fn an_operation_is_judged_by_the_words_in_its_path() {
        let cases = [
            ("POST /orders", None),
            ("POST /user/repos", None),
            ("POST /users/signup", None),
            ("POST /flows/filter", None),
            ("POST /markdown", None),
            ("GET /imports", None),
            ("GET /SignOut", Some(Refusal::Account)),
            ("POST /auth/sign-out", Some(Refusal::Account)),
            ("POST /auth/log_out", Some(Refusal::Account)),
            ("POST /auth/change-email", Some(Refusal::Account)),
            ("POST /auth/update-user", Some(Refusal::Account)),
            ("POST /api/Me/close", Some(Refusal::Account)),
            ("POST /user/keys", Some(Refusal::Account)),
            ("POST /api-keys", Some(Refusal::Account)),
            ("PATCH /users/me", Some(Refusal::Account)),
            ("GET /cache/flush", Some(Refusal::NotOwn)),
            ("POST /subscriptions/cancel", Some(Refusal::NotOwn)),
            ("POST /runs/bulk_set_states", Some(Refusal::NotOwn)),
            ("POST /notes/archive", Some(Refusal::NotOwn)),
            ("POST /database/seed", Some(Refusal::NotOwn)),
            ("POST /settings", Some(Refusal::NotOwn)),
            ("PUT /settings", Some(Refusal::NotOwn)),
            ("DELETE /orders", Some(Refusal::NotOwn)),
            ("TRACE /orders", Some(Refusal::UnknownMethod)),
        ];
        for (name, expected) in cases {
            assert_eq!(verdict(name), expected, "{name}");
        }
    }
}
