//! A keyword of our own, which is the only way to stop the validator halfway.
//!
//! A long validation is one of many items or properties. The keyword stands in their schema and
//! refuses everything once the flag is raised, so the validator leaves the rest of them alone.

use jsonschema::{Keyword, ValidationError, ValidationOptions};
use qarail_fault::StopFlag;
use serde_json::Value;

pub(super) const KEYWORD: &str = "x-qarail-unless-stopped";

/// Adds the keyword to each part of `schema` that applies to any number of values.
pub(super) fn insert(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(insert),
        Value::Object(keywords) => {
            for (keyword, argument) in keywords {
                match (keyword.as_str(), argument) {
                    // These hold values, which must stay as they are.
                    ("const" | "enum", _) => {}
                    ("properties" | "$defs", Value::Object(named)) => {
                        named.values_mut().for_each(insert);
                    }
                    ("patternProperties", Value::Object(patterns)) => {
                        patterns.values_mut().for_each(insert_here_too);
                    }
                    ("items" | "contains" | "additionalProperties", each) => insert_here_too(each),
                    (_, argument) => insert(argument),
                }
            }
        }
        _ => {}
    }
}

fn insert_here_too(schema: &mut Value) {
    insert(schema);
    if schema.is_object() {
        schema[KEYWORD] = true.into();
    }
}

/// The options of a validator that knows the keyword.
pub(super) fn options(stop: &StopFlag) -> ValidationOptions<'static> {
    let stop = stop.clone();
    jsonschema::options()
        .with_keyword(KEYWORD, move |_, _, _| Ok(Box::new(UnlessStopped(stop.clone()))))
}

struct UnlessStopped(StopFlag);

impl<'i> Keyword<'i> for UnlessStopped {
    fn validate(&self, _: &'i Value) -> Result<(), ValidationError<'i>> {
        self.0.check().map_err(|stopped| ValidationError::custom(stopped.to_string()))
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        !self.0.is_raised()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::schema::Schema;

    #[test]
    fn a_raised_flag_refuses_the_next_of_many_values() {
        for (schema, value) in [
            (json!({"items": {}}), json!([1])),
            (json!({"contains": {}}), json!([1])),
            (json!({"additionalProperties": {}}), json!({"a": 1})),
            (json!({"patternProperties": {"a": {}}}), json!({"a": 1})),
        ] {
            let stop = StopFlag::default();
            let watched = Schema::until(&schema, &stop).unwrap();
            assert!(watched.allows(&value), "{schema}");
            stop.raise();
            assert!(!watched.allows(&value), "{schema}");
        }
    }
}
