//! What a failed check shows, in a form that is the same however the check was written.

use std::collections::BTreeSet;

use qarail_checks::{Observed, Statuses, Step, Violation};

use crate::{RecordedCheck, StoredCheck};

impl StoredCheck {
    /// One line for each thing that it saw go wrong. A defect is known by these.
    pub fn symptoms(&self) -> BTreeSet<String> {
        match self {
            Self::Tests(record) => {
                record.failed.keys().map(|test| format!("test {test}")).collect()
            }
            Self::Requests(record) => {
                let mut symptoms = BTreeSet::new();
                for (step, observed) in record.steps() {
                    let operation = operation(record, step);
                    for violation in &observed.violations {
                        symptoms.insert(format!("{operation} {}", symptom(step, violation)));
                    }
                }
                symptoms
            }
        }
    }

    /// Whether it saw the application serve a caller whom it should have refused. `usual_role` is the
    /// one that is used where access is not the question.
    pub fn shows_wrong_access(&self, usual_role: Option<&str>) -> bool {
        let Self::Requests(record) = self else { return false };
        let roles: BTreeSet<_> = record.check.steps.iter().map(|step| &step.role).collect();
        let was_let_in = |(step, observed): (&Step, &Observed)| {
            let is_stranger = roles.len() > 1
                || step.role.as_deref().is_some_and(|role| Some(role) != usual_role);
            let is_refusal = |status| match status {
                401 | 403 => true,
                // This is how an application hides what is another's.
                404 => is_stranger,
                // And this is how it sends a visitor to its login.
                302 | 303 => step.role.is_none() && usual_role.is_some(),
                _ => false,
            };
            let expects_refusal = !step.expect.is_empty()
                && step.expect.iter().all(|expected| is_refusal(expected.status.min));
            let was_served = Statuses::SUCCESS.contains(observed.status);
            // The first step is the owner's, so what another caller must not see is the owner's.
            let is_another =
                record.check.steps.first().is_some_and(|first| first.role != step.role);
            let saw_too_much =
                observed.violations.iter().any(|violation| violation.kind == "lacks");
            (expects_refusal && was_served) || (is_another && saw_too_much)
        };
        record.bypassed_login || record.steps().any(was_let_in)
    }

    /// Whether it may hold what the application shows only to a role.
    pub fn has_role(&self) -> bool {
        match self {
            Self::Tests(record) => record.tests.role.is_some(),
            Self::Requests(record) => record.check.steps.iter().any(|step| step.role.is_some()),
        }
    }
}

impl RecordedCheck {
    fn steps(&self) -> impl Iterator<Item = (&Step, &Observed)> {
        self.check.steps.iter().zip(&self.observed)
    }
}

/// The step's method and path, with `{}` for each id.
fn operation(record: &RecordedCheck, step: &Step) -> String {
    // The title of a contract check has the placeholders, which tell an id that is a plain word.
    let mut template = record.check.title.rsplit('/');
    let is_one_operation =
        record.check.steps.iter().all(|other| other.request.path() == step.request.path());
    let mut segments = Vec::new();
    for segment in step.request.path().trim_end_matches('/').rsplit('/') {
        let is_placeholder =
            is_one_operation && template.next().is_some_and(|part| part.starts_with('{'));
        segments.push(if is_placeholder || is_id(segment) { "{}" } else { segment });
    }
    segments.reverse();
    format!("{} {}", step.request.method(), segments.join("/"))
}

fn is_id(segment: &str) -> bool {
    // A name such as `v2` or `oauth2` has few digits.
    let digits = segment.bytes().filter(u8::is_ascii_digit).count();
    segment.contains('{')
        || segment.starts_with("%7B")
        || (digits > 0 && digits == segment.len())
        || digits > 2
}

fn symptom(step: &Step, violation: &Violation) -> String {
    match violation.kind.as_str() {
        // One operation may give the same wrong status for several causes, which its inputs tell apart.
        "status" | "auth" => {
            let role = step.role.as_deref().unwrap_or(qarail_checks::ANONYMOUS).to_lowercase();
            format!("gives {} to {role} with {}", violation.actual, inputs(step).join(","))
        }
        // The message starts with the header's name.
        "header" => violation.message.split(':').next().unwrap_or_default().to_lowercase(),
        "content_type" | "json" | "lacks" => violation.kind.clone(),
        _ => {
            let is_index =
                |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
            let parts =
                violation.pointer.split('/').map(|part| if is_index(part) { "*" } else { part });
            let place = parts.collect::<Vec<_>>().join("/");
            // A value that is there may be wrong for several causes too. A wrong shape seldom is.
            if violation.kind == "value" && !violation.actual.is_null() {
                return format!("at {place} to {}", inputs(step).join(","));
            }
            format!("at {place}")
        }
    }
}

/// The names of the step's parameters and of its body's fields.
fn inputs(step: &Step) -> Vec<String> {
    let mut names = Vec::new();
    if let Some((_, query)) = step.request.path_and_query().split_once('?') {
        names.extend(query.split('&').filter_map(|pair| pair.split('=').next()).map(str::to_owned));
    }
    if let Some(Ok(serde_json::Value::Object(fields))) =
        step.request.body().map(serde_json::from_str)
    {
        names.extend(fields.keys().cloned());
    }
    names.sort();
    names.dedup();
    names
}
