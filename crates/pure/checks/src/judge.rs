//! Comparing a response with what its step expects.

use std::collections::HashMap;

use qarail_fault::StopFlag;
use serde_json::{Value, json};

use crate::media_type::{best_matches, is_json, without_parameters};
use crate::outcome::brief;
use crate::schema::Schema;
use crate::{
    CannotJudge, Content, Expected, Header, Observed, Response, Statuses, Step, Violation,
};

/// The most violations that are kept for one step.
const MAX_VIOLATIONS: usize = 50;

impl Step {
    /// Compares `response` with what this step expects.
    pub fn judge(&self, response: &Response) -> Result<Observed, CannotJudge> {
        self.judge_until(response, &StopFlag::default())
    }

    /// Like [`judge`](Self::judge), but fails soon after `stop` is raised.
    pub fn judge_until(
        &self,
        response: &Response,
        stop: &StopFlag,
    ) -> Result<Observed, CannotJudge> {
        let status = response.status;
        let mut comparison = Comparison { stop: stop.clone(), ..Comparison::default() };
        // A refusal to serve is no server's error, but nor does it show that one has been mended.
        let proves_nothing = self.inconclusive.contains_key(&status);
        let applies = |expected: &&Expected| {
            expected.status.contains(status)
                && !(proves_nothing && expected.status == Statuses::NO_SERVER_ERROR)
        };
        match self.expect.iter().find(applies) {
            Some(expected) => comparison.check_response(expected, response)?,
            None => comparison.violations.push(self.wrong_status(response)?),
        }
        Ok(Observed {
            status,
            violation_count: comparison.violations.len(),
            violations: varied_sample(comparison.violations),
            empty_collection: comparison.empty_collection,
        })
    }

    /// The violation for a status that was not expected, unless that status proves nothing.
    fn wrong_status(&self, response: &Response) -> Result<Violation, CannotJudge> {
        let status = response.status;
        if (502..=504).contains(&status) && !response.is_failure_of_its_own {
            return Err(CannotJudge::NotServing { status });
        }
        if let Some(reason) = self.inconclusive.get(&status) {
            return Err(CannotJudge::Inconclusive { status, reason: reason.clone() });
        }
        if self.sets_up && status < 500 && status != Response::DROPPED {
            let reason = format!("`{}` had to succeed first", self.request.path());
            return Err(CannotJudge::Inconclusive { status, reason });
        }

        let allowed: Vec<_> = self.expect.iter().map(|expected| expected.status).collect();
        let expected = allowed.iter().map(Statuses::to_string).collect::<Vec<_>>().join(" or ");
        let actual = match status {
            Response::DROPPED => Value::from("a connection that closed with no answer"),
            status => Value::from(status),
        };
        let expects_refusal = allowed == [Statuses::only(401), Statuses::only(403)];
        let mut violation = if self.role.is_none() && expects_refusal {
            Violation::of("an anonymous call", "auth", expected, Some(&actual))
        } else {
            Violation::of("the status", "status", expected, Some(&actual))
        };
        if status >= 400
            && let Ok(body) = response.json()
        {
            violation.message += &format!(" with {}", brief(&body));
        }
        Ok(violation)
    }
}

/// What has been found so far in one response.
#[derive(Default)]
struct Comparison {
    violations: Vec<Violation>,
    empty_collection: bool,
    stop: StopFlag,
}

impl Comparison {
    fn check_response(
        &mut self,
        expected: &Expected,
        response: &Response,
    ) -> Result<(), CannotJudge> {
        for rule in &expected.headers {
            self.check_header(rule, response.header(&rule.name))?;
        }
        for text in &expected.lacks {
            self.check_lacks(text, response)?;
        }
        let content_type = response.header("content-type");
        let mut forms = self.check_content_type(&expected.content, content_type);
        if !is_read_as_json(&forms, content_type.unwrap_or_default(), response)? {
            forms.clear();
        }
        if forms.is_empty() && expected.values.is_empty() {
            return Ok(());
        }

        let Some(body) = self.parse_body(response)? else { return Ok(()) };
        self.check_schemas(&forms, &body)?;
        for (pointer, value) in &expected.values {
            self.check_value(pointer, value, &body)?;
        }
        Ok(())
    }

    fn check_header(&mut self, rule: &Header, text: Option<&str>) -> Result<(), CannotJudge> {
        if let Some(expected) = unmet_expectation(rule, text)? {
            let subject = format!("the header `{}`", rule.name.escape_debug());
            let actual = text.map(Value::from);
            self.violations.push(Violation::of(&subject, "header", expected, actual.as_ref()));
        }
        Ok(())
    }

    fn check_lacks(&mut self, text: &str, response: &Response) -> Result<(), CannotJudge> {
        if String::from_utf8_lossy(&response.body).contains(text) {
            let expected = format!("no {}", brief(&text.into()));
            self.violations.push(Violation::at("", "lacks", expected, Some(&text.into())));
        } else if response.truncated {
            return Err(CannotJudge::TooLarge { limit: response.body.len() });
        }
        Ok(())
    }

    /// Returns those of `allowed` that the `Content-Type` header matches most exactly.
    fn check_content_type<'a>(
        &mut self,
        allowed: &'a [Content],
        header: Option<&str>,
    ) -> Vec<&'a Content> {
        let matches = best_matches(allowed, header.unwrap_or_default());
        if allowed.is_empty() || !matches.is_empty() {
            return matches;
        }
        let names: Vec<_> = allowed.iter().map(|content| content.media_type.as_str()).collect();
        let expected = names.join(" or ");
        let actual = header.map(Value::from);
        let violation =
            Violation::of("the content type", "content_type", expected, actual.as_ref());
        self.violations.push(violation);
        Vec::new()
    }

    /// The body as JSON. One that is not JSON is a violation.
    fn parse_body(&mut self, response: &Response) -> Result<Option<Value>, CannotJudge> {
        if response.truncated {
            return Err(CannotJudge::TooLarge { limit: response.body.len() });
        }
        let cause = match response.json() {
            Ok(body) => return Ok(Some(body)),
            Err(cause) => cause.to_string(),
        };
        // serde_json has no error kind for its limit on nesting.
        if cause.starts_with("recursion limit") {
            return Err(CannotJudge::TooDeep);
        }
        let text = String::from_utf8_lossy(&response.body).into();
        let mut violation = Violation::at("", "json", "JSON".to_owned(), Some(&text));
        violation.message += &format!(" ({cause})");
        self.violations.push(violation);
        Ok(None)
    }

    /// Holds `body` to the one of `forms` that it comes nearest to.
    fn check_schemas(&mut self, forms: &[&Content], body: &Value) -> Result<(), CannotJudge> {
        let mut results = Vec::new();
        for form in forms {
            results.push((form, Schema::until(&form.schema, &self.stop)?.violations(body)?));
        }
        let nearest = results.into_iter().min_by_key(|(_, violations)| violations.len());
        let Some((content, violations)) = nearest else { return Ok(()) };
        self.violations.extend(violations);
        if let Some(pointer) = &content.collection
            && let Some(Value::Array(items)) = body.pointer(pointer)
        {
            self.empty_collection = items.is_empty();
        }
        Ok(())
    }

    fn check_value(
        &mut self,
        pointer: &str,
        expected: &Value,
        body: &Value,
    ) -> Result<(), CannotJudge> {
        // JSON Schema does the comparing, because it takes 1 and 1.0 for the same number.
        let schema = Schema::new(&json!({"const": expected}))?;
        let actual = body.pointer(pointer);
        if !schema.allows(actual.unwrap_or(&Value::Null)) {
            self.violations.push(Violation::at(pointer, "value", brief(expected), actual));
        }
        Ok(())
    }
}

/// Whether the body is to be held to the schemas of `forms`.
fn is_read_as_json(
    forms: &[&Content],
    content_type: &str,
    response: &Response,
) -> Result<bool, CannotJudge> {
    if forms.iter().any(|form| is_file(&form.schema)) {
        return Ok(false);
    }
    if is_json(content_type) {
        return Ok(true);
    }
    if forms.is_empty() || !forms.iter().all(|form| is_structured(&form.schema)) {
        return Ok(false);
    }
    // A page or plain text has no structure of its own, so only JSON in it can fit the schema.
    let media_type = without_parameters(content_type);
    if matches!(media_type.as_str(), "" | "text/html" | "text/plain") || response.json().is_ok() {
        return Ok(true);
    }
    Err(CannotJudge::Unread { media_type: media_type.escape_debug().to_string() })
}

/// Whether `schema` describes the bytes of a file, which may be anything.
fn is_file(schema: &Value) -> bool {
    schema["format"] == "binary"
}

/// Whether `schema` describes an object or a list.
fn is_structured(schema: &Value) -> bool {
    let is_container = |name: &Value| name == "object" || name == "array";
    match &schema["type"] {
        Value::Array(names) => names.iter().any(is_container),
        Value::Null => ["properties", "items", "$ref", "allOf", "anyOf", "oneOf"]
            .iter()
            .any(|keyword| schema.get(keyword).is_some()),
        name => is_container(name),
    }
}

/// What `rule` expects of a header with this `text`, or `None` if the header satisfies it.
fn unmet_expectation(rule: &Header, text: Option<&str>) -> Result<Option<String>, CannotJudge> {
    let Some(text) = text else {
        if !rule.required {
            return Ok(None);
        }
        return Ok(Some(rule.schema.get("const").map_or_else(|| "a value".to_owned(), brief)));
    };
    let schema = Schema::new(&rule.schema)?;
    let readings = readings(text);
    if readings.iter().any(|reading| schema.allows(reading)) {
        return Ok(None);
    }
    let mut violations = Vec::new();
    for reading in &readings {
        violations.extend(schema.violations(reading)?);
    }
    // Most readings have the wrong type, so any other violation tells more.
    let best = violations.iter().find(|violation| violation.kind != "type").or(violations.first());
    Ok(best.map(|violation| violation.expected.clone()))
}

/// The values that a header's text may stand for: a string, JSON, or a list of either.
fn readings(text: &str) -> [Value; 4] {
    let parsed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let items = || text.split(',').map(str::trim);
    [text.into(), parsed(text), items().collect(), items().map(parsed).collect()]
}

/// Keeps at most [`MAX_VIOLATIONS`]. The first of each sort comes before any repeat, so that a
/// fault in every item of a list does not crowd out the others.
fn varied_sample(violations: Vec<Violation>) -> Vec<Violation> {
    if violations.len() <= MAX_VIOLATIONS {
        return violations;
    }
    let mut counts = HashMap::new();
    let mut numbered = Vec::new();
    for violation in violations {
        let without_indices = violation.pointer.replace(|c: char| c.is_ascii_digit(), "");
        let count = counts.entry((without_indices, violation.kind.clone())).or_insert(0);
        *count += 1;
        numbered.push((*count, violation));
    }
    numbered.sort_by_key(|(count, _)| *count);
    numbered.into_iter().take(MAX_VIOLATIONS).map(|(_, violation)| violation).collect()
}
