//! Holding a value to a JSON Schema. The validator gives the verdict, and a search of our own says why.

mod explain;
mod flaws;

use jsonschema::{Draft, Validator};
use serde_json::Value;

use self::explain::Explanation;
use self::flaws::Stop;
use crate::{CannotJudge, Violation};

/// A JSON Schema 2020-12 that is ready to judge values.
#[derive(Debug)]
pub struct Schema {
    validator: Validator,
    source: Value,
}

/// A violation, and the rule of the schema that it breaks.
#[derive(Debug)]
pub struct Mismatch {
    /// What is wrong.
    pub violation: Violation,
    /// The JSON pointer of the keyword in the schema.
    pub keyword_at: String,
    /// Whether the keyword applies only because an alternative or a condition led to it.
    pub is_conditional: bool,
}

impl Schema {
    /// Compiles `schema`, which must refer to nothing outside itself.
    pub fn new(schema: &Value) -> Result<Self, CannotJudge> {
        Ok(Self { validator: compile(schema)?, source: schema.clone() })
    }

    pub(crate) fn allows(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    pub(crate) fn violations(&self, value: &Value) -> Result<Vec<Violation>, CannotJudge> {
        Ok(self.mismatches(value)?.into_iter().map(|mismatch| mismatch.violation).collect())
    }

    /// Each way in which `value` falls short, up to 2,000 of them.
    pub fn mismatches(&self, value: &Value) -> Result<Vec<Mismatch>, CannotJudge> {
        if self.allows(value) {
            return Ok(Vec::new());
        }
        let (mut mismatches, ending) = Explanation::of(&self.source, value);
        if let Err(Stop::Undecided(cause)) = ending {
            return Err(CannotJudge::Schema { cause });
        }
        if mismatches.is_empty() {
            let violation =
                Violation::at("", "schema", "a match of its schema".into(), Some(value));
            mismatches.push(Mismatch {
                violation,
                keyword_at: String::new(),
                is_conditional: true,
            });
        }
        Ok(mismatches)
    }
}

fn compile(schema: &Value) -> Result<Validator, CannotJudge> {
    let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
    let validator = options.should_validate_formats(true).build(schema);
    validator.map_err(|error| CannotJudge::Schema { cause: error.to_string() })
}
