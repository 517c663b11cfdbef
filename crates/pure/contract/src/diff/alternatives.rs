//! Pairing the alternatives of two unions, so that a change inside one is reported as just that.
//!
//! The pairing is a guess, and shapes only the words of a report. Whether values are lost or gained
//! is decided against the whole union, unless a discriminator sends them to one alternative.

use std::cmp::Reverse;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::pairs::{Comparison, Pair, Step};
use super::values::Operands;
use crate::model::digest::hash;
use crate::model::schema::{Name, Type};
use crate::sets::{Alternative, Answer, Case, Property, Rule, Shape, Side, Term};

/// Past this many possible pairs, not all are scored for their likeness.
const MAX_SCORED: usize = 10_000;

/// The alternatives of two unions, matched up.
#[derive(Default)]
pub(super) struct Paired<'s> {
    pub(super) pairs: Vec<[&'s Alternative; 2]>,
    pub(super) unpaired: Vec<(Side, &'s Alternative)>,
}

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
    pub(super) fn pair_up<'s>(&mut self, ty: Type, operands: &'s Operands) -> Paired<'s> {
        let mut left: [Vec<_>; 2] = operands.shapes.each_ref().map(|shape| {
            shape
                .alternatives
                .iter()
                .filter(|Alternative { case, .. }| case.ty == ty && !case.is_listed())
                .collect()
        });
        match left.each_ref().map(Vec::as_slice) {
            [[old], [new]] => return Paired { pairs: vec![[old, new]], unpaired: Vec::new() },
            [[], []] => return Paired::default(),
            _ => {}
        }
        let mut pairs = Vec::new();
        for clue in [Clue::Selector, Clue::Content, Clue::Constants, Clue::Name] {
            let [old, new] = Side::BOTH.map(|side| {
                let mut places = FxHashMap::<_, Vec<_>>::default();
                for (place, alternative) in left[side].iter().enumerate() {
                    if let Some(key) = self.clue(clue, side, alternative, operands) {
                        places.entry(key).or_default().push(place);
                    }
                }
                places
            });
            let mut found = Vec::new();
            for (key, old_places) in &old {
                let Some(new_places) = new.get(key) else { continue };
                // Alternatives with equal content are interchangeable. Any other clue must be
                // unique.
                if matches!(clue, Clue::Content) || old_places.len() + new_places.len() == 2 {
                    found.extend(old_places.iter().zip(new_places).map(|(a, b)| [*a, *b]));
                }
            }
            take(&mut left, found, &mut pairs);
        }
        if left[0].len() * left[1].len() > MAX_SCORED {
            let found = by_own_field(&left);
            take(&mut left, found, &mut pairs);
        }
        let found = self.most_alike(&left);
        take(&mut left, found, &mut pairs);
        let mut unpaired = Vec::new();
        for side in Side::BOTH {
            unpaired.extend(left[side].iter().map(|alternative| (side, *alternative)));
        }
        Paired { pairs, unpaired }
    }

    fn clue(
        &mut self,
        clue: Clue,
        side: Side,
        alternative: &Alternative,
        operands: &Operands,
    ) -> Option<u64> {
        let branch =
            if alternative.branch == Term::ANY { operands.terms[side] } else { alternative.branch };
        match clue {
            Clue::Selector => self.selectors(alternative, &operands.shapes[side]).first().map(hash),
            Clue::Content => Some(self.graph.sets.digest(branch)),
            Clue::Constants => {
                let constants = self.constants(&alternative.case);
                if constants.is_empty() { None } else { Some(hash(constants)) }
            }
            Clue::Name => self.name_in(branch).map(hash),
        }
    }

    /// Pairs objects by the share of properties that they have in common, the best first.
    fn most_alike(&mut self, left: &[Vec<&Alternative>; 2]) -> Vec<[usize; 2]> {
        if let [[old], [_]] = left.each_ref().map(Vec::as_slice)
            && old.case.ty != Type::Object
        {
            return vec![[0, 0]];
        }
        let [old, new] = left.each_ref().map(|alternatives| {
            let cases = alternatives.iter().map(|alternative| &alternative.case);
            cases.map(|case| (case, self.constants(case))).collect::<Vec<_>>()
        });
        let mut scored = Vec::new();
        for (i, (a, a_constants)) in old.iter().enumerate() {
            if self.graph.sets.is_stopped() {
                break;
            }
            for (j, (b, b_constants)) in new.iter().enumerate() {
                let of_all = shared_per_mille(a, b, |_| true);
                let of_required = shared_per_mille(a, b, Property::is_required);
                if of_all > 0 && !constants_disagree(a_constants, b_constants) {
                    scored.push((Reverse((of_all, of_required)), [i, j]));
                }
            }
        }
        scored.sort_unstable();
        let mut taken_old = FxHashSet::default();
        let mut taken_new = FxHashSet::default();
        let mut found = Vec::new();
        for (_, [i, j]) in scored {
            if !taken_old.contains(&i) && !taken_new.contains(&j) {
                taken_old.insert(i);
                taken_new.insert(j);
                found.push([i, j]);
            }
        }
        found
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
        sets.factors(term).into_iter().rev().find_map(|factor| {
            let (_, schema) = sets.schema(factor)?;
            schema.name.as_ref()
        })
    }

    /// Whether the other union has an identical branch that still allows this type. A `type` or
    /// `enum` beside the union can narrow a branch that has not itself changed.
    pub(super) fn has_twin(&self, alternative: &Alternative, other: &Shape) -> bool {
        let is_twin = |candidate: &Alternative| {
            candidate.case.ty == alternative.case.ty
                && !candidate.case.is_listed()
                && self.graph.sets.same(candidate.branch, alternative.branch)
        };
        alternative.branch != Term::ANY && other.alternatives.iter().any(is_twin)
    }

    /// Whether an alternative of `other`, apart from the partner, might take in values of `case`.
    pub(super) fn has_rivals(
        &mut self,
        side: Side,
        case: &Case,
        other: &Rc<Shape>,
        partner: Option<&Rc<Case>>,
    ) -> bool {
        let sets = &mut self.graph.sets;
        sets.cases_near(case, other).into_iter().any(|rival| {
            partner.is_none_or(|partner| !Rc::ptr_eq(rival, partner))
                && !sets.are_apart(side, case, rival)
        })
    }

    /// Compares two alternatives that have been paired, or the parts of them that `cases` are.
    pub(super) fn alternatives(
        &mut self,
        pair: [&Alternative; 2],
        cases: [Rc<Case>; 2],
        operands: &Operands,
    ) {
        let is_conditional = cases.iter().any(|case| case.is_conditional);
        // Most branches of a wide union are untouched, and each would be held against all the others.
        let is_untouched =
            pair[0].branch != Term::ANY && self.graph.sets.same(pair[0].branch, pair[1].branch);
        let only_fields_differ = self.only_fields_differ(&cases);
        // A difference inside the pair counts unless the rest of the other union makes up for it.
        let counted = Side::BOTH.map(|side| {
            if only_fields_differ {
                return true;
            }
            let other = &operands.shapes[side.other()];
            let partner = &pair[side.other()].case;
            let may_be_covered = is_conditional
                || (!is_untouched && self.has_rivals(side, &cases[side], other, Some(partner)));
            if !may_be_covered {
                return true;
            }
            if !is_untouched
                && (self.is_selected_alike(pair, operands)
                    || self.has_field_of_its_own(side, &cases[side], partner, other))
            {
                return true;
            }
            self.search_outside(side, &cases[side], operands) != Answer::Empty
        });
        if operands.shapes.iter().all(|shape| shape.discriminated_by.is_none()) {
            for side in Side::BOTH {
                self.overlaps(side, &cases, operands);
            }
        }
        self.link(Step::Stay, Pair::Cases(cases), counted);
    }

    /// Whether two objects differ in no more than declaring other properties. Those are judged alike
    /// whatever the rest of the union allows, which so need not be searched.
    fn only_fields_differ(&self, cases: &[Rc<Case>; 2]) -> bool {
        let sets = &self.graph.sets;
        Side::BOTH.into_iter().all(|side| {
            let (own, other) = (&cases[side], &cases[side.other()]);
            let is_kept = |(name, own): (&Name, &Property)| match other.properties.get(name) {
                Some(other) => {
                    sets.same(own.term, other.term)
                        && own.is_required() == other.is_required()
                        && own.is_declared() == other.is_declared()
                }
                None => own.is_declared(),
            };
            own.ty == Type::Object
                && !sets.is_map(own)
                && own.properties.iter().all(is_kept)
                && own.others.iter().all(|others| sets.has_others(other, others))
                && own
                    .rules()
                    .all(|rule| matches!(rule, Rule::Alone { .. }) || sets.has_rule(other, rule))
        })
    }

    /// Whether the pair declares a property that the rest of `other` knows nothing of. Those
    /// alternatives may let any value of it pass, but they do not stand in for this one.
    fn has_field_of_its_own(
        &mut self,
        side: Side,
        case: &Case,
        partner: &Rc<Case>,
        other: &Rc<Shape>,
    ) -> bool {
        let sets = &mut self.graph.sets;
        let mut near = sets.cases_near(case, other);
        near.retain(|rival| !Rc::ptr_eq(rival, partner));
        if near.iter().all(|rival| sets.are_apart(side, case, rival)) {
            return false;
        }
        case.properties.iter().any(|(name, property)| {
            property.is_declared()
                && partner.properties.contains_key(name)
                && near.iter().all(|rival| {
                    sets.property(rival, name).known_to == [false; 2]
                        || sets.are_apart(side, case, rival)
                })
        })
    }
}

/// Pairs objects by a property that one alternative has on each side, and no other.
fn by_own_field(left: &[Vec<&Alternative>; 2]) -> Vec<[usize; 2]> {
    let mut holders = FxHashMap::<&Name, [Vec<usize>; 2]>::default();
    for side in Side::BOTH {
        for (place, alternative) in left[side].iter().enumerate() {
            for name in alternative.case.properties.keys() {
                holders.entry(name).or_default()[side].push(place);
            }
        }
    }
    let mut taken = FxHashSet::default();
    let mut found = Vec::new();
    for alternative in &left[Side::Old] {
        for name in alternative.case.properties.keys() {
            if let [[old], [new]] = holders[name].each_ref().map(Vec::as_slice)
                && taken.insert(*new)
            {
                found.push([*old, *new]);
                break;
            }
        }
    }
    found
}

/// The share of properties that two cases have in common, from 0 to 1000, among those that
/// `counts` selects.
fn shared_per_mille(a: &Case, b: &Case, counts: fn(&Property) -> bool) -> usize {
    let total = |case: &Case| case.properties.values().filter(|property| counts(property)).count();
    let in_both = a
        .properties
        .iter()
        .filter(|(name, property)| counts(property) && b.properties.get(*name).is_some_and(counts));
    2000 * in_both.count() / (total(a) + total(b)).max(1)
}

/// Whether some property is fixed to one value in `a` and to another in `b`.
fn constants_disagree(a: &[(Name, Value)], b: &[(Name, Value)]) -> bool {
    a.iter().any(|(name, value)| {
        b.iter().any(|(other_name, other_value)| other_name == name && other_value != value)
    })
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
        let mut place = 0;
        left[side].retain(|_| {
            let is_kept = !taken.contains(&place);
            place += 1;
            is_kept
        });
    }
}
