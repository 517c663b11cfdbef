//! Schemas as sets of values.
//!
//! A [`Term`] names a set: a schema of either document, an intersection or a complement. Its
//! [`Shape`] is that set as a union of [`Case`]s, each of one JSON type with `allOf` merged away.
//! On these rest the three questions that the diff asks: does a set hold this value, what is a small
//! value in it, and is there a value in this set but not in that one?

mod accept;
mod breach;
mod case;
mod collections;
mod index;
mod numbers;
mod patterns;
mod search;
mod shape;
mod strings;

use std::ops::{Index, IndexMut};
use std::rc::Rc;

use indexmap::IndexSet;
use qarail_fault::StopFlag;
use rustc_hash::{FxBuildHasher, FxHashMap};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::breach::Demand;
pub(crate) use self::case::{Case, Property, Rule};
pub(crate) use self::numbers::integer_range;
pub(crate) use self::search::{Answer, Loosened, Reading};
pub(crate) use self::shape::{Alternative, Shape};
use crate::model::digest::{self, hash};
use crate::model::schema::Schema;
use crate::model::{Direction, SchemaId, Spec};

/// One of the two documents.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "docs on variants would turn a plain `enum` schema into a `oneOf`")]
pub enum Side {
    Old,
    New,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Old, Self::New];

    pub(crate) fn other(self) -> Self {
        match self {
            Self::Old => Self::New,
            Self::New => Self::Old,
        }
    }

    /// A pair with `own` on this side and `other` on the other.
    pub(crate) fn pair<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Self::Old => [own, other],
            Self::New => [other, own],
        }
    }
}

impl<T> Index<Side> for [T; 2] {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        &self[side as usize]
    }
}

impl<T> IndexMut<Side> for [T; 2] {
    fn index_mut(&mut self, side: Side) -> &mut T {
        &mut self[side as usize]
    }
}

/// A set of values. The old document's schemas are numbered first, then the new's, then compounds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Term(u32);

impl Term {
    pub(crate) const ANY: Self = Self(SchemaId::ANY.0);
    pub(crate) const NEVER: Self = Self(SchemaId::NEVER.0);
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Compound {
    /// Sorted, and none of them an `All`.
    All(Rc<[Term]>),
    Not(Term),
    Exactly(Rc<Value>),
    Among(Rc<[Value]>),
}

/// The sets of two documents, for values that travel in one direction.
pub(crate) struct Sets<'a> {
    specs: [&'a Spec; 2],
    direction: Direction,
    compounds: IndexSet<Compound, FxBuildHasher>,
    /// By term. Equal digests mean equal sets.
    digests: Vec<u64>,
    shapes: FxHashMap<Term, Rc<Shape>>,
    patterns: patterns::Patterns,
    indexes: index::Indexes,
    search: search::State,
    /// Once this is raised, no question has any fuel, and no answer means anything.
    stop: StopFlag,
}

impl<'a> Sets<'a> {
    /// For requests and for responses.
    pub(crate) fn of_both(specs: [&'a Spec; 2], stop: &StopFlag) -> [Self; 2] {
        let digests = digest::settle(specs.map(|spec| &spec.digests));
        [Direction::Request, Direction::Response].map(|direction| Self {
            stop: stop.clone(),
            ..Self::new(specs, direction, digests.clone())
        })
    }

    /// For questions about one document, which stands on the old side.
    pub(crate) fn of_one(spec: &'a Spec, direction: Direction) -> Self {
        let distinct = (0..2 * spec.schemas.len() as u64).collect();
        Self::new([spec; 2], direction, distinct)
    }

    fn new(specs: [&'a Spec; 2], direction: Direction, digests: Vec<u64>) -> Self {
        Self {
            specs,
            direction,
            digests,
            compounds: IndexSet::default(),
            shapes: FxHashMap::default(),
            patterns: patterns::Patterns::default(),
            indexes: index::Indexes::default(),
            search: search::State::default(),
            stop: StopFlag::default(),
        }
    }

    pub(crate) fn specs(&self) -> [&'a Spec; 2] {
        self.specs
    }

    /// For each side, the digests of its schemas.
    pub(crate) fn schema_digests(&self) -> [Vec<u64>; 2] {
        let (old, new) =
            self.digests[..self.first_compound()].split_at(self.specs[Side::Old].schemas.len());
        [old.to_vec(), new.to_vec()]
    }

    pub(crate) fn is_stopped(&self) -> bool {
        self.stop.is_raised()
    }

    pub(crate) fn direction(&self) -> Direction {
        self.direction
    }

    pub(crate) fn term(&self, side: Side, id: SchemaId) -> Term {
        match side {
            Side::New if id > SchemaId::NEVER => {
                Term(id.0 + self.specs[Side::Old].schemas.len() as u32)
            }
            _ => Term(id.0),
        }
    }

    /// The schema that a term stands for, unless it is a compound.
    pub(crate) fn schema(&self, term: Term) -> Option<(Side, &'a Schema)> {
        let [old, new] = self.specs.map(|spec| &spec.schemas);
        match (term.0 as usize).checked_sub(old.len()) {
            None => Some((Side::Old, &old[term.0 as usize])),
            Some(index) => Some((Side::New, new.get(index)?)),
        }
    }

    /// The id that a term has in its document, unless it is a compound.
    pub(crate) fn schema_id(&self, term: Term) -> Option<SchemaId> {
        match self.schema(term)? {
            (Side::Old, _) => Some(SchemaId(term.0)),
            (Side::New, _) => Some(SchemaId(term.0 - self.specs[Side::Old].schemas.len() as u32)),
        }
    }

    pub(crate) fn digest(&self, term: Term) -> u64 {
        self.digests[term.0 as usize]
    }

    /// Whether two sets are known to be equal without a look inside.
    pub(crate) fn same(&self, a: Term, b: Term) -> bool {
        self.digest(a) == self.digest(b)
    }

    /// The terms that `term` is the intersection of.
    pub(crate) fn factors(&self, term: Term) -> Vec<Term> {
        match self.compound(term) {
            Some(Compound::All(factors)) => factors.to_vec(),
            _ => vec![term],
        }
    }

    pub(crate) fn and(&mut self, a: Term, b: Term) -> Term {
        if a == b || self.same(b, Term::ANY) {
            return a;
        }
        if self.same(a, Term::ANY) {
            return b;
        }
        let mut factors = [self.factors(a), self.factors(b)].concat();
        factors.sort_unstable();
        factors.dedup();
        let mut digests: Vec<_> = factors.iter().map(|factor| self.digest(*factor)).collect();
        digests.sort_unstable();
        digests.dedup();
        let holds = |term: Term| digests.binary_search(&self.digest(term)).is_ok();
        let is_contradicted = |factor: &Term| match self.compound(*factor) {
            Some(Compound::Not(denied)) => self.factors(*denied).into_iter().all(holds),
            _ => false,
        };
        if holds(Term::NEVER) || factors.iter().any(is_contradicted) {
            return Term::NEVER;
        }
        let digest = if let [only] = digests[..] { only } else { hash(digests) };
        self.intern(Compound::All(factors.into()), digest)
    }

    pub(crate) fn not(&mut self, term: Term) -> Term {
        if let Some(Compound::Not(denied)) = self.compound(term) {
            *denied
        } else if self.same(term, Term::ANY) {
            Term::NEVER
        } else if self.same(term, Term::NEVER) {
            Term::ANY
        } else {
            self.intern(Compound::Not(term), hash(("not", self.digest(term))))
        }
    }

    pub(crate) fn exactly(&mut self, value: Value) -> Term {
        let digest = hash(("exactly", &value));
        self.intern(Compound::Exactly(Rc::new(value)), digest)
    }

    pub(crate) fn among(&mut self, values: Rc<[Value]>) -> Term {
        let digest = hash(("among", &values));
        self.intern(Compound::Among(values), digest)
    }

    fn first_compound(&self) -> usize {
        self.specs.iter().map(|spec| spec.schemas.len()).sum()
    }

    fn compound(&self, term: Term) -> Option<&Compound> {
        self.compounds.get_index((term.0 as usize).checked_sub(self.first_compound())?)
    }

    fn intern(&mut self, compound: Compound, digest: u64) -> Term {
        let (index, is_new) = self.compounds.insert_full(compound);
        if is_new {
            self.digests.push(digest);
        }
        Term((self.first_compound() + index) as u32)
    }
}
