//! From findings to causes: what is one change, which operations it reaches, and by what route.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use qarail_rules::{Kind, Ruleset};
use rustc_hash::FxBuildHasher;

use super::finding::{Finding, Role};
use super::operations::Differences;
use super::pairs::Node;
use crate::model::{Direction, Origin};
use crate::sets::Side;

/// Findings with the same key are one change.
#[derive(PartialEq, Eq, Hash)]
struct Key<'s> {
    direction: Direction,
    kind: Kind,
    blamed: [Option<Origin>; 2],
    /// The parameter or property.
    name: Option<&'s str>,
    text: &'s str,
    /// Set where no place is blamed, so that the finding is merged with no other.
    alone: Option<FindingId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum FindingId {
    Remark(usize),
    Schema { node: usize, finding: usize },
}

pub(super) struct Cause {
    /// The most direct way to it from any operation.
    pub(super) route: Route,
    /// The same from the operations that were asked about, if it reaches them.
    pub(super) asked: Option<Route>,
    /// The operations that it reaches, in order.
    pub(super) operations: Vec<usize>,
}

/// The way from an operation to a finding.
#[derive(Clone)]
pub(super) enum Route {
    /// An index into [`Differences::remarks`].
    Remark(usize),
    Schema {
        entry: usize,
        hops: Vec<Hop>,
        end: State,
        finding: usize,
    },
}

/// A node that a route passes, and the edge by which it leaves.
#[derive(Clone, Copy)]
pub(super) struct Hop {
    pub(super) node: usize,
    pub(super) edge: usize,
}

/// A node, with the sides whose surplus still counts on the way by which it was reached.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct State {
    pub(super) direction: Direction,
    pub(super) node: usize,
    pub(super) counted: [bool; 2],
}

#[derive(Clone, Copy)]
enum Parent {
    Entry(usize),
    Edge { state: usize, edge: usize },
}

/// The states that some entries lead to, nearest first.
struct Walk {
    states: IndexMap<State, Parent, FxBuildHasher>,
    successors: Vec<Vec<usize>>,
}

impl Differences<'_> {
    pub(super) fn node(&self, direction: Direction, node: usize) -> &Node {
        &self.graphs[direction as usize].nodes[node]
    }

    /// `asked` marks the operations that the diff is narrowed to, if it is.
    pub(super) fn causes(&self, ruleset: Ruleset, asked: Option<&[bool]>) -> Vec<Cause> {
        let mut causes = IndexMap::<Key<'_>, Cause, FxBuildHasher>::default();
        let new = |route| Cause { route, asked: None, operations: Vec::new() };
        for (index, (site, finding)) in self.remarks.iter().enumerate() {
            let id = FindingId::Remark(index);
            let Some(mut key) = key(finding, site.role, [true; 2], ruleset, id) else { continue };
            if key.kind != Kind::UnreadChanged {
                key.name = key.name.or(site.name.as_deref());
            }
            let cause = causes.entry(key).or_insert_with(|| new(Route::Remark(index)));
            cause.operations.push(site.operation);
            if asked.is_some_and(|asked| asked[site.operation]) {
                cause.asked.get_or_insert(Route::Remark(index));
            }
        }

        let walk = self.walk(|_| true);
        let mut found_at = vec![Vec::new(); walk.states.len()];
        for (state, finding, key) in self.findings(&walk, ruleset) {
            let entry = causes.entry(key);
            found_at[state].push(entry.index());
            entry.or_insert_with(|| new(walk.route(state, finding)));
        }
        self.spread(&walk, &found_at, causes.len(), |cause, operation| {
            causes[cause].operations.push(operation)
        });

        if let Some(asked) = asked {
            let walk = self.walk(|operation| asked[operation]);
            for (state, finding, key) in self.findings(&walk, ruleset) {
                causes[&key].asked.get_or_insert_with(|| walk.route(state, finding));
            }
        }
        let mut causes: Vec<_> = causes.into_values().collect();
        for cause in &mut causes {
            cause.operations.sort_unstable();
            cause.operations.dedup();
        }
        causes
    }

    fn start(&self, entry: usize) -> State {
        let entry = &self.entries[entry];
        State { direction: entry.site.role.direction(), node: entry.node, counted: [true; 2] }
    }

    fn walk(&self, is_wanted: impl Fn(usize) -> bool) -> Walk {
        let mut walk = Walk { states: IndexMap::default(), successors: Vec::new() };
        for (index, entry) in self.entries.iter().enumerate() {
            if is_wanted(entry.site.operation) {
                walk.states.entry(self.start(index)).or_insert(Parent::Entry(index));
            }
        }
        while let Some((&here, _)) = walk.states.get_index(walk.successors.len()) {
            let state = walk.successors.len();
            let edges = &self.node(here.direction, here.node).edges;
            let mut successors = Vec::with_capacity(edges.len());
            for (index, edge) in edges.iter().enumerate() {
                let counted = Side::BOTH.map(|side| here.counted[side] && edge.counted[side]);
                let next = walk.states.entry(State { node: edge.to, counted, ..here });
                successors.push(next.index());
                next.or_insert(Parent::Edge { state, edge: index });
            }
            walk.successors.push(successors);
        }
        walk
    }

    /// Each finding on a walk, by the index of its state and its own.
    fn findings<'s>(
        &'s self,
        walk: &Walk,
        ruleset: Ruleset,
    ) -> impl Iterator<Item = (usize, usize, Key<'s>)> {
        walk.states.keys().enumerate().flat_map(move |(index, state)| {
            let findings = self.node(state.direction, state.node).findings.iter().enumerate();
            findings.filter_map(move |(place, finding)| {
                let id = FindingId::Schema { node: state.node, finding: place };
                let key = key(finding, Role::body(state.direction), state.counted, ruleset, id)?;
                Some((index, place, key))
            })
        })
    }

    /// Reports each operation that reaches each cause. They spread through the graph 64 at a time,
    /// as the bits of a word, since in a large API most operations reach most schemas.
    fn spread(
        &self,
        walk: &Walk,
        found_at: &[Vec<usize>],
        causes: usize,
        mut report: impl FnMut(usize, usize),
    ) {
        let entries: Vec<_> = (0..self.entries.len()).collect();
        let operation = |entry: &usize| self.entries[*entry].site.operation;
        let mut at_state = Bits::new(walk.states.len());
        let mut at_cause = Bits::new(causes);
        for batch in entries.chunk_by(|a, b| operation(a) / 64 == operation(b) / 64) {
            if self.graphs[0].sets.is_stopped() {
                return;
            }
            // Nearer states go first, so that few are visited again with more bits.
            let mut unvisited = BTreeSet::new();
            for entry in batch {
                if let Some(state) = walk.states.get_index_of(&self.start(*entry))
                    && at_state.add(state, 1 << (operation(entry) % 64))
                {
                    unvisited.insert(state);
                }
            }
            while !unvisited.is_empty() {
                let mut from = 0;
                while let Some(state) = unvisited.range(from..).next().copied() {
                    unvisited.remove(&state);
                    let bits = at_state.words[state];
                    for &next in &walk.successors[state] {
                        if at_state.add(next, bits) {
                            unvisited.insert(next);
                        }
                    }
                    from = state + 1;
                }
            }
            for (state, bits) in at_state.drain() {
                for &cause in &found_at[state] {
                    at_cause.add(cause, bits);
                }
            }
            let first = operation(&batch[0]) / 64 * 64;
            for (cause, bits) in at_cause.drain() {
                for bit in 0..64 {
                    if bits >> bit & 1 == 1 {
                        report(cause, first + bit);
                    }
                }
            }
        }
    }
}

fn key(
    finding: &Finding,
    role: Role,
    counted: [bool; 2],
    ruleset: Ruleset,
    id: FindingId,
) -> Option<Key<'_>> {
    let (kind, _) = finding.judge(role, counted, ruleset)?;
    if kind == Kind::UnreadChanged {
        // Some documents have an extension on everything, so each is listed once wherever it differs.
        let direction = Direction::Request;
        return Some(Key {
            direction,
            kind,
            blamed: [None; 2],
            name: None,
            text: &finding.text,
            alone: None,
        });
    }
    let blamed = Side::BOTH.map(|side| if finding.blamed[side] { finding.at[side] } else { None });
    Some(Key {
        direction: role.direction(),
        kind,
        blamed,
        name: finding.property.as_deref(),
        text: &finding.text,
        alone: if blamed == [None; 2] { Some(id) } else { None },
    })
}

impl Walk {
    fn route(&self, end: usize, finding: usize) -> Route {
        let state = |index: usize| self.states.keys()[index];
        let mut hops = Vec::new();
        let mut at = end;
        let entry = loop {
            match self.states[at] {
                Parent::Entry(entry) => break entry,
                Parent::Edge { state: parent, edge } => {
                    hops.push(Hop { node: state(parent).node, edge });
                    at = parent;
                }
            }
        };
        hops.reverse();
        Route::Schema { entry, hops, end: state(end), finding }
    }
}

/// A 64-bit set for each index. The indices in use are listed, so that draining skips the rest.
struct Bits {
    words: Vec<u64>,
    used: Vec<usize>,
}

impl Bits {
    fn new(count: usize) -> Self {
        Self { words: vec![0; count], used: Vec::new() }
    }

    /// Sets `bits` at `index`, and returns whether any of them is new.
    fn add(&mut self, index: usize, bits: u64) -> bool {
        let before = self.words[index];
        if before == 0 {
            self.used.push(index);
        }
        self.words[index] |= bits;
        self.words[index] != before
    }

    fn drain(&mut self) -> impl Iterator<Item = (usize, u64)> {
        self.used.drain(..).map(|index| (index, std::mem::take(&mut self.words[index])))
    }
}
