//! Pairing the operations of two documents, and comparing what is not a schema in each pair.

use std::collections::BTreeSet;

use jiff::civil::Date;
use qarail_fault::StopFlag;
use qarail_rules::Kind;

use super::finding::{Finding, Role, only_on};
use super::matching::{Match, Matching};
use super::pairs::{Graph, Notation};
use super::{extras, servers};
use crate::model::extras::Unread;
use crate::model::{Direction, Operation, Origin, Place, SchemaId, Spec};
use crate::sets::Side;

/// The differences between two documents, before they are traced to their causes.
pub(super) struct Differences<'a> {
    /// Every operation of either document, sorted; as the old one has it, if it does.
    pub(super) operations: Vec<&'a Operation>,
    /// For requests and for responses.
    pub(super) graphs: [Graph<'a>; 2],
    pub(super) entries: Vec<Entry>,
    /// The findings that are not about a schema.
    pub(super) remarks: Vec<(Site, Finding)>,
    today: Option<Date>,
}

/// A part of an operation.
#[derive(Debug, Clone)]
pub(super) struct Site {
    pub(super) operation: usize,
    /// What a sentence calls it, such as "200 response".
    pub(super) label: String,
    /// The name of the parameter or header, if it is one.
    pub(super) name: Option<String>,
    pub(super) role: Role,
    pub(super) at: [Option<Origin>; 2],
}

/// A body, parameter or header whose schemas differ, and so a way into a graph.
pub(super) struct Entry {
    pub(super) site: Site,
    pub(super) schemas: [SchemaId; 2],
    pub(super) notation: Notation,
    pub(super) node: usize,
}

/// Whether a value is written as XML.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Markup {
    None,
    /// Its media type is not named.
    Unknown,
    Xml,
}

impl Site {
    pub(super) fn part(&self, label: &str, role: Role, at: [Option<Origin>; 2]) -> Self {
        let label = [&self.label, label].join(" ").trim().into();
        Self { operation: self.operation, label, name: None, role, at }
    }
}

impl<'a> Differences<'a> {
    /// They are incomplete if `stop` is raised.
    pub(super) fn of(specs: [&'a Spec; 2], today: Option<Date>, stop: &StopFlag) -> Self {
        let graphs = Graph::of_both(specs, stop);
        let mut differences =
            Self { operations: vec![], graphs, entries: vec![], remarks: vec![], today };
        // Operations are paired by their address as written, then by the address under any server
        // with its placeholders unnamed, and last by the path alone. Some documents have several at
        // one address, and tell them apart by the query that they require.
        let endpoints = Matching::of(specs.map(|spec| &spec.operations[..]))
            .by(|operation| [(&operation.method, operation.prefixes[0].clone() + &operation.path)])
            .by(|operation| {
                let address = address(operation, &operation.prefixes[0]);
                [(&operation.method, address, required_query(operation))]
            })
            .by(|operation| {
                let key = |prefix: &String| (&operation.method, address(operation, prefix));
                operation.prefixes.iter().map(key).collect::<Vec<_>>()
            })
            .by(|operation| [(&operation.method, template(operation.template()))]);
        let webhooks = Matching::of(specs.map(|spec| &spec.webhooks[..]))
            .by(|webhook| [(&webhook.method, &webhook.path)]);

        let endpoints = endpoints.all().map(|pair| (pair, Direction::Request));
        let mut all: Vec<_> =
            endpoints.chain(webhooks.all().map(|pair| (pair, Direction::Response))).collect();
        all.sort_by_key(|(pair, _)| (&pair.first().path, &pair.first().method));
        for (operation, (pair, direction)) in all.into_iter().enumerate() {
            if stop.is_raised() {
                break;
            }
            differences.operations.push(pair.first());
            let label = match direction {
                Direction::Request => String::new(),
                Direction::Response => "webhook".into(),
            };
            let at = pair.each().map(|operation| Some(operation?.origin));
            let site = Site { operation, label, name: None, role: Role::body(direction), at };
            if let Match::Both(_) = pair {
                let document = Site { label: "the document".into(), ..site.clone() };
                differences.unread(&document, specs.map(|spec| &spec.unread[..]));
            }
            differences.operation(&site, pair, direction);
        }
        differences
    }

    pub(super) fn graph(&mut self, direction: Direction) -> &mut Graph<'a> {
        &mut self.graphs[direction as usize]
    }

    pub(super) fn remark(&mut self, site: &Site, finding: Finding) {
        self.remarks.push((site.clone(), finding));
    }

    pub(super) fn schemas(&mut self, site: Site, schemas: [SchemaId; 2], notation: Notation) {
        if let Some(node) = self.graph(site.role.direction()).compare(schemas, notation) {
            self.entries.push(Entry { site, schemas, notation, node });
        }
    }

    /// Compares what two schemas say besides which values they allow.
    pub(super) fn extras(&mut self, site: &Site, schemas: [SchemaId; 2], markup: Markup) {
        let walk = extras::Walk::new(self.graph(site.role.direction()), markup != Markup::None);
        let (findings, node) = walk.run(schemas, markup == Markup::Xml);
        for finding in findings {
            self.remark(site, finding);
        }
        if let Some(node) = node {
            self.entries.push(Entry {
                site: site.clone(),
                schemas,
                notation: Notation::Json,
                node,
            });
        }
    }

    pub(super) fn unread(&mut self, site: &Site, entries: [&[Unread]; 2]) {
        for finding in extras::unread(&self.graphs[0].sets, entries) {
            self.remark(site, finding);
        }
    }

    /// `direction` is the way that the operation's request travels.
    fn operation(&mut self, site: &Site, pair: Match<'a, Operation>, direction: Direction) {
        // An endpoint has no label, so that its parts read "200 response" and the like.
        let whole = &if site.label.is_empty() {
            site.part("operation", site.role, site.at)
        } else {
            site.clone()
        };
        let operations @ [old, new] = match pair {
            Match::Both(operations) => operations,
            Match::Only(side, operation) => {
                let finding = self.lone_operation(side, operation, direction);
                // Two paths may share one path item, and each of them is a loss or a gain of its own.
                self.remark(whole, Finding { blamed: [false; 2], ..finding });
                return;
            }
        };
        if new.deprecated && !old.deprecated {
            self.remark(
                whole,
                Finding::new(Kind::EndpointDeprecated, "is now deprecated", site.at),
            );
        }
        if direction == Direction::Request
            && let Some(finding) = servers::compare(operations)
        {
            self.remark(whole, finding);
        }
        if let Some(finding) = super::security::compare(operations, direction) {
            self.remark(whole, finding);
        } else if old.security == new.security {
            self.unread(whole, [&old.unread_security, &new.unread_security]);
        }
        self.unread(whole, [&old.unread, &new.unread]);
        self.parameters(site, operations, direction);
        self.body(site, operations, direction);
        self.responses(site, operations, direction.reversed());

        let callbacks = Matching::of(operations.map(|operation| &operation.callbacks[..]))
            .by(|(name, callback)| [(name, &callback.method, &callback.path)])
            .by(|(_, callback)| [(&callback.method, &callback.path)]);
        for pair in callbacks.all() {
            let (name, callback) = pair.first();
            let label = format!("callback `{name}` ({} `{}`)", callback.method, callback.path);
            let at = pair.each().map(|entry| entry.map(|(_, callback)| callback.origin));
            let site = site.part(&label, Role::Response, at);
            self.operation(&site, pair.map(|(_, callback)| callback), Direction::Response);
        }
    }

    fn lone_operation(&self, side: Side, operation: &Operation, direction: Direction) -> Finding {
        let sunset = if side == Side::Old { operation.sunset } else { None };
        let has_passed = sunset.zip(self.today).is_some_and(|(sunset, today)| sunset < today);
        let kind = match (side, direction) {
            (Side::Old, _) if has_passed => Kind::EndpointRetired,
            (Side::Old, Direction::Request) => Kind::EndpointRemoved,
            (Side::New, Direction::Request) => Kind::EndpointAdded,
            (Side::Old, Direction::Response) => Kind::WebhookRemoved,
            (Side::New, Direction::Response) => Kind::WebhookAdded,
        };
        let text = match sunset {
            Some(sunset) => format!("was removed; its sunset is {sunset}"),
            None => only_on(side).into(),
        };
        Finding::one_sided(kind, text, side, Some(operation.origin), None)
    }
}

/// The operation's path under a server's `prefix`, with its placeholders unnamed.
pub(super) fn address(operation: &Operation, prefix: &str) -> String {
    template(&format!("{prefix}{}", operation.template()))
}

fn required_query(operation: &Operation) -> BTreeSet<&str> {
    let required = operation.parameters.iter().filter(|it| it.required && it.place == Place::Query);
    required.map(|parameter| parameter.name.as_str()).collect()
}

/// A path with its placeholders unnamed, since their names are never sent.
pub(super) fn template(path: &str) -> String {
    let mut parts = path.split('{');
    let mut template = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        template.push('{');
        template.push_str(part.find('}').map_or(part, |end| &part[end..]));
    }
    template
}
