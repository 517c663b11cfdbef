//! The strings that a statement spells, with a hole for whatever is only known when it runs.

use std::ops::Range;

/// Stands for an interpolated or a concatenated value.
pub(crate) const HOLE: char = '\u{1}';

/// Literals and values that are joined into one string.
#[derive(Debug)]
pub(crate) struct Spelling {
    pub(crate) text: String,
    /// From its first quote to the end of its last part.
    pub(crate) span: Range<usize>,
}

/// Every string that `code` builds, in order, leaving out those in a trailing comment.
pub(crate) fn spellings(code: &str) -> Vec<Spelling> {
    let mut found = Vec::new();
    let mut at = 0;
    while let Some(rest) = code.get(at..)
        && !rest.is_empty()
    {
        let follows_space = code[..at].ends_with([' ', '\t']);
        if follows_space && (rest.starts_with("// ") || rest.starts_with("# ")) {
            at += rest.find('\n').unwrap_or(rest.len());
        } else if let Some(spelling) = spelling_at(code, at) {
            at = spelling.span.end;
            found.push(spelling);
        } else {
            at += rest.chars().next().map_or(1, char::len_utf8);
        }
    }
    found
}

/// Whether a statement goes on from the line `first` to the line `second`.
pub(crate) fn continues(first: &str, second: &str) -> bool {
    first.trim_end().ends_with(['+', '\\']) || second.trim_start().starts_with('+')
}

fn spelling_at(code: &str, start: usize) -> Option<Spelling> {
    let (before, rest) = code.split_at(start);
    // An apostrophe in prose follows a word; a literal follows at most a prefix such as `rf`.
    if rest.starts_with('\'') {
        let mut prefix = before.bytes().rev().take_while(u8::is_ascii_alphabetic).take(3);
        if !prefix.all(|letter| b"frbuFRBU".contains(&letter)) {
            return None;
        }
    }
    let (mut text, mut rest) = literal(rest)?;
    if is_joined_to(before) {
        text.insert(0, HOLE);
    }
    while let Some(next) = after_operator(rest) {
        if let Some((more, after)) = literal(next.strip_prefix(['f', 'r', '$']).unwrap_or(next)) {
            text += &more;
            rest = after;
        } else {
            text.push(HOLE);
            rest = after_operand(next);
        }
    }
    Some(Spelling { text, span: start..code.len() - rest.len() })
}

/// The text of the literal that `code` starts with, and the code after it.
fn literal(code: &str) -> Option<(String, &str)> {
    let quote = code.chars().next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let mut text = String::new();
    let mut rest = &code[1..];
    loop {
        if let Some(after) = after_hole(rest, text.ends_with('/')) {
            text.push(HOLE);
            rest = after;
            continue;
        }
        let mut chars = rest.chars();
        match chars.next()? {
            c if c == quote => return Some((text, chars.as_str())),
            '\n' => return None,
            '\\' => text.push(chars.next()?),
            c => text.push(c),
        }
        rest = chars.as_str();
    }
}

/// What follows the interpolation, format verb or `:name` that `text` starts with.
fn after_hole(text: &str, starts_segment: bool) -> Option<&str> {
    match text.as_bytes() {
        [b'$' | b'#', b'{', ..] | [b'\\', b'(', ..] => after_group(&text[1..]),
        [b'{', ..] => after_group(text),
        [b'$', ..] => after_name(&text[1..]),
        [b':', ..] if starts_segment => after_name(&text[1..]),
        [b'%', b'(', ..] => after_group(&text[1..])?.strip_prefix(['s', 'd']),
        [b'%', ..] => text[1..]
            .trim_start_matches(|c: char| c.is_ascii_digit() || matches!(c, '$' | 'l' | '[' | ']'))
            .strip_prefix(['s', 'd', 'v', 'i', 'u', 'x', '@']),
        _ => None,
    }
}

/// What follows the identifier that `text` starts with.
fn after_name(text: &str) -> Option<&str> {
    if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') {
        return None;
    }
    Some(text.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_'))
}

/// What follows the bracket that closes the one that `code` starts with, if that is near.
pub(crate) fn after_group(code: &str) -> Option<&str> {
    const REACH: usize = 200;
    let mut depth = 0;
    for (at, byte) in code.bytes().enumerate().take(REACH) {
        match byte {
            b'\n' => return None,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth -= 1,
            _ => {}
        }
        if depth == 0 {
            return code.get(at + 1..);
        }
    }
    None
}

/// What follows the operator of concatenation that `code` starts with.
fn after_operator(code: &str) -> Option<&str> {
    let blank = |c: char| c.is_whitespace() || c == '\\';
    let code = code.trim_start_matches(blank);
    // PHP's dot, unless it starts a call such as `.format(id)`.
    let dot = || code.strip_prefix('.').filter(|rest| rest.starts_with([' ', '$', '"', '\'']));
    let rest = ["+", "<>", ".."].iter().find_map(|operator| code.strip_prefix(operator));
    rest.or_else(dot).map(|rest| rest.trim_start_matches(blank))
}

/// Whether `before` ends in an operator of concatenation, so that the literal after it is not the
/// start of its string.
fn is_joined_to(before: &str) -> bool {
    let before = before.trim_end_matches(['f', 'r', '$']).trim_end().trim_end_matches('\\');
    ["+", "+=", "<>", "."].iter().any(|operator| before.trim_end().ends_with(operator))
}

/// What follows the name, call or index that `code` starts with.
fn after_operand(mut code: &str) -> &str {
    loop {
        let rest = match code.as_bytes() {
            [b'(' | b'[', ..] => after_group(code),
            [b'.', b' ' | b'$' | b'"' | b'\'' | b'.', ..] => None,
            [b'-', b'>', ..] | [b':', b':', ..] => code.get(2..),
            _ => code.strip_prefix(|c: char| c.is_alphanumeric() || "_$.@&!".contains(c)),
        };
        match rest {
            Some(rest) => code = rest,
            None => return code,
        }
    }
}
