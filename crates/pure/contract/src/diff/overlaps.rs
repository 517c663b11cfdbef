//! `oneOf` refuses a value that matches two branches, so a new or wider branch can take values away.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding::{Facet, Finding, Surplus};
use super::pairs::Comparison;
use super::values::Operands;
use crate::model::Origin;
use crate::model::schema::Type;
use crate::sets::{Answer, Case, Demand, Loosened, Reading, Sets, Side, Term};

/// How many searches one union may take. If its branches all overlap and all change, each has to be
/// held against every other.
const MAX_SEARCHES: usize = 20_000;

/// What is worked out once for a union, and used for each of its alternatives.
#[derive(Default)]
pub(super) struct Overlaps {
    searches: usize,
    /// The branch of the other side that each is paired with.
    partners: FxHashMap<Term, Term>,
    /// For each branch, the properties in which it allows more than its partner, if that is all.
    loosened: FxHashMap<Term, Option<Vec<Loosened>>>,
    /// For each side, the digests of its branches.
    own: [Option<FxHashSet<u64>>; 2],
    /// How often each digest occurs among the branches of a `oneOf`, by the address of those.
    counts: FxHashMap<*const Term, FxHashMap<u64, usize>>,
    /// The branches of a `oneOf` that a side has too, though in none of the `oneOf`s that follow.
    once_inclusive: FxHashMap<(Side, Vec<*const Term>), Vec<usize>>,
}

impl Overlaps {
    /// Takes note of which branches stand for each other.
    pub(super) fn pair(&mut self, branches: impl Iterator<Item = [Term; 2]>) {
        for [old, new] in branches {
            self.partners.extend([(old, new), (new, old)]);
        }
    }

    /// Whether the values of `case` stay out of the partner of `branch`, and `branch` only differs from
    /// that in properties which those values do not have, or have as the partner wants them.
    fn is_as_good_as_excluded(
        &mut self,
        sets: &mut Sets<'_>,
        side: Side,
        case: &Case,
        branch: Term,
    ) -> bool {
        let Some(&partner) = self.partners.get(&branch) else { return false };
        if case.ty != Type::Object || case.is_conditional || !self.is_excluded(sets, case, partner)
        {
            return false;
        }
        let loosened = self
            .loosened
            .entry(branch)
            .or_insert_with(|| sets.loosened_properties(branch, partner));
        let Some(loosened) = loosened else { return false };
        loosened.iter().all(|Loosened { name, allowed, is_named }| {
            let own = sets.property(case, name);
            // A value may stay out of the partner just by having a wrong value for one of its properties.
            let may_be_sent = own.known_to[side] || *is_named;
            !may_be_sent || sets.same(own.term, Term::NEVER) || sets.same(own.term, *allowed)
        })
    }

    fn is_own(&mut self, sets: &Sets<'_>, side: Side, operands: &Operands, branch: Term) -> bool {
        let all =
            || operands.shapes[side].alternatives.iter().map(|it| sets.digest(it.branch)).collect();
        self.own[side].get_or_insert_with(all).contains(&sets.digest(branch))
    }

    fn count(&mut self, sets: &Sets<'_>, branches: &[Term], branch: Term) -> usize {
        let counts = self.counts.entry(branches.as_ptr()).or_insert_with(|| {
            let mut counts = FxHashMap::default();
            for branch in branches {
                *counts.entry(sets.digest(*branch)).or_default() += 1;
            }
            counts
        });
        counts.get(&sets.digest(branch)).copied().unwrap_or(0)
    }

    /// Whether the values of `case` already have to stay out of a branch that is the same as this.
    fn is_excluded(&mut self, sets: &Sets<'_>, case: &Case, branch: Term) -> bool {
        case.exclusions().any(|(branches, own, _)| {
            self.count(sets, branches, branch) > usize::from(sets.same(branches[own], branch))
        })
    }

    /// The positions among `branches` of those that `side` has, but does not keep `case` out of.
    fn once_inclusive(
        &mut self,
        sets: &Sets<'_>,
        side: Side,
        operands: &Operands,
        case: &Case,
        branches: &[Term],
    ) -> Vec<usize> {
        let lists = case.exclusions().map(|(own, ..)| own.as_ptr());
        let key = (side, [branches.as_ptr()].into_iter().chain(lists).collect());
        if let Some(places) = self.once_inclusive.get(&key) {
            return places.clone();
        }
        let mut places = Vec::new();
        for (place, branch) in branches.iter().enumerate() {
            if self.is_own(sets, side, operands, *branch)
                && case.exclusions().all(|(own, ..)| self.count(sets, own, *branch) == 0)
            {
                places.push(place);
            }
        }
        self.once_inclusive.insert(key, places.clone());
        places
    }
}

impl Comparison<'_, '_> {
    /// Looks for values of `side` that the other side refuses because they match a second branch.
    pub(super) fn overlaps(&mut self, side: Side, cases: &[Rc<Case>; 2], operands: &Operands) {
        let Some((surplus, place)) = self.overlap(side, cases, operands) else { return };
        let text = match side {
            Side::Old => "now refuses values that match more than one branch of its `oneOf`",
            Side::New => "now allows values that matched more than one branch of its `oneOf`",
        };
        let container = operands.shapes[side].origin;
        let finding =
            Finding::one_sided(Facet::Constraint, text, side.other(), Some(place), container);
        self.findings.push(finding.with(side, surplus));
    }

    fn overlap(
        &mut self,
        side: Side,
        cases: &[Rc<Case>; 2],
        operands: &Operands,
    ) -> Option<(Surplus, Origin)> {
        let (case, partner) = (&cases[side], &cases[side.other()]);
        let (sets, known) = (&mut self.graph.sets, &mut self.overlaps);
        let mut unsure = None;
        for (branches, own, origin) in partner.exclusions() {
            let mut places = sets.branches_near(case, branches);
            places.extend(known.once_inclusive(sets, side, operands, case, branches));
            places.sort_unstable();
            places.dedup();
            for place in places {
                let branch = branches[place];
                if place == own || known.is_excluded(sets, case, branch) {
                    continue;
                }
                // Under `anyOf`, a value may well have the properties of two of its own side's branches.
                let is_own = known.is_own(sets, side, operands, branch);
                if !is_own && known.is_as_good_as_excluded(sets, side, case, branch) {
                    continue;
                }
                let reading = if is_own { Reading::Exact } else { Reading::Declared(side) };
                if !is_own
                    && sets.shape(branch).cases().all(|other| sets.are_apart(side, case, other))
                {
                    continue;
                }
                if known.searches >= MAX_SEARCHES {
                    return Some((Surplus::UNSURE, origin));
                }
                known.searches += 1;
                // The value must match its partner too, or it is the partner's change that refuses it.
                let demand = Demand::All(vec![
                    Demand::Within(branch),
                    Demand::Fits(Rc::new(partner.without_exclusions())),
                ]);
                // Mostly there is no such value at all, which takes no look at the other branches.
                if sets.search(case, &demand, Term::NEVER, reading) == Answer::Empty {
                    continue;
                }
                match sets.search(case, &demand, operands.terms[side.other()], reading) {
                    Answer::Empty => {}
                    Answer::Found(_) => return Some((Surplus::sure(case, demand), origin)),
                    Answer::Unknown => unsure = Some((Surplus::UNSURE, origin)),
                }
            }
        }
        unsure
    }
}
