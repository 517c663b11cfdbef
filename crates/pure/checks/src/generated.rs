//! What the writer of a generated test and its runner agree on.
//!
//! A generated test is a Python file that holds its check as one literal. It may be committed and
//! run in any clone, so the file is the only place that is sure to know the check's role.

/// How the line starts on which a generated test's check begins. Tests that people have committed
/// hold this text, so it cannot change.
pub const GENERATED_ASSIGNMENT: &str = "CONTRACT: dict[str, Any] = ";

/// The role of the first step that has one, if `source` holds a generated test.
pub fn generated_role(source: &str) -> Option<String> {
    let (_, literal) = source.split_once(&format!("\n{GENERATED_ASSIGNMENT}"))?;
    // A step's role is `None` or a string, which is escaped as in JSON.
    literal.split(r#""role": "#).skip(1).find_map(leading_string)
}

fn leading_string(text: &str) -> Option<String> {
    serde_json::Deserializer::from_str(text).into_iter().next()?.ok()
}
