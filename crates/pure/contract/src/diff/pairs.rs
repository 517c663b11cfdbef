//! The graph of schema pairs that differ. Each pair is compared once, however it is reached.

use std::rc::Rc;

use qarail_fault::StopFlag;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::extras;
use super::finding::Finding;
use super::overlaps::Overlaps;
use crate::model::schema::Name;
use crate::model::{Direction, SchemaId, Spec};
use crate::sets::{Case, Sets, Side, Term};

/// How values are written on the wire.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Notation {
    Json,
    /// In a URL, header or form, where `3` may be a number, a string or a list of one item.
    Text,
}

impl Notation {
    /// The other value that is written just as this one is, if there is one.
    pub(super) fn respelt(self, value: &Value) -> Option<Value> {
        if self == Self::Json {
            return None;
        }
        match value {
            Value::Bool(_) | Value::Number(_) => Some(value.to_string().into()),
            Value::String(text) => {
                text.parse().ok().filter(|parsed: &Value| parsed.is_number() || parsed.is_boolean())
            }
            _ => None,
        }
    }
}

/// What is compared: two sets, or two of their cases that stand for each other.
#[derive(Debug, Clone)]
pub(super) enum Pair {
    Sets([Term; 2]),
    Cases([Rc<Case>; 2]),
}

/// The way from a pair to one inside it.
#[derive(Debug, Clone)]
pub(super) enum Step {
    /// To another view of the same value.
    Stay,
    Property(Name),
    /// To the properties that are not named, of which this is one.
    Other(Name),
    Item {
        position: usize,
        is_last: bool,
    },
    /// To the document that a string holds.
    Content,
}

#[derive(Debug)]
pub(super) struct Edge {
    pub(super) step: Step,
    pub(super) to: usize,
    /// The sides on which surplus found down this edge is surplus here too.
    pub(super) counted: [bool; 2],
}

#[derive(Debug)]
pub(super) struct Node {
    pub(super) pair: Pair,
    pub(super) findings: Vec<Finding>,
    pub(super) edges: Vec<Edge>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key {
    Sets([Term; 2]),
    /// The nodes keep their cases alive, so an address is never used twice.
    Cases([*const Case; 2]),
}

/// The pairs that are met in one direction of travel.
pub(super) struct Graph<'a> {
    pub(super) sets: Sets<'a>,
    pub(super) direction: Direction,
    pub(super) nodes: Vec<Node>,
    /// For each schema with a discriminator, the values that select each of its alternatives.
    pub(super) selectors: FxHashMap<Term, FxHashMap<Term, Vec<Name>>>,
    pub(super) with_extras: extras::Visited,
    ids: FxHashMap<(Key, Notation), usize>,
    unvisited: Vec<(usize, Notation)>,
}

impl<'a> Graph<'a> {
    /// For requests and for responses.
    pub(super) fn of_both(specs: [&'a Spec; 2], stop: &StopFlag) -> [Self; 2] {
        Sets::of_both(specs, stop).map(|sets| Self {
            direction: sets.direction(),
            sets,
            nodes: Vec::new(),
            selectors: FxHashMap::default(),
            with_extras: FxHashMap::default(),
            ids: FxHashMap::default(),
            unvisited: Vec::new(),
        })
    }

    /// Compares two schemas and all below them. `None` if they are the same.
    pub(super) fn compare(&mut self, schemas: [SchemaId; 2], notation: Notation) -> Option<usize> {
        let terms = Side::BOTH.map(|side| self.sets.term(side, schemas[side]));
        let root = self.node(Pair::Sets(terms), notation)?;
        while !self.sets.is_stopped()
            && let Some((index, notation)) = self.unvisited.pop()
        {
            let pair = self.nodes[index].pair.clone();
            let mut comparison = Comparison {
                graph: self,
                notation,
                findings: vec![],
                edges: vec![],
                overlaps: Overlaps::default(),
            };
            match &pair {
                Pair::Sets(terms) => comparison.sets(*terms),
                Pair::Cases(cases) => comparison.cases(cases),
            }
            let Comparison { findings, edges, .. } = comparison;
            self.nodes[index] = Node { pair, findings, edges };
        }
        Some(root)
    }

    fn node(&mut self, pair: Pair, notation: Notation) -> Option<usize> {
        let key = match &pair {
            Pair::Sets([old, new]) if self.sets.same(*old, *new) => return None,
            Pair::Cases([old, new]) if old.is_all() && new.is_all() => return None,
            Pair::Sets(terms) => Key::Sets(*terms),
            Pair::Cases(cases) => Key::Cases(cases.each_ref().map(Rc::as_ptr)),
        };
        Some(*self.ids.entry((key, notation)).or_insert_with(|| {
            self.unvisited.push((self.nodes.len(), notation));
            self.nodes.push(Node { pair, findings: Vec::new(), edges: Vec::new() });
            self.nodes.len() - 1
        }))
    }
}

/// The comparison of one pair. It looks one level down, and leaves the rest to the pairs it links to.
pub(super) struct Comparison<'g, 'a> {
    pub(super) graph: &'g mut Graph<'a>,
    pub(super) notation: Notation,
    pub(super) findings: Vec<Finding>,
    pub(super) overlaps: Overlaps,
    edges: Vec<Edge>,
}

impl Comparison<'_, '_> {
    pub(super) fn link(&mut self, step: Step, pair: Pair, counted: [bool; 2]) {
        if let Some(to) = self.graph.node(pair, self.notation) {
            self.edges.push(Edge { step, to, counted });
        }
    }

    pub(super) fn descend(&mut self, step: Step, terms: [Term; 2]) {
        self.link(step, Pair::Sets(terms), [true; 2]);
    }
}
