//! Links. In Jira, `inwardIssue` is the subject of the type's *outward* phrase: with the type
//! "Blocks", the inward issue blocks the outward one.

use serde_json::{Value, json};

use super::{Jira, is_same};
use crate::hosted::Runner;
use crate::hosted::error::Result;
use crate::hosted::reply::{items, text};
use crate::{Link, LinkType, TicketKey};

/// Types can be renamed, and their phrases are what says which way they point.
const PHRASES: [(LinkType, &[&str]); 6] = [
    (LinkType::Relates, &["relates to", "is related to", "relates"]),
    (LinkType::Duplicates, &["duplicates", "is a duplicate of"]),
    (LinkType::Blocks, &["blocks"]),
    (LinkType::BlockedBy, &["is blocked by", "blocked by"]),
    (LinkType::RegressionOf, &["is a regression of", "is regression of", "regression of"]),
    (LinkType::CausedBy, &["is caused by", "caused by"]),
];

fn meaning(phrase: &Value) -> Option<LinkType> {
    let says = |phrases: &[&str]| phrases.iter().any(|known| is_same(known, text(phrase)));
    PHRASES.iter().find(|(_, phrases)| says(phrases)).map(|(kind, _)| *kind)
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
    /// Makes the closest link that the site has. Returns whether that says all of `link`.
    pub(in crate::hosted) async fn link(
        &self,
        runner: &impl Runner,
        key: &TicketKey,
        link: &Link,
    ) -> Result<bool> {
        let reply = runner.send(self.api(&["issueLinkType"])).await?;
        let body = |kind| {
            items(&reply.json["issueLinkTypes"]).iter().find_map(|it| {
                let ends = [("outward", key, &link.to), ("inward", &link.to, key)];
                let (_, inward, outward) =
                    ends.into_iter().find(|(way, ..)| meaning(&it[way]) == Some(kind))?;
                Some(json!({
                    "type": {"name": it["name"]},
                    "inwardIssue": {"key": inward},
                    "outwardIssue": {"key": outward},
                }))
            })
        };
        let exact = body(link.kind);
        let is_exact = exact.is_some();
        if let Some(body) = exact.or_else(|| body(LinkType::Relates)) {
            runner.send(self.api(&["issueLink"]).post(body)).await?;
        }
        Ok(is_exact)
    }
}
