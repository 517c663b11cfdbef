//! Small pieces of arguments and replies that several tools share.

use std::fmt;

use qarail_context::{Code, ToolError};

/// `value` without the space around it, unless nothing is left. Agents send `""` for "not given".
pub(crate) fn given(value: Option<&String>) -> Option<&str> {
    value.map(|value| value.trim()).filter(|value| !value.is_empty())
}

/// The text of the argument `name`, which must not be blank, longer than `limit` or hold a NUL.
pub(crate) fn required<'v>(name: &str, value: &'v str, limit: usize) -> Result<&'v str, ToolError> {
    let value = value.trim();
    if value.is_empty() || value.contains('\0') {
        let message = format!("`{name}` is blank or holds a NUL");
        return Err(
            ToolError::new(Code::InvalidArgument, message, "give it plain text").lacking([name])
        );
    }
    if value.chars().count() > limit {
        let message = format!("`{name}` is longer than {limit} characters");
        return Err(ToolError::new(Code::Limit, message, "shorten it"));
    }
    Ok(value)
}

/// The first few of `items`, for a sentence.
pub(crate) fn short_list(items: &[impl fmt::Display]) -> String {
    const SHOWN: usize = 20;
    let shown: Vec<_> = items.iter().take(SHOWN).map(|item| format!("`{item}`")).collect();
    match items.len().saturating_sub(SHOWN) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

pub(crate) fn write_skipped_hooks(f: &mut fmt::Formatter<'_>, hooks: &[String]) -> fmt::Result {
    if hooks.is_empty() {
        return Ok(());
    }
    write!(f, "\nHooks skipped, since `vcs.run_hooks` is off: {}.", short_list(hooks))
}
