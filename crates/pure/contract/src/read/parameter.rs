//! Parameters and response headers.

use serde_json::Value;

use super::content::media_type;
use super::extras::{Object, entry, unread};
use super::{Reader, Version};
use crate::document::Node;
use crate::error::SpecError;
use crate::model::extras::{Bearing, Unread};
use crate::model::{Operation, Parameter, Place, SchemaId, Style};

/// A parameter as the document has it. Swagger's may also be `in` the `body` or `formData`.
pub(super) struct Declared<'a> {
    pub(super) name: String,
    pub(super) place: &'a str,
    pub(super) node: Node<'a>,
}

impl<'a> Reader<'a> {
    /// An operation's own parameters, and those of its path that they do not override. Those that
    /// cannot be sent are added to `ignored`.
    pub(super) fn parameter_nodes(
        &mut self,
        operation: Node<'a>,
        items: &[Node<'a>],
        ignored: &mut Vec<Unread>,
    ) -> Result<Vec<Declared<'a>>, SpecError> {
        let mut declared = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        let mut lists = Vec::new();
        for owner in [&operation].into_iter().chain(items) {
            lists.push(self.part(*owner, "parameters")?);
        }
        for node in lists.into_iter().flatten().flat_map(Node::items) {
            let Some(node) = self.follow(node)? else { continue };
            let name = node.get("name").and_then(Node::to_text);
            let Some((name, place)) = name.zip(node.str("in")) else {
                self.warn(node, "a parameter lacks `name` or `in`, so it is ignored");
                ignored.push(entry("parameters", node, Bearing::Malformed));
                continue;
            };
            if place_named(place).is_none() && !matches!(place, "body" | "formData") {
                self.warn(node, format!("a parameter is in `{place}`, so it is ignored"));
                ignored.push(entry("parameters", node, Bearing::Malformed));
                continue;
            }
            let key = if place == "header" { name.to_ascii_lowercase() } else { name.clone() };
            if seen.insert((place, key)) {
                declared.push(Declared { name, place, node });
            }
        }
        Ok(declared)
    }

    pub(super) fn parameters(
        &mut self,
        declared: &[Declared<'a>],
    ) -> Result<Vec<Parameter>, SpecError> {
        let mut parameters = Vec::new();
        for Declared { name, place, node } in declared {
            // OpenAPI says to ignore parameters for these headers, since media types describe them.
            let is_negotiated =
                name.eq_ignore_ascii_case("accept") || name.eq_ignore_ascii_case("content-type");
            match place_named(place) {
                Some(Place::Header) if is_negotiated => {}
                Some(place) => parameters.push(self.parameter(name, place, *node)?),
                None => {}
            }
        }
        Ok(parameters)
    }

    pub(super) fn parameter(
        &mut self,
        name: &str,
        place: Place,
        node: Node<'a>,
    ) -> Result<Parameter, SpecError> {
        let (holder, style) = match node.map("content").next() {
            Some((name, media)) => {
                (self.follow(media)?.unwrap_or(media), Style::Media(media_type(name)))
            }
            None => (node, self.style(node, place)),
        };
        let schema = match holder.get("schema") {
            Some(schema) => self.schema(schema)?,
            // Swagger writes the schema's keywords on the parameter itself.
            None if node.get("type").is_some() => self.schema(node)?,
            None => SchemaId::ANY,
        };
        Ok(Parameter {
            name: name.into(),
            place,
            required: place == Place::Path || node.flag("required"),
            schema,
            style,
            example: self.example(holder),
            deprecated: node.flag("deprecated"),
            allows_empty: node.flag("allowEmptyValue"),
            allows_reserved: node.flag("allowReserved"),
            unread: unread(node, Object::Parameter),
            origin: node.origin(),
        })
    }

    pub(super) fn style(&self, node: Node<'a>, place: Place) -> Style {
        let default = if matches!(place, Place::Path | Place::Header) { "simple" } else { "form" };
        let (name, explode) =
            if self.version == Version::Swagger && node.str("type") == Some("array") {
                match node.str("collectionFormat") {
                    Some("multi") => ("form", true),
                    Some("ssv") => ("spaceDelimited", false),
                    Some("pipes") => ("pipeDelimited", false),
                    Some("tsv") => ("tabDelimited", false),
                    _ => (default, false),
                }
            } else {
                let name = node.str("style").unwrap_or(default);
                let explode = node.get("explode").and_then(Node::as_bool);
                (name, explode.unwrap_or(matches!(name, "form" | "cookie")))
            };
        Style::Named { name: name.into(), explode }
    }

    /// The first example on a parameter or media type, or else on its schema.
    /// Examples do not bear on a comparison, so no file is read for one and a broken one is skipped.
    pub(super) fn example(&mut self, holder: Node<'a>) -> Option<Value> {
        let mut local = |node: Node<'a>| match node.get("$ref") {
            Some(reference) if reference.as_str()?.starts_with('#') => {
                self.target(reference).ok()?
            }
            Some(_) => None,
            None => Some(node),
        };
        let named = holder.map("examples").next().and_then(|(_, example)| local(example));
        let schema = holder.get("schema").and_then(local);
        (holder.get("example").or_else(|| holder.get("x-example")))
            .or_else(|| named?.get("value").or(named?.get("dataValue")))
            .or_else(|| schema?.get("example").or_else(|| schema?.list("examples").next()))
            .map(Node::to_value)
    }

    /// Ends the operation's template where its path goes on to show query parameters.
    pub(super) fn split_off_query(&mut self, operation: &mut Operation, node: Node<'a>) {
        let Operation { path, parameters, .. } = operation;
        let end = [path.find("{?"), path.find("{&")].into_iter().flatten().min();
        let (mut template, query) = path.split_at(end.unwrap_or(path.len()));
        let has = |parameters: &[Parameter], name: &str| {
            parameters.iter().any(|known| known.place == Place::Query && known.name == name)
        };
        for name in query.split(['{', '}', '?', '&', ',']) {
            let name = name.trim().trim_end_matches('*');
            if !name.is_empty() && !has(parameters, name) {
                self.warn(
                    node,
                    "a query parameter is only named in the path, so it may be anything",
                );
                parameters.push(undeclared(name.into(), Place::Query, node));
            }
        }
        while let Some((before, pair)) = template.rsplit_once(['?', '&'])
            && let Some((name, value)) = pair.split_once('=')
            && value.starts_with('{')
            && has(parameters, name)
        {
            template = before;
        }
        operation.template_length = template.len();
    }

    /// Leaves the operation with one path parameter for each placeholder.
    pub(super) fn match_placeholders(&mut self, operation: &mut Operation, node: Node<'a>) {
        let placeholders: Vec<_> = operation.placeholders().map(String::from).collect();
        let is_stray = |parameter: &mut Parameter| {
            parameter.place == Place::Path && !placeholders.contains(&parameter.name)
        };
        operation.strays = operation.parameters.extract_if(.., is_stray).collect();
        if !operation.strays.is_empty() {
            self.warn(node, "a path parameter has no placeholder in the path");
        }
        for name in placeholders {
            let is_declared = operation
                .parameters
                .iter()
                .any(|parameter| parameter.place == Place::Path && parameter.name == name);
            if !is_declared {
                self.warn(node, "a placeholder has no path parameter, so it may be anything");
                operation.parameters.push(undeclared(name, Place::Path, node));
            }
        }
    }
}

/// A parameter that only the path names.
fn undeclared(name: String, place: Place, operation: Node<'_>) -> Parameter {
    let is_in_path = place == Place::Path;
    let style = if is_in_path { "simple" } else { "form" };
    Parameter {
        name,
        place,
        required: is_in_path,
        schema: SchemaId::ANY,
        style: Style::Named { name: style.into(), explode: !is_in_path },
        example: None,
        deprecated: false,
        allows_empty: false,
        allows_reserved: false,
        unread: Vec::new(),
        origin: operation.origin(),
    }
}

pub(super) fn place_named(name: &str) -> Option<Place> {
    [Place::Query, Place::Path, Place::Header, Place::Cookie, Place::QueryString]
        .into_iter()
        .find(|place| place.as_str().eq_ignore_ascii_case(name))
}
