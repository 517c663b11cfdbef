//! Why a schema refuses a value, as violations that name one value each.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use qarail_fault::StopFlag;
use serde_json::Value;

use super::Mismatch;
use super::flaws::{Cause, Flaw, Key, Search, Stop, pointer_in, refuse_undecided};
use crate::Violation;
use crate::outcome::brief;

/// The search ends once it has found this many.
const MAX_MISMATCHES: usize = 2_000;
/// It leaves a part of the value after this many, so that a long list does not hide what follows it.
const MAX_IN_ONE_PART: usize = 1_000;

/// A place in the value, and one in the schema.
#[derive(Clone, Default)]
struct Place {
    pointer: String,
    schema_at: String,
    is_conditional: bool,
}

pub(super) struct Explanation<'s> {
    search: Search<'s>,
    mismatches: Vec<Mismatch>,
}

impl<'s> Explanation<'s> {
    /// What is wrong with `value`, and whether the search had to stop before it was done.
    pub(super) fn of(
        schema: &'s Value,
        value: &Value,
        stop: &'s StopFlag,
    ) -> (Vec<Mismatch>, Result<(), Stop>) {
        let mut explanation = Self { search: Search::new(schema, stop), mismatches: Vec::new() };
        let ending = explanation.explain(schema, value, &Place::default(), MAX_MISMATCHES);
        (explanation.mismatches, ending)
    }

    /// It stops once there are `end` mismatches in all.
    fn explain(
        &mut self,
        schema: &'s Value,
        value: &Value,
        place: &Place,
        end: usize,
    ) -> Result<(), Stop> {
        self.plain(schema, value, place, end)?;
        let room = end.saturating_sub(self.mismatches.len());
        let flaws = self.search.flaws(schema, value, room)?;
        self.search.descend()?;
        for Flaw { keyword, cause } in flaws {
            if self.mismatches.len() >= end {
                break;
            }
            let mut inner = place.clone();
            inner.schema_at += &format!("/{keyword}");
            inner.is_conditional |=
                matches!(keyword, "anyOf" | "oneOf" | "then" | "else" | "prefixItems");
            match cause {
                Cause::Within { schema: refusing, key, part } => {
                    if keyword == "$ref" {
                        inner.schema_at = pointer_in(&schema[keyword]).unwrap_or_default().into();
                    }
                    inner.schema_at = joined(&inner.schema_at, key);
                    inner.pointer = joined(&inner.pointer, part.map(|(key, _)| key));
                    match part {
                        Some((_, part)) => {
                            let end = end.min(self.mismatches.len() + MAX_IN_ONE_PART);
                            self.explain(refusing, part, &inner, end)?;
                        }
                        None => self.explain(refusing, value, &inner, end)?,
                    }
                }
                Cause::NoBranch(branches) => self.union(keyword, branches, value, inner, end)?,
                Cause::Unexpected(name) => {
                    self.add_in_property(&inner, keyword, name, "no such property", value)
                }
                Cause::SeveralBranches => {
                    self.add(&inner, keyword, "a match of one alternative only".into(), value)
                }
                Cause::Itself => self.add(&inner, keyword, satisfying(keyword), value),
            }
        }
        self.search.ascend();
        Ok(())
    }

    fn plain(
        &mut self,
        schema: &'s Value,
        value: &Value,
        place: &Place,
        end: usize,
    ) -> Result<(), Stop> {
        let keywords = self.search.keywords(schema)?;
        let Some(plain) = &keywords.plain else { return Ok(()) };
        for error in plain.iter_errors(value).take(end.saturating_sub(self.mismatches.len())) {
            let schema_at = format!("{}{}", place.schema_at, error.schema_path());
            let place = Place { schema_at, ..place.clone() };
            match error.kind() {
                Kind::Required { property } => {
                    let name = property.as_str().unwrap_or_default();
                    self.add_in_property(&place, "required", name, "this required property", value);
                }
                Kind::BacktrackLimitExceeded { .. } => refuse_undecided(plain, value)?,
                kind => self.add(&place, kind.keyword(), expectation(kind), value),
            }
        }
        Ok(())
    }

    /// Explains by the branch that the value was evidently meant to match: the only one of its type,
    /// or else the only one whose tag it carries.
    fn union(
        &mut self,
        keyword: &str,
        branches: &'s [Value],
        value: &Value,
        mut place: Place,
        end: usize,
    ) -> Result<(), Stop> {
        let mut types = Vec::new();
        let mut of_its_type = Vec::new();
        for (index, branch) in branches.iter().enumerate() {
            match self.unmet(branch, value, |kind| matches!(kind, Kind::Type { .. }))? {
                Some(expected) => types.push(expected),
                None => of_its_type.push(index),
            }
        }
        let mut candidates = Vec::new();
        for &index in &of_its_type {
            if of_its_type.len() == 1 || !self.has_wrong_tag(&branches[index], value)? {
                candidates.push(index);
            }
        }
        if let [only] = candidates[..] {
            place.schema_at += &format!("/{only}");
            return self.explain(&branches[only], value, &place, end);
        }
        types.dedup();
        let expected = if of_its_type.is_empty() {
            types.join(" or ")
        } else {
            format!("a match of one of {} alternatives", branches.len())
        };
        self.add(&place, keyword, expected, value);
        Ok(())
    }

    /// Whether a property of `value` is not what an `enum` or a `const` of `branch` says.
    fn has_wrong_tag(&mut self, branch: &'s Value, value: &Value) -> Result<bool, Stop> {
        let is_tag = |kind: &Kind| matches!(kind, Kind::Enum { .. } | Kind::Constant { .. });
        for schema in self.search.applied(branch, value, false)? {
            for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                if let Some(member) = value.get(name)
                    && self.unmet(property, member, is_tag)?.is_some()
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// What `schema` expects of `value` itself and does not get, in a keyword of the wanted kind.
    fn unmet(
        &mut self,
        schema: &'s Value,
        value: &Value,
        is_wanted: fn(&Kind) -> bool,
    ) -> Result<Option<String>, Stop> {
        for schema in self.search.applied(schema, value, false)? {
            if let Some(plain) = &self.search.keywords(schema)?.plain
                && let Some(error) = plain.iter_errors(value).find(|error| is_wanted(error.kind()))
            {
                return Ok(Some(expectation(error.kind())));
            }
        }
        Ok(None)
    }

    fn add(&mut self, place: &Place, keyword: &str, expected: String, value: &Value) {
        self.push(place, Violation::at(&place.pointer, keyword, expected, Some(value)));
    }

    fn add_in_property(
        &mut self,
        place: &Place,
        keyword: &str,
        name: &str,
        expected: &str,
        object: &Value,
    ) {
        let pointer = joined(&place.pointer, Some(Key::Name(name)));
        self.push(place, Violation::at(&pointer, keyword, expected.to_owned(), object.get(name)));
    }

    fn push(&mut self, place: &Place, violation: Violation) {
        let keyword_at = place.schema_at.clone();
        self.mismatches.push(Mismatch {
            violation,
            keyword_at,
            is_conditional: place.is_conditional,
        });
    }
}

fn joined(pointer: &str, key: Option<Key<'_>>) -> String {
    match key {
        Some(Key::Name(name)) => {
            format!("{pointer}/{}", name.replace('~', "~0").replace('/', "~1"))
        }
        Some(Key::Index(index)) => format!("{pointer}/{index}"),
        None => pointer.to_owned(),
    }
}

/// What the schema asks for, in words that follow "expected".
fn expectation(kind: &Kind) -> String {
    match kind {
        Kind::Type { kind: TypeKind::Single(only) } => only.to_string(),
        Kind::Type { kind: TypeKind::Multiple(types) } => {
            let names: Vec<_> = types.iter().map(|json_type| json_type.to_string()).collect();
            names.join(" or ")
        }
        Kind::Enum { options } => format!("one of {}", brief(options)),
        Kind::Constant { expected_value } => brief(expected_value),
        Kind::Format { format } => format!("the format `{format}`"),
        Kind::Pattern { pattern } => format!("a match of {}", brief(&pattern.as_str().into())),
        Kind::Minimum { limit } => format!("at least {limit}"),
        Kind::Maximum { limit } => format!("at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("at least {limit} characters"),
        Kind::MaxLength { limit } => format!("at most {limit} characters"),
        Kind::MinItems { limit } => format!("at least {limit} items"),
        Kind::MaxItems { limit } => format!("at most {limit} items"),
        Kind::MinProperties { limit } => format!("at least {limit} properties"),
        Kind::MaxProperties { limit } => format!("at most {limit} properties"),
        Kind::UniqueItems => "no repeated item".to_owned(),
        Kind::FalseSchema => "nothing".to_owned(),
        other => satisfying(other.keyword()),
    }
}

fn satisfying(keyword: &str) -> String {
    format!("a value that satisfies `{keyword}`")
}
