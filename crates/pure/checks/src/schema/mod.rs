//! Holding a value to a JSON Schema. The validator gives the verdict, and a search of our own says why.

mod explain;
mod flaws;
mod watch;

use jsonschema::{Draft, ValidationOptions, Validator};
use qarail_fault::StopFlag;
use serde_json::Value;

use self::explain::Explanation;
use self::flaws::Stop;
use crate::{CannotJudge, Violation};

/// A JSON Schema 2020-12 that is ready to judge values.
#[derive(Debug)]
pub struct Schema {
    validator: Validator,
    source: Value,
    stop: StopFlag,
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
        Ok(Self { validator: compile(schema)?, source: schema.clone(), stop: StopFlag::default() })
    }

    /// The same, for a schema whose [`mismatches`](Self::mismatches) fail soon after `stop` is raised.
    pub(crate) fn until(schema: &Value, stop: &StopFlag) -> Result<Self, CannotJudge> {
        let mut source = schema.clone();
        watch::insert(&mut source);
        let validator = compile_with(watch::options(stop), &source)?;
        Ok(Self { validator, source, stop: stop.clone() })
    }

    pub(crate) fn allows(&self, value: &Value) -> bool {
        self.validator.is_valid(value)
    }

    pub(crate) fn violations(&self, value: &Value) -> Result<Vec<Violation>, CannotJudge> {
        Ok(self.mismatches(value)?.into_iter().map(|mismatch| mismatch.violation).collect())
    }

    /// Each way in which `value` falls short, up to 2,000 of them.
    pub fn mismatches(&self, value: &Value) -> Result<Vec<Mismatch>, CannotJudge> {
        let is_allowed = self.allows(value);
        // The verdict of a validator that was stopped means nothing.
        self.stop.check()?;
        if is_allowed {
            return Ok(Vec::new());
        }
        let (mut mismatches, ending) = Explanation::of(&self.source, value, &self.stop);
        self.stop.check()?;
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
    compile_with(jsonschema::options(), schema)
}

fn compile_with(options: ValidationOptions<'_>, schema: &Value) -> Result<Validator, CannotJudge> {
    let options = options.with_draft(Draft::Draft202012).offline();
    let validator = options.should_validate_formats(true).build(schema);
    validator.map_err(|error| CannotJudge::Schema { cause: error.to_string() })
}
