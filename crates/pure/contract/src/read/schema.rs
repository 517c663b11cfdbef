//! Giving each schema an id, and seeing through the references between them.

use super::extras::entry;
use super::reference::circular;
use super::{Reader, Version};
use crate::document::Node;
use crate::error::SpecError;
use crate::model::extras::{Bearing, Extras};
use crate::model::schema::{Keyword, Name, Schema};
use crate::model::{Origin, SchemaId};

/// What may stand beside a `$ref` and mean nothing to a comparison.
const ANNOTATIONS: [&str; 9] = [
    "$comment",
    "$ref",
    "$schema",
    "description",
    "example",
    "examples",
    "externalDocs",
    "summary",
    "title",
];

/// Keywords that are honoured beside a `$ref` even before 3.1. The specification says to ignore
/// them there, but authors who write them mean them.
pub(super) const MARKS: [&str; 5] =
    ["deprecated", "nullable", "readOnly", "writeOnly", "x-nullable"];

/// The schemas behind [`SchemaId::ANY`] and [`SchemaId::NEVER`].
pub(super) fn constants(origin: Origin) -> Vec<Schema> {
    let never = Keyword::Types { types: Vec::new(), whole_numbers: false };
    vec![Schema { origin, ..Schema::default() }, Schema::of(never, origin)]
}

impl<'a> Reader<'a> {
    /// The id of the schema under `key`, which allows anything if it is missing.
    pub(super) fn schema_at(&mut self, parent: Node<'a>, key: &str) -> Result<SchemaId, SpecError> {
        match parent.get(key) {
            Some(node) => self.schema(node),
            None => Ok(SchemaId::ANY),
        }
    }

    /// The id of the schema at `node`. A plain reference has the id of its target, unless it needs a
    /// schema of its own to hold its extras.
    pub(super) fn schema(&mut self, node: Node<'a>) -> Result<SchemaId, SpecError> {
        self.schema_from(node, false)
    }

    /// The same for a property or a member of a list, whose holder keeps those extras.
    pub(super) fn held_schema(&mut self, node: Node<'a>) -> Result<SchemaId, SpecError> {
        self.schema_from(node, true)
    }

    fn schema_from(&mut self, mut node: Node<'a>, is_held: bool) -> Result<SchemaId, SpecError> {
        let mut passed = rustc_hash::FxHashSet::default();
        let mut name = None;
        let id = loop {
            if let Some(&id) = self.schema_ids.get(&node.identity()) {
                break id;
            }
            let reference = match node.get("$ref") {
                Some(reference) if self.is_plain_reference(node) => reference,
                _ => break self.enqueue(node),
            };
            name = reference.as_str().map(name_in);
            if !(is_held && passed.is_empty()) && self.extras_beside(node)?.is_some() {
                break self.enqueue(node);
            }
            if !passed.insert(node.identity()) {
                return Ok(self.broken(circular(reference))?.unwrap_or(SchemaId::ANY));
            }
            let Some(target) = self.target(reference)? else { return Ok(SchemaId::ANY) };
            node = target;
        };
        // Each link of a chain is remembered, or a long one would be walked again from every link.
        if passed.len() > 1 {
            self.schema_ids.extend(passed.into_iter().map(|link| (link, id)));
        }
        self.name(id, name);
        Ok(id)
    }

    pub(super) fn name(&mut self, id: SchemaId, name: Option<&str>) {
        let known = &mut self.schemas[id.index()].name;
        if id > SchemaId::NEVER && known.is_none() {
            *known = name.map(Name::from);
        }
    }

    /// Adds a schema that the document implies but does not write.
    pub(super) fn add_schema(&mut self, schema: Schema) -> SchemaId {
        self.schemas.push(schema);
        SchemaId(self.schemas.len() as u32 - 1)
    }

    /// Reads every schema that has an id, and all that those lead to.
    pub(super) fn finish_schemas(&mut self) -> Result<(), SpecError> {
        while let Some((id, node)) = self.waiting.pop() {
            self.go_on(node)?;
            let mut malformed = Vec::new();
            let (keywords, marks) = self.keywords(node, &mut malformed)?;
            let extras = self.extras(node, malformed)?;
            let is_dynamic = node.get("$dynamicRef").is_some_and(|it| self.has_rival_anchors(it));
            let schema = &mut self.schemas[id.index()];
            schema.is_dynamic = is_dynamic;
            schema.keywords = keywords;
            schema.marks = marks;
            schema.extras = extras;
        }
        Ok(())
    }

    fn enqueue(&mut self, node: Node<'a>) -> SchemaId {
        match node.as_bool() {
            Some(true) => SchemaId::ANY,
            Some(false) => SchemaId::NEVER,
            None if node.is_map() => {
                let id = self.add_schema(Schema { origin: node.origin(), ..Schema::default() });
                self.schema_ids.insert(node.identity(), id);
                self.waiting.push((id, node));
                id
            }
            None => {
                self.warn(node, "a schema is not a map, so it is taken to allow anything");
                let unread = vec![entry("schema", node, Bearing::Malformed)];
                let extras = Some(Box::new(Extras { unread, xml: None }));
                self.add_schema(Schema { extras, origin: node.origin(), ..Schema::default() })
            }
        }
    }

    /// Whether `schema` is a reference of a version that passes over the keywords beside it.
    pub(super) fn ignores_siblings(&self, schema: Node<'a>) -> bool {
        self.version < Version::OpenApi31 && schema.get("$ref").is_some()
    }

    /// Whether nothing beside the `$ref` adds to the meaning of its target.
    pub(super) fn is_plain_reference(&self, node: Node<'a>) -> bool {
        node.entries().all(|(key, _)| {
            if MARKS.contains(&key) {
                return false;
            }
            // Before 3.1, every other keyword beside a `$ref` is ignored.
            self.version < Version::OpenApi31 || ANNOTATIONS.contains(&key) || key.starts_with("x-")
        })
    }
}

/// `Pet`, for `#/components/schemas/Pet` and for `models/Pet.yaml`.
pub(super) fn name_in(reference: &str) -> &str {
    let last = reference.rsplit(['/', '#']).next().unwrap_or(reference);
    [".yaml", ".yml", ".json"].iter().find_map(|suffix| last.strip_suffix(suffix)).unwrap_or(last)
}
