//! Holding each success to the description.

use std::collections::{HashMap, HashSet};

use qarail_checks::{
    Content, Expected, Mismatch, Response, Schema, Statuses, Step, Violation, is_json,
};
use qarail_contract::evidence::{expected, response_for};
use qarail_contract::model::{self, SchemaId};
use serde_json::{Map, Value, json};

use crate::chain::Chain;
use crate::confirm::{Cause, Suspicion};
use crate::draft::{Draft, serials_after};
use crate::endpoint::{Endpoint, EndpointId};
use crate::explorer::{Explorer, Reply};
use crate::history::EntryId;
use crate::{Kind, Server, Stop};

/// How often a breach is replayed before it is given up.
const MAX_TRIES: u32 = 2;
const MAX_NULL_CAUSES: usize = 4;
/// The most breaches in one reply that are looked at.
const MAX_MISMATCHES: usize = 200;

#[derive(Debug, Default)]
pub(crate) struct Conformance {
    /// `None` for a schema that does not compile.
    schemas: HashMap<SchemaId, Option<Schema>>,
    /// The statuses and content types that each endpoint has been seen to give.
    heads_seen: HashSet<(EndpointId, u16, String)>,
    tries: HashMap<String, u32>,
    null_causes: Vec<String>,
}

impl Conformance {
    /// Null in a few places is a few slips. In many it is one habit, so the rest go under one cause.
    fn null_cause(&mut self, cause: String) -> String {
        if !self.null_causes.contains(&cause) {
            if self.null_causes.len() == MAX_NULL_CAUSES {
                return "null".to_owned();
            }
            self.null_causes.push(cause.clone());
        }
        cause
    }
}

/// One way in which a reply breaks the description.
struct Breach {
    kind: Kind,
    cause: String,
    summary: String,
    /// Where in the body it is.
    pointer: String,
    expect: Vec<Expected>,
}

impl<S: Server> Explorer<'_, S> {
    /// `sent_at` is how long the history was when `draft` was sent.
    pub(crate) async fn check_conformance(
        &mut self,
        draft: &Draft,
        reply: &Reply,
        sent_at: EntryId,
    ) -> Result<(), Stop> {
        let Some(response) = &reply.response else { return Ok(()) };
        let endpoint = &self.endpoints[draft.endpoint];
        let mut breaches = self.breaches_in_head(draft, response);
        if !reply.json.is_null() || response.body.trim_ascii() == b"null" {
            breaches.extend(self.breaches_in_body(endpoint, response, &reply.json));
        }
        for Breach { kind, cause, summary, pointer, expect } in breaches {
            let mut last = draft.clone();
            last.after.extend(self.maker_of_item(&reply.json, &pointer));
            *self.conformance.tries.entry(cause.clone()).or_default() += 1;
            let chain = Chain::new(&self.history, last, sent_at);
            let cause = Cause::Named(cause);
            self.confirm(Suspicion {
                kind,
                endpoint: endpoint.id,
                summary,
                cause,
                chain,
                expect,
                status: response.status,
            })
            .await?;
        }
        Ok(())
    }

    /// What is wrong with the status, the headers or the form of the body.
    fn breaches_in_head(&mut self, draft: &Draft, response: &Response) -> Vec<Breach> {
        let endpoint = &self.endpoints[draft.endpoint];
        let status = response.status;
        let content_type = response.header("content-type").unwrap_or_default();
        let media_type = content_type.split(';').next().unwrap_or_default().to_owned();
        if !self.conformance.heads_seen.insert((endpoint.id, status, media_type)) {
            return Vec::new();
        }
        let Some(declared) = response_for(endpoint.operation, status) else {
            return Vec::from_iter(undeclared_success(endpoint, status));
        };
        if response.body.is_empty()
            && !declared.content.iter().any(|form| is_json(&form.media_type))
        {
            return Vec::new();
        }
        let mut expect = expected(self.spec, endpoint.operation, Statuses::only(status), declared);
        if is_json(content_type) && response.json().is_ok() {
            for content in &mut expect.content {
                content.schema = true.into();
            }
        }
        let Some(step) = self.step(draft.clone()) else { return Vec::new() };
        let Ok(observed) = Step::new(step.request, vec![expect.clone()]).judge(response) else {
            self.noise.unjudged += 1;
            return Vec::new();
        };
        let Some(violation) = observed.violations.into_iter().next() else { return Vec::new() };
        if violation.kind == "header" {
            expect.content.clear();
        } else {
            expect.headers.clear();
        }
        // The same wrong content type or header in many operations comes from one place.
        let place = if response.body.is_empty() || violation.kind == "json" {
            endpoint.name()
        } else {
            String::new()
        };
        let summary = match violation.kind.as_str() {
            "json" => "its reply is not the JSON that the description promises".to_owned(),
            "header" => format!(
                "its reply breaks the description in {}",
                violation.message.split(", got ").next().unwrap_or_default()
            ),
            _ => format!("its reply breaks the description in {}", violation.message),
        };
        vec![Breach {
            kind: Kind::Contract,
            cause: format!("{place} {} {} {content_type}", violation.kind, violation.expected),
            summary,
            pointer: String::new(),
            expect: vec![expect, Expected::new(Statuses::SUCCESS)],
        }]
    }

    fn breaches_in_body(
        &mut self,
        endpoint: &Endpoint<'_>,
        response: &Response,
        body: &Value,
    ) -> Vec<Breach> {
        let Some(declared) = response_for(endpoint.operation, response.status) else {
            return Vec::new();
        };
        let mut forms = declared
            .content
            .iter()
            .filter(|form| is_json(&form.media_type) || form.media_type == "*/*");
        let Some(form) = forms.next() else { return Vec::new() };
        // Which of several schemas applies takes the whole check to say, which `check_contract` does.
        if !response.header("content-type").is_some_and(is_json)
            || forms.any(|other| other.schema != form.schema)
        {
            return Vec::new();
        }
        let exported = || self.spec.reply_schema(form.schema);
        let schema = self
            .conformance
            .schemas
            .entry(form.schema)
            .or_insert_with(|| Schema::new(&exported()).ok());
        let Some(Ok(mismatches)) = schema.as_ref().map(|schema| schema.mismatches(body)) else {
            self.noise.unjudged += 1;
            return Vec::new();
        };

        let mut breaches: Vec<Breach> = Vec::new();
        for mismatch in mismatches.iter().take(MAX_MISMATCHES) {
            let mut cause = self.cause_of(endpoint, form, mismatch);
            if is_null(&mismatch.violation) {
                cause = self.conformance.null_cause(cause);
            }
            let is_secret = shows_secret(&mismatch.violation);
            let kind = if is_secret { Kind::Access } else { Kind::Contract };
            let is_settled = self.is_known(kind, &Cause::Named(cause.clone()), endpoint.id)
                || self.conformance.tries.get(&cause).is_some_and(|tries| *tries >= MAX_TRIES);
            if is_settled || breaches.iter().any(|breach| breach.cause == cause) {
                continue;
            }
            let whole = self.spec.reply_schema(form.schema);
            if whole["format"] == "binary" {
                break;
            }
            let mut expect = Expected::new(Statuses::SUCCESS);
            expect.content.push(narrowed(whole, mismatch, body));
            breaches.push(Breach {
                kind,
                cause,
                summary: summary(mismatch, body, is_secret),
                pointer: mismatch.violation.pointer.clone(),
                expect: vec![expect],
            });
        }
        breaches
    }

    /// The same for all the breaches that one edit would mend.
    fn cause_of(
        &self,
        endpoint: &Endpoint<'_>,
        form: &model::Content,
        mismatch: &Mismatch,
    ) -> String {
        let violation = &mismatch.violation;
        let component = match mismatch.keyword_at.strip_prefix("/$defs/") {
            Some(rest) => rest.split(['/', '-']).next(),
            None => self.spec.schema_name(form.schema),
        };
        let field = violation
            .pointer
            .rsplit('/')
            .find(|key| key.parse::<usize>().is_err())
            .unwrap_or_default();
        match component {
            // A serialiser that writes one missing value of an object as null writes them all so.
            _ if is_null(violation) => {
                let mut keys =
                    violation.pointer.rsplit('/').filter(|key| key.parse::<usize>().is_err());
                match keys.nth(1) {
                    Some("") | None => format!("{:?} {} null", endpoint.nouns, field.is_empty()),
                    Some(holder) => format!("{holder} null"),
                }
            }
            Some(component) => format!("{component} {field} {}", violation.kind),
            None if field.is_empty() => {
                format!("{:?} {} {}", endpoint.nouns, violation.kind, violation.expected)
            }
            None => format!("{field} {} {}", violation.kind, violation.expected),
        }
    }

    /// The request that made the listed item in which `pointer` lies. A new server has no such item.
    fn maker_of_item(&self, body: &Value, pointer: &str) -> Option<EntryId> {
        let (list, rest) = split_at_list(body, pointer)?;
        let index = rest.split('/').nth(1)?;
        let item = body.pointer(&format!("{list}/{index}"))?.to_string();
        serials_after(&item, self.history.word())
            .filter_map(|serial| self.history.maker(serial))
            .max()
    }
}

/// It names the type of a wrong value and not the value, which may be somebody's private data.
fn summary(mismatch: &Mismatch, body: &Value, is_secret: bool) -> String {
    let Violation { pointer, expected, .. } = &mismatch.violation;
    let place = if pointer.is_empty() { "the body".to_owned() } else { format!("`{pointer}`") };
    if is_secret {
        return format!("its reply shows {place}, which the description says is never shown");
    }
    let actual = match body.pointer(pointer) {
        None => "nothing",
        Some(Value::Null) => "null",
        Some(Value::Bool(_)) => "a boolean",
        Some(Value::Number(_)) => "a number",
        Some(Value::String(text)) if text.is_empty() => "an empty string",
        Some(Value::String(_)) => "a string",
        Some(Value::Array(_)) => "an array",
        Some(Value::Object(_)) => "an object",
    };
    format!("its reply breaks the description at {place}: expected {expected}, got {actual}")
}

/// The schema of a reply demands null only of a field that is `writeOnly`. Asterisks give nothing away.
fn shows_secret(violation: &Violation) -> bool {
    let is_masked = violation.actual.as_str().is_some_and(|text| text.chars().all(|c| c == '*'));
    violation.kind == "const" && violation.expected == "null" && !is_masked
}

fn is_null(violation: &Violation) -> bool {
    violation.kind == "type" && violation.actual.is_null()
}

fn undeclared_success(endpoint: &Endpoint<'_>, status: u16) -> Option<Breach> {
    let codes =
        endpoint.operation.responses.iter().filter_map(|response| response.status.parse().ok());
    let declared: Vec<u16> = codes.filter(|code| (200..400).contains(code)).collect();
    let first = declared.first()?;
    Some(Breach {
        kind: Kind::Contract,
        cause: format!("{status} for {first}"),
        summary: format!("it answers {status} where the description says {first}"),
        pointer: String::new(),
        expect: declared.into_iter().map(|status| Expected::new(Statuses::only(status))).collect(),
    })
}

/// The pointer of the first list that `pointer` goes into, and the rest of it.
fn split_at_list<'a>(body: &Value, pointer: &'a str) -> Option<(&'a str, &'a str)> {
    let mut ends = pointer.match_indices('/').map(|(end, _)| end);
    let end = ends.find(|end| body.pointer(&pointer[..*end]).is_some_and(Value::is_array))?;
    Some(pointer.split_at(end))
}

/// A body that is held to the one rule of `whole` that `mismatch` breaks, so that a check of it
/// passes once this cause is mended, whatever else is wrong.
fn narrowed(whole: Value, mismatch: &Mismatch, body: &Value) -> Content {
    let mut content = Content::new("*/*", one_rule(&whole, mismatch, body).unwrap_or(whole));
    content.collection =
        split_at_list(body, &mismatch.violation.pointer).map(|(list, _)| list.to_owned());
    content
}

fn one_rule(whole: &Value, mismatch: &Mismatch, body: &Value) -> Option<Value> {
    let violation = &mismatch.violation;
    let rule = whole.pointer(&mismatch.keyword_at)?;
    if mismatch.is_conditional || rule.to_string().contains("$ref") {
        return None;
    }
    let mut pointer = violation.pointer.as_str();
    let key_of = |token: &str| token.replace("~1", "/").replace("~0", "~");
    let mut schema = match violation.kind.as_str() {
        "required" => {
            let (parent, name) = pointer.rsplit_once('/')?;
            pointer = parent;
            json!({"required": [key_of(name)]})
        }
        "additionalProperties" | "unevaluatedProperties" => false.into(),
        keyword if mismatch.keyword_at.ends_with(keyword) => {
            Map::from_iter([(keyword.to_owned(), rule.clone())]).into()
        }
        _ => return None,
    };
    while let Some((parent, token)) = pointer.rsplit_once('/') {
        schema = match body.pointer(parent)? {
            Value::Array(_) => json!({"items": schema}),
            _ => json!({"properties": {key_of(token): schema}}),
        };
        pointer = parent;
    }
    Some(schema)
}
