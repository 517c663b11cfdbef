//! Patterns that browsers accept and a strict reader does not.

/// `pattern` with each hyphen escaped that stands beside a class such as `\w`, as in `[\w-.]`.
/// JavaScript reads that as a plain hyphen, and other readers as a broken range.
pub(super) fn with_plain_hyphens(pattern: &str) -> String {
    let mut tokens = Vec::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let mut token = character.to_string();
        if character == '\\' {
            token.extend(characters.next());
        }
        tokens.push(token);
    }

    let is_class = |token: Option<&String>| {
        token.is_some_and(|token| [r"\d", r"\D", r"\s", r"\S", r"\w", r"\W"].contains(&&**token))
    };
    let mut mended = String::new();
    let mut is_in_brackets = false;
    for (index, token) in tokens.iter().enumerate() {
        match token.as_str() {
            "[" => is_in_brackets = true,
            "]" => is_in_brackets = false,
            "-" if is_in_brackets
                && (is_class(tokens[..index].last()) || is_class(tokens.get(index + 1))) =>
            {
                mended.push('\\');
            }
            _ => {}
        }
        mended += token;
    }
    mended
}
