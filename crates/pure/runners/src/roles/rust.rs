//! The tests inside a Rust source file: items that exist only for tests, and doc comments.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::mix::{Edit, apply};

/// Modules and `impl` blocks that are nested deeper than this are taken for code.
const MAX_DEPTH: usize = 32;

/// The keywords that an item's name follows.
const NAMING_KEYWORDS: [&str; 8] =
    ["fn", "mod", "struct", "enum", "union", "trait", "type", "macro_rules"];

/// `code` with the tests of `tests`, or `None` if either is not Rust.
pub(super) fn mix(code: &str, tests: &str) -> Option<String> {
    let in_code = Block::parse(code.parse().ok()?, 0..code.len(), 0);
    let in_tests = Block::parse(tests.parse().ok()?, 0..tests.len(), 0);
    // The lexer keeps every text that it has seen until it is told otherwise.
    proc_macro2::extra::invalidate_current_thread_spans();

    let mut mixer = Mixer { code, tests, edits: Vec::new() };
    mixer.mix_blocks(&in_code, &in_tests);
    Some(apply(code, mixer.edits))
}

/// The names of the modules that `source` declares only for tests.
pub(super) fn test_modules(source: &str) -> Vec<String> {
    let Ok(tokens) = source.trim_start_matches('\u{feff}').parse() else { return Vec::new() };
    let file = Block::parse(tokens, 0..source.len(), 0);
    proc_macro2::extra::invalidate_current_thread_spans();
    let keys = file.items.iter().filter(|item| item.is_test).map(|item| &item.key);
    keys.filter_map(|key| Some(key.strip_prefix("mod ")?.split(' ').next()?.to_owned())).collect()
}

/// A file, or the inside of a module, a trait or an `impl`.
struct Block {
    range: Range<usize>,
    /// Its `//!` comments.
    docs: Vec<Range<usize>>,
    items: Vec<Item>,
}

struct Item {
    /// What tells it from the other items of its block: its kind, name and number, as in `mod tests 1`.
    key: String,
    range: Range<usize>,
    docs: Vec<Range<usize>>,
    is_test: bool,
    /// The items in it, if it is a module, a trait or an `impl`.
    inside: Option<Block>,
}

/// An item whose end has not been read yet.
#[derive(Default)]
struct OpenItem {
    start: Option<usize>,
    /// Its tokens after its attributes, without those in brackets of any kind.
    header: Vec<String>,
    docs: Vec<Range<usize>>,
    is_test: bool,
    inside: Option<Block>,
}

impl Block {
    fn parse(tokens: TokenStream, range: Range<usize>, depth: usize) -> Self {
        let mut block = Self { range, docs: Vec::new(), items: Vec::new() };
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let mut open = OpenItem::default();
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let range = token.span().byte_range();
            if open.header.is_empty() && is_punct(&token, '#') {
                let is_inner = tokens.next_if(|token| is_punct(token, '!')).is_some();
                let Some(TokenTree::Group(attribute)) = tokens.next() else { continue };
                let range = range.start..attribute.span().byte_range().end;
                let text = flat_text(&attribute);
                if !is_inner {
                    open.add_attribute(&text, range);
                } else if is_doc(&text) {
                    block.docs.push(range);
                }
                continue;
            }

            let start = *open.start.get_or_insert(range.start);
            open.add_token(&token, depth);
            if ends_item(&token, &open.header) {
                let OpenItem { header, docs, is_test, inside, .. } = std::mem::take(&mut open);
                let name = name_of(&header);
                let repeat = repeats.entry(name.clone()).or_default();
                *repeat += 1;
                let key = format!("{name} {repeat}");
                block.items.push(Item { key, range: start..range.end, docs, is_test, inside });
            }
        }
        block
    }
}

impl OpenItem {
    fn add_attribute(&mut self, text: &str, range: Range<usize>) {
        self.start.get_or_insert(range.start);
        self.is_test |= marks_test(text);
        if is_doc(text) {
            self.docs.push(range);
        }
    }

    fn add_token(&mut self, token: &TokenTree, depth: usize) {
        let TokenTree::Group(group) = token else {
            self.header.push(token.to_string());
            return;
        };
        if ends_item(token, &self.header) && holds_items(&self.header) && depth < MAX_DEPTH {
            let braces = group.span().byte_range();
            let inside = braces.start + 1..braces.end - 1;
            self.inside = Some(Block::parse(group.stream(), inside, depth + 1));
        }
    }
}

/// Whether `token` is the last one of the item that begins with `header`.
fn ends_item(token: &TokenTree, header: &[String]) -> bool {
    let TokenTree::Group(group) = token else { return is_punct(token, ';') };
    if group.delimiter() != Delimiter::Brace {
        return false;
    }
    let has = |wanted: &str| header.iter().any(|word| word == wanted);
    // Braces in `use a::{b, c};` and in `const A: B = B {};` end nothing.
    let is_statement = has("use") || has("=");
    has("fn") || has("impl") || !is_statement
}

/// The lexer turns a doc comment into an attribute.
fn is_doc(attribute: &str) -> bool {
    attribute.starts_with("doc=")
}

fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

/// An attribute's tokens with no spaces, down to the depth that `cfg(all(test, …))` needs.
fn flat_text(attribute: &Group) -> String {
    fn write(tokens: TokenStream, depth: usize, text: &mut String) {
        for token in tokens {
            match token {
                TokenTree::Group(group) if depth > 0 => {
                    text.push('(');
                    write(group.stream(), depth - 1, text);
                    text.push(')');
                }
                TokenTree::Group(_) => text.push_str("()"),
                TokenTree::Literal(_) => text.push_str("\"\""),
                token => text.push_str(&token.to_string()),
            }
        }
    }
    let mut text = String::new();
    write(attribute.stream(), 2, &mut text);
    text
}

/// Whether an item with this attribute is compiled only for tests.
fn marks_test(attribute: &str) -> bool {
    if let Some(conditions) = attribute.strip_prefix("cfg(all(") {
        return conditions.trim_end_matches(')').split(',').any(|condition| condition == "test");
    }
    let path = attribute.split('(').next().unwrap_or(attribute);
    let name = path.rsplit(':').next().unwrap_or(path);
    ["cfg(test)", "cfg(doctest)"].contains(&attribute)
        || ["test", "rstest", "test_case"].contains(&name)
}

fn holds_items(header: &[String]) -> bool {
    let kind =
        header.iter().find(|word| NAMING_KEYWORDS.contains(&word.as_str()) || *word == "impl");
    kind.is_some_and(|kind| ["mod", "trait", "impl"].contains(&kind.as_str()))
}

/// An item's kind and name. One that has no name, such as an `impl`, goes by its whole header.
fn name_of(header: &[String]) -> String {
    let kind =
        header.iter().position(|word| NAMING_KEYWORDS.contains(&word.as_str()) || word == "impl");
    match kind {
        Some(at) if header[at] == "macro_rules" => header[at..].join(" "),
        Some(at) if header[at] != "impl" => header[at..header.len().min(at + 2)].join(" "),
        _ => {
            header.split(|word| word == "=" || word == "where").next().unwrap_or_default().join(" ")
        }
    }
}

/// Collects the edits that give the source `code` the tests of the source `tests`.
struct Mixer<'a> {
    code: &'a str,
    tests: &'a str,
    edits: Vec<Edit>,
}

impl Mixer<'_> {
    fn mix_blocks(&mut self, in_code: &Block, in_tests: &Block) {
        self.mix_docs(&in_code.docs, &in_tests.docs, in_code.range.start);
        self.add_new_tests(in_code, in_tests);
        let test_items: HashMap<&str, &Item> =
            in_tests.items.iter().map(|item| (item.key.as_str(), item)).collect();
        for item in &in_code.items {
            match test_items.get(item.key.as_str()) {
                Some(counterpart) if item.is_test && counterpart.is_test => {
                    let text = self.tests[counterpart.range.clone()].to_owned();
                    self.edits.push(Edit { range: item.range.clone(), text });
                }
                Some(counterpart) => {
                    self.mix_docs(&item.docs, &counterpart.docs, item.range.start);
                    if let Some(inner_code) = &item.inside
                        && let Some(inner_tests) = &counterpart.inside
                    {
                        self.mix_blocks(inner_code, inner_tests);
                    }
                }
                None if item.is_test => {
                    self.edits.push(Edit { range: item.range.clone(), text: String::new() });
                }
                None => {}
            }
        }
    }

    /// A new item goes before the one that it stood before, since a macro has to precede its uses.
    fn add_new_tests(&mut self, in_code: &Block, in_tests: &Block) {
        let starts: HashMap<&str, usize> =
            in_code.items.iter().map(|item| (item.key.as_str(), item.range.start)).collect();
        let mut new_items = String::new();
        for item in &in_tests.items {
            if let Some(&start) = starts.get(item.key.as_str()) {
                self.insert(start, std::mem::take(&mut new_items));
            } else if item.is_test {
                new_items += &format!("\n{}\n", &self.tests[item.range.clone()]);
            }
        }
        self.insert(in_code.range.end, new_items);
    }

    /// Swaps doc comments, if either version has an example in them.
    fn mix_docs(
        &mut self,
        in_code: &[Range<usize>],
        in_tests: &[Range<usize>],
        owner_start: usize,
    ) {
        let text = |source: &str, docs: &[Range<usize>]| -> String {
            docs.iter().map(|range| format!("{}\n", &source[range.clone()])).collect()
        };
        let old = text(self.code, in_code);
        let new = text(self.tests, in_tests);
        let has_example =
            |docs: &str| ["```", "~~~", "///     "].iter().any(|mark| docs.contains(mark));
        if old == new || !(has_example(&old) || has_example(&new)) {
            return;
        }
        for range in in_code {
            self.edits.push(Edit { range: range.clone(), text: String::new() });
        }
        self.insert(in_code.first().map_or(owner_start, |first| first.start), new);
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push(Edit { range: at..at, text });
    }
}
