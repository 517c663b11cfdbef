//! Discriminators, with the values that they leave implicit written out.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::schema::name_in;
use crate::document::{Node, NodeId};
use crate::error::SpecError;
use crate::model::SchemaId;
use crate::model::schema::{Discriminator, Keyword, Name};

enum MappingTarget<'a> {
    Found(Node<'a>),
    InUnreadFile,
    Dangling,
}

impl<'a> Reader<'a> {
    pub(super) fn discriminator(
        &mut self,
        schema: Node<'a>,
        node: Node<'a>,
    ) -> Result<Option<Keyword>, SpecError> {
        // Swagger gives the name of the property alone.
        let Some(property) = node.as_str().or_else(|| node.str("propertyName")) else {
            self.warn(node, "a discriminator has no `propertyName`, so it is ignored");
            return Ok(None);
        };
        let mut mapping = Vec::new();
        for (value, reference) in node.map("mapping") {
            match self.mapping_target(reference) {
                MappingTarget::Found(target) => {
                    mapping.push((Name::from(value), self.schema(target)?));
                }
                MappingTarget::InUnreadFile => {}
                MappingTarget::Dangling => {
                    self.warn(reference, "a discriminator's mapping leads nowhere");
                }
            }
        }

        let alternatives = schema.get("oneOf").or_else(|| schema.get("anyOf"));
        let implicit = match alternatives {
            Some(list) => {
                list.items().filter_map(|item| Some((name_in(item.str("$ref")?), item))).collect()
            }
            None => self.subtypes_of(schema),
        };
        let mapped: FxHashSet<_> = mapping.iter().map(|(_, id)| *id).collect();
        for (name, member) in implicit {
            let id = if alternatives.is_some() {
                self.held_schema(member)?
            } else {
                self.schema(member)?
            };
            if !mapped.contains(&id) {
                let target = self.follow(member)?;
                let stated = stated_value(member).or_else(|| stated_value(target?));
                mapping.push((stated.unwrap_or_else(|| name.into()), id));
            }
        }
        // A base is sent under a value of its own only if it states one.
        if alternatives.is_none()
            && let Some(value) = stated_value(schema)
            && mapping.iter().all(|(known, _)| *known != value)
        {
            mapping.push((value, self.schema(schema)?));
        }
        mapping.sort();
        let discriminator = Discriminator {
            property: property.into(),
            mapping,
            selects_subtypes: alternatives.is_none(),
        };
        Ok(Some(Keyword::Discriminator(Arc::new(discriminator))))
    }

    pub(super) fn mapped_schema(
        &mut self,
        reference: Node<'a>,
    ) -> Result<Option<SchemaId>, SpecError> {
        match self.mapping_target(reference) {
            MappingTarget::Found(target) => self.schema(target).map(Some),
            MappingTarget::InUnreadFile | MappingTarget::Dangling => Ok(None),
        }
    }

    /// Looks up a value of `mapping`, which is either the bare name of a schema or a reference.
    fn mapping_target(&mut self, reference: Node<'a>) -> MappingTarget<'a> {
        if let Some(name) = reference.as_str()
            && name_in(name) == name
        {
            return match self.named_schemas().and_then(|all| all.get(name)) {
                Some(target) => MappingTarget::Found(target),
                None => MappingTarget::Dangling,
            };
        }
        match self.target(reference) {
            Ok(Some(target)) => MappingTarget::Found(target),
            Ok(None) => MappingTarget::InUnreadFile,
            Err(_) => MappingTarget::Dangling,
        }
    }

    fn named_schemas(&self) -> Option<Node<'a>> {
        self.root.get("definitions").or_else(|| self.root.get("components")?.get("schemas"))
    }

    /// The named schemas that extend `base` through `allOf`, directly or indirectly.
    fn subtypes_of(&mut self, base: Node<'a>) -> Vec<(&'a str, Node<'a>)> {
        let index = self.subtypes.take().unwrap_or_else(|| self.index_subtypes());
        let mut subtypes = Vec::new();
        let mut seen = FxHashSet::from_iter([base.identity()]);
        let mut parents = vec![base];
        while let Some(parent) = parents.pop() {
            for &(name, subtype) in index.get(&parent.identity()).into_iter().flatten() {
                if seen.insert(subtype.identity()) {
                    subtypes.push((name, subtype));
                    parents.push(subtype);
                }
            }
        }
        self.subtypes = Some(index);
        subtypes
    }

    fn index_subtypes(&mut self) -> Subtypes<'a> {
        let mut index = Subtypes::default();
        for (name, subtype) in self.named_schemas().into_iter().flat_map(Node::entries) {
            for reference in subtype.list("allOf").filter_map(|member| member.get("$ref")) {
                // A broken reference is reported if and when its schema is used.
                if let Ok(Some(parent)) = self.target(reference) {
                    index.entry(parent.identity()).or_default().push((name, subtype));
                }
            }
        }
        index
    }
}

/// The value that selects a schema, where the schema itself says so.
fn stated_value(schema: Node<'_>) -> Option<Name> {
    let node = schema.get("x-discriminator-value").or(schema.get("x-ms-discriminator-value"))?;
    node.to_text().map(Name::from)
}

/// The named schemas that extend each schema directly.
pub(super) type Subtypes<'a> = FxHashMap<NodeId, Vec<(&'a str, Node<'a>)>>;
