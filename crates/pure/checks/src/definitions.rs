//! Sharing the named parts of schemas among checks.
//!
//! In a large API most replies lead to most schemas, so each check would carry nearly all of them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::Check;

/// A schema of up to this many bytes stays whole, since that is easier to read.
const MAX_UNSHARED_BYTES: usize = 16 << 10;

/// The `$defs` of many checks, each kept once.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Definitions {
    #[serde(rename = "$defs")]
    by_name: BTreeMap<String, Value>,
}

impl Definitions {
    /// Whether no check has given any.
    pub fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    /// Moves the definitions out of `check`, and returns whether it did. It leaves them if they are
    /// small, or if one of their names is taken for something else.
    pub fn take_from(&mut self, check: &mut Check) -> bool {
        let mut is_large = false;
        let mut own = BTreeMap::new();
        for schema in schemas_of(check) {
            let Some(definitions) = schema["$defs"].as_object() else { continue };
            // Writing fails once the buffer is full.
            is_large |=
                serde_json::to_writer(&mut [0; MAX_UNSHARED_BYTES][..], definitions).is_err();
            for (name, definition) in definitions {
                let first = own.entry(name).or_insert(self.by_name.get(name).unwrap_or(definition));
                if *first != definition {
                    return false;
                }
            }
        }
        if !is_large {
            return false;
        }
        for schema in schemas_of(check).filter_map(Value::as_object_mut) {
            if let Some(Value::Object(definitions)) = schema.shift_remove("$defs") {
                self.by_name.extend(definitions);
            }
        }
        true
    }

    /// Makes `check` whole again, with just the definitions that it leads to.
    pub fn give_back(&self, check: &mut Check) {
        for schema in schemas_of(check) {
            let definitions = self.needed_by(schema);
            if !definitions.is_empty() {
                schema["$defs"] = definitions.into();
            }
        }
        check.definitions_at = None;
    }

    fn needed_by(&self, schema: &Value) -> Map<String, Value> {
        let mut needed = Map::new();
        let mut unvisited = vec![schema];
        while let Some(value) = unvisited.pop() {
            if let Some(name) = value["$ref"].as_str().and_then(|it| it.strip_prefix("#/$defs/"))
                && !needed.contains_key(name)
                && let Some(definition) = self.by_name.get(name)
            {
                needed.insert(name.to_owned(), definition.clone());
                unvisited.push(definition);
            }
            unvisited.extend(value.as_array().into_iter().flatten());
            unvisited.extend(value.as_object().into_iter().flat_map(Map::values));
        }
        needed
    }
}

fn schemas_of(check: &mut Check) -> impl Iterator<Item = &mut Value> {
    let expected = check.steps.iter_mut().flat_map(|step| &mut step.expect);
    let bodies = expected.flat_map(|expected| &mut expected.content);
    bodies.map(|content| &mut content.schema).filter(|schema| schema.is_object())
}
