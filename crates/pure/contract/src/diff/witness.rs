//! Witnesses: a whole value that shows a change, vouched for by a validator that shares no code
//! with the search that found it.

use std::panic::resume_unwind;
use std::sync::{Mutex, mpsc};
use std::{iter, thread};

use jsonschema::PatternCache;
use qarail_fault::StopFlag;
use rustc_hash::FxHashSet;
use serde_json::Value;

use super::causes::Hop;
use super::finding::Lead;
use super::pairs::{Graph, Notation, Pair, Step};
use crate::export::Verdicts;
use crate::model::{Direction, SchemaId, Spec};
use crate::report::Witness;
use crate::sets::{Answer, Case, Demand, Reading, Side, Term};

/// A value nested deeper than this would explain nothing.
const MAX_HOPS: usize = 80;

/// The fuel that any witness may take. It is enough for a body of some hundreds of values.
const ORDINARY_FUEL: usize = 1_000;
/// The fuel that all larger witnesses share. Each is a whole body, so a body with thousands of changes
/// in it would otherwise be built and printed thousands of times.
const RESERVE_FUEL: usize = 50_000;

/// A value that the search takes for a witness of the change at position `change`.
pub(super) struct Candidate {
    pub(super) change: usize,
    pub(super) witness: Witness,
    pub(super) schemas: [SchemaId; 2],
    pub(super) direction: Direction,
}

/// The fuel that is left for the witnesses of one report.
pub(super) struct Budget {
    reserve: usize,
    /// The entries whose witnesses have drawn on the reserve.
    costly: FxHashSet<usize>,
}

impl Budget {
    pub(super) fn new() -> Self {
        Self { reserve: RESERVE_FUEL, costly: FxHashSet::default() }
    }

    /// The fuel for the next witness of an entry, unless that is known to be too little.
    pub(super) fn allowance(&self, entry: usize) -> Option<usize> {
        if self.reserve == 0 && self.costly.contains(&entry) {
            return None;
        }
        Some(ORDINARY_FUEL + self.reserve)
    }

    /// Takes note that so much was `left` of an [allowance](Self::allowance).
    pub(super) fn settle(&mut self, entry: usize, left: usize) {
        if left <= self.reserve {
            self.reserve = left;
            self.costly.insert(entry);
        }
    }
}

/// The candidates that the validator agrees with. It takes as long as the search does, so a second
/// thread works through them as they are found.
pub(super) fn confirmed(
    specs: [&Spec; 2],
    digests: &[Vec<u64>; 2],
    candidates: impl Iterator<Item = Candidate>,
    stop: &StopFlag,
) -> Vec<Candidate> {
    let patterns = PatternCache::new();
    let (sender, queue) = mpsc::channel();
    let queue = Mutex::new(queue);
    let work_through = || {
        let queued =
            iter::from_fn(|| queue.lock().ok()?.recv().ok()).take_while(|_| !stop.is_raised());
        let mut verdicts = Verdicts::new(patterns.clone());
        let is_true = |Candidate { witness, schemas, direction, .. }: &Candidate| {
            let Witness { value, valid_in } = witness;
            let mut allows = |side: Side| {
                verdicts.allows(specs[side], &digests[side], schemas[side], *direction, value)
            };
            allows(*valid_in) == Some(true) && allows(valid_in.other()) == Some(false)
        };
        queued.filter(is_true).collect::<Vec<_>>()
    };
    thread::scope(|scope| {
        // Where no thread can be had, this one does it all.
        let second = thread::Builder::new().spawn_scoped(scope, work_through);
        for candidate in candidates {
            // The queue outlives this loop, so sending cannot fail.
            _ = sender.send(candidate);
        }
        drop(sender);
        let mut confirmed = work_through();
        if let Ok(second) = second {
            confirmed.extend(second.join().unwrap_or_else(|panic| resume_unwind(panic)));
        }
        confirmed
    })
}

impl Graph<'_> {
    /// Finds a value for the finding at node `end`, then wraps it in the smallest value of each case
    /// on the way back. At every level it stays outside the other side's whole set, so that no
    /// other alternative takes it in.
    pub(super) fn candidate(
        &mut self,
        hops: &[Hop],
        end: usize,
        finding: usize,
        side: Side,
        notation: Notation,
    ) -> Option<Value> {
        if hops.len() > MAX_HOPS {
            return None;
        }
        let surplus = self.nodes[end].findings[finding].surplus[side].as_ref()?;
        let Lead { case, demand } = surplus.lead.clone()?;
        let refusing_set = self.refusing_set(hops, end, side);
        let mut value = self.example(&case, &demand, refusing_set)?;
        // A validator refuses `1` for a string, but a server that reads it from a URL does not.
        if let Some(same) = notation.respelt(&value)
            && self.sets.holds(refusing_set, &same, Reading::Exact) != Some(false)
        {
            return None;
        }
        for (depth, &Hop { node, edge }) in hops.iter().enumerate().rev() {
            let Pair::Cases(cases) = self.nodes[node].pair.clone() else { continue };
            let inner = self.sets.exactly(value);
            let demand = match &self.nodes[node].edges[edge].step {
                Step::Property(name) | Step::Other(name) => Demand::Has(name.clone(), inner),
                Step::Item { position, .. } => Demand::HasItem(*position, inner),
                Step::Stay | Step::Content => return None,
            };
            let refusing_set = self.refusing_set(&hops[..depth], node, side);
            value = self.example(&cases[side], &demand, refusing_set)?;
        }
        Some(value)
    }

    /// The other side's whole set at `node`. A pair of cases is always reached from a pair of sets.
    fn refusing_set(&self, hops: &[Hop], node: usize, side: Side) -> Term {
        let parent = hops.last().map(|hop| hop.node);
        let mut nodes = [node].into_iter().chain(parent);
        let terms = nodes.find_map(|node| match self.nodes[node].pair {
            Pair::Sets(terms) => Some(terms),
            Pair::Cases(_) => None,
        });
        terms.map_or(Term::NEVER, |terms| terms[side.other()])
    }

    fn example(&mut self, case: &Case, demand: &Demand, outside: Term) -> Option<Value> {
        match self.sets.search(case, demand, outside, Reading::Exact) {
            Answer::Found(value) => Some(value),
            Answer::Empty | Answer::Unknown => None,
        }
    }
}
