//! The text that picks which tests a command runs.

use std::fmt;

use qarail_fault::{Code, Fault, first_chars};
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 500;

/// Names the tests to run, such as `tests/test_orders.py::test_total`. No runner can read one as an
/// option, a variable or a path outside the project.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Selector(String);

impl Selector {
    /// The selector as it is passed to the runner.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for Selector {
    type Error = InvalidSelector;

    fn try_from(text: String) -> Result<Self, InvalidSelector> {
        let text = text.trim();
        if is_safe(text) {
            Ok(Self(text.to_owned()))
        } else {
            Err(InvalidSelector(first_chars(text, MAX_BYTES).to_owned()))
        }
    }
}

fn is_safe(text: &str) -> bool {
    if text.len() > MAX_BYTES || text.contains(char::is_control) {
        return false;
    }
    // `./...` is how Go names every package.
    let relative = text.strip_prefix("./").unwrap_or(text);
    if relative != "..." && !relative.starts_with(|c: char| c.is_alphanumeric() || c == '_') {
        return false;
    }
    // A configured script may split the selector into words, so none may look like an option, a
    // file of arguments or an absolute path.
    if text.split_whitespace().any(|word| word.starts_with(['-', '@', '/'])) {
        return false;
    }
    // Only the part before `::` is a path. The parameters of a test's id may hold anything.
    let path = text.split("::").next().unwrap_or_default();
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || " _./-:#[]()@+,".contains(c));
    let climbs = path.split(['/', ' ']).any(|segment| segment == "..");
    is_plain && !climbs
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Text that is not the name of a test.
#[derive(Debug, Clone, thiserror::Error)]
#[error("`{}` is not a test file or id inside the project", .0.escape_debug())]
pub struct InvalidSelector(String);

impl Fault for InvalidSelector {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "give one such as `tests/test_orders.py::test_total`, with no option and no `..`".to_owned()
    }
}
