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
                    ("properties" | "patternProperties" | "$defs", Value::Object(named)) => {
                        named.values_mut().for_each(insert);
                    }
                    ("items" | "additionalProperties", each @ Value::Object(_)) => {
                        insert(each);
                        each[KEYWORD] = true.into();
                    }
                    (_, argument) => insert(argument),
                }
            }
        }
        _ => {}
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
