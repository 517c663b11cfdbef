//! The request for an operation, with what the caller left out taken from the document.

use std::collections::BTreeMap;

use qarail_checks::{Request, is_json, names_credential};
use serde_json::Value;

use super::locate::title;
use super::{Arguments, EvidenceError, Inputs, Wire};
use crate::model::{Direction, Operation, Place, Spec};

pub(super) struct Draft {
    pub(super) request: Request,
    /// The statuses with which a correct application may answer what was made up or left out.
    pub(super) inconclusive: BTreeMap<u16, String>,
}

impl Draft {
    pub(super) fn new(
        spec: &Spec,
        operation: &Operation,
        inputs: &Inputs,
    ) -> Result<Self, EvidenceError> {
        // The names of the arguments that had to be made up, and of those that were left out.
        let mut guessed = Vec::new();
        let mut unsent = Vec::new();
        let path = path_values(operation, inputs, &mut guessed)?;
        let has_guessed_id = !guessed.is_empty();

        let mut query = inputs.query.clone();
        let mut headers = inputs.headers.clone();
        for parameter in operation.parameters.iter().filter(|parameter| parameter.required) {
            let (argument, values, name) = match parameter.place {
                Place::Query => ("query", &mut query, parameter.name.as_str()),
                Place::Header => ("headers", &mut headers, parameter.name.as_str()),
                Place::Cookie => ("headers", &mut headers, "cookie"),
                _ => continue,
            };
            let argument = format!("{argument}.{name}");
            let is_given = values.keys().any(|key| key.eq_ignore_ascii_case(name));
            if names_credential(name) {
                if !is_given || inputs.withholds_credentials {
                    unsent.push(argument);
                }
            } else if !is_given {
                let sample = || spec.sample(parameter.schema, Direction::Request);
                let value = parameter.example.clone().or_else(sample);
                values.insert(name.to_owned(), value.ok_or_else(|| no_value(&argument))?);
                guessed.push(argument);
            }
        }

        let wire = Wire::new(spec, operation, &inputs.base_path);
        let body = match &inputs.body {
            Some(body) => Some(body.clone()),
            None => made_up_body(spec, operation, &wire)?,
        };
        if body.is_some() && inputs.body.is_none() {
            guessed.push("body".to_owned());
        }
        let request = wire.request(&Arguments { path, query, headers, body })?;

        let mut after_a_guess = vec![400, 404, 409, 410, 422];
        // A made-up password is turned down, and an example's id may be someone else's.
        let declared =
            operation.responses.iter().filter_map(|response| response.status.parse::<u16>().ok());
        after_a_guess.extend(declared.filter(|status| matches!(status, 401 | 403)));
        // A guessed id is meant to work, so a success does not show that a refusal is missing.
        if has_guessed_id && matches!(inputs.expected_status, Some(403 | 404 | 410)) {
            after_a_guess.extend([200, 201, 202, 204]);
        }
        let mut inconclusive = BTreeMap::new();
        let mut excuse = |arguments: &[String], what_happened: &str, statuses: &[u16]| {
            if !arguments.is_empty() {
                let reason = format!("`{}` {what_happened}", arguments.join("`, `"));
                inconclusive.extend(statuses.iter().map(|status| (*status, reason.clone())));
            }
        };
        excuse(&guessed, "had to be guessed", &after_a_guess);
        excuse(&unsent, "is required and was not sent", &[400, 401, 403, 422]);
        Ok(Self { request, inconclusive })
    }
}

fn no_value(argument: &str) -> EvidenceError {
    EvidenceError::NoValue { argument: argument.to_owned() }
}

/// A value for each placeholder, in order.
fn path_values(
    operation: &Operation,
    inputs: &Inputs,
    guessed: &mut Vec<String>,
) -> Result<Vec<Value>, EvidenceError> {
    let is_placeholder =
        |name: &str| operation.placeholders().any(|placeholder| placeholder == name);
    if let Some(name) = inputs.path_params.keys().find(|name| !is_placeholder(name)) {
        let name = name.escape_debug().to_string();
        return Err(EvidenceError::UnknownParameter { endpoint: title(operation), name });
    }
    let mut values = Vec::new();
    for name in operation.placeholders() {
        let argument = format!("path_params.{name}");
        let given = inputs.path_params.get(name);
        match given.or_else(|| inputs.guessed_path_params.get(name)) {
            Some(value)
                if *value != "" && value.as_array().is_none_or(|items| !items.is_empty()) =>
            {
                values.push(value.clone());
            }
            _ => return Err(no_value(&argument)),
        }
        if given.is_none() {
            guessed.push(argument);
        }
    }
    Ok(values)
}

/// The document's example of a body, or else a value from its schema.
fn made_up_body(
    spec: &Spec,
    operation: &Operation,
    wire: &Wire<'_>,
) -> Result<Option<Value>, EvidenceError> {
    let Some(form) = wire.form() else { return Ok(None) };
    let is_document = |text: &str| text.trim_start().starts_with(['{', '[']);
    match form.example.clone().or_else(|| spec.sample(form.schema, Direction::Request)) {
        // A string is sent as it is, so one that is the JSON value needs its quotes.
        Some(Value::String(text)) if is_json(wire.media_type()) && !is_document(&text) => {
            Ok(Some(Value::String(text).to_string().into()))
        }
        None if operation.body.as_ref().is_some_and(|body| body.required) => Err(no_value("body")),
        body => Ok(body),
    }
}
