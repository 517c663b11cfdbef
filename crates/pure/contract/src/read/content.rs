//! Request bodies and responses.

use super::extras::{Object, unread};
use super::parameter::Declared;
use super::{Reader, Version};
use crate::document::Node;
use crate::error::SpecError;
use crate::model::schema::{DeclaredProperty, Keyword, Members, Name, Schema, Type};
use crate::model::{Body, Content, Direction, Place, Response, SchemaId, Style};

const FORM: &str = "application/x-www-form-urlencoded";
const MULTIPART: &str = "multipart/form-data";

impl<'a> Reader<'a> {
    pub(super) fn body(
        &mut self,
        operation: Node<'a>,
        parameters: &[Declared<'a>],
    ) -> Result<Option<Body>, SpecError> {
        let (node, content) = if let Some(node) = operation.get("requestBody") {
            let Some(node) = self.follow(node)? else { return Ok(None) };
            if !node.is_map() {
                return Ok(None);
            }
            (node, self.content(node, Direction::Request)?)
        } else if let Some(body) = parameters.iter().find(|parameter| parameter.place == "body") {
            let mut content = self.swagger_content(operation, "consumes", body.node)?;
            let example = self.example(body.node);
            for media in &mut content {
                media.example.clone_from(&example);
            }
            (body.node, content)
        } else {
            return self.swagger_form(operation, parameters);
        };
        Ok(Some(Body {
            required: node.flag("required"),
            content,
            unread: unread(node, Object::Body),
            origin: node.origin(),
        }))
    }

    pub(super) fn responses(&mut self, operation: Node<'a>) -> Result<Vec<Response>, SpecError> {
        let mut responses = Vec::new();
        let Some(all) = self.follow(operation.get("responses").unwrap_or(operation))? else {
            return Ok(responses);
        };
        if operation.get("responses").is_none_or(|listed| listed.entries().len() == 0) {
            if self.version < Version::OpenApi31 {
                self.warn(operation, "an operation has no responses");
            }
            return Ok(responses);
        }
        for (status, entry) in all.entries().filter(|(key, _)| !key.starts_with("x-")) {
            let Some(node) = self.follow(entry)? else { continue };
            if !node.is_map() {
                self.warn(node, "a response is not a map, so it is taken to have no body");
            }
            let mut headers = Vec::new();
            for (name, header) in self.part(node, "headers")?.into_iter().flat_map(Node::entries) {
                if let Some(header) = self.follow(header)?
                    && !name.eq_ignore_ascii_case("content-type")
                {
                    headers.push(self.parameter(name, Place::Header, header)?);
                }
            }
            let content = match node.get("schema") {
                Some(_) => self.swagger_content(operation, "produces", node)?,
                None => self.content(node, Direction::Response)?,
            };
            let mut status = status.trim().to_ascii_uppercase();
            if status == "DEFAULT" {
                status.make_ascii_lowercase();
            }
            responses.push(Response {
                status,
                headers,
                content,
                unread: unread(node, Object::Response),
                listed_at: entry.origin(),
                origin: node.origin(),
            });
        }
        Ok(responses)
    }

    fn content(
        &mut self,
        holder: Node<'a>,
        direction: Direction,
    ) -> Result<Vec<Content>, SpecError> {
        let mut content = Vec::new();
        for (name, entry) in self.part(holder, "content")?.into_iter().flat_map(Node::entries) {
            let Some(node) = self.follow(entry)? else { continue };
            let mut schema = self.schema_at(node, "schema")?;
            // A stream of items is compared as the array of them.
            if let Some(item) = node.get("itemSchema") {
                let items = Keyword::Items { prefix: Vec::new(), rest: Some(self.schema(item)?) };
                let mut stream = typed(Type::Array, [items], item);
                stream.keywords.push((Keyword::AllOf(vec![schema]), item.origin()));
                schema = self.add_schema(stream);
            }
            let encodings = node.map("encoding").map(|(field, encoding)| {
                let style = match encoding.str("contentType") {
                    Some(name) if encoding.get("style").is_none() => Style::Media(media_type(name)),
                    _ => self.style(encoding, Place::Query),
                };
                (field.to_owned(), style)
            });
            let mut passed_over = unread(node, Object::MediaType);
            for (field, encoding) in node.map("encoding") {
                for mut entry in unread(encoding, Object::Encoding) {
                    entry.key = format!("encoding.{field}.{}", entry.key).into();
                    passed_over.push(entry);
                }
            }
            content.push(Content {
                unread: passed_over,
                media_type: media_type(name),
                schema,
                is_assumed: false,
                encodings: encodings.collect(),
                example: match direction {
                    Direction::Request => self.example(node),
                    Direction::Response => None,
                },
                origin: entry.origin(),
            });
        }
        Ok(content)
    }

    /// The schema of `holder`, once for each media type that Swagger lists under `key`.
    fn swagger_content(
        &mut self,
        operation: Node<'a>,
        key: &str,
        holder: Node<'a>,
    ) -> Result<Vec<Content>, SpecError> {
        let schema = self.schema_at(holder, "schema")?;
        let mut content = self.listed_media_types(operation, key, schema);
        if content.is_empty() {
            let json = plain_content("application/json", schema, holder);
            content.push(Content { is_assumed: true, ..json });
        }
        Ok(content)
    }

    /// Swagger's `formData` parameters as one object.
    fn swagger_form(
        &mut self,
        operation: Node<'a>,
        parameters: &[Declared<'a>],
    ) -> Result<Option<Body>, SpecError> {
        let mut fields: Vec<_> =
            parameters.iter().filter(|parameter| parameter.place == "formData").collect();
        fields.sort_by_key(|field| &field.name);
        let Some(first) = fields.first().map(|field| field.node) else { return Ok(None) };
        let mut members = Members::default();
        let mut required = Vec::new();
        let mut encodings = Vec::new();
        for Declared { name, node, .. } in &fields {
            members.properties.push(DeclaredProperty {
                name: name.as_str().into(),
                schema: self.schema(*node)?,
                extras: None,
                origin: node.origin(),
            });
            if node.flag("required") {
                required.push(Name::from(name.as_str()));
            }
            encodings.push((name.clone(), self.style(*node, Place::Query)));
        }
        let is_required = !required.is_empty();
        let keywords = [Keyword::Members(Box::new(members)), Keyword::Required(required)];
        let schema = self.add_schema(typed(Type::Object, keywords, first));

        let mut content = self.listed_media_types(operation, "consumes", schema);
        content.retain(|media| media.media_type == FORM || media.media_type == MULTIPART);
        if content.is_empty() {
            let has_file = fields.iter().any(|field| field.node.str("type") == Some("file"));
            content.push(plain_content(if has_file { MULTIPART } else { FORM }, schema, first));
        }
        for media in &mut content {
            media.encodings.clone_from(&encodings);
        }
        Ok(Some(Body {
            required: is_required,
            content,
            unread: Vec::new(),
            origin: first.origin(),
        }))
    }

    fn listed_media_types(&self, operation: Node<'a>, key: &str, schema: SchemaId) -> Vec<Content> {
        let listed =
            operation.get(key).or_else(|| self.root.get(key)).into_iter().flat_map(Node::items);
        listed.filter_map(|node| Some(plain_content(node.as_str()?, schema, node))).collect()
    }
}

fn plain_content(name: &str, schema: SchemaId, node: Node<'_>) -> Content {
    Content {
        media_type: media_type(name),
        schema,
        example: None,
        is_assumed: false,
        encodings: Vec::new(),
        unread: Vec::new(),
        origin: node.origin(),
    }
}

fn typed(ty: Type, keywords: impl IntoIterator<Item = Keyword>, node: Node<'_>) -> Schema {
    let mut schema =
        Schema::of(Keyword::Types { types: vec![ty], whole_numbers: false }, node.origin());
    schema.keywords.extend(keywords.into_iter().map(|keyword| (keyword, node.origin())));
    schema
}

/// A media type in one spelling: lower case, no `charset`, other parameters sorted.
pub(super) fn media_type(name: &str) -> String {
    let name = name.to_ascii_lowercase().replace([' ', '"'], "");
    let mut parts: Vec<_> =
        name.split(';').filter(|part| !part.is_empty() && !part.starts_with("charset=")).collect();
    if let Some(parameters) = parts.get_mut(1..) {
        parameters.sort_unstable();
    }
    parts.join(";")
}
