//! Pairing the operations of two documents, and comparing what is not a schema in each pair.

use jiff::civil::Date;
use qarail_rules::Kind;
use rustc_hash::FxHashSet;

use super::finding::{Finding, Role, only_on};
use super::matching::{Match, Matching};
use super::pairs::{Graph, Notation};
use crate::model::{Direction, Operation, Origin, SchemaId, Spec};
use crate::sets::Side;

/// The differences between two documents, before they are traced to their causes.
pub(super) struct Survey<'a> {
    /// Every operation of either document, sorted; as the old one has it, if it does.
    pub(super) operations: Vec<&'a Operation>,
    /// For requests and for responses.
    pub(super) graphs: [Graph<'a>; 2],
    pub(super) entries: Vec<Entry>,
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

impl Site {
    pub(super) fn part(&self, label: &str, role: Role, at: [Option<Origin>; 2]) -> Self {
        let label = [&self.label, label].join(" ").trim().into();
        Self { operation: self.operation, label, name: None, role, at }
    }
}

impl<'a> Survey<'a> {
    pub(super) fn of(specs: [&'a Spec; 2], today: Option<Date>) -> Self {
        let graphs = Graph::of_both(specs);
        let mut survey =
            Self { operations: vec![], graphs, entries: vec![], remarks: vec![], today };
        let endpoints = Matching::of(specs.map(|spec| &spec.operations[..]))
            .by(|it| [(&it.method, it.prefixes[0].clone() + &it.path)])
            .by(|it| {
                Vec::from_iter(
                    it.prefixes
                        .iter()
                        .map(|prefix| (&it.method, template(&format!("{prefix}{}", it.path)))),
                )
            })
            .by(|it| [(&it.method, template(&it.path))]);
        let webhooks =
            Matching::of(specs.map(|spec| &spec.webhooks[..])).by(|it| [(&it.method, &it.path)]);

        let endpoints = endpoints.all().map(|pair| (pair, Direction::Request));
        let mut all: Vec<_> =
            endpoints.chain(webhooks.all().map(|pair| (pair, Direction::Response))).collect();
        all.sort_by_key(|(pair, _)| (&pair.first().path, &pair.first().method));
        for (operation, (pair, direction)) in all.into_iter().enumerate() {
            survey.operations.push(pair.first());
            let label = if direction == Direction::Request { "" } else { "webhook" }.into();
            let at = pair.each().map(|it| Some(it?.origin));
            let site = Site { operation, label, name: None, role: Role::body(direction), at };
            survey.operation(&site, pair, direction);
        }
        survey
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

    /// `direction` is the way that the operation's request travels.
    fn operation(&mut self, site: &Site, pair: Match<'a, Operation>, direction: Direction) {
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
                return self.remark(whole, Finding { blamed: [false; 2], ..finding });
            }
        };
        if new.deprecated && !old.deprecated {
            self.remark(
                whole,
                Finding::new(Kind::EndpointDeprecated, "is now deprecated", site.at),
            );
        }
        if direction == Direction::Request
            && let Some(text) = moved(operations)
        {
            let at = operations.map(|it| Some(it.servers_origin));
            self.remark(whole, Finding::new(Kind::BasePathChanged, text, at));
        }
        if let Some(finding) = super::security::compare(operations, direction) {
            self.remark(whole, finding);
        }
        self.parameters(site, operations, direction);
        self.body(site, operations, direction);
        self.responses(site, operations, direction.reversed());

        let callbacks = Matching::of(operations.map(|it| &it.callbacks[..]))
            .by(|(name, it)| [(name, &it.method, &it.path)])
            .by(|(_, it)| [(&it.method, &it.path)]);
        for pair in callbacks.all() {
            let (name, callback) = pair.first();
            let label = format!("callback `{name}` ({} `{}`)", callback.method, callback.path);
            let site = site.part(&label, Role::Response, pair.each().map(|it| Some(it?.1.origin)));
            self.operation(&site, pair.map(|(_, callback)| callback), Direction::Response);
        }
    }

    fn lone_operation(&self, side: Side, operation: &Operation, direction: Direction) -> Finding {
        let sunset = operation.sunset.filter(|_| side == Side::Old);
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

/// Says how the operation's address changed: if no path leads to it any more, or if a host that is
/// still listed has lost one. Hosts themselves come and go with where a document was made.
fn moved([old, new]: [&Operation; 2]) -> Option<String> {
    if old.servers == new.servers && old.path == new.path {
        return None;
    }
    let url = |it: &Operation, prefix: &str| template(&format!("{prefix}{}", it.path));
    let shown = |prefix: &str| if prefix.is_empty() { "/" } else { prefix }.to_owned();
    let urls: FxHashSet<_> = new.servers.iter().map(|it| url(new, &it.prefix)).collect();
    if !old.servers.iter().any(|it| urls.contains(&url(old, &it.prefix))) {
        let [before, after] = [old, new].map(|it| shown(&it.prefixes[0]));
        return Some(format!("moved from under `{before}` to under `{after}`"));
    }
    let hosts: FxHashSet<_> = new.servers.iter().map(|it| &it.host).collect();
    let kept: FxHashSet<_> =
        new.servers.iter().map(|it| (&it.host, url(new, &it.prefix))).collect();
    let mut staying = old.servers.iter().filter(|it| hosts.contains(&it.host));
    let lost = staying.find(|it| !kept.contains(&(&it.host, url(old, &it.prefix))))?;
    Some(format!("is no longer under `{}{}`", lost.host, shown(&lost.prefix)))
}

/// A path with its placeholders unnamed, since their names never travel.
pub(super) fn template(path: &str) -> String {
    let mut parts = path.split('{');
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |template, part| {
        template + "{" + part.find('}').map_or(part, |end| &part[end..])
    })
}
