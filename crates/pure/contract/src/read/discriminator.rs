//! Discriminators, with the values that they leave implicit written out.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Reader;
use super::schema::name_in;
use crate::document::Node;
use crate::error::SpecError;
use crate::model::schema::{Discriminator, Keyword, Name};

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
            let target = match reference.as_str() {
                Some(name) if name_in(name) == name => {
                    self.named_schemas().and_then(|all| all.get(name)).map(Some).ok_or(())
                }
                _ => self.target(reference).map_err(drop),
            };
            match target {
                Ok(Some(target)) => mapping.push((Name::from(value), self.schema(target)?)),
                Ok(None) => {}
                Err(()) => self.warn(reference, "a discriminator's mapping leads nowhere"),
            }
        }

        let alternatives = schema.get("oneOf").or_else(|| schema.get("anyOf"));
        let implicit = match alternatives {
            Some(list) => {
                list.items().filter_map(|it| Some((name_in(it.str("$ref")?), it))).collect()
            }
            None => self.heirs_of(schema),
        };
        let mapped: FxHashSet<_> = mapping.iter().map(|(_, id)| *id).collect();
        for (name, member) in implicit {
            let id = self.schema(member)?;
            if !mapped.contains(&id) {
                let value = member.str("x-discriminator-value").unwrap_or(name);
                mapping.push((value.into(), id));
            }
        }
        mapping.sort();
        let (property, selects_heirs) = (property.into(), alternatives.is_none());
        Ok(Some(Keyword::Discriminator(Arc::new(Discriminator {
            property,
            mapping,
            selects_heirs,
        }))))
    }

    fn named_schemas(&self) -> Option<Node<'a>> {
        self.root.get("definitions").or_else(|| self.root.get("components")?.get("schemas"))
    }

    /// The named schemas that extend `base` through `allOf`, at any remove.
    fn heirs_of(&mut self, base: Node<'a>) -> Vec<(&'a str, Node<'a>)> {
        let index = self.heirs.take().unwrap_or_else(|| self.index_heirs());
        let (mut heirs, mut seen) = (Vec::new(), FxHashSet::from_iter([base.identity()]));
        let mut parents = vec![base];
        while let Some(parent) = parents.pop() {
            for &(name, heir) in index.get(&parent.identity()).into_iter().flatten() {
                if seen.insert(heir.identity()) {
                    heirs.push((name, heir));
                    parents.push(heir);
                }
            }
        }
        self.heirs = Some(index);
        heirs
    }

    fn index_heirs(&mut self) -> Heirs<'a> {
        let mut index = Heirs::default();
        for (name, heir) in self.named_schemas().into_iter().flat_map(Node::entries) {
            for reference in heir.list("allOf").filter_map(|member| member.get("$ref")) {
                // A broken reference is reported if and when its schema is used.
                if let Ok(Some(parent)) = self.target(reference) {
                    index.entry(parent.identity()).or_default().push((name, heir));
                }
            }
        }
        index
    }
}

/// The named schemas that extend each schema directly.
pub(super) type Heirs<'a> = FxHashMap<(u32, u32), Vec<(&'a str, Node<'a>)>>;
