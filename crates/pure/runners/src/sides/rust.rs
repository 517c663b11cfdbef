//! The tests inside a Rust source file: items that exist only for tests, and doc comments.

use std::collections::HashMap;
use std::ops::Range;

use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};

use super::{Edit, apply};

/// Modules and `impl` blocks that are nested deeper than this are taken for code.
const MAX_DEPTH: usize = 32;

/// The keywords that an item's name follows.
const NAMING: [&str; 8] = ["fn", "mod", "struct", "enum", "union", "trait", "type", "macro_rules"];

/// `code` with the tests of `tests`, or `None` if either is not Rust.
pub(super) fn mix(code: &str, tests: &str) -> Option<String> {
    let ours = Block::parse(code.parse().ok()?, 0..code.len(), 0);
    let theirs = Block::parse(tests.parse().ok()?, 0..tests.len(), 0);
    // The lexer keeps every text that it has seen until it is told otherwise.
    proc_macro2::extra::invalidate_current_thread_spans();

    let mut mixer = Mixer { code, tests, edits: Vec::new() };
    mixer.mix_blocks(&ours, &theirs);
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

#[derive(Default)]
struct Item {
    /// What tells it from the other items of its block.
    key: String,
    range: Range<usize>,
    docs: Vec<Range<usize>>,
    is_test: bool,
    inside: Option<Block>,
}

impl Block {
    fn parse(tokens: TokenStream, range: Range<usize>, depth: usize) -> Self {
        let mut block = Self { range, docs: Vec::new(), items: Vec::new() };
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let mut item = Item::default();
        let mut start = None;
        let mut header: Vec<String> = Vec::new();
        let mut tokens = tokens.into_iter().peekable();
        while let Some(token) = tokens.next() {
            let mut range = token.span().byte_range();
            if header.is_empty() && is_punct(&token, '#') {
                let is_inner = tokens.next_if(|token| is_punct(token, '!')).is_some();
                let Some(TokenTree::Group(attribute)) = tokens.next() else { continue };
                range.end = attribute.span().byte_range().end;
                let text = flat_text(&attribute);
                match (is_inner, text.starts_with("doc=")) {
                    (true, true) => block.docs.push(range),
                    (true, false) => {}
                    (false, is_doc) => {
                        start.get_or_insert(range.start);
                        item.is_test |= marks_test(&text);
                        if is_doc {
                            item.docs.push(range);
                        }
                    }
                }
                continue;
            }
            let item_start = *start.get_or_insert(range.start);
            let has_ended = match &token {
                // Braces in `use a::{b, c};` and in `const A: B = B {};` end nothing.
                TokenTree::Group(body) if body.delimiter() == Delimiter::Brace => {
                    let goes_on = !header.iter().any(|word| word == "fn" || word == "impl")
                        && header.iter().any(|word| word == "use" || word == "=");
                    if !goes_on && holds_items(&header) && depth < MAX_DEPTH {
                        let inside = range.start + 1..range.end - 1;
                        item.inside = Some(Self::parse(body.stream(), inside, depth + 1));
                    }
                    !goes_on
                }
                TokenTree::Group(_) => false,
                _ => {
                    header.push(token.to_string());
                    is_punct(&token, ';')
                }
            };
            if has_ended {
                let name = name_of(&std::mem::take(&mut header));
                let repeat = repeats.entry(name.clone()).or_default();
                *repeat += 1;
                item.key = format!("{name} {repeat}");
                item.range = item_start..range.end;
                block.items.push(std::mem::take(&mut item));
                start = None;
            }
        }
        block
    }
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
    let kind = header.iter().find(|word| NAMING.contains(&word.as_str()) || *word == "impl");
    kind.is_some_and(|kind| ["mod", "trait", "impl"].contains(&kind.as_str()))
}

/// An item's kind and name. One that has no name, such as an `impl`, goes by its whole header.
fn name_of(header: &[String]) -> String {
    let kind = header.iter().position(|word| NAMING.contains(&word.as_str()) || word == "impl");
    match kind {
        Some(at) if header[at] == "macro_rules" => header[at..].join(" "),
        Some(at) if header[at] != "impl" => header[at..header.len().min(at + 2)].join(" "),
        _ => {
            header.split(|word| word == "=" || word == "where").next().unwrap_or_default().join(" ")
        }
    }
}

struct Mixer<'a> {
    code: &'a str,
    tests: &'a str,
    edits: Vec<Edit>,
}

impl Mixer<'_> {
    fn mix_blocks(&mut self, ours: &Block, theirs: &Block) {
        self.mix_docs(&ours.docs, &theirs.docs, ours.range.start);
        self.add_new_tests(ours, theirs);
        let their_items: HashMap<&str, &Item> =
            theirs.items.iter().map(|item| (item.key.as_str(), item)).collect();
        for item in &ours.items {
            match their_items.get(item.key.as_str()) {
                Some(twin) if item.is_test && twin.is_test => {
                    let text = self.tests[twin.range.clone()].to_owned();
                    self.edits.push(Edit { range: item.range.clone(), text });
                }
                Some(twin) => {
                    self.mix_docs(&item.docs, &twin.docs, item.range.start);
                    if let (Some(ours), Some(theirs)) = (&item.inside, &twin.inside) {
                        self.mix_blocks(ours, theirs);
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
    fn add_new_tests(&mut self, ours: &Block, theirs: &Block) {
        let our_starts: HashMap<&str, usize> =
            ours.items.iter().map(|item| (item.key.as_str(), item.range.start)).collect();
        let mut new_items = String::new();
        for item in &theirs.items {
            if let Some(&start) = our_starts.get(item.key.as_str()) {
                self.insert(start, std::mem::take(&mut new_items));
            } else if item.is_test {
                new_items += &format!("\n{}\n", &self.tests[item.range.clone()]);
            }
        }
        self.insert(ours.range.end, new_items);
    }

    /// Swaps doc comments, if either version has an example in them.
    fn mix_docs(&mut self, ours: &[Range<usize>], theirs: &[Range<usize>], owner_start: usize) {
        let text = |source: &str, docs: &[Range<usize>]| -> String {
            docs.iter().map(|range| format!("{}\n", &source[range.clone()])).collect()
        };
        let old = text(self.code, ours);
        let new = text(self.tests, theirs);
        let has_example =
            |docs: &str| ["```", "~~~", "///     "].iter().any(|mark| docs.contains(mark));
        if old == new || !(has_example(&old) || has_example(&new)) {
            return;
        }
        for range in ours {
            self.edits.push(Edit { range: range.clone(), text: String::new() });
        }
        self.insert(ours.first().map_or(owner_start, |first| first.start), new);
    }

    fn insert(&mut self, at: usize, text: String) {
        self.edits.push(Edit { range: at..at, text });
    }
}
