//! The keywords of one schema, in whichever dialect they are written.

use std::sync::Arc;

use serde_json::{Number, Value};

use super::extras::entry;
use super::schema::{MARKS, name_in};
use super::{Reader, Version};
use crate::document::Node;
use crate::error::SpecError;
use crate::model::extras::{Bearing, Unread};
use crate::model::schema::{
    DeclaredProperty, Keyword, Limit, Marks, Members, Name, Schema, Type, Values,
};
use crate::model::{Origin, SchemaId};

type Keywords = Vec<(Keyword, Origin)>;

impl<'a> Reader<'a> {
    /// Keywords that are ignored because of their values are added to `malformed`.
    pub(super) fn keywords(
        &mut self,
        schema: Node<'a>,
        malformed: &mut Vec<Unread>,
    ) -> Result<(Keywords, Marks), SpecError> {
        let ignores_siblings = self.ignores_siblings(schema);
        let mut keywords = Keywords::new();
        let mut marks = Marks::default();
        let mut members_origin = None;
        for (key, node) in schema.entries() {
            if ignores_siblings && key != "$ref" && !MARKS.contains(&key) {
                continue;
            }
            let is_set = || node.as_bool() == Some(true);
            match key {
                "description" | "example" | "title" => {}
                "nullable" | "x-nullable" => {
                    marks.nullable |= is_set();
                    if self.version == Version::OpenApi31 && is_set() {
                        self.warn(node, "`nullable` is not part of OpenAPI 3.1, but is honoured");
                    }
                }
                "readOnly" => marks.read_only = is_set(),
                "writeOnly" => marks.write_only = is_set(),
                "deprecated" => marks.deprecated = is_set(),
                "properties" | "patternProperties" | "additionalProperties" => {
                    members_origin.get_or_insert(node.origin());
                }
                "dependentRequired" | "dependentSchemas" | "dependencies" => {
                    for (name, dependent) in node.entries() {
                        keywords.push((self.dependency(name, dependent)?, dependent.origin()));
                    }
                }
                _ => {
                    let warning_count = self.warning_count;
                    if let Some(keyword) = self.keyword(schema, key, node)? {
                        keywords.push((keyword, node.origin()));
                    } else if self.warning_count > warning_count {
                        malformed.push(entry(key, node, Bearing::Malformed));
                    }
                    if key == "type" && node.as_str() == Some("file") {
                        keywords.push((Keyword::Limit(format("binary")), node.origin()));
                    }
                }
            }
        }
        if let Some(origin) = members_origin {
            self.members(schema, origin, &mut keywords)?;
        }
        Ok((keywords, marks))
    }

    fn keyword(
        &mut self,
        schema: Node<'a>,
        key: &str,
        node: Node<'a>,
    ) -> Result<Option<Keyword>, SpecError> {
        Ok(Some(match key {
            "$ref" | "$dynamicRef" => {
                let Some(target) = self.target(node)? else { return Ok(None) };
                let id = self.schema(target)?;
                self.name(id, node.as_str().map(name_in));
                Keyword::AllOf(vec![id])
            }
            "type" => return Ok(self.types(node)),
            "enum" if node.items().len() > 0 => self.values(schema, node),
            // Before 3.1 an `enum` needs a member, so an empty one is a slip.
            "enum" if node.is_list() && self.version >= Version::OpenApi31 => {
                Keyword::AllOf(vec![SchemaId::NEVER])
            }
            "const" => Keyword::Values(Arc::new(Values::from_iter([lone_value(schema, node)]))),
            "default" => Keyword::Default(Box::new(lone_value(schema, node))),
            "required" if node.is_list() => required(node),
            "required"
                if let Some(name) = node.as_str()
                    && node.as_bool().is_none() =>
            {
                self.warn(node, "`required` is one name, and is read as a list of it");
                Keyword::Required(vec![name.into()])
            }
            "allOf" | "anyOf" | "oneOf" if node.items().len() > 0 => {
                let members =
                    node.items().map(|it| self.held_schema(it)).collect::<Result<_, _>>()?;
                match key {
                    "allOf" => Keyword::AllOf(members),
                    "anyOf" => Keyword::AnyOf(members),
                    _ => Keyword::OneOf(members),
                }
            }
            "not" => Keyword::Condition {
                label: "`not`".into(),
                when: self.schema(node)?,
                then: SchemaId::NEVER,
                otherwise: SchemaId::ANY,
            },
            "if" => Keyword::Condition {
                label: "`if`/`then`/`else`".into(),
                when: self.schema(node)?,
                then: self.schema_at(schema, "then")?,
                otherwise: self.schema_at(schema, "else")?,
            },
            "prefixItems" => self.items(Some(node), schema.get("items"))?,
            "items" if schema.get("prefixItems").is_some() => return Ok(None),
            "items" if node.is_list() => self.items(Some(node), schema.get("additionalItems"))?,
            "items" => self.items(None, Some(node))?,
            "contains" => Keyword::Contains {
                schema: self.schema(node)?,
                min: schema.get("minContains").and_then(count).unwrap_or(1),
                max: schema.get("maxContains").and_then(count),
            },
            "propertyNames" => Keyword::PropertyNames(self.schema(node)?),
            "unevaluatedItems" => Keyword::Unevaluated(Type::Array, self.schema(node)?),
            "unevaluatedProperties" => Keyword::Unevaluated(Type::Object, self.schema(node)?),
            "contentSchema" => Keyword::ContentSchema(self.schema(node)?),
            "discriminator" => return self.discriminator(schema, node),
            "allOf" | "anyOf" | "oneOf" | "enum" => {
                self.warn(node, format!("`{key}` is not a list with members, so it is ignored"));
                return Ok(None);
            }
            _ => return Ok(self.limit(schema, key, node).map(Keyword::Limit)),
        }))
    }

    fn limit(&mut self, schema: Node<'a>, key: &str, node: Node<'a>) -> Option<Limit> {
        let minimum = |exclusive| Some(Limit::Minimum { value: node.as_number()?, exclusive });
        let maximum = |exclusive| Some(Limit::Maximum { value: node.as_number()?, exclusive });
        let limit = match (key, node.as_str()) {
            // Before 3.1 these are flags on `minimum` and `maximum`.
            ("exclusiveMinimum" | "exclusiveMaximum", _) if node.as_bool().is_some() => {
                return None;
            }
            ("minimum", _) => minimum(schema.flag("exclusiveMinimum")),
            ("maximum", _) => maximum(schema.flag("exclusiveMaximum")),
            ("exclusiveMinimum", _) => minimum(true),
            ("exclusiveMaximum", _) => maximum(true),
            ("multipleOf", _) => {
                node.as_number().filter(|step| step.as_f64() > Some(0.0)).map(Limit::MultipleOf)
            }
            ("minLength", _) => count(node).map(|size| Limit::MinSize(Type::String, size)),
            ("maxLength", _) => count(node).map(|size| Limit::MaxSize(Type::String, size)),
            ("minItems", _) => count(node).map(|size| Limit::MinSize(Type::Array, size)),
            ("maxItems", _) => count(node).map(|size| Limit::MaxSize(Type::Array, size)),
            ("minProperties", _) => count(node).map(|size| Limit::MinSize(Type::Object, size)),
            ("maxProperties", _) => count(node).map(|size| Limit::MaxSize(Type::Object, size)),
            ("uniqueItems", _) if node.as_bool() == Some(true) => Some(Limit::UniqueItems),
            ("pattern", _) => node.to_text().map(|pattern| Limit::Pattern(pattern.into())),
            // A hint to hide the input, and no constraint.
            ("format", Some("password" | "")) => return None,
            ("format", text) => text.map(format),
            // How 3.1 spells two of 3.0's formats.
            ("contentEncoding", Some("base64")) => Some(format("byte")),
            ("contentMediaType", Some("application/octet-stream")) => Some(format("binary")),
            ("contentEncoding", text) => text.map(|name| Limit::ContentEncoding(name.into())),
            ("contentMediaType", text) => text.map(|name| Limit::ContentMediaType(name.into())),
            _ => return None,
        };
        if limit.is_none() {
            self.warn(node, format!("`{key}` has a value that it cannot have, so it is ignored"));
        }
        limit
    }

    fn types(&mut self, node: Node<'a>) -> Option<Keyword> {
        if node.is_null() {
            self.warn(node, "`type` is blank or an unquoted null, and is read as the type `null`");
        }
        let mut types = Vec::new();
        let mut allows_fractions = false;
        // `type` is either a list of names or a single name.
        let single = if node.is_list() { None } else { Some(node) };
        for name in node.items().chain(single) {
            let mut name = name.to_text().unwrap_or_default();
            name.make_ascii_lowercase();
            allows_fractions |= name == "number";
            let known = match name.as_str() {
                "integer" => Some(Type::Number),
                "file" => Some(Type::String),
                _ => Type::ALL.into_iter().find(|known| known.as_str() == name),
            };
            let Some(known) = known else {
                self.warn(node, format!("`{name}` is not a type, so any value is allowed"));
                return None;
            };
            types.push(known);
        }
        types.sort();
        types.dedup();
        let whole_numbers = !allows_fractions && types.contains(&Type::Number);
        Some(Keyword::Types { types, whole_numbers })
    }

    fn values(&mut self, schema: Node<'a>, node: Node<'a>) -> Keyword {
        let mut declared = only_type(schema);
        // Among strings, `08` is text that a writer of YAML 1.1 saw no need to quote.
        let is_text = |item: Node<'_>| {
            let is_number = |text: String| text.parse::<Number>().is_ok();
            item.as_str().is_some()
                || (item.as_number().is_some() && !item.to_text().is_some_and(is_number))
        };
        if declared.is_none() && node.items().all(|item| item.is_null() || is_text(item)) {
            declared = Some("string");
        }
        let mut values = Values::default();
        for item in node.items() {
            values.insert(self.typed_value(declared, item));
        }
        let is_for_items = declared == Some("array") && !values.iter().any(Value::is_array);
        let keyword = Keyword::Values(Arc::new(values));
        if !is_for_items {
            return keyword;
        }
        self.warn(node, "an array's `enum` lists no arrays, so it is applied to the items");
        let rest = Some(self.add_schema(Schema::of(keyword, node.origin())));
        let items = Keyword::Items { prefix: Vec::new(), rest };
        Keyword::AllOf(vec![self.add_schema(Schema::of(items, node.origin()))])
    }

    /// A value that contradicts the `declared` type would make its schema allow nothing, so it is
    /// converted to that type where possible.
    fn typed_value(&mut self, declared: Option<&str>, node: Node<'a>) -> Value {
        let value = node.to_value();
        let converted = match (declared, &value) {
            (Some("string"), Value::Bool(_) | Value::Number(_)) => node.to_text().map(Value::from),
            (Some("integer" | "number"), Value::String(_)) => node.as_number().map(Value::from),
            (Some("boolean"), Value::String(_)) => node.as_bool().map(Value::from),
            _ => None,
        };
        if converted.is_some() {
            self.warn(node, "an `enum` value is not of the schema's type, and is converted");
        }
        converted.unwrap_or(value)
    }

    fn items(
        &mut self,
        prefix: Option<Node<'a>>,
        rest: Option<Node<'a>>,
    ) -> Result<Keyword, SpecError> {
        let prefix = match prefix {
            Some(list) => list.items().map(|node| self.schema(node)).collect::<Result<_, _>>()?,
            None => Vec::new(),
        };
        let rest = rest.map(|node| self.schema(node)).transpose()?;
        Ok(Keyword::Items { prefix, rest })
    }

    fn members(
        &mut self,
        schema: Node<'a>,
        origin: Origin,
        keywords: &mut Keywords,
    ) -> Result<(), SpecError> {
        let mut members = Members::default();
        for (name, node) in self.part(schema, "properties")?.into_iter().flat_map(Node::entries) {
            members.properties.push(DeclaredProperty {
                extras: self.extras_beside(node)?,
                name: name.into(),
                schema: self.held_schema(node)?,
                origin: node.origin(),
            });
            if node.flag("required") {
                self.warn(
                    node,
                    "`required: true` on a property is read as its parent's `required`",
                );
                keywords.push((Keyword::Required(vec![name.into()]), node.origin()));
            }
        }
        if !members.properties.is_empty()
            && schema.str("type").is_some_and(|name| !name.eq_ignore_ascii_case("object"))
        {
            self.warn(schema, "a schema has `properties`, but its `type` is not `object`");
        }
        members.properties.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        for (pattern, node) in schema.map("patternProperties") {
            members.patterns.push((pattern.into(), self.schema(node)?));
        }
        members.patterns.sort();
        let additional = schema.get("additionalProperties");
        members.additional = additional.map(|node| self.schema(node)).transpose()?;
        keywords.push((Keyword::Members(Box::new(members)), origin));
        Ok(())
    }

    /// "If there is a property `name`, then these are required", or "then this schema applies".
    fn dependency(&mut self, name: &str, node: Node<'a>) -> Result<Keyword, SpecError> {
        let origin = node.origin();
        let mut present = Schema::of(Keyword::Required(vec![name.into()]), origin);
        let object = Keyword::Types { types: vec![Type::Object], whole_numbers: false };
        present.keywords.push((object, origin));
        let (keyword, then) = if node.is_list() {
            ("dependentRequired", self.add_schema(Schema::of(required(node), origin)))
        } else {
            ("dependentSchemas", self.schema(node)?)
        };
        let label = format!("`{keyword}` for `{name}`").into();
        Ok(Keyword::Condition {
            label,
            when: self.add_schema(present),
            then,
            otherwise: SchemaId::ANY,
        })
    }
}

/// The one type that a schema names, apart from null.
fn only_type(schema: Node<'_>) -> Option<&str> {
    let mut listed = schema.list("type").filter_map(Node::as_str).filter(|name| *name != "null");
    match (listed.next(), listed.next()) {
        (Some(only), None) => Some(only),
        _ => schema.str("type"),
    }
}

/// A `const` or a `default`. In a schema of strings, an unquoted one is the text that is written.
fn lone_value(schema: Node<'_>, node: Node<'_>) -> Value {
    match node.to_text() {
        Some(text) if only_type(schema) == Some("string") && !node.is_null() => text.into(),
        _ => node.to_value(),
    }
}

fn required(list: Node<'_>) -> Keyword {
    let name =
        |node: Node<'_>| node.as_str().map(Name::from).or_else(|| node.to_text().map(Name::from));
    let mut names: Vec<Name> = list.items().filter_map(name).collect();
    names.sort_unstable();
    names.dedup();
    Keyword::Required(names)
}

fn format(name: &str) -> Limit {
    Limit::Format(name.into())
}

fn count(node: Node<'_>) -> Option<u64> {
    let number = node.as_number()?;
    if let Some(count) = number.as_u64() {
        return Some(count);
    }
    let float = number.as_f64()?;
    if float >= 0.0 { Some(float as u64) } else { None }
}
