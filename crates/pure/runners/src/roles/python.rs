//! The tests inside a Python source file: the docstrings that hold examples.

use std::collections::HashMap;
use std::ops::Range;

use super::mix::{Edit, apply};

/// `code` with the examples of `tests`.
pub(super) fn mix(code: &str, tests: &str) -> String {
    let test_docstrings = docstrings(tests);
    let mut edits = Vec::new();
    for (owner, in_code) in docstrings(code) {
        let Some(in_tests) = test_docstrings.get(&owner) else { continue };
        let old = &code[in_code.range.clone()];
        let new = &tests[in_tests.range.clone()];
        if old == new || !(old.contains(">>>") || new.contains(">>>")) {
            continue;
        }
        let text = if new.is_empty() {
            // The docstring may be all that its function holds, so a statement has to stay.
            "''".to_owned()
        } else if old.is_empty() {
            format!("{new}\n{}", in_code.indentation)
        } else {
            new.to_owned()
        };
        edits.push(Edit { range: in_code.range, text });
    }
    apply(code, edits)
}

/// A docstring, or the empty range where one would go.
struct Docstring<'s> {
    range: Range<usize>,
    indentation: &'s str,
}

/// The module, function or class that a docstring belongs to.
#[derive(PartialEq, Eq, Hash)]
struct Owner {
    /// The names of the definitions that lead to it. The module has none.
    path: Vec<String>,
    /// How many with the same path came before it.
    repeat: usize,
}

/// A function or a class that is still open.
struct Scope<'s> {
    name: &'s str,
    indentation: usize,
}

fn docstrings(source: &str) -> HashMap<Owner, Docstring<'_>> {
    let mut docstrings = HashMap::new();
    let mut seen: HashMap<Vec<String>, usize> = HashMap::new();
    let mut scopes: Vec<Scope<'_>> = Vec::new();
    // The definition whose first statement comes next. At first that is the module.
    let mut opened = Some(Vec::new());
    for range in statements(source) {
        let statement = source[range.clone()].trim_end();
        let line_start = source[..range.start].rfind('\n').map_or(0, |at| at + 1);
        let indentation = &source[line_start..range.start];

        if let Some(path) = opened.take() {
            let is_string = statement.trim_start_matches(['r', 'u', 'R']).starts_with(['"', '\'']);
            let length = if is_string { statement.len() } else { 0 };
            let docstring = Docstring { range: range.start..range.start + length, indentation };
            let repeat = seen.entry(path.clone()).or_default();
            docstrings.insert(Owner { path, repeat: *repeat }, docstring);
            *repeat += 1;
        }

        scopes.retain(|scope| scope.indentation < indentation.len());
        if let Some(name) = defined_name(statement) {
            scopes.push(Scope { name, indentation: indentation.len() });
            if statement.lines().last().is_some_and(opens_block) {
                opened = Some(scopes.iter().map(|scope| scope.name.to_owned()).collect());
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
            b'\n' if depth == 0 => {
                if let Some(start) = start.take() {
                    statements.push(start..at);
                }
            }
            _ => {}
        }
        at = next;
    }
    if let Some(start) = start {
        statements.push(start..source.len());
    }
    statements
}

fn end_of_string(bytes: &[u8], start: usize) -> usize {
    let is_triple = bytes[start..].starts_with(&[bytes[start]; 3]);
    let quote_count = if is_triple { 3 } else { 1 };
    let quotes = &bytes[start..start + quote_count];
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
