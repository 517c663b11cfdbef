//! Discriminators, written as conditions on their property.

use serde_json::{Map, Value, json};

use super::{Exporter, Inherited, Scope};
use crate::model::SchemaId;
use crate::model::schema::{Discriminator, Keyword};

impl Exporter<'_> {
    /// In place of `oneOf` or `anyOf`: an object must fit the branch that its tag names.
    pub(super) fn choose_branch(
        &mut self,
        discriminator: &Discriminator,
        branches: &[SchemaId],
        inherited: &Inherited,
    ) -> Map<String, Value> {
        let mut conditions = self.conditions(discriminator, inherited);
        let tags: Vec<_> = discriminator.mapping.iter().map(|(tag, _)| &**tag).collect();
        let property = &*discriminator.property;

        // A branch may list its tags itself, or have no name to be mapped by. Then its own schema
        // says whether a value is meant for it.
        let mut others = Vec::new();
        for branch in branches {
            let is_mapped = discriminator.mapping.iter().any(|(_, id)| id == branch);
            if !is_mapped || self.lists_values_of(*branch, property) {
                others.push(self.schema(*branch, inherited, Scope::Whole));
            }
        }
        let is_tagged = has_tag(property, &tags);
        if others.is_empty() {
            conditions.push(is_tagged);
        } else {
            conditions.push(json!({"if": is_tagged, "else": {"anyOf": others}}));
        }
        Map::from_iter([("allOf".to_owned(), conditions.into())])
    }

    /// For a schema that others extend: an object must also fit the one that its tag names.
    pub(super) fn choose_subtype(
        &mut self,
        discriminator: &Discriminator,
        inherited: &Inherited,
    ) -> Map<String, Value> {
        Map::from_iter([("allOf".to_owned(), self.conditions(discriminator, inherited).into())])
    }

    fn conditions(&mut self, discriminator: &Discriminator, inherited: &Inherited) -> Vec<Value> {
        let chosen = Inherited { is_chosen: true, ..inherited.clone() };
        let mut conditions = Vec::new();
        for (tag, id) in &discriminator.mapping {
            conditions.push(json!({
                "if": has_tag(&discriminator.property, &[tag]),
                "then": self.schema(*id, &chosen, Scope::Whole),
            }));
        }
        conditions
    }

    /// Whether `schema`, or one that it extends, gives `property` an `enum` or a `const`.
    fn lists_values_of(&self, schema: SchemaId, property: &str) -> bool {
        for keyword in self.keywords_with_bases(schema) {
            if let Keyword::Members(members) = keyword
                && let Some(declared) = members.properties.iter().find(|it| &*it.name == property)
            {
                let keywords = self.keywords_with_bases(declared.schema);
                if keywords.iter().any(|keyword| matches!(keyword, Keyword::Values(_))) {
                    return true;
                }
            }
        }
        false
    }

    fn keywords_with_bases(&self, schema: SchemaId) -> Vec<&Keyword> {
        let mut ids = indexmap::IndexSet::from([schema]);
        let mut keywords = Vec::new();
        let mut visited = 0;
        while let Some(&id) = ids.get_index(visited) {
            keywords.extend(self.spec.schema(id).keywords());
            ids.extend(self.spec.schema(id).all_of());
            visited += 1;
        }
        keywords
    }
}

/// The schema of an object whose `property` is one of `tags`.
fn has_tag(property: &str, tags: &[&str]) -> Value {
    let mut values = Vec::new();
    for tag in tags {
        values.push(Value::from(*tag));
        // The keys of a mapping are text, even where the property is a number or a boolean.
        values.extend(serde_json::from_str::<Value>(tag).ok());
    }
    json!({"type": "object", "required": [property], "properties": {property: {"enum": values}}})
}
