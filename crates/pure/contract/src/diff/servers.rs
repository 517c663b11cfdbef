//! Comparing the addresses at which an operation is served.

use std::collections::BTreeSet;

use qarail_rules::Kind;
use rustc_hash::FxHashSet;

use super::finding::{Finding, listing};
use super::operations::address;
use crate::model::{Operation, Server};
use crate::sets::Side;

pub(super) fn compare(operations @ [old, new]: [&Operation; 2]) -> Option<Finding> {
    if old.servers == new.servers && old.path == new.path {
        return None;
    }
    let at = operations.map(|operation| Some(operation.servers_origin));
    match moved(operations) {
        Some(text) => Some(Finding::new(Kind::BasePathChanged, text, at)),
        // Hosts often depend on where a document was generated, so what they mean is not known.
        None => Some(Finding::new(Kind::UnreadChanged, other_servers(operations)?, at)),
    }
}

/// Says how the operation's address changed, if none of its old addresses is left, or if a host
/// that is still listed has lost one.
fn moved([old, new]: [&Operation; 2]) -> Option<String> {
    let shown = |prefix: &str| if prefix.is_empty() { "/" } else { prefix }.to_owned();
    let addresses: FxHashSet<_> =
        new.servers.iter().map(|server| address(new, &server.prefix)).collect();
    if !old.servers.iter().any(|server| addresses.contains(&address(old, &server.prefix))) {
        let before = shown(&old.prefixes[0]);
        let after = shown(&new.prefixes[0]);
        return Some(format!("moved from under `{before}` to under `{after}`"));
    }
    let hosts: FxHashSet<_> = new.servers.iter().map(|server| &server.host).collect();
    let kept: FxHashSet<_> =
        new.servers.iter().map(|server| (&server.host, address(new, &server.prefix))).collect();
    let lost = old.servers.iter().find(|server| {
        hosts.contains(&server.host)
            && !kept.contains(&(&server.host, address(old, &server.prefix)))
    })?;
    Some(format!("is no longer under `{}{}`", without_login(&lost.host), shown(&lost.prefix)))
}

/// Names the servers that only one side lists, if there are any.
fn other_servers(operations: [&Operation; 2]) -> Option<String> {
    let whole = |operation: &Operation, server: &Server| {
        (server.scheme.clone(), server.host.clone(), address(operation, &server.prefix))
    };
    let mut parts = Vec::new();
    for (side, verb) in [(Side::Old, "no longer lists"), (Side::New, "now lists")] {
        let (own, other) = (operations[side], operations[side.other()]);
        let shared: FxHashSet<_> = other.servers.iter().map(|it| whole(other, it)).collect();
        let only = own.servers.iter().filter(|server| !shared.contains(&whole(own, server)));
        let urls = Vec::from_iter(only.map(quoted_url).collect::<BTreeSet<_>>());
        if !urls.is_empty() {
            parts.push(format!("{verb} {}", listing(&urls)));
        }
    }
    if parts.is_empty() {
        None
    } else {
        Some(format!("{} among its servers", parts.join(", and ")))
    }
}

fn quoted_url(Server { scheme, host, prefix }: &Server) -> String {
    let host = without_login(host);
    match (scheme.as_str(), host, prefix.as_str()) {
        ("", "", "") => "`/`".to_owned(),
        ("", ..) => format!("`{host}{prefix}`"),
        _ => format!("`{scheme}://{host}{prefix}`"),
    }
}

/// An address may have a password before its host.
fn without_login(host: &str) -> &str {
    host.rsplit('@').next().unwrap_or_default()
}
