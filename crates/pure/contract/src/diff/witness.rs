//! Witnesses: a whole value that shows a change, vouched for by a validator that shares no code
//! with the search that found it.

use jsonschema::PatternCache;
use serde_json::Value;

use super::finding::Finding;
use super::operations::Entry;
use super::pairs::{Graph, Notation, Pair, Step};
use crate::export;
use crate::model::Spec;
use crate::report::Witness;
use crate::sets::{Answer, Breach, Case, Reading, Side, Term};

/// A value nested deeper than this would explain nothing.
const MAX_STEPS: usize = 80;

pub(super) struct Witnesses<'a> {
    specs: [&'a Spec; 2],
    patterns: PatternCache,
}

impl<'a> Witnesses<'a> {
    pub(super) fn new(specs: [&'a Spec; 2]) -> Self {
        Self { specs, patterns: PatternCache::new() }
    }

    /// A value for the entry that `side` allows and the other side refuses, if that can be confirmed.
    pub(super) fn confirm(&self, entry: &Entry, value: Value, side: Side) -> Option<Witness> {
        let is_valid_in = |side: Side| {
            let schema = export::slice(
                self.specs[side],
                entry.schemas[side],
                entry.site.role.direction(),
                &value,
            )?;
            let options = jsonschema::draft202012::options().should_validate_formats(true);
            let validator =
                options.with_pattern_cache(self.patterns.clone()).build(&schema).ok()?;
            Some(validator.is_valid(&value))
        };
        (is_valid_in(side)? && !is_valid_in(side.other())?)
            .then_some(Witness { value, valid_in: side })
    }
}

impl Graph<'_> {
    /// Finds a value for the finding at node `end`, then wraps it in the smallest value of each case
    /// on the way back. At every level it stays outside the other side's whole set, so that no
    /// other alternative takes it in.
    pub(super) fn candidate(
        &mut self,
        steps: &[(usize, usize)],
        end: usize,
        finding: usize,
        side: Side,
        notation: Notation,
    ) -> Option<Value> {
        let Finding { surplus, .. } = &self.nodes[end].findings[finding];
        let (case, demand) =
            surplus[side].as_ref()?.lead.clone().filter(|_| steps.len() <= MAX_STEPS)?;
        let refuser = self.refuser(steps, end, side);
        let mut value = self.example(&case, &demand, refuser)?;
        // A validator refuses `1` for a string, but a server that reads it from a URL does not.
        if let Some(same) = notation.respelt(&value)
            && self.sets.holds(refuser, &same, Reading::Exact) != Some(false)
        {
            return None;
        }
        for (depth, &(node, edge)) in steps.iter().enumerate().rev() {
            let Pair::Cases(cases) = self.nodes[node].pair.clone() else { continue };
            let inner = self.sets.exactly(value);
            let demand = match &self.nodes[node].edges[edge].step {
                Step::Property(name) | Step::Other(name) => Breach::Has(name.clone(), inner),
                Step::Item { position, .. } => Breach::HasItem(*position, inner),
                Step::Stay | Step::Content => return None,
            };
            value =
                self.example(&cases[side], &demand, self.refuser(&steps[..depth], node, side))?;
        }
        Some(value)
    }

    /// The other side's whole set at `node`. A pair of cases is always reached from a pair of sets.
    fn refuser(&self, steps: &[(usize, usize)], node: usize, side: Side) -> Term {
        let mut nodes = [node].into_iter().chain(steps.last().map(|(parent, _)| *parent));
        let terms = nodes.find_map(|node| match self.nodes[node].pair {
            Pair::Sets(terms) => Some(terms),
            Pair::Cases(_) => None,
        });
        terms.map_or(Term::NEVER, |terms| terms[side.other()])
    }

    fn example(&mut self, case: &Case, demand: &Breach, outside: Term) -> Option<Value> {
        match self.sets.search(case, demand, outside, Reading::Exact) {
            Answer::Found(value) => Some(value),
            Answer::Empty | Answer::Unknown => None,
        }
    }
}
