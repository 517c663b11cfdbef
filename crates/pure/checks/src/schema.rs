//! A validator's errors, as violations that name one value each.

use jsonschema::error::{TypeKind, ValidationErrorKind as Kind};
use jsonschema::{Draft, ValidationError, Validator};
use serde_json::Value;

use crate::outcome::brief;
use crate::{CannotJudge, Violation};

pub(crate) struct Schema(Validator);

impl Schema {
    pub(crate) fn new(schema: &Value) -> Result<Self, CannotJudge> {
        let options = jsonschema::options().with_draft(Draft::Draft202012).offline();
        let validator = options.should_validate_formats(true).build(schema);
        validator.map(Self).map_err(|error| CannotJudge::Schema { cause: error.to_string() })
    }

    pub(crate) fn allows(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }

    pub(crate) fn violations(&self, value: &Value) -> Result<Vec<Violation>, CannotJudge> {
        let mut violations = Vec::new();
        for error in self.0.iter_errors(value) {
            explain(&error, &mut violations)?;
        }
        Ok(violations)
    }
}

fn explain(error: &ValidationError<'_>, out: &mut Vec<Violation>) -> Result<(), CannotJudge> {
    let (at, keyword, value) = (error.instance_path(), error.kind().keyword(), error.instance());
    let mut member = |name: &str, expected: &str| {
        let pointer = at.join(name);
        out.push(Violation::at(pointer.as_str(), keyword, expected.to_owned(), value.get(name)));
    };
    match error.kind() {
        Kind::Required { property } => {
            member(property.as_str().unwrap_or_default(), "this required property");
        }
        Kind::AdditionalProperties { unexpected } | Kind::UnevaluatedProperties { unexpected } => {
            unexpected.iter().for_each(|name| member(name, "no such property"));
        }
        Kind::AnyOf { context } | Kind::OneOfNotValid { context }
            if let Some(errors) = intended(context, at.as_str()) =>
        {
            errors.iter().try_for_each(|error| explain(error, out))?;
        }
        Kind::BacktrackLimitExceeded { .. } | Kind::Referencing(_) => {
            return Err(CannotJudge::Schema { cause: error.masked().to_string() });
        }
        kind => out.push(Violation::at(
            at.as_str(),
            keyword,
            expectation(kind, at.as_str()),
            Some(value),
        )),
    }
    Ok(())
}

/// The errors of the one alternative that the value at `at` was evidently meant to be: the only one
/// of its type, or else the only one whose tag it carries.
fn intended<'a>(
    alternatives: &'a [Vec<ValidationError<'static>>],
    at: &str,
) -> Option<&'a [ValidationError<'static>]> {
    let is_other_type = |error: &ValidationError<'_>| is_wrong_type(error, at);
    let is_other_tag = |error: &ValidationError<'_>| {
        let parent = error.instance_path().as_str().rsplit_once('/').map(|(parent, _)| parent);
        matches!(error.kind(), Kind::Enum { .. } | Kind::Constant { .. }) && parent == Some(at)
    };
    let mut left: Vec<_> = alternatives.iter().filter(|it| !it.iter().any(is_other_type)).collect();
    if left.len() > 1 {
        left.retain(|errors| !errors.iter().any(is_other_tag));
    }
    if let [only] = left[..] { Some(only) } else { None }
}

fn is_wrong_type(error: &ValidationError<'_>, at: &str) -> bool {
    matches!(error.kind(), Kind::Type { .. }) && error.instance_path().as_str() == at
}

fn expectation(kind: &Kind, at: &str) -> String {
    match kind {
        Kind::Type { kind: TypeKind::Single(only) } => only.to_string(),
        Kind::Type { kind: TypeKind::Multiple(types) } => {
            types.iter().map(|it| it.to_string()).collect::<Vec<_>>().join(" or ")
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
            let types = context.iter().map(|errors| {
                errors.iter().find(|it| is_wrong_type(it, at)).map(|it| expectation(it.kind(), at))
            });
            match types.collect::<Option<Vec<_>>>() {
                Some(mut types) => {
                    types.dedup();
                    types.join(" or ")
                }
                None => format!("a match of one of {} alternatives", context.len()),
            }
        }
        Kind::OneOfMultipleValid { .. } => "a match of one alternative only".to_owned(),
        other => format!("a value that satisfies `{}`", other.keyword()),
    }
}
