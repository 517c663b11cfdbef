//! Where a value leaves a schema, one level at a time.
//!
//! The validator gathers every error before it yields the first, and those of every branch of a union
//! with them. So it is given only the keywords that involve no other schema, and the rest are followed
//! here, where the search can stop.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use jsonschema::Validator;
use jsonschema::error::ValidationErrorKind as Kind;
use percent_encoding::percent_decode_str;
use qarail_fault::StopFlag;
use serde_json::{Map, Value, json};

use super::{compile, watch};

/// The keywords that apply other schemas, in the order in which their violations are listed.
const APPLICATORS: [&str; 16] = [
    "properties",
    "patternProperties",
    "additionalProperties",
    "propertyNames",
    "items",
    "prefixItems",
    "contains",
    "dependentSchemas",
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "unevaluatedProperties",
    "unevaluatedItems",
    "$ref",
];
/// The keywords that mean nothing without one of those.
const COMPANIONS: [&str; 8] =
    ["then", "else", "minContains", "maxContains", "$defs", "definitions", "$id", watch::KEYWORD];
/// Schemas within schemas, for the deepest body that is read and for a small stack.
const MAX_DEPTH: usize = 600;
/// A verdict that took fewer steps is cheaper to reach again than to keep.
const LEAST_STEPS_KEPT: usize = 16;

/// Why the search cannot go on.
pub(super) enum Stop {
    /// The schema has a reference that only the validator can follow, or is nested too deeply.
    Lost,
    /// A pattern could not be applied.
    Undecided(String),
    /// Its flag was raised.
    Asked,
}

/// One keyword of a schema that a value does not satisfy.
pub(super) struct Flaw<'s, 'v> {
    pub(super) keyword: &'static str,
    pub(super) cause: Cause<'s, 'v>,
}

pub(super) enum Cause<'s, 'v> {
    /// The keyword as a whole.
    Itself,
    /// The schema at `key` under the keyword refuses the value, or a `part` of it.
    Within {
        schema: &'s Value,
        key: Option<Key<'s>>,
        part: Option<(Key<'v>, &'v Value)>,
    },
    Unexpected(&'v str),
    NoBranch(&'s [Value]),
    SeveralBranches,
}

/// A step of a JSON pointer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key<'a> {
    Name(&'a str),
    Index(usize),
}

/// A schema's keywords, sorted out.
pub(super) struct Keywords<'s> {
    /// Judges those that involve no other schema.
    pub(super) plain: Option<Validator>,
    has_pattern: bool,
    applicators: Vec<(&'static str, &'s Value)>,
}

/// The search of one value, which has to outlive it: verdicts are kept by address.
pub(super) struct Search<'s> {
    root: &'s Value,
    stop: &'s StopFlag,
    keywords: HashMap<*const Value, Rc<Keywords<'s>>>,
    patterns: HashMap<&'s str, Validator>,
    verdicts: HashMap<(*const Value, *const Value), bool>,
    steps: usize,
    depth: usize,
}

impl<'s> Search<'s> {
    pub(super) fn new(root: &'s Value, stop: &'s StopFlag) -> Self {
        let (keywords, patterns, verdicts) = Default::default();
        Self { root, stop, keywords, patterns, verdicts, steps: 0, depth: 0 }
    }

    pub(super) fn keywords(&mut self, schema: &'s Value) -> Result<Rc<Keywords<'s>>, Stop> {
        if let Some(known) = self.keywords.get(&(schema as *const Value)) {
            return Ok(Rc::clone(known));
        }
        let has_own_base = schema.get("$id").is_some() && !std::ptr::eq(schema, self.root);
        if has_own_base || schema.get("$dynamicRef").is_some() {
            return Err(Stop::Lost);
        }
        let mut plain = Map::new();
        for (key, value) in schema.as_object().into_iter().flatten() {
            if !APPLICATORS.contains(&key.as_str()) && !COMPANIONS.contains(&key.as_str()) {
                plain.insert(key.clone(), value.clone());
            }
        }
        let plain = match schema {
            Value::Bool(false) => Some(compile(schema)),
            _ if plain.is_empty() => None,
            _ => Some(compile(&plain.into())),
        };
        let keywords = Rc::new(Keywords {
            plain: plain.transpose().map_err(|_| Stop::Lost)?,
            has_pattern: schema.get("pattern").is_some(),
            applicators: APPLICATORS
                .iter()
                .filter_map(|key| Some((*key, schema.get(key)?)))
                .collect(),
        });
        self.keywords.insert(schema, Rc::clone(&keywords));
        Ok(keywords)
    }

    pub(super) fn allows(&mut self, schema: &'s Value, value: &Value) -> Result<bool, Stop> {
        if self.stop.is_raised() {
            return Err(Stop::Asked);
        }
        self.steps += 1;
        let keywords = self.keywords(schema)?;
        if let Some(plain) = &keywords.plain
            && !plain.is_valid(value)
        {
            if keywords.has_pattern {
                refuse_undecided(plain, value)?;
            }
            return Ok(false);
        }
        if keywords.applicators.is_empty() {
            return Ok(true);
        }
        let key = (schema as *const Value, value as *const Value);
        if let Some(verdict) = self.verdicts.get(&key) {
            return Ok(*verdict);
        }
        let steps_before = self.steps;
        let verdict = self.flaws(schema, value, 1)?.is_empty();
        if self.steps - steps_before >= LEAST_STEPS_KEPT {
            self.verdicts.insert(key, verdict);
        }
        Ok(verdict)
    }

    /// The flaws in those keywords that apply other schemas. It stops once it has `limit` of them.
    pub(super) fn flaws<'v>(
        &mut self,
        schema: &'s Value,
        value: &'v Value,
        limit: usize,
    ) -> Result<Vec<Flaw<'s, 'v>>, Stop> {
        self.descend()?;
        let mut flaws = Vec::new();
        for &(mut keyword, argument) in &self.keywords(schema)?.applicators {
            let room = limit.saturating_sub(flaws.len());
            if room == 0 {
                break;
            }
            let causes = match keyword {
                "properties"
                | "patternProperties"
                | "additionalProperties"
                | "unevaluatedProperties"
                | "items"
                | "prefixItems"
                | "unevaluatedItems" => self.in_parts(schema, keyword, value, room)?,
                "allOf" | "dependentSchemas" => self.in_members(argument, value, room)?,
                "$ref" => Vec::from_iter(self.within(self.target(argument)?, None, value)?),
                "if" => {
                    keyword = if self.allows(argument, value)? { "then" } else { "else" };
                    let Some(applied) = schema.get(keyword) else { continue };
                    Vec::from_iter(self.within(applied, None, value)?)
                }
                _ => Vec::from_iter(self.as_a_whole(schema, keyword, value)?),
            };
            flaws.extend(causes.into_iter().map(|cause| Flaw { keyword, cause }));
        }
        self.ascend();
        Ok(flaws)
    }

    /// Counts one more level of recursion, until [`ascend`](Self::ascend).
    pub(super) fn descend(&mut self) -> Result<(), Stop> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(Stop::Lost) } else { Ok(()) }
    }

    pub(super) fn ascend(&mut self) {
        self.depth -= 1;
    }

    fn within<'v>(
        &mut self,
        schema: &'s Value,
        key: Option<Key<'s>>,
        value: &'v Value,
    ) -> Result<Option<Cause<'s, 'v>>, Stop> {
        Ok(if self.allows(schema, value)? {
            None
        } else {
            Some(Cause::Within { schema, key, part: None })
        })
    }

    fn in_members<'v>(
        &mut self,
        members: &'s Value,
        value: &'v Value,
        limit: usize,
    ) -> Result<Vec<Cause<'s, 'v>>, Stop> {
        let mut causes = Vec::new();
        for (key, member) in members_for(members, value) {
            causes.extend(self.within(member, Some(key), value)?);
            if causes.len() == limit {
                break;
            }
        }
        Ok(causes)
    }

    /// For the keywords that apply a schema to items or to properties.
    fn in_parts<'v>(
        &mut self,
        schema: &'s Value,
        keyword: &str,
        value: &'v Value,
        limit: usize,
    ) -> Result<Vec<Cause<'s, 'v>>, Stop> {
        let mut causes = Vec::new();
        if matches!(keyword, "items" | "prefixItems" | "unevaluatedItems") != value.is_array() {
            return Ok(causes);
        }
        let is_unevaluated = keyword.starts_with("unevaluated");
        let beside = if is_unevaluated { self.applied(schema, value, true)? } else { Vec::new() };
        for (place, part) in entries(value) {
            if is_unevaluated && self.is_evaluated(&beside, place, part)? {
                continue;
            }
            for (key, inner) in self.schemas_for(schema, keyword, place)? {
                match place {
                    Key::Name(name) if key.is_none() && inner == false => {
                        causes.push(Cause::Unexpected(name))
                    }
                    _ if self.allows(inner, part)? => {}
                    _ => {
                        causes.push(Cause::Within { schema: inner, key, part: Some((place, part)) })
                    }
                }
            }
            if causes.len() >= limit {
                break;
            }
        }
        Ok(causes)
    }

    /// The schemas that `keyword` applies to the part at `place`, each with its key under the keyword.
    fn schemas_for(
        &mut self,
        schema: &'s Value,
        keyword: &str,
        place: Key<'_>,
    ) -> Result<Vec<(Option<Key<'s>>, &'s Value)>, Stop> {
        let Some(argument) = schema.get(keyword) else { return Ok(Vec::new()) };
        let mut found = Vec::new();
        match (keyword, place) {
            ("properties", Key::Name(name)) => {
                let entry = argument.as_object().and_then(|all| all.get_key_value(name));
                found.extend(entry.map(|(name, inner)| (Some(Key::Name(name)), inner)));
            }
            ("patternProperties", Key::Name(name)) => {
                for (pattern, inner) in argument.as_object().into_iter().flatten() {
                    if self.matches(pattern, name)? {
                        found.push((Some(Key::Name(pattern)), inner));
                    }
                }
            }
            ("additionalProperties", Key::Name(name))
                if schema["properties"].get(name).is_none()
                    && self.schemas_for(schema, "patternProperties", place)?.is_empty() =>
            {
                found.push((None, argument));
            }
            ("prefixItems", Key::Index(index)) => {
                found.extend(argument.get(index).map(|inner| (Some(Key::Index(index)), inner)));
            }
            ("items", Key::Index(index)) if schema["prefixItems"].get(index).is_none() => {
                found.push((None, argument))
            }
            ("unevaluatedItems", Key::Index(_)) | ("unevaluatedProperties", Key::Name(_)) => {
                found.push((None, argument))
            }
            _ => {}
        }
        Ok(found)
    }

    /// Whether any of the schemas that apply to a value says something of this part of it. The first
    /// is the one that asks.
    fn is_evaluated(
        &mut self,
        applied: &[&'s Value],
        place: Key<'_>,
        part: &Value,
    ) -> Result<bool, Stop> {
        for (position, &schema) in applied.iter().enumerate() {
            for keyword in
                ["properties", "patternProperties", "additionalProperties", "prefixItems", "items"]
            {
                if !self.schemas_for(schema, keyword, place)?.is_empty() {
                    return Ok(true);
                }
            }
            let is_item = matches!(place, Key::Index(_));
            let catch_all = if is_item { "unevaluatedItems" } else { "unevaluatedProperties" };
            if position > 0 && schema.get(catch_all).is_some() {
                return Ok(true);
            }
            if is_item
                && let Some(wanted) = schema.get("contains")
                && self.allows(wanted, part)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// For the keywords that no single part of the value is to blame for.
    fn as_a_whole<'v>(
        &mut self,
        schema: &'s Value,
        keyword: &str,
        value: &'v Value,
    ) -> Result<Option<Cause<'s, 'v>>, Stop> {
        let argument = &schema[keyword];
        let is_met = match (keyword, argument, value) {
            ("anyOf" | "oneOf", Value::Array(branches), _) => {
                let enough = if keyword == "anyOf" { 1 } else { 2 };
                let mut matched = 0;
                for branch in branches {
                    if matched < enough && self.allows(branch, value)? {
                        matched += 1;
                    }
                }
                return Ok(match matched {
                    0 => Some(Cause::NoBranch(branches)),
                    1 => None,
                    _ => Some(Cause::SeveralBranches),
                });
            }
            ("not", ..) => !self.allows(argument, value)?,
            ("contains", _, Value::Array(items)) => {
                let mut count = 0;
                for item in items {
                    count += u64::from(self.allows(argument, item)?);
                }
                let least = schema["minContains"].as_u64().unwrap_or(1);
                (least..=schema["maxContains"].as_u64().unwrap_or(u64::MAX)).contains(&count)
            }
            ("propertyNames", _, Value::Object(members)) => {
                // A name is a value only for a moment, so no verdict on it may be kept.
                let kept = std::mem::take(&mut self.verdicts);
                let mut is_met = true;
                for name in members.keys() {
                    is_met = is_met && self.allows(argument, &name.as_str().into())?;
                    self.verdicts.clear();
                }
                self.verdicts = kept;
                is_met
            }
            _ => true,
        };
        Ok(if is_met { None } else { Some(Cause::Itself) })
    }

    /// `schema`, and all that it applies to the same value. `with_choices` adds the branches and the
    /// conditions that the value satisfies.
    pub(super) fn applied(
        &mut self,
        schema: &'s Value,
        value: &Value,
        with_choices: bool,
    ) -> Result<Vec<&'s Value>, Stop> {
        let mut applied = Vec::new();
        let mut seen = HashSet::new();
        let mut unvisited = vec![schema];
        while let Some(schema) = unvisited.pop() {
            if !seen.insert(schema as *const Value) {
                continue;
            }
            applied.push(schema);
            for &(keyword, argument) in &self.keywords(schema)?.applicators {
                match keyword {
                    "$ref" => unvisited.push(self.target(argument)?),
                    "allOf" | "dependentSchemas" => {
                        unvisited.extend(members_for(argument, value).map(|(_, it)| it))
                    }
                    "anyOf" | "oneOf" if with_choices => {
                        for (_, branch) in entries(argument) {
                            if self.allows(branch, value)? {
                                unvisited.push(branch);
                            }
                        }
                    }
                    "if" if self.allows(argument, value)? => {
                        unvisited.extend(with_choices.then_some(argument));
                        unvisited.extend(schema.get("then"));
                    }
                    "if" => unvisited.extend(schema.get("else")),
                    _ => {}
                }
            }
        }
        Ok(applied)
    }

    fn target(&self, reference: &Value) -> Result<&'s Value, Stop> {
        self.root.pointer(&pointer_in(reference).ok_or(Stop::Lost)?).ok_or(Stop::Lost)
    }

    fn matches(&mut self, pattern: &'s str, name: &str) -> Result<bool, Stop> {
        if !self.patterns.contains_key(pattern) {
            let validator = compile(&json!({"pattern": pattern})).map_err(|_| Stop::Lost)?;
            self.patterns.insert(pattern, validator);
        }
        let name = name.into();
        let is_match = self.patterns[pattern].is_valid(&name);
        if !is_match {
            refuse_undecided(&self.patterns[pattern], &name)?;
        }
        Ok(is_match)
    }
}

/// The JSON pointer that a reference within its own document holds.
pub(super) fn pointer_in(reference: &Value) -> Option<Cow<'_, str>> {
    Some(percent_decode_str(reference.as_str()?.strip_prefix('#')?).decode_utf8_lossy())
}

/// A pattern that gave up on `value` has not refused it.
pub(super) fn refuse_undecided(validator: &Validator, value: &Value) -> Result<(), Stop> {
    match validator
        .iter_errors(value)
        .find(|error| matches!(error.kind(), Kind::BacktrackLimitExceeded { .. }))
    {
        Some(error) => Err(Stop::Undecided(error.masked().to_string())),
        None => Ok(()),
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (Key<'_>, &Value)> {
    let items = value.as_array().into_iter().flatten().enumerate();
    let members = value.as_object().into_iter().flatten();
    items
        .map(|(index, item)| (Key::Index(index), item))
        .chain(members.map(|(name, member)| (Key::Name(name), member)))
}

/// The members of an `allOf`, or those of a `dependentSchemas` whose property `value` has.
fn members_for<'s>(
    members: &'s Value,
    value: &Value,
) -> impl Iterator<Item = (Key<'s>, &'s Value)> {
    entries(members).filter(|(key, _)| match key {
        Key::Name(name) => value.get(name).is_some(),
        Key::Index(_) => true,
    })
}
