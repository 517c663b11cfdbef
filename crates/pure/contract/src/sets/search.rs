//! Finding a value in a set, or showing that it has none.
//!
//! The search builds the smallest value that a case's plain constraints allow. If a condition or a
//! complement refuses that value, it splits the case into the ways of satisfying that one rule, and
//! goes on with each. A search that was not exhaustive answers `Unknown`, never `Empty`.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde_json::Value;

use super::{Case, Demand, Property, Rule, Sets, Side, Term};
use crate::model::SchemaId;
use crate::model::schema::{Name, Type};

/// How many sets one question may look into. The problem is NP-hard, so the work has to be bounded.
const FUEL: usize = 30_000;
/// Each question that runs out halves the next one's fuel, down to this. A document that makes one
/// hard question tends to make thousands.
const LEAST_FUEL: usize = 1_000;
const MAX_DEPTH: usize = 96;

/// What came of a search.
#[derive(Debug, Clone, PartialEq)]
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

/// A property in which one object allows more than a narrower one.
pub(crate) struct Loosened {
    pub(crate) name: Name,
    /// What the narrower one allows there.
    pub(crate) allowed: Term,
    /// Whether the narrower one names it.
    pub(crate) is_named: bool,
}

#[derive(Default)]
pub(super) struct State {
    reading: Reading,
    fuel: usize,
    /// How many questions have run out of fuel.
    exhausted: u32,
    /// What is left for all questions together, while that is [limited](Sets::ration).
    ration: Option<usize>,
    depth: usize,
    /// Whether something was left untried or unchecked, so that finding nothing proves nothing.
    pub(super) is_incomplete: bool,
    /// Terms that were found empty or are being searched. A smallest value never holds a value of
    /// its own term, so meeting one of the latter again is a dead end too.
    dead_ends: IndexSet<Term, FxBuildHasher>,
}

impl Sets<'_> {
    /// A value of `case` that meets the demand and is not in `outside`.
    pub(crate) fn search(
        &mut self,
        case: &Case,
        demand: &Demand,
        outside: Term,
        reading: Reading,
    ) -> Answer {
        self.answer(reading, |sets| {
            let allowed = sets.not(outside);
            let cases = sets.apply(case, demand);
            cases.iter().find_map(|case| sets.find_with(case, &Demand::Within(allowed)))
        })
    }

    /// A demand under which a value of `case` breaks `rule`, and whether there is such a value.
    pub(crate) fn search_against(&mut self, case: &Case, rule: &Rule) -> (Answer, Option<Demand>) {
        let mut demand = None;
        let answer = self.answer(Reading::Exact, |sets| {
            for breach in sets.breach_rule(case, rule) {
                if let Some(value) = sets.find_with(case, &breach) {
                    demand = Some(breach);
                    return Some(value);
                }
            }
            None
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
        if is_sure { Some(verdict) } else { None }
    }

    /// A name for each class of property that neither case names, and whether that is all of them.
    pub(crate) fn other_names(&mut self, case: &Case, other: &Case) -> (Vec<Name>, bool) {
        self.question(Reading::Exact, |sets| sets.unnamed_properties(case, other))
    }

    /// Whether a quick check shows that nothing that `side` would send as `case` is in `other`.
    pub(crate) fn are_apart(&mut self, side: Side, case: &Case, other: &Case) -> bool {
        let (is_apart, _) =
            self.question(Reading::Declared(side), |sets| sets.is_apart(case, other));
        is_apart
    }

    /// If a value of `wider` can only be outside `narrower` by what one of its properties holds: each
    /// such property.
    pub(crate) fn loosened_properties(
        &mut self,
        wider: Term,
        narrower: Term,
    ) -> Option<Vec<Loosened>> {
        let shapes = [self.shape(wider), self.shape(narrower)];
        let [wider, narrower] =
            shapes.each_ref().map(|it| it.cases_of(Type::Object).collect::<Vec<_>>());
        let ([wider], [narrower]) = (&wider[..], &narrower[..]) else { return None };
        let (breaches, is_sure) =
            self.question(Reading::Exact, |sets| sets.breaches(wider, narrower));
        if !is_sure || shapes.iter().any(|shape| shape.is_approximate) {
            return None;
        }
        let mut loosened = Vec::new();
        for breach in breaches {
            match breach {
                Demand::Has(name, outside)
                    if wider.properties.contains_key(&name)
                        || narrower.properties.contains_key(&name) =>
                {
                    let is_named = narrower.properties.contains_key(&name);
                    loosened.push(Loosened { name, allowed: self.not(outside), is_named });
                }
                _ => return None,
            }
        }
        Some(loosened)
    }

    pub(crate) fn sample(&mut self, schema: SchemaId) -> Option<Value> {
        let term = self.term(Side::Old, schema);
        // A schema with `properties` and no `type` allows a number too, but means an object.
        let shape = self.shape(term);
        for case in shape.cases_of(Type::Object).filter(|case| !case.properties.is_empty()) {
            if let Answer::Found(value) = self.answer(Reading::Exact, |sets| sets.find_in(case)) {
                return Some(value);
            }
        }
        let null = self.exactly(Value::Null);
        let not_null = self.not(null);
        for term in [self.and(term, not_null), term] {
            if let Answer::Found(value) = self.answer(Reading::Exact, |sets| sets.find(term)) {
                return Some(value);
            }
        }
        None
    }

    /// Limits the fuel of all further questions together, and returns what was left of the last limit.
    pub(crate) fn ration(&mut self, fuel: Option<usize>) -> Option<usize> {
        std::mem::replace(&mut self.search.ration, fuel)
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
        let State { exhausted, ration, .. } = self.search;
        let usual = FUEL.unbounded_shr(exhausted).max(LEAST_FUEL);
        let fuel = ration.map_or(usual, |ration| ration.min(usual));
        self.search = State { reading, fuel, exhausted, ..State::default() };
        let result = ask(self);
        if self.search.fuel == 0 && fuel == usual {
            self.search.exhausted += 1;
        }
        self.search.ration = ration.map(|ration| ration - (fuel - self.search.fuel));
        (result, !self.search.is_incomplete)
    }

    /// Runs `step` one level deeper for one unit of fuel, or gives up if either has run out.
    pub(super) fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.search.fuel == 0 || self.search.depth == MAX_DEPTH || self.is_stopped() {
            return self.give_up();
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
        if self.search.fuel == 0 { self.give_up() } else { Some(()) }
    }

    /// Abandons this part of the search, and records that finding nothing no longer proves
    /// anything.
    pub(super) fn give_up<T>(&mut self) -> Option<T> {
        self.search.is_incomplete = true;
        None
    }

    pub(super) fn find(&mut self, term: Term) -> Option<Value> {
        let (place, is_new) = self.search.dead_ends.insert_full(term);
        if !is_new {
            return None;
        }
        let shape = self.shape(term);
        self.search.is_incomplete |= shape.is_approximate;
        let mut cases: Vec<_> = shape.cases().collect();
        cases.sort_by_cached_key(|case| (case.ty, case.required_properties().count()));
        let value = cases.into_iter().find_map(|case| self.find_in(case))?;
        // Terms found empty during this search assumed that this one was empty, so forget them.
        self.search.dead_ends.truncate(place);
        Some(value)
    }

    pub(super) fn find_with(&mut self, case: &Case, demand: &Demand) -> Option<Value> {
        self.spend(weight(case))?;
        self.apply(case, demand).iter().find_map(|case| self.find_in(case))
    }

    fn find_in(&mut self, case: &Case) -> Option<Value> {
        self.nested(|sets| {
            if let Some(values) = case.listed() {
                return values.into_iter().find(|value| sets.fits(case, value)).cloned();
            }
            for rule in case.rules() {
                if let Rule::Outside(other) = rule
                    && sets.is_plainly_inside(case, other)
                {
                    return None;
                }
            }
            let value = match case.ty {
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
                    Demand::Within(self.and(unless, *otherwise)),
                    Demand::Within(self.and(*when, *then)),
                ]
            }
            Rule::Alone { branches, own } => {
                let branch = self.overlapping(branches, *own, value).or_else(|| self.give_up())?;
                let outside = self.not(branch);
                rest.rules.push((rule, origin));
                vec![Demand::Within(outside)]
            }
            _ => return self.give_up(),
        };
        demands.iter().find_map(|demand| self.find_with(&rest, demand))
    }

    /// Spares the search from building a value only to find that it cannot leave `other`.
    fn is_plainly_inside(&mut self, case: &Case, other: &Case) -> bool {
        case.ty == Type::Object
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
        let differ = |a: &Case, b: &Case| a.ty != b.ty || lists_differ(a, b);
        if differ(case, other) {
            return true;
        }
        let mut seen = FxHashSet::default();
        for (name, _) in other.required_properties().chain(case.required_properties()) {
            if !seen.insert(name) {
                continue;
            }
            let own = self.property(case, name);
            let theirs = self.property(other, name);
            let own_shape = self.shape(own.term);
            let their_shape = self.shape(theirs.term);
            if own.is_hidden {
                continue;
            }
            if !self.may_be_sent(case, &own)
                || own_shape.cases().all(|a| their_shape.cases().all(|b| differ(a, b)))
            {
                return true;
            }
        }
        false
    }

    pub(super) fn may_be_sent(&self, case: &Case, property: &Property) -> bool {
        if property.is_hidden {
            return false;
        }
        match self.search.reading {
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
