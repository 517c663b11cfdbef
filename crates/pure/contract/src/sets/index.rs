//! Finding the few members of a wide union that a case may overlap, without trying them all.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Case, Sets, Shape, Term};
use crate::model::schema::{Name, Type, Values};

/// Trying this many members is cheaper than indexing them.
const MAX_UNINDEXED: usize = 8;

/// The members of a union, each filed under the required property that tells most about it.
#[derive(Default)]
pub(super) struct Index {
    count: usize,
    /// Those that are no objects.
    others: Vec<usize>,
    /// The objects that require nothing.
    open: Vec<usize>,
    by_property: FxHashMap<Name, Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// Those that list the values of the property, under each of them.
    by_value: FxHashMap<Value, Vec<usize>>,
    unlisted: Vec<usize>,
}

/// Keyed by the address of a union. The union is kept, so that the address is not used again.
#[derive(Default)]
pub(super) struct Indexes {
    of_shapes: FxHashMap<*const Shape, (Rc<Shape>, Rc<Index>)>,
    of_branches: FxHashMap<*const Term, (Rc<[Term]>, Rc<Index>)>,
}

impl Sets<'_> {
    /// The cases of `shape` that are of the type of `case`, less most that are [apart](Self::are_apart) from it.
    pub(crate) fn cases_near<'s>(
        &mut self,
        case: &Case,
        shape: &'s Rc<Shape>,
    ) -> Vec<&'s Rc<Case>> {
        if shape.alternatives.len() <= MAX_UNINDEXED {
            return shape.cases_of(case.ty).collect();
        }
        let key = Rc::as_ptr(shape);
        if !self.indexes.of_shapes.contains_key(&key) {
            let index = self.index(shape.cases().map(Rc::clone).enumerate().collect());
            self.indexes.of_shapes.insert(key, (Rc::clone(shape), Rc::new(index)));
        }
        let index = Rc::clone(&self.indexes.of_shapes[&key].1);
        let near = self.near(case, &index).into_iter().map(|place| &shape.alternatives[place].case);
        near.filter(|other| other.ty == case.ty).collect()
    }

    /// The same for the `branches` of a `oneOf`, by their positions.
    pub(crate) fn branches_near(&mut self, case: &Case, branches: &Rc<[Term]>) -> Vec<usize> {
        if branches.len() <= MAX_UNINDEXED {
            return (0..branches.len()).collect();
        }
        let index = self.index_of(branches);
        self.near(case, &index)
    }

    /// Whether so many of the `branches` require nothing that no index can narrow them down for `case`.
    pub(crate) fn are_all_near(&mut self, case: &Case, branches: &Rc<[Term]>) -> bool {
        case.ty == Type::Object
            && branches.len() > MAX_UNINDEXED
            && self.index_of(branches).open.len() > branches.len() / 2
    }

    fn index_of(&mut self, branches: &Rc<[Term]>) -> Rc<Index> {
        let key = branches.as_ptr();
        if !self.indexes.of_branches.contains_key(&key) {
            let mut members = Vec::new();
            for (place, branch) in branches.iter().enumerate() {
                members.extend(self.shape(*branch).cases().map(|case| (place, Rc::clone(case))));
            }
            let index = self.index(members);
            self.indexes.of_branches.insert(key, (Rc::clone(branches), Rc::new(index)));
        }
        Rc::clone(&self.indexes.of_branches[&key].1)
    }

    fn index(&mut self, members: Vec<(usize, Rc<Case>)>) -> Index {
        let mut index = Index::default();
        let mut keys = Vec::new();
        let mut uses = FxHashMap::<(Name, Option<Value>), usize>::default();
        for (_, case) in &members {
            let mut own = Vec::new();
            for (name, property) in case.required_properties() {
                let values = self.enumerated(property.term);
                *uses.entry((name.clone(), None)).or_default() += 1;
                for value in values.iter().flatten() {
                    *uses.entry((name.clone(), Some(value.clone()))).or_default() += 1;
                }
                own.push((name.clone(), values));
            }
            keys.push(own);
        }
        for ((place, case), keys) in members.into_iter().zip(keys) {
            index.count = place + 1;
            if case.ty != Type::Object {
                index.others.push(place);
                continue;
            }
            let commonness = |(name, values): &(Name, Option<Values>)| match values {
                Some(values) => {
                    values.iter().map(|it| uses[&(name.clone(), Some(it.clone()))]).max()
                }
                None => Some(uses[&(name.clone(), None)]),
            };
            let Some((name, values)) = keys.into_iter().min_by_key(commonness) else {
                index.open.push(place);
                continue;
            };
            let shelf = index.by_property.entry(name).or_default();
            match values {
                Some(values) => {
                    for value in values {
                        shelf.by_value.entry(value).or_default().push(place);
                    }
                }
                None => shelf.unlisted.push(place),
            }
        }
        index
    }

    fn near(&mut self, case: &Case, index: &Index) -> Vec<usize> {
        if case.ty != Type::Object {
            return index.others.clone();
        }
        // These may have properties that they do not name.
        if self.is_map(case) || case.is_conditional {
            return (0..index.count).collect();
        }
        let mut near = index.open.clone();
        for (name, property) in &case.properties {
            let Some(shelf) = index.by_property.get(name) else { continue };
            near.extend(&shelf.unlisted);
            match self.enumerated(property.term).filter(|_| !property.is_hidden) {
                Some(values) => {
                    near.extend(values.iter().filter_map(|it| shelf.by_value.get(it)).flatten())
                }
                None => near.extend(shelf.by_value.values().flatten()),
            }
        }
        near.sort_unstable();
        near.dedup();
        near
    }

    /// The values of a set that is written as an `enum` or a `const`.
    fn enumerated(&mut self, term: Term) -> Option<Values> {
        let is_written_so = self.shape(term).cases().all(|case| case.values.is_some());
        if is_written_so { self.listed_values(term) } else { None }
    }
}
