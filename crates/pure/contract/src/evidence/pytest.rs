//! A check as a pytest module.
//!
//! The program is one fixed text. All that varies goes into one literal, so nothing that an agent or
//! a document says can become code.

use qarail_checks::{Check, GENERATED_ASSIGNMENT};
use serde::Serialize;
use serde_json::{Value, json};

const PROGRAM: &str = include_str!("contract_test.py");

/// What a test needs beside its check. It names variables, and holds no credential.
#[derive(Debug, Clone, Default, Serialize)]
pub struct TestSetting {
    /// Why the test was written.
    pub expectation: String,
    /// The address to call when `QARAIL_TARGET_BASE_URL` is not set.
    pub base_url: Option<String>,
    /// The variable that holds a token, beside `QARAIL_TARGET_TOKEN`.
    pub token_env: Option<String>,
    /// How to get a token when no variable holds one.
    pub login: Option<Login>,
}

/// How a test logs in.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Login {
    /// The path that is sent a POST.
    pub path: String,
    /// Whether the request is a form rather than JSON.
    pub form: bool,
    /// The request's field for the user's name.
    pub username_field: String,
    /// The request's field for the password.
    pub password_field: String,
    /// Where the token is in the reply, as a dotted path.
    pub token_path: String,
    /// The name to log in with, unless `QARAIL_TARGET_USER` is set.
    pub username: String,
    /// The variable that holds the password, unless `QARAIL_TARGET_PASSWORD` is set.
    pub password_env: String,
}

/// The source of a module that runs `check` with pytest and Python's standard library.
pub fn pytest(check: &Check, setting: &TestSetting) -> String {
    let steps = check.steps.iter().map(|step| {
        let request = &step.request;
        json!({
            "role": step.role,
            "token_place": step.token_place,
            "method": request.method(),
            "path": request.path_and_query(),
            "headers": request.headers(),
            "body": request.body(),
            "expect": step.expect,
            "inconclusive": step.inconclusive,
        })
    });
    let contract =
        json!({"title": check.title, "setting": setting, "steps": Value::from_iter(steps)});
    let placeholder = format!("{GENERATED_ASSIGNMENT}{{}}");
    let assignment = format!("{GENERATED_ASSIGNMENT}{}", literal(&contract, 0));
    PROGRAM.replacen(&placeholder, &assignment, 1)
}

/// `value` as a Python literal in ASCII, to stand `depth` levels in.
fn literal(value: &Value, depth: usize) -> String {
    match value {
        Value::Null => "None".to_owned(),
        Value::Bool(true) => "True".to_owned(),
        Value::Bool(false) => "False".to_owned(),
        Value::Number(number) => number.to_string(),
        Value::String(text) => string(text),
        Value::Array(items) => {
            enclosed('[', items.iter().map(|item| literal(item, depth + 1)), ']', depth)
        }
        Value::Object(members) => {
            let member = |(key, value): (&String, _)| {
                format!("{}: {}", string(key), literal(value, depth + 1))
            };
            enclosed('{', members.iter().map(member), '}', depth)
        }
    }
}

fn enclosed(open: char, parts: impl Iterator<Item = String>, close: char, depth: usize) -> String {
    const SHORT: usize = 64;
    let parts: Vec<_> = parts.collect();
    if parts.iter().map(|part| part.len() + 2).sum::<usize>() <= SHORT {
        return format!("{open}{}{close}", parts.join(", "));
    }
    let indent = "    ".repeat(depth);
    let lines: String = parts.iter().map(|part| format!("{indent}    {part},\n")).collect();
    format!("{open}\n{lines}{indent}{close}")
}

fn string(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' => format!("\\{c}"),
        '\n' => "\\n".to_owned(),
        ' '..='~' => c.to_string(),
        ..='\u{ffff}' => format!("\\u{:04x}", u32::from(c)),
        _ => format!("\\U{:08x}", u32::from(c)),
    });
    format!("\"{}\"", escaped.collect::<String>())
}

#[cfg(test)]
mod tests {
    use qarail_checks::{Method, Request, Step, generated_role};

    use super::*;

    fn source(roles: &[Option<&str>]) -> String {
        let mut steps = Vec::new();
        for role in roles {
            let mut step = Step::new(Request::new(Method::Get, "/orders").unwrap(), Vec::new());
            step.role = role.map(str::to_owned);
            steps.push(step);
        }
        pytest(&Check::new("GET /orders".to_owned(), steps), &TestSetting::default())
    }

    #[test]
    fn the_role_is_read_back_as_it_was_written() {
        assert_eq!(generated_role(&source(&[None, Some("gérant")])).as_deref(), Some("gérant"));
        assert_eq!(generated_role(&source(&[None])), None);
    }

    #[test]
    fn the_role_is_found_whatever_the_docstring_says() {
        let source = source(&[Some("admin")]);
        let (_, code) = source.split_once("from __future__").unwrap();
        assert_eq!(generated_role(code).as_deref(), Some("admin"));
    }
}
