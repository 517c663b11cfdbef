//! Removes cycles of composition, where a schema is a part of itself through `allOf` and the like.

use rustc_hash::FxHashMap;

use super::Reader;
use crate::error::{Location, Problem, SpecError};
use crate::graph::post_order;
use crate::limits::MAX_COMPOSITION_DEPTH;
use crate::model::SchemaId;
use crate::model::schema::Keyword;

impl Reader<'_> {
    /// Cuts the cycles of composition and limits its depth. A schema also inherits `readOnly` and
    /// `writeOnly` from the members of its `allOf`.
    pub(super) fn resolve_composition(&mut self) -> Result<(), SpecError> {
        self.separate_bases();
        let order = post_order(self.schemas.len(), |index, visit| {
            for operand in self.schemas[index].operands_mut() {
                visit(operand.index());
            }
        });
        let mut depths = vec![None; self.schemas.len()];
        depths[SchemaId::ANY.index()] = Some(0);
        for index in order {
            let mut depth = 0;
            let mut is_cut = false;
            for operand in self.schemas[index].operands_mut() {
                match depths[operand.index()] {
                    Some(below) => depth = depth.max(below + 1),
                    // In post-order, an operand that has no depth yet closes a cycle.
                    None => {
                        *operand = SchemaId::ANY;
                        is_cut = true;
                    }
                }
            }
            depths[index] = Some(depth);
            if is_cut {
                let message = "a schema is composed of itself; that part is ignored";
                self.warn_at(self.location_of(index), message.into());
            }
            if depth > MAX_COMPOSITION_DEPTH {
                let what = "levels of schema composition";
                let problem = Problem::Limit { limit: MAX_COMPOSITION_DEPTH, what };
                return Err(SpecError { location: self.location_of(index), problem });
            }
            let mut marks = self.schemas[index].marks;
            for member in self.schemas[index].all_of() {
                marks.read_only |= self.schemas[member.index()].marks.read_only;
                marks.write_only |= self.schemas[member.index()].marks.write_only;
            }
            self.schemas[index].marks = marks;
        }
        Ok(())
    }

    /// A `Pet` that is one of `Cat` and `Dog`, each of which extends `Pet`, is a common way to write
    /// inheritance. What `Cat` extends is then `Pet` without its list of alternatives.
    fn separate_bases(&mut self) {
        let mut bases = FxHashMap::default();
        for parent in (0..self.schemas.len() as u32).map(SchemaId) {
            let lists =
                self.schemas[parent.index()].keywords().filter_map(|keyword| match keyword {
                    Keyword::AnyOf(members) | Keyword::OneOf(members) => Some(members),
                    _ => None,
                });
            let extends_parent =
                |child: &SchemaId| self.schemas[child.index()].all_of().any(|id| id == parent);
            let subtypes: Vec<_> = lists.flatten().copied().filter(extends_parent).collect();
            for subtype in subtypes {
                let base = *bases.entry(parent).or_insert_with(|| self.base_of(parent));
                for operand in self.schemas[subtype.index()].operands_mut() {
                    if *operand == parent {
                        *operand = base;
                    }
                }
            }
        }
    }

    fn base_of(&mut self, parent: SchemaId) -> SchemaId {
        let mut base = self.schemas[parent.index()].clone();
        base.keywords.retain(|(keyword, _)| {
            !matches!(keyword, Keyword::AnyOf(_) | Keyword::OneOf(_) | Keyword::Discriminator(_))
        });
        self.add_schema(base)
    }

    fn location_of(&self, schema: usize) -> Location {
        let origin = self.schemas[schema].origin;
        let file = self.sources.documents[origin.file as usize].name.clone();
        Location { file, line: origin.line }
    }
}
