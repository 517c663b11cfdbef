//! Digests that are equal for schemas that say the same, whatever their names, order or files.
//!
//! They let the diff pass over the bulk of two large documents without looking inside.

use std::hash::{BuildHasher, Hash};
use std::mem::discriminant;

use foldhash::quality::FixedState;
use rustc_hash::FxHashSet;

use super::schema::{Keyword, Marks, Schema, SchemaId};
use crate::graph::post_order;

/// How far through a cycle a difference is followed before its schemas are all taken to differ.
const MAX_ROUNDS: usize = 64;

/// The digests of one document's schemas, as far as they can be known from it alone.
#[derive(Debug, Default)]
pub(crate) struct Digests {
    values: Vec<u64>,
    /// The schemas that lead to a cycle. Their digests depend on each other, so [`settle`] finds them.
    cyclic: Vec<(usize, Outline)>,
    /// For each schema, the one whose digest it has: itself, unless it only wraps another.
    unwrapped: Vec<SchemaId>,
}

/// A hash of a schema's own keywords, and its child schemas, each with a hash of its role.
#[derive(Debug, Default)]
struct Outline {
    own: u64,
    links: Vec<(u64, SchemaId)>,
}

impl Digests {
    pub(crate) fn of(schemas: &[Schema]) -> Self {
        let unwrapped: Vec<_> =
            (0..schemas.len() as u32).map(|id| skip_wrappers(schemas, SchemaId(id))).collect();
        let mut outlines: Vec<_> = schemas.iter().map(Outline::of).collect();
        for (_, child) in outlines.iter_mut().flat_map(|outline| &mut outline.links) {
            *child = unwrapped[child.index()];
        }
        let order = post_order(schemas.len(), |index, visit| {
            for (_, child) in &outlines[index].links {
                visit(child.index());
            }
        });
        let mut digests = Self { values: vec![0; schemas.len()], cyclic: Vec::new(), unwrapped };
        let mut known = vec![false; schemas.len()];
        for index in order {
            let outline = std::mem::take(&mut outlines[index]);
            if outline.links.iter().all(|(_, child)| known[child.index()]) {
                digests.values[index] = outline.digest(&digests.values);
                known[index] = true;
            } else {
                digests.cyclic.push((index, outline));
            }
        }
        digests
    }
}

/// Sees through an `allOf` of one member, which is how 3.0 puts a description beside a `$ref`.
fn skip_wrappers(schemas: &[Schema], mut id: SchemaId) -> SchemaId {
    while let [(Keyword::AllOf(members), _)] = &schemas[id.index()].keywords[..]
        && let [member] = members[..]
    {
        let outer = schemas[id.index()].marks;
        let inner = schemas[member.index()].marks;
        // A wrapper that adds a mark of its own differs in meaning from its member.
        if outer != (Marks { nullable: false, deprecated: false, ..inner }) {
            break;
        }
        id = member;
    }
    id
}

/// The digest of every schema of the first document, then of the second.
pub(crate) fn settle(documents: [&Digests; 2]) -> Vec<u64> {
    let values = refine(documents);
    let sides = documents.iter().zip(&values);
    sides
        .flat_map(|(digests, values)| digests.unwrapped.iter().map(|id| values[id.index()]))
        .collect()
}

/// Computes the digests of the schemas on cycles, by partition refinement.
///
/// They all start with the same digest, and each round hashes in their children's digests. When a
/// round yields no more distinct digests than the last, those still equal are equal at any depth.
fn refine(documents: [&Digests; 2]) -> [Vec<u64>; 2] {
    let mut values = documents.map(|digests| digests.values.clone());
    let mut classes = 0;
    for _ in 0..MAX_ROUNDS {
        let mut distinct = FxHashSet::default();
        for (digests, values) in documents.iter().zip(&mut values) {
            let next: Vec<_> =
                digests.cyclic.iter().map(|(_, outline)| outline.digest(values)).collect();
            for ((index, _), digest) in digests.cyclic.iter().zip(next) {
                values[*index] = digest;
                distinct.insert(digest);
            }
        }
        if distinct.len() == classes {
            return values;
        }
        classes = distinct.len();
    }
    // The digests did not settle, so each of these schemas is taken to differ from every other.
    for (side, (digests, values)) in documents.iter().zip(&mut values).enumerate() {
        for (index, _) in &digests.cyclic {
            values[*index] = hash((side, index));
        }
    }
    values
}

impl Outline {
    fn of(schema: &Schema) -> Self {
        let mut outline = Self { own: hash(schema.marks), links: Vec::new() };
        for keyword in schema.keywords() {
            outline.add(keyword);
        }
        outline
    }

    /// Hashes are summed, so that the order of keywords, values and alternatives does not count.
    fn add(&mut self, keyword: &Keyword) {
        let tag = discriminant(keyword);
        let mut link = |role: u64, child: &SchemaId| self.links.push((role, *child));
        let own = match keyword {
            Keyword::Types { types, whole_numbers } => hash((types, whole_numbers)),
            Keyword::Values(values) => sum(values.iter().map(hash)),
            Keyword::Limit(limit) => hash(limit),
            Keyword::Required(names) => sum(names.iter().map(hash)),
            Keyword::Default(value) => hash(value),
            Keyword::Items { prefix, rest } => {
                for (position, child) in prefix.iter().chain(rest).enumerate() {
                    link(hash((tag, position)), child);
                }
                hash(prefix.len())
            }
            Keyword::Contains { schema, min, max } => {
                link(hash(tag), schema);
                hash((min, max))
            }
            Keyword::Members(members) => {
                for property in &members.properties {
                    link(hash((tag, 0, &property.name)), &property.schema);
                }
                for (pattern, child) in &members.patterns {
                    link(hash((tag, 1, pattern)), child);
                }
                if let Some(child) = &members.additional {
                    link(hash(tag), child);
                }
                0
            }
            Keyword::PropertyNames(child) | Keyword::ContentSchema(child) => {
                link(hash(tag), child);
                0
            }
            Keyword::Unevaluated(ty, child) => {
                link(hash((tag, ty)), child);
                0
            }
            Keyword::AllOf(children) | Keyword::AnyOf(children) | Keyword::OneOf(children) => {
                for child in children {
                    link(hash(tag), child);
                }
                0
            }
            Keyword::Condition { label, when, then, otherwise } => {
                for (position, child) in [when, then, otherwise].into_iter().enumerate() {
                    link(hash((tag, label, position)), child);
                }
                0
            }
            Keyword::Discriminator(discriminator) => {
                for (value, child) in &discriminator.mapping {
                    link(hash((tag, value)), child);
                }
                hash(&discriminator.property)
            }
        };
        self.own = self.own.wrapping_add(hash((tag, own)));
    }

    fn digest(&self, values: &[u64]) -> u64 {
        let links = self.links.iter().map(|(role, child)| hash((role, values[child.index()])));
        hash((self.own, sum(links)))
    }
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

pub(crate) fn sum(hashes: impl Iterator<Item = u64>) -> u64 {
    hashes.fold(0, u64::wrapping_add)
}
