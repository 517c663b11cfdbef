//! Small pieces of text for messages, and the rule for names.

/// The last `bytes` of `text`, or a little less so that no character is cut.
pub(crate) fn tail(text: &str, bytes: usize) -> &str {
    let start = text.ceil_char_boundary(text.len().saturating_sub(bytes));
    &text[start..]
}

/// Whether `name` can name a fixture or a flag. Such a name is never a path or an option.
pub(crate) fn is_plain_name(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}
