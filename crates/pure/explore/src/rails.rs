//! What the explorer must not send. Every request passes [`refusal`] first.

use crate::Writes;
use crate::draft::{Draft, Owner};
use crate::endpoint::{Endpoint, Purpose};
use crate::words::{ends_in, has_any};

/// Words for an action whose reach cannot be told from outside.
const DRASTIC: &[&str] = &[
    "backup",
    "clean",
    "cleanup",
    "clear",
    "deactivate",
    "delete",
    "destroy",
    "disable",
    "drop",
    "erase",
    "exec",
    "execute",
    "flush",
    "import",
    "kill",
    "migrate",
    "prune",
    "purge",
    "reboot",
    "remove",
    "reset",
    "restart",
    "restore",
    "shutdown",
    "stop",
    "truncate",
    "uninstall",
    "upgrade",
    "wipe",
];

/// Words for what ends or replaces a login.
const ENDS_LOGIN: &[&str] =
    &["logoff", "logout", "refresh", "regenerate", "revoke", "rotate", "signout"];

/// Words for how a caller logs in.
const CREDENTIAL: &[&str] = &[
    "2fa",
    "apikey",
    "credential",
    "mfa",
    "otp",
    "passkey",
    "passwd",
    "password",
    "token",
    "totp",
];

/// Segments that stand for whoever is calling.
const CALLER: &[&str] = &["account", "current", "me", "my", "profile", "self", "user"];

pub(crate) const NOT_OWN: &str = "it would change something that the exploration did not make";
const ACCOUNT: &str = "it could change the caller's own account or tokens";

/// Why no request at all is sent to `endpoint`.
pub(crate) fn closed(endpoint: &Endpoint<'_>, writes: Writes) -> Option<&'static str> {
    let last_segment = endpoint.shape.rsplit('/').next().unwrap_or_default();
    if endpoint.operation.method.parse::<qarail_checks::Method>().is_err() {
        return Some("its method is never sent");
    }
    if endpoint.purpose == Purpose::Read {
        if has_any(last_segment, ENDS_LOGIN)
            || last_segment == "sign-out"
            || last_segment == "sign_out"
        {
            return Some(ACCOUNT);
        }
        let is_drastic = !crate::words::is_plural(last_segment) && ends_in(last_segment, DRASTIC);
        return if is_drastic { Some("its name says that it changes something") } else { None };
    }
    if writes == Writes::Nothing {
        return Some("it writes, which is not allowed here");
    }
    if endpoint.placeholders.is_empty() { beyond_own(endpoint, writes) } else { None }
}

/// Why `draft` is not sent.
pub(crate) fn refusal(
    endpoint: &Endpoint<'_>,
    draft: &Draft,
    writes: Writes,
) -> Option<&'static str> {
    if let Some(reason) = closed(endpoint, writes) {
        return Some(reason);
    }
    if endpoint.purpose == Purpose::Read {
        return None;
    }
    let Some(own) = draft.last_own() else {
        if endpoint.purpose == Purpose::Delete && !is_filtered(draft) {
            return Some(NOT_OWN);
        }
        // To add to what is there changes it too, which is done only where nothing else can be.
        let mut parents = endpoint.placeholders.iter().zip(&draft.path);
        if parents
            .any(|(placeholder, value)| placeholder.can_be_made && value.owner == Owner::Others)
        {
            return Some(NOT_OWN);
        }
        return beyond_own(endpoint, writes);
    };
    // A server may ignore the parent in a path, so what follows it has to be known to lie inside.
    for (placeholder, value) in endpoint.placeholders.iter().zip(&draft.path).skip(own + 1) {
        let parent =
            placeholder.shape.trim_end_matches("/{}").rsplit('/').next().unwrap_or_default();
        if matches!(value.owner, Owner::Others | Owner::Given) {
            return Some(NOT_OWN);
        }
        if has_any(parent, &["user", "account"]) || has_any(parent, CREDENTIAL) {
            return Some(ACCOUNT);
        }
    }
    None
}

/// Whether `draft` deletes from a collection by a filter, which `reach` has tried on a read.
fn is_filtered(draft: &Draft) -> bool {
    draft.path.is_empty() && draft.query.contains_key("id") && !draft.after.is_empty()
}

/// Why a write is not sent to `endpoint` unless its path names something of the explorer's.
fn beyond_own(endpoint: &Endpoint<'_>, writes: Writes) -> Option<&'static str> {
    let path = endpoint.shape.as_str();
    let is_under_caller = path.split('/').any(|segment| CALLER.contains(&segment));
    let is_about_people = is_under_caller || has_any(path, &["user", "account"]);
    let is_part_of_account =
        is_about_people && ends_in(path, &["email", "key", "phone", "session"]);
    if has_any(path, CREDENTIAL) || has_any(path, ENDS_LOGIN) || is_part_of_account {
        return Some(ACCOUNT);
    }
    let has_path = !endpoint.placeholders.is_empty();
    match endpoint.purpose {
        Purpose::Read => None,
        _ if has_any(path, DRASTIC) => Some(NOT_OWN),
        Purpose::Create
            if ends_in(path, &["setting", "preference", "option"]) || endpoint.names_one() =>
        {
            Some(NOT_OWN)
        }
        Purpose::Create => None,
        _ if is_under_caller => Some(ACCOUNT),
        _ if has_path => Some(NOT_OWN),
        Purpose::Act if ends_in(path, &["config", "configuration", "all"]) => Some(NOT_OWN),
        Purpose::Act => None,
        Purpose::Update if writes == Writes::AlsoSettings && !is_about_people => None,
        Purpose::Delete if endpoint.query.iter().any(|member| member.name == "id") => None,
        Purpose::Update | Purpose::Delete => Some(NOT_OWN),
    }
}
