//! Gathering what the other readers pass over, so that two documents which differ in it are not
//! called the same.

use rustc_hash::FxHashSet;

use super::Reader;
use super::schema::MARKS;
use crate::document::Node;
use crate::error::SpecError;
use crate::model::digest::{hash, sum};
use crate::model::extras::{Bearing, Extras, Unread, Xml};
use crate::model::schema::Name;

/// The kinds of object in a description, other than schemas.
#[derive(Clone, Copy)]
pub(super) enum Object {
    Root,
    PathItem,
    Operation,
    /// Also a header.
    Parameter,
    Body,
    Response,
    MediaType,
    Encoding,
    Scheme,
    /// A map of paths or of responses, where only extensions are passed over.
    Listing,
}

/// The starts of extensions that are for people or for generators of code.
const COSMETIC: [&str; 27] = [
    "x-class-",
    "x-code",
    "x-description",
    "x-display",
    "x-enum-desc",
    "x-enum-varnames",
    "x-enumDesc",
    "x-enumNames",
    "x-example",
    "x-fern-",
    "x-field-extra-",
    "x-getter-",
    "x-go-",
    "x-logo",
    "x-ms-client-flatten",
    "x-ms-client-name",
    "x-ms-examples",
    "x-ms-parameter-location",
    "x-order",
    "x-original",
    "x-readme",
    "x-speakeasy-",
    "x-stainless-",
    "x-stoplight",
    "x-summary",
    "x-swagger-router-",
    "x-tag",
];

impl Object {
    /// Whether one of the other readers takes in `key`.
    fn reads(self, key: &str) -> bool {
        let keys: &[&str] = match self {
            Self::Root => &[
                "openapi",
                "swagger",
                "info",
                "paths",
                "components",
                "servers",
                "security",
                "tags",
                "webhooks",
                "x-webhooks",
                "x-ms-paths",
                "host",
                "basePath",
                "schemes",
                "consumes",
                "produces",
                "definitions",
                "parameters",
                "responses",
                "securityDefinitions",
                "$self",
                "$defs",
            ],
            Self::PathItem if super::operation::is_method(key) => return true,
            Self::PathItem => {
                &["parameters", "servers", "additionalOperations", super::operation::ANY_METHOD]
            }
            Self::Operation => &[
                "operationId",
                "tags",
                "responses",
                "parameters",
                "requestBody",
                "security",
                "deprecated",
                "servers",
                "callbacks",
                "consumes",
                "produces",
                "schemes",
                "x-sunset",
            ],
            Self::Parameter => &[
                "name",
                "in",
                "required",
                "schema",
                "content",
                "style",
                "explode",
                "deprecated",
                "allowEmptyValue",
                "allowReserved",
                "collectionFormat",
            ],
            Self::Body => &["content", "required", "name", "in", "schema"],
            Self::Response => &["content", "headers", "schema"],
            Self::MediaType => &["schema", "itemSchema", "encoding"],
            Self::Encoding => &["style", "explode"],
            Self::Scheme => {
                &["type", "scheme", "name", "in", "flow", "flows", "scopes", "bearerFormat"]
            }
            Self::Listing => return !key.starts_with("x-"),
        };
        keys.contains(&key)
    }
}

/// The entries of `node` that no reader takes in.
pub(super) fn unread(node: Node<'_>, object: Object) -> Vec<Unread> {
    // Swagger writes a schema's keywords on the parameter itself.
    let is_schema_too = matches!(object, Object::Parameter) && node.get("type").is_some();
    let mut unread = Vec::new();
    for (key, value) in node.entries() {
        if object.reads(key) || is_cosmetic(key) || (is_schema_too && is_keyword(key)) {
            continue;
        }
        let bearing = match key {
            // Beside a style, it is not read.
            "contentType" if node.get("style").is_none() => continue,
            "allowReserved" if value.as_bool() == Some(false) => continue,
            "headers"
            | "allowReserved"
            | "contentType"
            | "encoding"
            | "itemEncoding"
            | "prefixEncoding"
            | "x-ms-skip-url-encoding" => Bearing::OnTheWire,
            _ => Bearing::Unknown,
        };
        unread.push(entry(key, value, bearing));
    }
    unread
}

pub(super) fn entry(key: &str, value: Node<'_>, bearing: Bearing) -> Unread {
    Unread { key: key.into(), digest: digest(value), target: None, bearing, origin: value.origin() }
}

impl<'a> Reader<'a> {
    /// What is not read of the root, apart from keys that only hold what is used elsewhere.
    pub(super) fn unread_of_root(&self) -> Vec<Unread> {
        let mut stores: FxHashSet<_> = self.references.first_keys().collect();
        stores.extend(self.root.document.keys_with_anchors.iter().map(String::as_str));
        let mut entries = Vec::new();
        for (key, value) in self.root.entries() {
            if !stores.contains(key) && !Object::Root.reads(key) && !is_cosmetic(key) {
                entries.push(entry(key, value, bearing_of(key)));
            }
        }
        if let Some(paths) = self.root.get("paths") {
            entries.extend(unread(paths, Object::Listing));
        }
        entries
    }

    /// The extras that stand beside the `$ref` of `node`, if it is a plain reference.
    pub(super) fn extras_beside(
        &mut self,
        node: Node<'a>,
    ) -> Result<Option<Box<Extras>>, SpecError> {
        let has_siblings = node.entries().len() > 1 && node.get("$ref").is_some();
        if has_siblings && self.is_plain_reference(node) {
            self.extras(node, Vec::new())
        } else {
            Ok(None)
        }
    }

    /// The extras of `schema`, which has these `malformed` keywords.
    pub(super) fn extras(
        &mut self,
        schema: Node<'a>,
        malformed: Vec<Unread>,
    ) -> Result<Option<Box<Extras>>, SpecError> {
        let mut extras = Extras { unread: malformed, xml: None };
        let ignores_siblings = self.ignores_siblings(schema);
        for (key, node) in schema.entries() {
            match key {
                "xml" => extras.xml = Some(xml(node)),
                "$defs" => self.dynamic_anchors(node, &mut extras.unread)?,
                // Some tools honour these, though the specification says not to.
                _ if ignores_siblings && is_constraint(key) => {
                    extras.unread.push(entry(key, node, Bearing::Unknown));
                }
                "allOf" | "anyOf" | "oneOf" => {
                    for member in node.items() {
                        let beside = self.extras_beside(member)?;
                        extras.unread.extend(beside.into_iter().flat_map(|it| it.unread));
                    }
                }
                "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
                | "const" | "default" => extras.unread.extend(rounded(key, node)),
                "enum" => extras.unread.extend(node.items().filter_map(|item| rounded(key, item))),
                "discriminator" if let Some(default) = node.get("defaultMapping") => {
                    let target = self.mapped_schema(default)?;
                    let entry = entry("defaultMapping", default, Bearing::OnTheWire);
                    extras.unread.push(Unread { digest: 0, target, ..entry });
                }
                _ if is_keyword(key) || is_cosmetic(key) => {}
                // Swagger's parameters are read as schemas too, and these are the parameter's.
                _ if schema.str("in").is_some_and(|place| place != "formData") => {}
                "name" | "in" | "collectionFormat" | "allowEmptyValue"
                    if schema.get("type").is_some() => {}
                _ => extras.unread.push(entry(key, node, bearing_of(key))),
            }
        }
        if let Some(format) = schema.get("items").and_then(|items| items.get("collectionFormat")) {
            extras.unread.push(entry("items.collectionFormat", format, Bearing::OnTheWire));
        }
        let is_empty = extras.unread.is_empty() && extras.xml.is_none();
        Ok(if is_empty { None } else { Some(Box::new(extras)) })
    }

    /// A `$dynamicRef` is read as leading to its nearest anchor, so nothing leads to the others.
    fn dynamic_anchors(
        &mut self,
        all: Node<'a>,
        unread: &mut Vec<Unread>,
    ) -> Result<(), SpecError> {
        for (_, definition) in all.entries() {
            if let Some(anchor) = definition.get("$dynamicAnchor")
                && self.is_anchor_shared(anchor)
            {
                let target = Some(self.schema(definition)?);
                unread
                    .push(Unread { target, ..entry("$dynamicAnchor", anchor, Bearing::OnTheWire) });
            }
        }
        Ok(())
    }
}

/// An entry for the digits of a number that is compared only as the nearest float.
fn rounded(key: &str, node: Node<'_>) -> Option<Unread> {
    let digest = hash(node.digits_past_64_bits()?);
    let key = format!("{key}: {:e}", node.as_number()?.as_f64()?).into();
    Some(Unread { key, digest, target: None, bearing: Bearing::Rounded, origin: node.origin() })
}

fn xml(node: Node<'_>) -> Xml {
    let text = |key| node.str(key).map(Name::from);
    let implied = if node.flag("attribute") {
        Some("attribute".into())
    } else if node.flag("wrapped") {
        Some("element".into())
    } else if node.flag("x-ms-text") {
        Some("text".into())
    } else {
        None
    };
    Xml {
        name: text("name"),
        namespace: text("namespace"),
        prefix: text("prefix"),
        node_type: text("nodeType").or(implied),
        origin: node.origin(),
    }
}

fn bearing_of(key: &str) -> Bearing {
    match key {
        "$recursiveRef"
        | "$recursiveAnchor"
        | "disallow"
        | "divisibleBy"
        | "extends"
        | "propertyDependencies"
        | "x-ms-parameterized-host" => Bearing::OnTheWire,
        // Swagger has no such keywords, so converters keep them as extensions.
        "x-oneOf" | "x-anyOf" | "x-not" => Bearing::OnTheWire,
        _ => Bearing::Unknown,
    }
}

fn is_cosmetic(key: &str) -> bool {
    match key {
        "description" | "summary" | "title" | "example" | "examples" | "externalDocs"
        | "$comment" | "$ref" => true,
        _ => key.starts_with("x-") && COSMETIC.iter().any(|start| key.starts_with(start)),
    }
}

/// Whether `key` says something of values, and is passed over beside a `$ref` before 3.1.
fn is_constraint(key: &str) -> bool {
    let only_names = key.starts_with(['$', 'x']) || matches!(key, "id" | "definitions");
    is_keyword(key) && !only_names && !MARKS.contains(&key)
}

/// Whether `key` is one that the reader of schemas knows.
#[rustfmt::skip]
fn is_keyword(key: &str) -> bool {
    matches!(
        key,
        "type" | "format" | "properties" | "required" | "items" | "enum" | "const" | "default"
            | "nullable" | "x-nullable" | "readOnly" | "writeOnly" | "deprecated" | "xml"
            | "allOf" | "anyOf" | "oneOf" | "not" | "if" | "then" | "else"
            | "discriminator" | "x-discriminator-value" | "x-ms-discriminator-value"
            | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf"
            | "minLength" | "maxLength" | "pattern" | "contentEncoding" | "contentMediaType" | "contentSchema"
            | "minItems" | "maxItems" | "uniqueItems" | "prefixItems" | "additionalItems" | "unevaluatedItems"
            | "contains" | "minContains" | "maxContains"
            | "minProperties" | "maxProperties" | "additionalProperties" | "patternProperties"
            | "propertyNames" | "unevaluatedProperties"
            | "dependencies" | "dependentRequired" | "dependentSchemas"
            | "$schema" | "$id" | "id" | "$anchor" | "$dynamicAnchor" | "$dynamicRef" | "$defs" | "definitions"
    )
}

/// Equal for values that differ only in their descriptions and the order of their keys.
fn digest(node: Node<'_>) -> u64 {
    if node.is_map() {
        let entries = node.entries().filter(|(key, value)| *key != "description" || value.is_map());
        sum(entries.map(|(key, value)| hash((key, digest(value)))))
    } else if node.is_list() {
        node.items().fold(1, |before, item| hash((before, digest(item))))
    } else {
        node.as_str().map_or_else(|| hash((node.to_value(), node.digits_past_64_bits())), hash)
    }
}
