//! A validator's errors, as violations that name one value each.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

use crate::outcome::brief;
use crate::{CannotJudge, Violation};

/// A JSON Schema 2020-12 that is ready to judge values.
#[derive(Debug)]
pub struct Schema(Validator);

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
        let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
        match options.should_validate_formats(true).build(schema) {
            Ok(validator) => Ok(Self(validator)),
            Err(error) => Err(CannotJudge::Schema { cause: error.to_string() }),
        }
    }

    pub(crate) fn allows(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    pub(crate) fn violations(&self, value: &Value) -> Result<Vec<Violation>, CannotJudge> {
        Ok(self.mismatches(value)?.into_iter().map(|mismatch| mismatch.violation).collect())
    }

    /// Each way in which `value` falls short.
    pub fn mismatches(&self, value: &Value) -> Result<Vec<Mismatch>, CannotJudge> {
        let mut mismatches = Vec::new();
        for error in self.0.iter_errors(value) {
            explain(&error, &mut mismatches)?;
        }
        Ok(mismatches)
    }
}

/// Adds the mismatches that `error` stands for.
fn explain(error: &ValidationError<'_>, mismatches: &mut Vec<Mismatch>) -> Result<(), CannotJudge> {
    let is_branch =
        |keyword| matches!(keyword, "anyOf" | "oneOf" | "then" | "else" | "prefixItems");
    let mut add = |violation| {
        mismatches.push(Mismatch {
            violation,
            keyword_at: error.schema_path().to_string(),
            is_conditional: error.evaluation_path().as_str().split('/').any(is_branch),
        });
    };
    let pointer = error.instance_path().as_str();
    match error.kind() {
        Kind::Required { property } => {
            let name = property.as_str().unwrap_or_default();
            add(in_property(error, name, "this required property"));
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            for name in unexpected {
                add(in_property(error, name, "no such property"));
            }
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context }
            if let Some(errors) = intended_alternative(context, pointer) =>
        {
            for error in errors {
                explain(error, mismatches)?;
            }
        }
        Kind::BacktrackLimitExceeded { .. } | Kind::Referencing(_) => {
            return Err(CannotJudge::Schema { cause: error.masked().to_string() });
        }
        kind => {
            let expected = expectation(kind, pointer);
            let actual = error.instance();
            add(Violation::at(pointer, kind.keyword(), expected, Some(actual)));
        }
    }
    Ok(())
}

/// A violation in the property `name` of the object that `error` is about.
fn in_property(error: &ValidationError<'_>, name: &str, expected: &str) -> Violation {
    let pointer = error.instance_path().join(name);
    let actual = error.instance().get(name);
    Violation::at(pointer.as_str(), error.kind().keyword(), expected.to_owned(), actual)
}

/// The errors of the alternative that the value at `pointer` was evidently meant to match: the only
/// one of its type, or else the only one whose tag it carries.
fn intended_alternative<'a>(
    alternatives: &'a [Vec<ValidationError<'static>>],
    pointer: &str,
) -> Option<&'a [ValidationError<'static>]> {
    let mut candidates: Vec<_> = alternatives.iter().collect();
    candidates.retain(|errors| !errors.iter().any(|error| is_wrong_type(error, pointer)));
    if candidates.len() > 1 {
        candidates.retain(|errors| !errors.iter().any(|error| is_wrong_tag(error, pointer)));
    }
    if let [only] = candidates[..] { Some(only) } else { None }
}

/// Whether `error` is about an `enum` or `const` property of the object at `pointer`.
fn is_wrong_tag(error: &ValidationError<'_>, pointer: &str) -> bool {
    let parent = error.instance_path().as_str().rsplit_once('/').map(|(parent, _)| parent);
    matches!(error.kind(), Kind::Enum { .. } | Kind::Constant { .. }) && parent == Some(pointer)
}

fn is_wrong_type(error: &ValidationError<'_>, pointer: &str) -> bool {
    matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == pointer
}

/// What the schema asks for, in words that follow "expected".
fn expectation(kind: &Kind, pointer: &str) -> String {
    match kind {
        Kind::Type { kind: TypeKind::Single(only) } => only.to_string(),
        Kind::Type { kind: TypeKind::Multiple(types) } => {
            let names: Vec<_> = types.iter().map(|json_type| json_type.to_string()).collect();
            names.join(" or ")
        }
        Kind::Enum { options } => format!("one of {}", brief(options)),
        Kind::Constant { expected_value } => brief(expected_value),
        Kind::Format { format } => format!("the format `{format}`"),
        Kind::Pattern { pattern } => format!("a match of {}", brief(&pattern.as_str().into())),
        Kind::Minimum { limit } => format!("at least {limit}"),
        Kind::Maximum { limit } => format!("at most {limit}"),
        Kind::ExclusiveMinimum { limit } => format!("more than {limit}"),
        Kind::ExclusiveMaximum { limit } => format!("less than {limit}"),
        Kind::MultipleOf { multiple_of } => format!("a multiple of {multiple_of}"),
        Kind::MinLength { limit } => format!("at least {limit} characters"),
        Kind::MaxLength { limit } => format!("at most {limit} characters"),
        Kind::MinItems { limit } => format!("at least {limit} items"),
        Kind::MaxItems { limit } => format!("at most {limit} items"),
        Kind::MinProperties { limit } => format!("at least {limit} properties"),
        Kind::MaxProperties { limit } => format!("at most {limit} properties"),
        Kind::UniqueItems => "no repeated item".to_owned(),
        Kind::FalseSchema => "nothing".to_owned(),
        Kind::AnyOf { context } | Kind::OneOfNotValid { context } => {
            any_alternative(context, pointer)
        }
        Kind::OneOfMultipleValid { .. } => "a match of one alternative only".to_owned(),
        other => format!("a value that satisfies `{}`", other.keyword()),
    }
}

/// Names the types of the `alternatives` if the value has none of them, or else counts them.
fn any_alternative(alternatives: &[Vec<ValidationError<'static>>], pointer: &str) -> String {
    let mut types = Vec::new();
    for errors in alternatives {
        match errors.iter().find(|error| is_wrong_type(error, pointer)) {
            Some(error) => types.push(expectation(error.kind(), pointer)),
            None => return format!("a match of one of {} alternatives", alternatives.len()),
        }
    }
    types.dedup();
    types.join(" or ")
}
