//! Finding the line of a setting from its path, for an error message.

use granit_parser::{Event, Parser};
use serde_path_to_error::{Path, Segment};

/// The line of `text` that holds the setting at `path`. For a setting that comes from an alias or a
/// merge key, it is the line of the nearest key around it.
pub(crate) fn line_of(path: &Path, text: &str) -> Option<usize> {
    let tokens = tokenize(text);
    let mut rest = tokens.as_slice();
    let mut line = rest.first()?.line;
    for segment in path {
        let Some(child) = find_child(rest, segment) else { break };
        line = child.line;
        rest = child.from_value;
    }

    // A value may stand below its key. A blank one has no line of its own.
    if let Some(value) = rest.first()
        && let Kind::Scalar(text) = &value.kind
        && !matches!(text.as_str(), "" | "~")
    {
        return Some(value.line);
    }
    Some(line)
}

struct Token {
    kind: Kind,
    line: usize,
}

enum Kind {
    MappingStart,
    ListStart,
    /// The end of a mapping or a list.
    End,
    Scalar(String),
    Alias,
}

/// An entry of a mapping, or an item of a list.
struct Child<'a> {
    line: usize,
    /// The tokens from the start of its value to the end of the file.
    from_value: &'a [Token],
}

fn tokenize(text: &str) -> Vec<Token> {
    let mut tokens = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let kind = match event {
            Event::MappingStart { .. } => Kind::MappingStart,
            Event::SequenceStart { .. } => Kind::ListStart,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => Kind::End,
            Event::Scalar { value, .. } => Kind::Scalar(value.into_owned()),
            Event::Alias { .. } => Kind::Alias,
            _ => continue,
        };
        tokens.push(Token { kind, line: span.start.line() });
    }
    tokens
}

/// Looks for `segment` in the mapping or list that `tokens` start with.
fn find_child<'a>(tokens: &'a [Token], segment: &Segment) -> Option<Child<'a>> {
    let (start, mut rest) = tokens.split_first()?;
    match (&start.kind, segment) {
        (Kind::ListStart, Segment::Seq { index }) => {
            for _ in 0..*index {
                rest = after_value(rest)?;
            }
            Some(Child { line: rest.first()?.line, from_value: rest })
        }
        (Kind::MappingStart, Segment::Map { key: wanted }) => loop {
            let key = rest.first()?;
            let from_value = after_value(rest)?;
            if let Kind::Scalar(written) = &key.kind
                && is_same_key(written, wanted)
            {
                return Some(Child { line: key.line, from_value });
            }
            rest = after_value(from_value)?;
        },
        _ => None,
    }
}

/// The tokens after the first whole value, or `None` if a mapping or list ends here instead.
fn after_value(tokens: &[Token]) -> Option<&[Token]> {
    let mut depth = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::MappingStart | Kind::ListStart => depth += 1,
            Kind::End => depth = depth.checked_sub(1)?,
            Kind::Scalar(_) | Kind::Alias => {}
        }
        if depth == 0 {
            return Some(&tokens[index + 1..]);
        }
    }
    None
}

/// In a path, the agent that the file calls `my-fixer` is `MY_FIXER`.
fn is_same_key(written: &str, in_path: &str) -> bool {
    written == in_path || written.replace('-', "_").to_uppercase() == in_path
}
