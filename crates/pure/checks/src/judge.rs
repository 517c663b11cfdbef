//! A response held against what its step expects.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::outcome::brief;
use crate::response::{essence, is_json};
use crate::schema::Schema;
use crate::{
    CannotJudge, Content, Expected, Header, Observed, Response, Statuses, Step, Violation,
};

/// The most violations that are kept for one step.
const MAX_VIOLATIONS: usize = 50;

impl Step {
    /// Holds `response` against what this step expects.
    pub fn judge(&self, response: &Response) -> Result<Observed, CannotJudge> {
        let status = response.status;
        let mut findings = Findings::default();
        match self.expect.iter().find(|expected| expected.status.contains(status)) {
            Some(expected) => findings.examine(expected, response)?,
            None => findings.violations.push(self.wrong_status(response)?),
        }
        let Findings { violations, empty_collection } = findings;
        let violation_count = violations.len();
        Ok(Observed { status, violations: varied(violations), violation_count, empty_collection })
    }

    fn wrong_status(&self, response: &Response) -> Result<Violation, CannotJudge> {
        let status = response.status;
        if (502..=504).contains(&status) {
            return Err(CannotJudge::NotServing { status });
        }
        if let Some(reason) = self.inconclusive.get(&status) {
            return Err(CannotJudge::Inconclusive { status, reason: reason.clone() });
        }
        if self.sets_up && status < 500 {
            let reason = format!("`{}` had to succeed first", self.request.path());
            return Err(CannotJudge::Inconclusive { status, reason });
        }
        let allowed: Vec<_> = self.expect.iter().map(|expected| expected.status).collect();
        let (subject, kind) = match &self.role {
            None if allowed == [401, 403].map(Statuses::only) => ("an anonymous call", "auth"),
            _ => ("the status", "status"),
        };
        let expected = allowed.iter().map(Statuses::to_string).collect::<Vec<_>>().join(" or ");
        let mut violation = Violation::of(subject, kind, expected, Some(&status.into()));
        if let (400.., Ok(complaint)) = (status, response.json()) {
            violation.message += &format!(" with {}", brief(&complaint));
        }
        Ok(violation)
    }
}

#[derive(Default)]
struct Findings {
    violations: Vec<Violation>,
    empty_collection: bool,
}

impl Findings {
    fn examine(&mut self, expected: &Expected, response: &Response) -> Result<(), CannotJudge> {
        for header in &expected.headers {
            self.header(header, response.header(&header.name))?;
        }
        let content = self.json_content(&expected.content, response.header("content-type"));
        if content.is_none() && expected.values.is_empty() {
            return Ok(());
        }
        let Some(body) = self.parse(response)? else { return Ok(()) };
        if let Some(content) = content {
            self.violations.extend(Schema::new(&content.schema)?.violations(&body)?);
            let list = content.collection.as_ref().and_then(|at| body.pointer(at)?.as_array());
            self.empty_collection = list.is_some_and(Vec::is_empty);
        }
        for (pointer, value) in &expected.values {
            // JSON Schema's equality, in which 1 and 1.0 are one number.
            let same = Schema::new(&json!({"const": value}))?;
            let actual = body.pointer(pointer);
            if !same.allows(actual.unwrap_or(&Value::Null)) {
                self.violations.push(Violation::at(pointer, "value", brief(value), actual));
            }
        }
        Ok(())
    }

    fn header(&mut self, rule: &Header, text: Option<&str>) -> Result<(), CannotJudge> {
        let expected = match text {
            None if rule.required => {
                Some(rule.schema.get("const").map_or_else(|| "a value".to_owned(), brief))
            }
            None => None,
            Some(text) => {
                let schema = Schema::new(&rule.schema)?;
                if readings(text).iter().any(|reading| schema.allows(reading)) {
                    return Ok(());
                }
                // The reading that comes closest gives the most telling complaint.
                let mut complaints = Vec::new();
                for reading in readings(text) {
                    complaints.extend(schema.violations(&reading)?);
                }
                complaints.into_iter().min_by_key(|it| it.kind == "type").map(|it| it.expected)
            }
        };
        let subject = format!("the header `{}`", rule.name.escape_debug());
        let actual = text.map(Value::from);
        let violation = |expected| Violation::of(&subject, "header", expected, actual.as_ref());
        self.violations.extend(expected.map(violation));
        Ok(())
    }

    /// The form that the body has, if that is JSON. A form that is not `allowed` is a violation.
    fn json_content<'a>(
        &mut self,
        allowed: &'a [Content],
        header: Option<&str>,
    ) -> Option<&'a Content> {
        let actual = essence(header.unwrap_or_default());
        let family = format!("{}/*", actual.split('/').next().unwrap_or_default());
        let named = |name: &str| allowed.iter().find(|content| content.media_type == name);
        let content = named(&actual).or_else(|| named(&family)).or_else(|| named("*/*"));
        if content.is_none() && !allowed.is_empty() {
            let names: Vec<_> = allowed.iter().map(|content| content.media_type.as_str()).collect();
            let (expected, actual) = (names.join(" or "), header.map(Value::from));
            let subject = "the content type";
            self.violations.push(Violation::of(subject, "content_type", expected, actual.as_ref()));
        }
        content.filter(|_| is_json(&actual))
    }

    /// The body as JSON. One that is not JSON is a violation.
    fn parse(&mut self, response: &Response) -> Result<Option<Value>, CannotJudge> {
        if response.truncated {
            return Err(CannotJudge::TooLarge { limit: response.body.len() });
        }
        let cause = match response.json() {
            Ok(body) => return Ok(Some(body)),
            Err(cause) => cause.to_string(),
        };
        // The parser's own limit, which it reports as text only.
        if cause.starts_with("recursion limit") {
            return Err(CannotJudge::TooDeep);
        }
        let text = String::from_utf8_lossy(&response.body).into();
        let mut violation = Violation::at("", "json", "JSON".to_owned(), Some(&text));
        violation.message += &format!(" ({cause})");
        self.violations.push(violation);
        Ok(None)
    }
}

/// The values that the text of a header may stand for.
fn readings(text: &str) -> [Value; 4] {
    let parsed = |text: &str| serde_json::from_str(text).unwrap_or_else(|_| Value::from(text));
    let items = || text.split(',').map(str::trim);
    [text.into(), parsed(text), items().collect(), items().map(parsed).collect()]
}

/// At most [`MAX_VIOLATIONS`], chosen so that one fault in every item of a list hides no other.
fn varied(mut violations: Vec<Violation>) -> Vec<Violation> {
    if violations.len() > MAX_VIOLATIONS {
        let mut repeats = HashMap::new();
        violations.sort_by_cached_key(|violation| {
            let place = violation.pointer.replace(|c: char| c.is_ascii_digit(), "");
            *repeats.entry((place, violation.kind.clone())).and_modify(|n| *n += 1).or_insert(0)
        });
        violations.truncate(MAX_VIOLATIONS);
    }
    violations
}
