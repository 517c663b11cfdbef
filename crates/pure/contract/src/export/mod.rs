//! Schemas written out as JSON Schema 2020-12, for a validator to judge values by.

mod discriminator;
mod pattern;
mod verdicts;

use std::collections::BTreeSet;

use indexmap::IndexSet;
use rustc_hash::FxHashSet;
use serde_json::{Map, Value, json};

pub(crate) use self::verdicts::Verdicts;
use self::verdicts::{Judge, MAX_SLICE_SCHEMAS};
use crate::model::digest::hash;
use crate::model::schema::{DeclaredProperty, Keyword, Limit, Members, Name, Type};
use crate::model::{Direction, SchemaId, Spec};
use crate::sets::integer_range;

/// Every cycle passes through a named schema, so only those have to go in `$defs`. An unnamed
/// schema is written inline, unless it is nested this deep.
const MAX_INLINE_DEPTH: usize = 16;
/// The validator recurses through a schema, and has to do so on a small stack.
const MAX_SLICE_DEPTH: usize = 48;

/// Exports the schema together with everything that it refers to.
pub(crate) fn whole(spec: &Spec, schema: SchemaId, direction: Direction) -> Value {
    Exporter::new(spec, direction).document(schema)
}

/// Exports the schema as a real response is held to it: with what OpenAPI adds to JSON Schema,
/// which is discriminators, `writeOnly` and the ranges of integer formats.
pub(crate) fn for_replies(spec: &Spec, schema: SchemaId) -> Value {
    Exporter { is_for_replies: true, ..Exporter::new(spec, Direction::Response) }.document(schema)
}

/// What a schema takes over from those that it is a part of.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Inherited {
    /// The properties that do not travel in this direction, and so cannot be required.
    hidden: BTreeSet<Name>,
    /// Whether a discriminator has chosen it, so that the schema which it extends must not choose again.
    is_chosen: bool,
}

#[derive(Clone, Copy)]
enum Scope<'v> {
    Whole,
    /// The values that the schema will meet.
    Values(&'v [&'v Value]),
}

struct Exporter<'a> {
    spec: &'a Spec,
    direction: Direction,
    definitions: IndexSet<(SchemaId, Inherited)>,
    is_for_replies: bool,
    depth: usize,
    written: usize,
    /// Set for a slice.
    judge: Option<Judge<'a>>,
    /// Whether it has met `unevaluatedProperties`, to which even a property that is `true` matters.
    has_met_unevaluated: bool,
}

impl<'a> Exporter<'a> {
    fn new(spec: &'a Spec, direction: Direction) -> Self {
        Self {
            spec,
            direction,
            definitions: IndexSet::new(),
            is_for_replies: false,
            depth: 0,
            written: 0,
            judge: None,
            has_met_unevaluated: false,
        }
    }

    fn document(mut self, schema: SchemaId) -> Value {
        let mut root = Map::new();
        root.insert("$schema".into(), "https://json-schema.org/draft/2020-12/schema".into());
        root.extend(self.object(schema, &Inherited::default(), Scope::Whole));
        let mut definitions = Map::new();
        while let Some((id, inherited)) = self.definitions.get_index(definitions.len()).cloned() {
            let definition = self.object(id, &inherited, Scope::Whole);
            definitions.insert(self.key(definitions.len()), definition.into());
        }
        if !definitions.is_empty() {
            root.insert("$defs".into(), definitions.into());
        }
        root.into()
    }

    fn schema(&mut self, id: SchemaId, inherited: &Inherited, scope: Scope<'_>) -> Value {
        match (id, scope) {
            (SchemaId::NEVER, _) => false.into(),
            (SchemaId::ANY, _) | (_, Scope::Values([])) => true.into(),
            (_, Scope::Values(_))
                if self.depth == MAX_SLICE_DEPTH || self.written > MAX_SLICE_SCHEMAS =>
            {
                self.give_up();
                Value::Null
            }
            (_, Scope::Whole)
                if self.spec.schema(id).name.is_some() || self.depth == MAX_INLINE_DEPTH =>
            {
                let (index, _) = self.definitions.insert_full((id, inherited.clone()));
                json!({"$ref": format!("#/$defs/{}", self.key(index))})
            }
            _ => {
                self.depth += 1;
                self.written += 1;
                let object = self.object(id, inherited, scope);
                self.depth -= 1;
                object.into()
            }
        }
    }

    /// A name for a definition that needs no escaping in a reference. It is the same in every export
    /// from one description, so that checks can share their definitions.
    fn key(&self, index: usize) -> String {
        let (id, inherited) = &self.definitions[index];
        let name = self.spec.schema(*id).name.as_deref().unwrap_or("schema");
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if *inherited == Inherited::default() {
            format!("{name}-{}", id.index())
        } else {
            format!("{name}-{}-{:x}", id.index(), hash(inherited))
        }
    }

    /// The schema for a part of the values in scope, which `parts` picks out of each.
    fn part<'v, I: IntoIterator<Item = &'v Value>>(
        &mut self,
        id: SchemaId,
        scope: Scope<'v>,
        parts: impl Fn(&'v Value) -> I,
    ) -> Value {
        let Scope::Values(values) = scope else {
            return self.schema(id, &Inherited::default(), scope);
        };
        let parts: Vec<_> = values.iter().copied().flat_map(parts).collect();
        self.schema(id, &Inherited::default(), Scope::Values(&parts))
    }

    fn object(
        &mut self,
        id: SchemaId,
        inherited: &Inherited,
        scope: Scope<'_>,
    ) -> Map<String, Value> {
        let schema = self.spec.schema(id);
        let inherited = self.with_hidden(id, inherited);
        let discriminator = schema.discriminator().filter(|_| self.is_for_replies);
        let mut out = Map::new();
        let mut all_of = Vec::new();
        self.has_met_unevaluated |=
            schema.keywords().any(|it| matches!(it, Keyword::Unevaluated(..)));
        for keyword in schema.keywords() {
            let mut words = Map::new();
            match (keyword, discriminator) {
                (Keyword::AnyOf(branches) | Keyword::OneOf(branches), Some(discriminator)) => {
                    words = self.choose_branch(discriminator, branches, &inherited);
                }
                (Keyword::Discriminator(_), Some(discriminator))
                    if discriminator.selects_subtypes && !inherited.is_chosen =>
                {
                    words = self.choose_subtype(discriminator, &inherited);
                }
                _ => self.keyword(keyword, &inherited, scope, &mut words),
            }
            match words.remove("allOf") {
                Some(Value::Array(members)) => all_of.extend(members),
                // An object cannot hold a keyword twice, so the second one goes under `allOf`.
                _ if words.keys().any(|key| out.contains_key(key)) => all_of.push(words.into()),
                _ => out.extend(words),
            }
        }
        if schema.is_dynamic && self.is_for_replies {
            // This leads nowhere, so that no reply is judged by a schema that may be the wrong one.
            all_of.push(json!({"$ref": "#/a-dynamicRef-with-several-targets"}));
        }
        if !all_of.is_empty() {
            out.insert("allOf".into(), all_of.into());
        }
        if schema.marks.nullable { or_null(out) } else { out }
    }

    fn keyword(
        &mut self,
        keyword: &Keyword,
        inherited: &Inherited,
        scope: Scope<'_>,
        out: &mut Map<String, Value>,
    ) {
        let mut put = |key: &str, value: Value| {
            out.insert(key.into(), value);
        };
        let is_for_replies = self.is_for_replies;
        let mut each =
            |ids: &[SchemaId]| ids.iter().map(|id| self.schema(*id, inherited, scope)).collect();
        match keyword {
            Keyword::Types { types, .. } if types.is_empty() => put("not", true.into()),
            Keyword::Types { types, whole_numbers } => {
                let name = |ty: &Type| match ty {
                    Type::Number if *whole_numbers => "integer",
                    _ => ty.as_str(),
                };
                match &types[..] {
                    [only] => put("type", name(only).into()),
                    _ => put("type", types.iter().map(name).collect()),
                }
            }
            Keyword::Values(values) => put("enum", values.iter().cloned().collect()),
            Keyword::Limit(Limit::Pattern(text)) if is_for_replies => {
                put("pattern", pattern::with_plain_hyphens(text).into());
            }
            Keyword::Limit(Limit::Format(name))
                if is_for_replies && let Some((min, max)) = integer_range(name) =>
            {
                put("minimum", min.into());
                put("maximum", max.into());
            }
            // A pattern that no validator can compile would make the whole schema useless.
            Keyword::Limit(Limit::Pattern(pattern)) if !is_usable(pattern, scope) => {}
            Keyword::Limit(limit) => {
                let (key, value) = limit.spelling();
                put(key, value);
            }
            Keyword::Required(names) => {
                let visible = names.iter().filter(|name| !inherited.hidden.contains(*name));
                put("required", visible.map(|name| &**name).collect());
            }
            Keyword::AllOf(members) => put("allOf", each(members)),
            Keyword::AnyOf(members) => put("anyOf", each(members)),
            Keyword::OneOf(members) => put("oneOf", each(members)),
            Keyword::Condition {
                when, then: SchemaId::NEVER, otherwise: SchemaId::ANY, ..
            } => {
                put("not", self.schema(*when, &Inherited::default(), scope));
            }
            Keyword::Condition { when, then, otherwise, .. } => {
                for (key, id) in [("if", when), ("then", then), ("else", otherwise)] {
                    put(key, self.schema(*id, &Inherited::default(), scope));
                }
            }
            Keyword::Items { prefix, rest } => {
                if !prefix.is_empty() {
                    let mut items = Vec::with_capacity(prefix.len());
                    for (position, id) in prefix.iter().enumerate() {
                        items.push(self.part(*id, scope, |array| array.get(position)));
                    }
                    put("prefixItems", Value::Array(items));
                }
                if let Some(rest) = rest {
                    put("items", self.part(*rest, scope, children));
                }
            }
            Keyword::Contains { schema, min, max } => {
                put("contains", self.part(*schema, scope, children));
                put("minContains", (*min).into());
                if let Some(max) = max {
                    put("maxContains", (*max).into());
                }
            }
            Keyword::Members(members) => self.members(members, scope, out),
            Keyword::PropertyNames(id) => {
                let any_name = Value::from("");
                put("propertyNames", self.part(*id, scope, |_| Some(&any_name)));
            }
            Keyword::Unevaluated(ty, id) => {
                let key =
                    if *ty == Type::Array { "unevaluatedItems" } else { "unevaluatedProperties" };
                put(key, self.part(*id, scope, children));
            }
            Keyword::ContentSchema(_) | Keyword::Discriminator(_) | Keyword::Default(_) => {}
        }
    }

    fn members(&mut self, members: &Members, scope: Scope<'_>, out: &mut Map<String, Value>) {
        let names_matter = members.additional.is_some() || self.has_met_unevaluated;
        let mut properties = Map::new();
        for DeclaredProperty { name, schema, .. } in &members.properties {
            let name: &str = name;
            if let Scope::Values([object]) = scope {
                let verdict = object.get(name).and_then(|value| self.verdict(*schema, value));
                if verdict == Some(false) || (verdict == Some(true) && names_matter) {
                    properties.insert(name.to_owned(), verdict.into());
                }
                continue;
            }
            let is_needed = match scope {
                Scope::Whole => true,
                Scope::Values(values) => values.iter().any(|value| value.get(name).is_some()),
            };
            if self.is_for_replies && self.spec.schema(*schema).marks.write_only {
                // Many serialisers write every field, and leave the ones that are not to be shown null.
                properties.insert(name.to_owned(), json!({"const": null}));
            } else if is_needed {
                let exported = self.part(*schema, scope, |object| object.get(name));
                properties.insert(name.to_owned(), exported);
            }
        }
        out.insert("properties".into(), properties.into());
        if !members.patterns.is_empty() {
            let patterns = members.patterns.iter();
            let patterns =
                patterns.map(|(pattern, id)| (&**pattern, self.part(*id, scope, children)));
            out.insert("patternProperties".into(), patterns.collect());
        }
        if let Some(id) = members.additional {
            out.insert("additionalProperties".into(), self.part(id, scope, children));
        }
    }

    /// Adds the hidden properties of a schema and of every member of its `allOf`. They are gathered
    /// together because one member may require a property that another marks as hidden.
    fn with_hidden(&self, id: SchemaId, inherited: &Inherited) -> Inherited {
        let mut hidden = inherited.hidden.clone();
        let mut seen = FxHashSet::default();
        let mut unvisited = vec![id];
        while let Some(id) = unvisited.pop() {
            let schema = self.spec.schema(id);
            for member in schema.all_of() {
                if seen.insert(member) {
                    unvisited.push(member);
                }
            }
            for keyword in schema.keywords() {
                let Keyword::Members(members) = keyword else { continue };
                for property in &members.properties {
                    if self.spec.schema(property.schema).marks.hides(self.direction) {
                        hidden.insert(property.name.clone());
                    }
                }
            }
        }
        Inherited { hidden, is_chosen: inherited.is_chosen }
    }
}

fn children(value: &Value) -> impl Iterator<Item = &Value> {
    let properties = value.as_object().into_iter().flat_map(Map::values);
    value.as_array().into_iter().flatten().chain(properties)
}

fn is_usable(pattern: &str, scope: Scope<'_>) -> bool {
    match scope {
        Scope::Whole => jsonschema::validator_for(&json!({"pattern": pattern})).is_ok(),
        // A witness is not shown unless all that bears on it could be checked.
        Scope::Values(values) => values.iter().any(|value| value.is_string()),
    }
}

/// Adds null in the way that gives a validator's clearest messages.
fn or_null(mut schema: Map<String, Value>) -> Map<String, Value> {
    if ["allOf", "anyOf", "oneOf", "not", "if"].iter().any(|key| schema.contains_key(*key)) {
        return Map::from_iter([("anyOf".into(), json!([schema, {"type": "null"}]))]);
    }
    for (key, null) in [("type", Value::from("null")), ("enum", Value::Null)] {
        match schema.get_mut(key) {
            Some(Value::Array(list)) if !list.contains(&null) => list.push(null),
            Some(only @ Value::String(_)) if *only != null => {
                *only = Value::Array(vec![only.take(), null])
            }
            _ => {}
        }
    }
    schema
}
