//! The request for an operation, with what the caller left out taken from the document.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use qarail_checks::{InvalidRequest, Request, is_json, names_credential, scalar_text};
use serde_json::Value;

use super::locate::title;
use super::{EvidenceError, Inputs};
use crate::model::{Body, Direction, Operation, Parameter, Place, Spec, Style};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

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
        let mut request =
            Request::new(operation.method.parse()?, &path(operation, inputs, &mut guessed)?)?;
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
        for (name, value) in &query {
            let declared = operation
                .parameters
                .iter()
                .find(|parameter| parameter.place == Place::Query && parameter.name == *name);
            add_query(&mut request, name, value, declared)?;
        }
        for (name, value) in &headers {
            request.set_header(name, value)?;
        }

        if let Some((body, media_type)) = body(spec, operation.body.as_ref(), inputs)? {
            request.set_body(&body, media_type)?;
            if inputs.body.is_none() {
                guessed.push("body".to_owned());
            }
        }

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

fn path(
    operation: &Operation,
    inputs: &Inputs,
    guessed: &mut Vec<String>,
) -> Result<String, EvidenceError> {
    let is_placeholder =
        |name: &str| operation.placeholders().any(|placeholder| placeholder == name);
    if let Some(name) = inputs.path_params.keys().find(|name| !is_placeholder(name)) {
        let name = name.escape_debug().to_string();
        return Err(EvidenceError::UnknownParameter { endpoint: title(operation), name });
    }
    // Some documents tell operations apart by a fragment, which is never sent.
    let mut path = operation.path.split('#').next().unwrap_or_default().to_owned();
    for name in operation.placeholders() {
        let argument = format!("path_params.{name}");
        let given = inputs.path_params.get(name);
        let value = given.or_else(|| inputs.guessed_path_params.get(name));
        let text = value.map(|value| joined(name, value, ",")).transpose()?;
        let text = text.filter(|text| !text.is_empty()).ok_or_else(|| no_value(&argument))?;
        path =
            path.replace(&format!("{{{name}}}"), &utf8_percent_encode(&text, RESERVED).to_string());
        if given.is_none() {
            guessed.push(argument);
        }
    }
    let base = inputs.base_path.trim_end_matches('/');
    let is_mounted = operation.prefixes.iter().any(|prefix| base.ends_with(prefix.as_str()));
    let prefix = match operation.prefixes.first() {
        Some(prefix) if !is_mounted => prefix.as_str(),
        _ => "",
    };
    Ok(format!("{}{path}", prefix.strip_prefix(base).unwrap_or(prefix)))
}

fn add_query(
    request: &mut Request,
    name: &str,
    value: &Value,
    declared: Option<&Parameter>,
) -> Result<(), InvalidRequest> {
    match (declared.map(|parameter| &parameter.style), value) {
        (Some(Style::Media(_)), Value::Array(_) | Value::Object(_)) => {
            request.add_query(name, &value.to_string().into())
        }
        (Some(Style::Named { name: style, explode: false }), Value::Array(_)) => {
            let separator = match style.as_str() {
                "spaceDelimited" => " ",
                "pipeDelimited" => "|",
                "tabDelimited" => "\t",
                _ => ",",
            };
            request.add_query(name, &joined(name, value, separator)?.into())
        }
        (Some(Style::Named { name: style, .. }), Value::Object(members)) => {
            for (key, member) in members {
                if style == "deepObject" {
                    request.add_query(&format!("{name}[{key}]"), member)?;
                } else {
                    request.add_query(key, member)?;
                }
            }
            Ok(())
        }
        _ => request.add_query(name, value),
    }
}

fn joined(name: &str, value: &Value, separator: &str) -> Result<String, InvalidRequest> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let texts = items.iter().map(|item| scalar_text(name, item));
    Ok(texts.collect::<Result<Vec<_>, _>>()?.join(separator))
}

/// The body to send and its media type, which is JSON wherever that is allowed.
fn body<'a>(
    spec: &Spec,
    declared: Option<&'a Body>,
    inputs: &Inputs,
) -> Result<Option<(Value, &'a str)>, EvidenceError> {
    let forms = declared.map(|body| body.content.as_slice()).unwrap_or_default();
    let form = forms
        .iter()
        .min_by_key(|form| (!is_json(&form.media_type), !form.media_type.contains("form")));
    let media_type = match form {
        Some(form) if !form.media_type.contains('*') => form.media_type.as_str(),
        _ => "application/json",
    };
    if let Some(body) = &inputs.body {
        return Ok(Some((body.clone(), media_type)));
    }
    let Some(form) = form else { return Ok(None) };
    let is_document = |text: &str| text.trim_start().starts_with(['{', '[']);
    match form.example.clone().or_else(|| spec.sample(form.schema, Direction::Request)) {
        // A string is sent as it is, so one that is the JSON value needs its quotes.
        Some(Value::String(text)) if is_json(media_type) && !is_document(&text) => {
            Ok(Some((Value::String(text).to_string().into(), media_type)))
        }
        None if declared.is_some_and(|body| body.required) => Err(no_value("body")),
        body => Ok(body.map(|body| (body, media_type))),
    }
}
