//! Finding a value in a set, or showing that it has none.
//!
//! The search builds the smallest value that a case's plain constraints allow. If a condition or a
//! complement refuses that value, it splits the case into the ways of satisfying that one rule, and
//! goes on with each. Where it cannot be exhaustive it says so, and never passes for a proof.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::{Breach, Case, Property, Rule, Sets, Side, Term};
use crate::model::SchemaId;
use crate::model::schema::{Name, Type};

/// How many sets one question may look into. The problem is NP-hard, and the answer has to come.
const FUEL: usize = 30_000;
/// Each question that runs out halves the next one's fuel, down to this. A document that makes one
/// hard question tends to make thousands.
const LEAST_FUEL: usize = 1_000;
const MAX_DEPTH: usize = 96;

/// What came of a search.
#[derive(Debug, PartialEq)]
pub(crate) enum Answer {
    Found(Value),
    /// It is proved that there is no such value.
    Empty,
    Unknown,
}

/// Which values count as ones that a document's side would send.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) enum Reading {
    /// All that its schemas allow.
    #[default]
    Exact,
    /// Those made of the properties that it declares. This is why adding a property is compatible.
    Declared(Side),
    /// The same, and also those that match several of its `oneOf` branches, as authors often intend.
    Intended(Side),
}

#[derive(Default)]
pub(super) struct State {
    reading: Reading,
    fuel: usize,
    /// How many questions have run out of fuel.
    exhausted: u32,
    depth: usize,
    /// Whether something was left untried or unchecked, so that finding nothing proves nothing.
    pub(super) is_doubtful: bool,
    /// Terms that were found empty or are being searched. A smallest value never holds a value of
    /// its own term, so meeting one of the latter again is a dead end too.
    barren: IndexSet<Term, FxBuildHasher>,
}

impl Sets<'_> {
    /// A value of `case` that meets the demand and is not in `outside`.
    pub(crate) fn search(
        &mut self,
        case: &Case,
        demand: &Breach,
        outside: Term,
        reading: Reading,
    ) -> Answer {
        self.answer(reading, |sets| {
            let allowed = sets.not(outside);
            let cases = sets.apply(case, demand);
            cases.iter().find_map(|case| sets.find_with(case, &Breach::Within(allowed)))
        })
    }

    /// A demand under which a value of `case` breaks `rule`, and whether there is such a value.
    pub(crate) fn search_against(&mut self, case: &Case, rule: &Rule) -> (Answer, Option<Breach>) {
        let mut demand = None;
        let answer = self.answer(Reading::Exact, |sets| {
            sets.breach_rule(case, rule).into_iter().find_map(|breach| {
                let value = sets.find_with(case, &breach)?;
                demand = Some(breach);
                Some(value)
            })
        });
        (answer, demand)
    }

    /// Whether the plain constraints of a case leave no value at all.
    pub(crate) fn is_contradictory(&mut self, case: &Case) -> bool {
        let mut plain = case.without_exclusions();
        plain.rules.retain(|(rule, _)| !matches!(rule, Rule::Condition { .. }));
        self.answer(Reading::Exact, |sets| sets.find_in(&plain)) == Answer::Empty
    }

    /// Whether `term` holds `value`, if that can be told.
    pub(crate) fn holds(&mut self, term: Term, value: &Value, reading: Reading) -> Option<bool> {
        let (verdict, is_sure) = self.question(reading, |sets| sets.accepts(term, value));
        is_sure.then_some(verdict)
    }

    /// A name for each class of property that neither case names, and whether that is all of them.
    pub(crate) fn other_names(&mut self, cases: [&Case; 2]) -> (Vec<Name>, bool) {
        self.question(Reading::Exact, |sets| sets.unnamed_properties(cases[0], cases[1]))
    }

    /// Whether a glance shows that nothing that `side` would send as `case` is in `other`.
    pub(crate) fn are_apart(&mut self, side: Side, case: &Case, other: &Case) -> bool {
        self.question(Reading::Declared(side), |sets| sets.is_apart(case, other)).0
    }

    pub(crate) fn sample(&mut self, schema: SchemaId) -> Option<Value> {
        let term = self.term(Side::Old, schema);
        let null = self.exactly(Value::Null);
        let something = self.not(null);
        let terms = [self.and(term, something), term];
        terms.into_iter().find_map(|term| self.question(Reading::Exact, |sets| sets.find(term)).0)
    }

    fn answer(
        &mut self,
        reading: Reading,
        find: impl FnOnce(&mut Self) -> Option<Value>,
    ) -> Answer {
        match self.question(reading, find) {
            (Some(value), _) => Answer::Found(value),
            (None, true) => Answer::Empty,
            (None, false) => Answer::Unknown,
        }
    }

    /// Runs one question from a clean state, and says whether its result is sure.
    fn question<T>(&mut self, reading: Reading, ask: impl FnOnce(&mut Self) -> T) -> (T, bool) {
        let exhausted = self.search.exhausted;
        let fuel = FUEL.unbounded_shr(exhausted).max(LEAST_FUEL);
        self.search = State { reading, fuel, exhausted, ..State::default() };
        let result = ask(self);
        self.search.exhausted += u32::from(self.search.fuel == 0);
        (result, !self.search.is_doubtful)
    }

    pub(super) fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.search.fuel == 0 || self.search.depth == MAX_DEPTH {
            return self.doubt();
        }
        self.search.fuel -= 1;
        self.search.depth += 1;
        let result = step(self);
        self.search.depth -= 1;
        result
    }

    /// Pays for a piece of work. `None` once the fuel is gone.
    pub(super) fn spend(&mut self, cost: usize) -> Option<()> {
        self.search.fuel = self.search.fuel.saturating_sub(cost);
        if self.search.fuel == 0 { self.doubt() } else { Some(()) }
    }

    /// Gives up on this part of the search.
    pub(super) fn doubt<T>(&mut self) -> Option<T> {
        self.search.is_doubtful = true;
        None
    }

    pub(super) fn find(&mut self, term: Term) -> Option<Value> {
        let (place, is_new) = self.search.barren.insert_full(term);
        if !is_new {
            return None;
        }
        let shape = self.shape(term);
        self.search.is_doubtful |= shape.is_rough;
        let mut cases: Vec<_> = shape.cases().collect();
        cases.sort_by_cached_key(|case| {
            (case.of, case.properties.values().filter(|it| it.is_required()).count())
        });
        let value = cases.into_iter().find_map(|case| self.find_in(case))?;
        // What was found empty meanwhile may have rested on this term's being empty.
        self.search.barren.truncate(place);
        Some(value)
    }

    pub(super) fn find_with(&mut self, case: &Case, demand: &Breach) -> Option<Value> {
        self.spend(weight(case))?;
        self.apply(case, demand).iter().find_map(|case| self.find_in(case))
    }

    fn find_in(&mut self, case: &Case) -> Option<Value> {
        self.nested(|sets| {
            if let Some(values) = case.listed() {
                return values.into_iter().find(|value| sets.fits(case, value)).cloned();
            }
            let is_inside = |sets: &mut Self, rule: &Rule| {
                matches!(rule, Rule::Outside(other) if sets.is_plainly_inside(case, other))
            };
            if case.rules().any(|rule| is_inside(sets, rule)) {
                return None;
            }
            let value = match case.of {
                Type::Number => sets.build_number(case),
                Type::String => sets.build_string(case),
                Type::Array => sets.build_array(case),
                _ => sets.build_object(case),
            }?;
            match case.rules().position(|rule| !sets.obeys(rule, &value)) {
                None => Some(value),
                Some(broken) => sets.split(case, broken, &value),
            }
        })
    }

    /// Goes on with each way of obeying the rule that `value` broke.
    fn split(&mut self, case: &Case, broken: usize, value: &Value) -> Option<Value> {
        let mut rest = case.clone();
        let (rule, origin) = rest.rules.remove(broken);
        let demands = match &rule {
            Rule::Outside(other) => self.breaches(&rest, other),
            Rule::Condition { when, then, otherwise, .. } => {
                let unless = self.not(*when);
                vec![
                    Breach::Within(self.and(unless, *otherwise)),
                    Breach::Within(self.and(*when, *then)),
                ]
            }
            Rule::Alone { branches, own } => {
                let branch = self.overlapping(branches, *own, value).or_else(|| self.doubt())?;
                let outside = self.not(branch);
                rest.rules.push((rule, origin));
                vec![Breach::Within(outside)]
            }
            _ => return self.doubt(),
        };
        demands.iter().find_map(|demand| self.find_with(&rest, demand))
    }

    /// Spares the search from building a value only to find that it cannot leave `other`.
    fn is_plainly_inside(&mut self, case: &Case, other: &Case) -> bool {
        case.of == Type::Object
            && self.spend(weight(other)).is_some()
            && !self.is_apart(case, other)
            && self.breaches(case, other).is_empty()
    }

    pub(super) fn is_apart_from(&mut self, case: &Case, term: Term) -> bool {
        self.shape(term).cases().all(|other| self.is_apart(case, other))
    }

    /// Whether the types or listed values differ, or one requires a property that the other rules out.
    fn is_apart(&mut self, case: &Case, other: &Case) -> bool {
        let lists_differ = |a: &Case, b: &Case| match (&a.values, &b.values) {
            (Some(a), Some(b)) => a.is_disjoint(b),
            _ => false,
        };
        let differ = |a: &Case, b: &Case| a.of != b.of || lists_differ(a, b);
        let mut seen = FxHashSet::default();
        let properties = other.properties.iter().chain(&case.properties);
        let mut required = properties.filter(|(name, it)| it.is_required() && seen.insert(*name));
        differ(case, other)
            || required.any(|(name, _)| {
                let [own, theirs] = [case, other].map(|it| self.property(it, name));
                let [own_shape, their_shape] = [own.term, theirs.term].map(|term| self.shape(term));
                !own.is_hidden
                    && (!self.may_be_sent(case, &own)
                        || own_shape.cases().all(|a| their_shape.cases().all(|b| differ(a, b))))
            })
    }

    pub(super) fn may_be_sent(&self, case: &Case, property: &Property) -> bool {
        !property.is_hidden
            && match self.search.reading {
                Reading::Exact => true,
                Reading::Declared(side) | Reading::Intended(side) => {
                    case.is_conditional || property.known_to[side]
                }
            }
    }

    /// Whether the `oneOf` that has this branch is read as an `anyOf`.
    pub(super) fn ignores_overlap(&self, branch: Term) -> bool {
        self.schema(branch).is_some_and(|(side, _)| self.search.reading == Reading::Intended(side))
    }
}

/// What it costs to copy a case, or to go through its constraints.
fn weight(case: &Case) -> usize {
    (case.rules.len() + case.properties.len()) / 4
}
