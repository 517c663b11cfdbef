//! The tests inside a Python source file: the docstrings that hold examples.

use std::collections::HashMap;
use std::ops::Range;

use super::{Edit, apply};

/// `code` with the examples of `tests`.
pub(super) fn mix(code: &str, tests: &str) -> String {
    let theirs = docstrings(tests);
    let mut edits = Vec::new();
    for (owner, ours) in docstrings(code) {
        let Some(theirs) = theirs.get(&owner) else { continue };
        let old = &code[ours.range.clone()];
        let new = &tests[theirs.range.clone()];
        if old == new || !(old.contains(">>>") || new.contains(">>>")) {
            continue;
        }
        let text = match (old, new) {
            (_, "") => "''".to_owned(),
            ("", _) => format!("{new}\n{}", ours.indentation),
            _ => new.to_owned(),
        };
        edits.push(Edit { range: ours.range, text });
    }
    apply(code, edits)
}

/// A docstring, or the empty range where one would go.
struct Docstring<'s> {
    range: Range<usize>,
    indentation: &'s str,
}

/// The docstring of the module and of each function and class, by its dotted name and by how many
/// of that name came before it.
fn docstrings(source: &str) -> HashMap<(String, usize), Docstring<'_>> {
    let mut docstrings = HashMap::new();
    let mut seen: HashMap<String, usize> = HashMap::new();
    // The definitions that the statement is in, each with its indentation.
    let mut scopes: Vec<(usize, &str)> = Vec::new();
    let mut owner = Some(String::new());
    for range in statements(source) {
        let statement = source[range.clone()].trim_end();
        let line_start = source[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let indentation = &source[line_start..range.start];
        if let Some(name) = owner.take() {
            let is_string = statement.trim_start_matches(['r', 'u', 'R']).starts_with(['"', '\'']);
            let length = if is_string { statement.len() } else { 0 };
            let count = seen.entry(name.clone()).or_default();
            let docstring = Docstring { range: range.start..range.start + length, indentation };
            docstrings.insert((name, *count), docstring);
            *count += 1;
        }
        scopes.retain(|(depth, _)| *depth < indentation.len());
        if let Some(name) = defined_name(statement) {
            scopes.push((indentation.len(), name));
            if statement.lines().last().is_some_and(opens_block) {
                owner = Some(scopes.iter().map(|(_, name)| *name).collect::<Vec<_>>().join("."));
            }
        }
    }
    docstrings
}

fn defined_name(statement: &str) -> Option<&str> {
    let keywords = ["def ", "async def ", "class "];
    let rest = keywords.iter().find_map(|keyword| statement.strip_prefix(keyword))?;
    crate::names_in(rest).next()
}

fn opens_block(line: &str) -> bool {
    line.ends_with(':')
        || line.split_once('#').is_some_and(|(code, _)| code.trim_end().ends_with(':'))
}

/// The logical lines of `source`. Brackets, strings and backslashes carry one over a line's end.
fn statements(source: &str) -> Vec<Range<usize>> {
    let bytes = source.as_bytes();
    let mut statements = Vec::new();
    let mut start = None;
    let mut depth = 0_usize;
    let mut at = 0;
    while let Some(&byte) = bytes.get(at) {
        if !byte.is_ascii_whitespace() && byte != b'#' {
            start.get_or_insert(at);
        }
        let mut next = at + 1;
        match byte {
            b'#' => next = source[at..].find('\n').map_or(source.len(), |length| at + length),
            b'"' | b'\'' => next = end_of_string(bytes, at),
            b'\\' if bytes.get(next) == Some(&b'\r') => next += 2,
            b'\\' => next += 1,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            b'\n' if depth == 0 => statements.extend(start.take().map(|start| start..at)),
            _ => {}
        }
        at = next;
    }
    statements.extend(start.map(|start| start..source.len()));
    statements
}

fn end_of_string(bytes: &[u8], start: usize) -> usize {
    let is_triple = bytes[start..].starts_with(&[bytes[start]; 3]);
    let quotes = &bytes[start..start + if is_triple { 3 } else { 1 }];
    let mut at = start + quotes.len();
    while let Some(&byte) = bytes.get(at) {
        if bytes[at..].starts_with(quotes) {
            return at + quotes.len();
        }
        if byte == b'\n' && !is_triple {
            return at;
        }
        at += if byte == b'\\' { 2 } else { 1 };
    }
    bytes.len()
}
