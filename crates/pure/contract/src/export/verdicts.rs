//! Asking the validator whether a schema of either document allows a value.

use jsonschema::PatternCache;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::{Exporter, Inherited, Scope};
use crate::model::{Direction, SchemaId, Spec};

/// A slice has no definitions, so a schema is written out for each use, and uses can multiply.
pub(super) const MAX_SLICE_SCHEMAS: usize = 20_000;

/// What the validator has said so far. Witnesses are mostly the same filling around one change, so
/// each property's value is judged once, and then stands in its object's schema as `true` or `false`.
pub(crate) struct Verdicts {
    patterns: PatternCache,
    /// By the digest of the schema.
    known: FxHashMap<(u64, Direction), FxHashMap<Value, bool>>,
}

/// The verdicts, and the digest of each schema of the document that is being exported.
pub(super) struct Judge<'a> {
    verdicts: &'a mut Verdicts,
    digests: &'a [u64],
}

impl Verdicts {
    pub(crate) fn new(patterns: PatternCache) -> Self {
        Self { patterns, known: FxHashMap::default() }
    }

    /// Whether `schema` allows `value`. `None` if that is too much work, or cannot be checked.
    ///
    /// In a large API most schemas lead to most others, and compiling them all for each witness would
    /// cost a hundred times the diff. So the validator gets a slice: the parts that apply to `value`.
    pub(crate) fn allows(
        &mut self,
        spec: &Spec,
        digests: &[u64],
        schema: SchemaId,
        direction: Direction,
        value: &Value,
    ) -> Option<bool> {
        let judge = Some(Judge { verdicts: self, digests });
        Exporter { judge, ..Exporter::new(spec, direction) }.verdict(schema, value)
    }
}

impl Exporter<'_> {
    /// If there is none, the slice that this is a part of has none either.
    pub(super) fn verdict(&mut self, schema: SchemaId, value: &Value) -> Option<bool> {
        let Judge { verdicts, digests } = self.judge.as_ref()?;
        let key = (digests[schema.index()], self.direction);
        if let Some(verdict) = verdicts.known.get(&key).and_then(|known| known.get(value)) {
            return Some(*verdict);
        }
        let slice = self.schema(schema, &Inherited::default(), Scope::Values(&[value]));
        if self.written > MAX_SLICE_SCHEMAS {
            return None;
        }
        let verdicts = &mut *self.judge.as_mut()?.verdicts;
        let options = jsonschema::draft202012::options().should_validate_formats(true);
        let Ok(validator) = options.with_pattern_cache(verdicts.patterns.clone()).build(&slice)
        else {
            self.give_up();
            return None;
        };
        let verdict = validator.is_valid(value);
        verdicts.known.entry(key).or_default().insert(value.clone(), verdict);
        Some(verdict)
    }

    /// Marks the slice as one that cannot be used.
    pub(super) fn give_up(&mut self) {
        self.written = MAX_SLICE_SCHEMAS + 1;
    }
}
