//! `oneOf` refuses a value that matches two branches, so a new or wider branch can take values away.

use std::rc::Rc;

use indexmap::IndexMap;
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
    loosened: FxHashMap<Term, Option<Rc<[Loosened]>>>,
    /// For each side, the digests of its branches.
    own: [Option<FxHashSet<u64>>; 2],
    /// How often each digest occurs among the branches of a `oneOf`, by the address of those.
    counts: FxHashMap<*const Term, FxHashMap<u64, usize>>,
    /// The branches of a `oneOf` that a side has too, though in none of the `oneOf`s that follow.
    once_inclusive: FxHashMap<Key, Vec<usize>>,
    grouped: FxHashMap<Key, Grouped>,
}

/// A side, the address of the other side's branches, and those of the `oneOf`s that a case is in.
type Key = (Side, Vec<*const Term>);

/// The branches of a `oneOf` that all overlap, sorted so that a case need not look at each.
struct Grouped {
    groups: Rc<[Group]>,
    /// The position of each that stands for a branch of the case's side, by the digest of that.
    by_likeness: FxHashMap<u64, Vec<usize>>,
}

/// The positions of some branches.
struct Group {
    places: Vec<usize>,
    /// The properties in which each allows more than its partner, if those are the same for all.
    loosened: Option<Rc<[Loosened]>>,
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
        self.is_excluded(sets, case, partner)
            && self
                .loosened(sets, branch, partner)
                .is_some_and(|loosened| lets_in_nothing(sets, side, case, &loosened))
    }

    fn loosened(
        &mut self,
        sets: &mut Sets<'_>,
        branch: Term,
        partner: Term,
    ) -> Option<Rc<[Loosened]>> {
        let find = || sets.loosened_properties(branch, partner).map(Rc::from);
        self.loosened.entry(branch).or_insert_with(find).clone()
    }

    /// The `branches` that a value of `case` may match as well as its own.
    fn rivals(
        &mut self,
        sets: &mut Sets<'_>,
        side: Side,
        operands: &Operands,
        case: &Case,
        branches: &Rc<[Term]>,
    ) -> Vec<Rc<[Group]>> {
        let ungrouped = |places| Rc::from([Group { places, loosened: None }]);
        if !sets.are_all_near(case, branches) {
            let mut places = sets.branches_near(case, branches);
            places.extend(self.once_inclusive(sets, side, operands, case, branches));
            places.sort_unstable();
            places.dedup();
            return vec![ungrouped(places)];
        }
        let key = key(side, case, branches);
        if !self.grouped.contains_key(&key) {
            let grouped = self.group(sets, side, operands, case, branches);
            self.grouped.insert(key.clone(), grouped);
        }
        let Grouped { groups, by_likeness } = &self.grouped[&key];
        // The groups take every branch of its side to be excluded, but its own is not.
        let own = case.exclusions().map(|(branches, own, _)| sets.digest(branches[own]));
        let alike = own.filter_map(|digest| by_likeness.get(&digest)).flatten().copied();
        vec![ungrouped(alike.collect()), Rc::clone(groups)]
    }

    /// Sorts `branches` by what they allow that the `oneOf`s of `case` have not kept its values out of.
    fn group(
        &mut self,
        sets: &mut Sets<'_>,
        side: Side,
        operands: &Operands,
        case: &Case,
        branches: &[Term],
    ) -> Grouped {
        let mut groups = IndexMap::<_, Group>::new();
        let mut by_likeness = FxHashMap::<_, Vec<_>>::default();
        for (place, &branch) in branches.iter().enumerate() {
            if self.is_among_exclusions(sets, case, branch) {
                by_likeness.entry(sets.digest(branch)).or_default().push(place);
                continue;
            }
            let mut loosened = None;
            if let Some(&partner) = self.partners.get(&branch)
                && self.is_among_exclusions(sets, case, partner)
                && !self.is_own(sets, side, operands, branch)
            {
                by_likeness.entry(sets.digest(partner)).or_default().push(place);
                loosened = self.loosened(sets, branch, partner);
            }
            let outline = |it: &Loosened| (it.name.clone(), sets.digest(it.allowed), it.is_named);
            let key = loosened.as_ref().map(|all| Vec::from_iter(all.iter().map(outline)));
            groups.entry(key).or_insert(Group { places: Vec::new(), loosened }).places.push(place);
        }
        Grouped { groups: groups.into_values().collect(), by_likeness }
    }

    fn is_among_exclusions(&mut self, sets: &Sets<'_>, case: &Case, branch: Term) -> bool {
        case.exclusions().any(|(branches, ..)| self.count(sets, branches, branch) > 0)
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
        let key = key(side, case, branches);
        if let Some(places) = self.once_inclusive.get(&key) {
            return places.clone();
        }
        let mut places = Vec::new();
        for (place, branch) in branches.iter().enumerate() {
            if self.is_own(sets, side, operands, *branch)
                && !self.is_among_exclusions(sets, case, *branch)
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
            let rivals = known.rivals(sets, side, operands, case, branches);
            for Group { places, loosened } in rivals.iter().flat_map(|groups| &**groups) {
                if loosened.as_ref().is_some_and(|it| lets_in_nothing(sets, side, case, it)) {
                    continue;
                }
                for &place in places {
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
        }
        unsure
    }
}

/// Whether the values of `case` lack each of the `loosened` properties, or have it as it was wanted.
fn lets_in_nothing(sets: &mut Sets<'_>, side: Side, case: &Case, loosened: &[Loosened]) -> bool {
    if case.ty != Type::Object || case.is_conditional {
        return false;
    }
    loosened.iter().all(|Loosened { name, allowed, is_named }| {
        let own = sets.property(case, name);
        // A value may stay out of the partner just by having a wrong value for one of its properties.
        let may_be_sent = own.known_to[side] || *is_named;
        !may_be_sent || sets.same(own.term, Term::NEVER) || sets.same(own.term, *allowed)
    })
}

fn key(side: Side, case: &Case, branches: &[Term]) -> Key {
    let lists = case.exclusions().map(|(own, ..)| own.as_ptr());
    (side, [branches.as_ptr()].into_iter().chain(lists).collect())
}
