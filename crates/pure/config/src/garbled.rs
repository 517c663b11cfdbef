//! Text that an editor or a web page has garbled.
//!
//! A garbled path in `forbidden_paths` would match no file, and so would silently forbid nothing.

use crate::ConfigError;

/// Text that is copied from a web page has these, and YAML takes them for letters.
const NO_BREAK_SPACE: char = '\u{a0}';

/// Refuses a string `value` of the file `text` if it looks garbled.
pub(crate) fn check_value(value: &str, text: &str) -> Result<(), ConfigError> {
    let problem = if value.contains(char::REPLACEMENT_CHARACTER) {
        "is not UTF-8, so save the file as UTF-8"
    } else if value.starts_with(['“', '‘']) && value.ends_with(['”', '’']) {
        "is in curly quotes, which YAML takes for part of it"
    } else if value.starts_with(NO_BREAK_SPACE) || value.ends_with(NO_BREAK_SPACE) {
        "starts or ends with a no-break space"
    } else {
        return Ok(());
    };
    let message = match text.lines().position(|line| line.contains(value)) {
        Some(index) => format!("a value at line {} {problem}", index + 1),
        None => format!("a value {problem}"),
    };
    Err(ConfigError::Malformed(message))
}

/// The error for `text` that is not YAML. It points out a no-break space, which is a likely cause
/// and cannot be seen.
pub(crate) fn syntax_error(error: &serde_yaml::Error, text: &str) -> ConfigError {
    match text.lines().position(|line| line.contains(NO_BREAK_SPACE)) {
        Some(index) => {
            ConfigError::Malformed(format!("{error}; line {} has a no-break space", index + 1))
        }
        None => ConfigError::malformed(error),
    }
}
