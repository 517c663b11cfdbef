//! Pairing the alternatives of two unions, so that a change inside one is reported as just that.
//!
//! The pairing is a guess, and shapes only the words of a report. Whether values are lost or gained
//! is decided against the whole union, unless a discriminator sends them to one alternative.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::finding::{Facet, Finding, Surplus};
use super::pairs::{Comparison, Pair, Step};
use super::values::Operands;
use crate::model::digest::hash;
use crate::model::schema::{Name, Type};
use crate::sets::{Alternative, Answer, Breach, Case, Property, Reading, Shape, Side, Term};

type Paired<'s> = (Vec<[&'s Alternative; 2]>, Vec<(Side, &'s Alternative)>);

/// What may show two alternatives to be the same one, from the surest to the least.
#[derive(Clone, Copy)]
enum Clue {
    Selector,
    Content,
    Constants,
    Name,
}

impl<'a> Comparison<'_, 'a> {
    /// The alternatives of one type whose values are not listed: in pairs, and those left over.
    pub(super) fn pair_up<'s>(&mut self, of: Type, operands: &'s Operands) -> Paired<'s> {
        let mut left: [Vec<_>; 2] = operands.shapes.each_ref().map(|shape| {
            shape
                .alternatives
                .iter()
                .filter(|it| it.case.of == of && !it.case.is_listed())
                .collect()
        });
        match left.each_ref().map(Vec::as_slice) {
            [[old], [new]] => return (vec![[old, new]], Vec::new()),
            [[], []] => return Paired::default(),
            _ => {}
        }
        let mut pairs = Vec::new();
        for clue in [Clue::Selector, Clue::Content, Clue::Constants, Clue::Name] {
            let [old, new] = Side::BOTH.map(|side| {
                let mut places = FxHashMap::<_, Vec<_>>::default();
                for (place, alternative) in left[side].iter().enumerate() {
                    let key = self.clue(clue, side, alternative, operands);
                    key.into_iter().for_each(|key| places.entry(key).or_default().push(place));
                }
                places
            });
            let shared = old.iter().filter_map(|(key, old)| Some((old, new.get(key)?)));
            let unambiguous = shared
                .filter(|(old, new)| matches!(clue, Clue::Content) || old.len() + new.len() == 2);
            let found =
                unambiguous.flat_map(|(old, new)| old.iter().zip(new).map(|(a, b)| [*a, *b]));
            take(&mut left, found.collect(), &mut pairs);
        }
        let found = self.most_alike(&left);
        take(&mut left, found, &mut pairs);
        (
            pairs,
            Side::BOTH
                .into_iter()
                .flat_map(|side| left[side].iter().map(move |it| (side, *it)))
                .collect(),
        )
    }

    fn clue(
        &mut self,
        clue: Clue,
        side: Side,
        alternative: &Alternative,
        operands: &Operands,
    ) -> Option<u64> {
        let branch =
            Some(alternative.branch).filter(|it| *it != Term::ANY).unwrap_or(operands.terms[side]);
        match clue {
            Clue::Selector => self.selectors(alternative, &operands.shapes[side]).first().map(hash),
            Clue::Content => Some(self.graph.sets.digest(branch)),
            Clue::Constants => {
                Some(self.constants(&alternative.case)).filter(|it| !it.is_empty()).map(hash)
            }
            Clue::Name => self.name_in(branch).map(hash),
        }
    }

    /// Pairs objects by the share of properties that they have in common, the best first.
    fn most_alike(&mut self, left: &[Vec<&Alternative>; 2]) -> Vec<[usize; 2]> {
        if let [[old], [_]] = left.each_ref().map(Vec::as_slice)
            && old.case.of != Type::Object
        {
            return vec![[0, 0]];
        }
        let [old, new] = left
            .each_ref()
            .map(|all| Vec::from_iter(all.iter().map(|it| (&it.case, self.constants(&it.case)))));
        let mut scored = Vec::new();
        for (i, (a, a_constants)) in old.iter().enumerate() {
            for (j, (b, b_constants)) in new.iter().enumerate() {
                let disagree = |(name, value): &(Name, Value)| {
                    b_constants.iter().any(|it| it.0 == *name && it.1 != *value)
                };
                let share = |counts: fn(&Property) -> bool| {
                    let names =
                        |case: &'_ Case| case.properties.values().filter(|it| counts(it)).count();
                    let in_both = a.properties.iter().filter(|(name, it)| {
                        counts(it) && b.properties.get(*name).is_some_and(counts)
                    });
                    2000 * in_both.count() / (names(a) + names(b)).max(1)
                };
                let score = (share(|_| true), share(|it| it.is_required()));
                if score.0 > 0 && !a_constants.iter().any(disagree) {
                    scored.push((Reverse(score), [i, j]));
                }
            }
        }
        scored.sort_unstable();
        let mut taken = [FxHashSet::default(), FxHashSet::default()];
        let mut is_free = |pair: &[usize; 2]| {
            Side::BOTH.iter().all(|side| !taken[*side].contains(&pair[*side]))
                && Side::BOTH.iter().all(|side| taken[*side].insert(pair[*side]))
        };
        scored.into_iter().map(|(_, pair)| pair).filter(&mut is_free).collect()
    }

    /// The properties that can have only one value, which is how most unions tag their members.
    pub(super) fn constants(&mut self, case: &Case) -> Vec<(Name, Value)> {
        let constant = |(name, property): (&Name, &Property)| {
            let shape = self.graph.sets.shape(property.term);
            let [only] = &shape.alternatives[..] else { return None };
            let values = only.case.values.as_ref().filter(|values| values.len() == 1)?;
            Some((name.clone(), values[0].clone()))
        };
        case.properties.iter().filter_map(constant).collect()
    }

    pub(super) fn name_of(&self, alternative: &Alternative) -> Option<&'a Name> {
        self.name_in(alternative.branch)
    }

    fn name_in(&self, term: Term) -> Option<&'a Name> {
        let sets = &self.graph.sets;
        sets.factors(term).into_iter().rev().find_map(|factor| sets.schema(factor)?.1.name.as_ref())
    }

    /// Whether the other union has a branch that says the very same, with values of this type that
    /// no `type` or `enum` beside the union has taken away.
    pub(super) fn has_twin(&self, alternative: &Alternative, other: &Shape) -> bool {
        let is_twin = |it: &Alternative| {
            it.case.of == alternative.case.of
                && !it.case.is_listed()
                && self.graph.sets.same(it.branch, alternative.branch)
        };
        alternative.branch != Term::ANY && other.alternatives.iter().any(is_twin)
    }

    /// Whether an alternative of `other`, apart from the partner, might take in values of `case`.
    pub(super) fn has_rivals(
        &mut self,
        side: Side,
        case: &Case,
        other: &Shape,
        partner: Option<&Rc<Case>>,
    ) -> bool {
        let mut rivals = other
            .cases_of(case.of)
            .filter(|it| partner.is_none_or(|partner| !Rc::ptr_eq(it, partner)));
        rivals.any(|rival| !self.graph.sets.are_apart(side, case, rival))
    }

    /// Two alternatives that stand for each other.
    pub(super) fn alternatives(&mut self, pair: [&Alternative; 2], operands: &Operands) {
        let cases = pair.map(|alternative| Rc::clone(&alternative.case));
        let is_conditional = cases.iter().any(|case| case.is_conditional);
        // Most branches of a wide union are untouched, and each would be held against all the others.
        let is_untouched =
            pair[0].branch != Term::ANY && self.graph.sets.same(pair[0].branch, pair[1].branch);
        let counted = Side::BOTH.map(|side| {
            let (other, partner) = (&operands.shapes[side.other()], &cases[side.other()]);
            let may_be_covered = is_conditional
                || !is_untouched && self.has_rivals(side, &cases[side], other, Some(partner));
            !may_be_covered
                || !is_untouched && self.is_selected_alike(pair, operands)
                || !is_untouched && self.has_field_of_its_own(side, &cases, other)
                || self.search_outside(side, &cases[side], operands) != Answer::Empty
        });
        if operands.shapes.iter().all(|shape| shape.discriminated_by.is_none()) {
            Side::BOTH.into_iter().for_each(|side| self.overlaps(side, &cases, operands));
        }
        self.link(Step::Stay, Pair::Cases(cases), counted);
    }

    /// Whether the pair declares a property that the rest of `other` knows nothing of. Those
    /// alternatives may let any value of it pass, but they do not stand in for this one.
    fn has_field_of_its_own(&mut self, side: Side, cases: &[Rc<Case>; 2], other: &Shape) -> bool {
        let (case, partner, sets) = (&cases[side], &cases[side.other()], &mut self.graph.sets);
        let rivals: Vec<_> = other
            .cases_of(case.of)
            .filter(|it| !Rc::ptr_eq(it, partner) && !sets.are_apart(side, case, it))
            .collect();
        let mut shared = case.properties.iter().filter(|(name, it)| {
            it.declared_at.is_some() && !it.is_hidden && partner.properties.contains_key(*name)
        });
        !rivals.is_empty()
            && shared.any(|(name, _)| {
                rivals.iter().all(|rival| sets.property(rival, name).known_to == [false; 2])
            })
    }

    /// `oneOf` refuses a value that matches two branches, so a new or wider branch can take values away.
    fn overlaps(&mut self, side: Side, cases: &[Rc<Case>; 2], operands: &Operands) {
        let (case, sets) = (&cases[side], &mut self.graph.sets);
        let excluded: FxHashSet<_> =
            case.excluded_branches().map(|(it, _)| sets.digest(it)).collect();
        let (mut surplus, mut place) = (None, None);
        for (branch, origin) in cases[side.other()].excluded_branches() {
            if excluded.contains(&sets.digest(branch)) {
                continue;
            }
            // Under `anyOf`, a value may well have the properties of two of its own side's branches.
            let is_own =
                operands.shapes[side].alternatives.iter().any(|it| sets.same(it.branch, branch));
            let reading = if is_own { Reading::Exact } else { Reading::Declared(side) };
            if !is_own && sets.shape(branch).cases().all(|it| sets.are_apart(side, case, it)) {
                continue;
            }
            // The value must match its partner too, or it is the partner's change that refuses it.
            let demand = Breach::All(vec![
                Breach::Within(branch),
                Breach::Fits(Rc::new(cases[side.other()].without_exclusions())),
            ]);
            match sets.search(case, &demand, operands.terms[side.other()], reading) {
                Answer::Empty => continue,
                Answer::Found(_) => Surplus::sure(case, demand).add_to(&mut surplus),
                Answer::Unknown => Surplus::UNSURE.add_to(&mut surplus),
            }
            place = Some(origin);
        }
        let Some(surplus) = surplus else { return };
        let text = match side {
            Side::Old => "now refuses values that match more than one branch of its `oneOf`",
            Side::New => "now allows values that matched more than one branch of its `oneOf`",
        };
        let finding = Finding::one_sided(
            Facet::Constraint,
            text,
            side.other(),
            place,
            operands.shapes[side].origin,
        );
        self.findings.push(finding.with(side, surplus));
    }
}

/// Moves the alternatives at these places out of `left` and into `pairs`.
fn take<'s>(
    left: &mut [Vec<&'s Alternative>; 2],
    mut found: Vec<[usize; 2]>,
    pairs: &mut Vec<[&'s Alternative; 2]>,
) {
    found.sort_unstable();
    pairs.extend(found.iter().map(|places| Side::BOTH.map(|side| left[side][places[side]])));
    for side in Side::BOTH {
        let taken: FxHashSet<_> = found.iter().map(|places| places[side]).collect();
        let mut places = 0..;
        left[side].retain(|_| places.next().is_some_and(|place| !taken.contains(&place)));
    }
}
