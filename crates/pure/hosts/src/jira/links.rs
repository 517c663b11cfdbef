//! Links. In Jira, `inwardIssue` is the subject of the type's *outward* phrase: with the type
//! "Blocks", the inward issue blocks the outward one.

use qarail_tracker::{Link, LinkType, TicketKey};
use serde_json::{Value, json};

use super::{Jira, is_same_name};
use crate::error::Result;
use crate::wire::{items, text};

/// Links are known by their phrases, since a site can rename its types, and only a phrase says which
/// way a link points.
const PHRASES: [(LinkType, &[&str]); 6] = [
    (LinkType::Relates, &["relates to", "is related to", "relates"]),
    (LinkType::Duplicates, &["duplicates", "is a duplicate of"]),
    (LinkType::Blocks, &["blocks"]),
    (LinkType::BlockedBy, &["is blocked by", "blocked by"]),
    (LinkType::RegressionOf, &["is a regression of", "is regression of", "regression of"]),
    (LinkType::CausedBy, &["is caused by", "caused by"]),
];

fn meaning(phrase: &Value) -> Option<LinkType> {
    for (kind, phrases) in PHRASES {
        if phrases.iter().any(|known| is_same_name(known, text(phrase))) {
            return Some(kind);
        }
    }
    None
}

/// One entry of an issue's `issuelinks`.
pub(super) fn read(entry: &Value) -> Option<Link> {
    let (phrase, other) = match entry.get("outwardIssue") {
        Some(other) => (&entry["type"]["outward"], other),
        None => (&entry["type"]["inward"], &entry["inwardIssue"]),
    };
    Some(Link::new(meaning(phrase).unwrap_or_default(), text(&other["key"]).parse().ok()?))
}

impl Jira {
    /// Makes the closest link that the site has. Returns whether it has the exact type.
    pub(super) async fn make_closest_link(&self, key: &TicketKey, link: &Link) -> Result<bool> {
        let reply: Value = self.api.ask(self.get(&["issueLinkType"])).await?;
        let link_types = items(&reply["issueLinkTypes"]);
        let exact = request_body(link_types, key, link.kind, &link.to);
        let is_exact = exact.is_some();
        let closest = exact.or_else(|| request_body(link_types, key, LinkType::Relates, &link.to));
        if let Some(body) = closest {
            self.api.send(self.get(&["issueLink"]).post(body)).await?;
        }
        Ok(is_exact)
    }
}

/// The body that makes the link "`from` `kind` `to`", if one of the site's `link_types` says that.
fn request_body(
    link_types: &[Value],
    from: &TicketKey,
    kind: LinkType,
    to: &TicketKey,
) -> Option<Value> {
    for link_type in link_types {
        let (inward, outward) = if meaning(&link_type["outward"]) == Some(kind) {
            (from, to)
        } else if meaning(&link_type["inward"]) == Some(kind) {
            (to, from)
        } else {
            continue;
        };
        return Some(json!({
            "type": {"name": link_type["name"]},
            "inwardIssue": {"key": inward},
            "outwardIssue": {"key": outward},
        }));
    }
    None
}
