//! Values of a tag that have moved from one alternative of a union to another.
//!
//! When a flat object becomes a `oneOf`, or a value gets a branch of its own, no pairing of whole
//! alternatives is right. So the alternatives are cut along the tag, and the pieces are paired.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::alternatives::Paired;
use super::pairs::Comparison;
use super::values::Operands;
use crate::model::schema::{Name, Values};
use crate::sets::{Alternative, Case, Property, Reading, Side, Term};

/// An alternative, by the address of its case.
type Id = *const Case;

/// The values of `property` that the first of `between` had and the second has.
struct Move<'s> {
    between: [&'s Alternative; 2],
    property: Name,
    values: Values,
}

/// For each property, and each value of it, the first alternative that is tagged so.
type Owners<'s> = FxHashMap<Name, FxHashMap<Value, &'s Alternative>>;

/// The alternatives of two unions, cut so that each pair has the same tags.
#[derive(Default)]
pub(super) struct Cut<'s> {
    /// Each with the parts of its two cases that are to be compared.
    pub(super) pairs: Vec<([&'s Alternative; 2], [Rc<Case>; 2])>,
    pub(super) unpaired: Vec<(Side, Alternative)>,
    /// The values that have moved.
    pub(super) moved: Values,
}

impl Comparison<'_, '_> {
    pub(super) fn cut<'s>(&mut self, paired: Paired<'s>, operands: &'s Operands) -> Cut<'s> {
        let moves = self.moves(&paired, operands);
        let mut cut = Cut::default();
        let untagged = if moves.is_empty() { self.fields_in_other_branches(&paired) } else { None };
        let mut partners = FxHashMap::default();
        for [old, new] in &paired.pairs {
            partners.extend([((Side::Old, id(old)), *new), ((Side::New, id(new)), *old)]);
        }
        let mut taken = FxHashMap::<(Side, Id), IndexMap<Name, Values>>::default();
        let mut fields = FxHashMap::<(Side, Id), FxHashSet<&Name>>::default();
        fields.extend(untagged);
        for Move { between, property, values } in &moves {
            cut.moved.extend(values.iter().cloned());
            for side in Side::BOTH {
                let key = (side, id(between[side]));
                // A discriminator may keep a value from a partner whose schema would allow it.
                let partner = partners.get(&key).map(|partner| (side.other(), id(partner)));
                for key in [Some(key), partner].into_iter().flatten() {
                    let known = taken.entry(key).or_default().entry(property.clone()).or_default();
                    known.extend(values.iter().cloned());
                }
                let known = fields.entry(key).or_insert_with(|| {
                    partners
                        .get(&key)
                        .into_iter()
                        .flat_map(|it| it.case.properties.keys())
                        .collect()
                });
                known.extend(between[side.other()].case.properties.keys());
            }
        }

        for pair in paired.pairs {
            let rests =
                Side::BOTH.map(|side| self.rest(pair[side], taken.get(&(side, id(pair[side])))));
            if let [Some(old), Some(new)] = rests {
                cut.pairs.push((pair, [old, new]));
                continue;
            }
            for (side, rest) in Side::BOTH.into_iter().zip(rests) {
                cut.unpaired
                    .extend(rest.map(|case| (side, Alternative { case, ..pair[side].clone() })));
            }
        }
        for (side, alternative) in paired.unpaired {
            let rest = self.rest(alternative, taken.get(&(side, id(alternative))));
            cut.unpaired
                .extend(rest.map(|case| (side, Alternative { case, ..alternative.clone() })));
        }
        for Move { between, property, values } in moves {
            let tags = self.graph.sets.among(values.into_iter().collect());
            let pieces =
                between.map(|whole| Rc::new(self.graph.sets.tagged(&whole.case, &property, tags)));
            cut.pairs.push((between, pieces));
        }
        for (pair, cases) in &mut cut.pairs {
            for side in Side::BOTH {
                if let Some(shared_out) = fields.get(&(side, id(pair[side]))) {
                    cases[side] =
                        self.without_foreign_fields(&cases[side], &cases[side.other()], shared_out);
                }
            }
        }
        cut
    }

    /// Where one side is a flat object and the other a union with no tag: the fields of that object
    /// that a branch other than its partner has, just as it does.
    fn fields_in_other_branches<'s>(
        &mut self,
        paired: &Paired<'s>,
    ) -> Option<((Side, Id), FxHashSet<&'s Name>)> {
        let ([pair], [(split, _), ..]) = (&paired.pairs[..], &paired.unpaired[..]) else {
            return None;
        };
        let side = split.other();
        let flat = pair[side];
        if paired.unpaired.iter().any(|(own, _)| *own == side) {
            return None;
        }
        let sets = &mut self.graph.sets;
        let mut names = FxHashSet::default();
        for (_, branch) in &paired.unpaired {
            if sets.are_apart(side, &flat.case, &branch.case) {
                continue;
            }
            for (name, theirs) in branch.case.properties.iter().filter(|(_, it)| it.is_declared()) {
                if flat
                    .case
                    .properties
                    .get(name)
                    .is_some_and(|own| sets.same(own.term, theirs.term))
                {
                    names.insert(name);
                }
            }
        }
        if names.is_empty() { None } else { Some(((side, id(flat)), names)) }
    }

    fn moves<'s>(&mut self, paired: &Paired<'s>, operands: &'s Operands) -> Vec<Move<'s>> {
        if paired.pairs.len() + paired.unpaired.len() < 2 {
            return Vec::new();
        }
        let mut moves = IndexMap::<([Id; 2], Name), Move<'s>>::new();
        for side in Side::BOTH {
            let other = side.other();
            let partners: FxHashMap<_, _> =
                paired.pairs.iter().map(|pair| (id(pair[other]), pair[side])).collect();
            let mut owners = Owners::default();
            for pair in &paired.pairs {
                let Some((property, values)) = self.strayed(side, *pair, operands, &mut owners)
                else {
                    continue;
                };
                for value in values {
                    let Some(&owner) = owners[&property].get(&value) else { continue };
                    // Its partner has the value too, so it has not come from here.
                    if partners.get(&id(owner)).is_some_and(|partner| {
                        self.takes(side, partner, &property, &value, operands)
                    }) {
                        continue;
                    }
                    let between = side.pair(pair[side], owner);
                    let entry = moves.entry((between.map(id), property.clone()));
                    let empty =
                        || Move { between, property: property.clone(), values: Values::default() };
                    entry.or_insert_with(empty).values.insert(value);
                }
            }
        }
        moves.into_values().collect()
    }

    /// The first tag that has values which `side` of the pair takes, and only another alternative
    /// of the other side does.
    fn strayed<'s>(
        &mut self,
        side: Side,
        pair: [&'s Alternative; 2],
        operands: &'s Operands,
        owners: &mut Owners<'s>,
    ) -> Option<(Name, Vec<Value>)> {
        let (own, other) = (pair[side], side.other());
        for name in pair[other].case.properties.keys() {
            if !own.case.properties.get(name).is_some_and(Property::is_declared) {
                continue;
            }
            let Some(kept) = self.tags(other, pair[other], name, operands) else { continue };
            let listed = self.tags(side, own, name, operands);
            if listed.as_ref().is_some_and(|listed| listed.is_subset(&kept)) {
                continue;
            }
            if !owners.contains_key(name) {
                owners.insert(name.clone(), self.owners(other, name, operands));
            }
            let mut values: Vec<Value> = match listed {
                Some(listed) => {
                    listed.into_iter().filter(|it| owners[name].contains_key(it)).collect()
                }
                None => owners[name].keys().cloned().collect(),
            };
            let term = own.case.properties[name].term;
            values.retain(|value| {
                !kept.contains(value)
                    && self.graph.sets.holds(term, value, Reading::Exact) == Some(true)
            });
            if !values.is_empty() {
                values.sort_by_cached_key(Value::to_string);
                return Some((name.clone(), values));
            }
        }
        None
    }

    fn owners<'s>(
        &mut self,
        side: Side,
        name: &Name,
        operands: &'s Operands,
    ) -> FxHashMap<Value, &'s Alternative> {
        let mut owners = FxHashMap::default();
        for alternative in
            operands.shapes[side].alternatives.iter().filter(|it| !it.case.is_listed())
        {
            for value in self.tags(side, alternative, name, operands).unwrap_or_default() {
                owners.entry(value).or_insert(alternative);
            }
        }
        owners
    }

    fn takes(
        &mut self,
        side: Side,
        alternative: &Alternative,
        name: &Name,
        value: &Value,
        operands: &Operands,
    ) -> bool {
        if let Some(tags) = self.tags(side, alternative, name, operands) {
            return tags.contains(value);
        }
        let term = self.graph.sets.member(&alternative.case, name);
        self.graph.sets.holds(term, value, Reading::Exact) != Some(false)
    }

    /// The values of the property `name` that lead to this alternative, if they can be listed.
    fn tags(
        &mut self,
        side: Side,
        alternative: &Alternative,
        name: &Name,
        operands: &Operands,
    ) -> Option<Values> {
        let property = alternative.case.properties.get(name).filter(|it| it.is_declared())?;
        let listed = self.graph.sets.listed_values(property.term);
        let selectors = self.selectors_by(name, alternative, &operands.shapes[side]);
        let selected: Values = (selectors.iter().map(|value| Value::from(&**value)))
            .filter(|value| listed.as_ref().is_none_or(|listed| listed.contains(value)))
            .collect();
        if selected.is_empty() { listed } else { Some(selected) }
    }

    /// What is left of an alternative without the `taken` values of its tags, if anything is.
    fn rest(
        &mut self,
        alternative: &Alternative,
        taken: Option<&IndexMap<Name, Values>>,
    ) -> Option<Rc<Case>> {
        let mut case = Rc::clone(&alternative.case);
        let sets = &mut self.graph.sets;
        for (name, values) in taken.into_iter().flatten() {
            let Some(property) = Rc::make_mut(&mut case).properties.get_mut(name) else { continue };
            let listed = sets.listed_values(property.term);
            if property.is_required() && listed.is_some_and(|listed| listed.is_subset(values)) {
                return None;
            }
            let gone = sets.among(values.iter().cloned().collect());
            let others = sets.not(gone);
            property.term = sets.and(property.term, others);
        }
        Some(case)
    }

    /// A piece without the optional fields that belong with other values of its tag: those that are
    /// among the `shared_out`, and that its `partner` neither names nor restricts.
    fn without_foreign_fields(
        &mut self,
        piece: &Rc<Case>,
        partner: &Case,
        shared_out: &FxHashSet<&Name>,
    ) -> Rc<Case> {
        let sets = &mut self.graph.sets;
        let mut piece = Case::clone(piece);
        piece.properties.retain(|name, property| {
            if property.is_required()
                || !shared_out.contains(name)
                || partner.properties.contains_key(name)
            {
                return true;
            }
            let allowed = sets.member(partner, name);
            !sets.same(allowed, Term::ANY)
        });
        Rc::new(piece)
    }
}

fn id(alternative: &Alternative) -> Id {
    Rc::as_ptr(&alternative.case)
}
