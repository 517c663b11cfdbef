//! Comparing what is no part of a set of values: XML names, and entries that are not interpreted.
//!
//! This walks the schemas as they are written, apart from the comparison of their sets, so that an
//! extension never makes two equal sets look different there.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;
use qarail_rules::Kind;
use rustc_hash::FxHashMap;

use super::finding::Finding;
use super::matching::{Match, Matching};
use super::pairs::{Edge, Graph, Node, Pair, Step};
use super::view::View;
use super::xml;
use crate::model::extras::{Bearing, Unread};
use crate::model::{SchemaId, Spec};
use crate::sets::{Sets, Side};

/// The nodes that have been made for pairs of schemas, by whether their values are written as XML.
pub(super) type Visited = FxHashMap<([SchemaId; 2], bool), usize>;

/// A finding for each key under which the two sides differ.
pub(super) fn unread<'u>(
    sets: &Sets<'_>,
    sides: [impl IntoIterator<Item = &'u Unread>; 2],
) -> Vec<Finding> {
    let mut by_key = BTreeMap::<&str, [Vec<&Unread>; 2]>::new();
    for (side, entries) in Side::BOTH.into_iter().zip(sides) {
        for entry in entries {
            by_key.entry(&entry.key).or_default()[side].push(entry);
        }
    }
    let mut findings = Vec::new();
    for (key, entries) in by_key {
        let [old, new] = Side::BOTH.map(|side| {
            let target = |entry: &Unread| entry.target.map(|id| sets.digest(sets.term(side, id)));
            entries[side].iter().map(|entry| (entry.digest, target(entry))).collect::<BTreeSet<_>>()
        });
        if old == new {
            continue;
        }
        let bearing = entries.iter().flatten().map(|entry| entry.bearing).max();
        let kind = match bearing {
            Some(Bearing::OnTheWire) => Kind::Undecided,
            Some(Bearing::Malformed) if !old.is_empty() && !new.is_empty() => Kind::Undecided,
            Some(Bearing::Rounded) if old.is_empty() || new.is_empty() => continue,
            Some(Bearing::Rounded) => Kind::Undecided,
            _ => Kind::UnreadChanged,
        };
        let at = entries.each_ref().map(|entries| entries.first().map(|entry| entry.origin));
        let text = match bearing {
            Some(Bearing::Rounded) => format!("differs in the last digits of `{key}`"),
            _ => format!("differs in `{key}`, which is not interpreted"),
        };
        findings.push(Finding::new(kind, text, at));
    }
    findings
}

/// One walk from the schemas of a body or a parameter.
pub(super) struct Walk<'g, 'a> {
    graph: &'g mut Graph<'a>,
    specs: [&'a Spec; 2],
    is_xml: bool,
    unvisited: Vec<([SchemaId; 2], usize)>,
}

impl<'g, 'a> Walk<'g, 'a> {
    pub(super) fn new(graph: &'g mut Graph<'a>, is_xml: bool) -> Self {
        Self { specs: graph.sets.specs(), graph, is_xml, unvisited: Vec::new() }
    }

    /// The findings about the schemas themselves, and the node that leads to those inside them.
    /// `names_root` says that the body is an element which has its schema's name by default.
    pub(super) fn run(
        mut self,
        ids: [SchemaId; 2],
        names_root: bool,
    ) -> (Vec<Finding>, Option<usize>) {
        if !names_root && !self.may_differ(ids) {
            return (Vec::new(), None);
        }
        let views = Side::BOTH.map(|side| View::of(self.specs[side], ids[side], None));
        let names = views.each_ref().map(|view| view.name().filter(|_| names_root));
        let findings = self.differences(&views, names);
        let root = self.node(ids);
        while !self.graph.sets.is_stopped()
            && let Some((ids, node)) = self.unvisited.pop()
        {
            self.visit(ids, node);
        }
        (findings, root)
    }

    fn may_differ(&self, ids: [SchemaId; 2]) -> bool {
        Side::BOTH.into_iter().any(|side| self.specs[side].leads_to_extras[ids[side].index()])
    }

    /// `names` are what the elements are called unless their schemas say otherwise.
    fn differences(&self, views: &[View<'a>; 2], names: [Option<&'a str>; 2]) -> Vec<Finding> {
        let mut findings = unread(&self.graph.sets, views.each_ref().map(View::unread));
        if self.is_xml {
            findings.extend(xml::compare(views, names));
        }
        findings
    }

    fn node(&mut self, ids: [SchemaId; 2]) -> Option<usize> {
        if !self.may_differ(ids) {
            return None;
        }
        let Graph { sets, nodes, with_extras, .. } = &mut *self.graph;
        Some(*with_extras.entry((ids, self.is_xml)).or_insert_with(|| {
            let pair = Pair::Sets(Side::BOTH.map(|side| sets.term(side, ids[side])));
            self.unvisited.push((ids, nodes.len()));
            nodes.push(Node { pair, findings: Vec::new(), edges: Vec::new() });
            nodes.len() - 1
        }))
    }

    fn link(&mut self, from: usize, step: Step, ids: [SchemaId; 2]) {
        if let Some(to) = self.node(ids) {
            self.graph.nodes[from].edges.push(Edge { step, to, counted: [true; 2] });
        }
    }

    fn visit(&mut self, ids: [SchemaId; 2], node: usize) {
        let specs = self.specs;
        let [old, new] = Side::BOTH.map(|side| View::of(specs[side], ids[side], None));
        let new_properties: FxHashMap<_, _> = new.properties().map(|it| (&it.name, it)).collect();
        let old_properties: IndexMap<_, _> = old.properties().map(|it| (&it.name, it)).collect();
        for (name, old) in old_properties {
            let Some(&new) = new_properties.get(name) else { continue };
            let ids = [old.schema, new.schema];
            if !self.may_differ(ids) && old.extras.is_none() && new.extras.is_none() {
                continue;
            }
            let beside = [old.extras.as_deref(), new.extras.as_deref()];
            let views = Side::BOTH.map(|side| View::of(specs[side], ids[side], beside[side]));
            for finding in self.differences(&views, [Some(name); 2]) {
                self.graph.nodes[node].findings.push(finding.about(name));
            }
            self.link(node, Step::Property(name.clone()), ids);
        }

        let parts = [old.other_parts(), new.other_parts()];
        let sets = &self.graph.sets;
        let pairs = Matching::of(parts.each_ref().map(Vec::as_slice))
            .by_side(|side, (role, id)| Some((*role, specs[side].schema(*id).name.as_ref()?)))
            .by_side(|side, (role, id)| [(*role, sets.digest(sets.term(side, *id)))])
            .by_side(|side, (role, id)| specs[side].schema(*id).name.is_none().then_some(*role));
        for pair in pairs.all() {
            let Match::Both([(role, old), (_, new)]) = pair else { continue };
            let ids = [*old, *new];
            if !self.may_differ(ids) {
                continue;
            }
            let views = Side::BOTH.map(|side| View::of(specs[side], ids[side], None));
            let step = role.step();
            // The XML form of a list takes in that of its items.
            let findings = match step {
                Step::Item { .. } => unread(&self.graph.sets, views.each_ref().map(View::unread)),
                _ => self.differences(&views, [None; 2]),
            };
            self.graph.nodes[node].findings.extend(findings);
            self.link(node, step, ids);
        }
    }
}
