//! The search of one file: which lines are looked at, and which of them are callers.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use qarail_fault::{Code, Fault};
use regex::Regex;

use crate::call::Call;
use crate::constant::Constant;
use crate::lines::{MAX_LINE, excerpt, is_comment_or_import, line_at, widened, with_line_feeds};
use crate::spelling::{continues, spellings};
use crate::template::Template;
use crate::{Caller, Confidence, FieldRead, Found, Kind, names};

/// How many lines before a caller are searched for reads of the field.
const FIELD_LINES_BEFORE: usize = 10;
/// How many lines after a caller are searched for reads of the field.
const FIELD_LINES_AFTER: usize = 40;
/// How many of one file's constants are followed.
const MAX_CONSTANTS: usize = 32;
/// The longest path, field or operation id. No line that is searched could hold a longer one, and a
/// pattern takes hundreds of times its length in memory before its own limit refuses it.
const MAX_NAME: usize = MAX_LINE;

/// A [`Caller`] whose line number and text have not been worked out yet.
struct Hit<'a> {
    kind: Kind,
    method: Option<&'a str>,
    confidence: Confidence,
}

/// A spelling of the endpoint's path.
struct UrlMatch<'a> {
    /// The call that has it as an argument.
    call: Option<Call<'a>>,
    confidence: Confidence,
}

/// The endpoint whose callers are wanted, and what its API's description adds.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Endpoint {
    /// Its path, such as `/orders/{id}`.
    pub path: String,
    /// Its method, in upper case.
    pub method: Option<String>,
    /// The `operationId` of each operation that is meant.
    pub operation_ids: Vec<String>,
    /// The paths that the API is served under, such as `/v1`.
    pub prefixes: Vec<String>,
    /// The API's other paths. A URL that fits one of them better is not a caller.
    pub other_paths: Vec<String>,
}

impl Endpoint {
    /// An endpoint of which only the path is known.
    pub fn new(path: impl Into<String>) -> Self {
        Self { path: path.into(), ..Self::default() }
    }
}

/// A search that is ready to be run on many files.
#[derive(Debug, Clone)]
pub struct Search {
    template: Template,
    /// The API's paths that are more precise than `template`, and so win a URL that fits both.
    rivals: Vec<Template>,
    prefixes: Vec<String>,
    method: Option<String>,
    terms: Vec<String>,
    any_term: Regex,
    client_call: Option<Regex>,
    field_read: Option<Regex>,
}

/// An endpoint or a field that is too long to search for.
#[derive(Debug, thiserror::Error)]
#[error("the endpoint or the field is too long to search for")]
pub struct TooLong(#[source] Option<regex::Error>);

impl From<regex::Error> for TooLong {
    fn from(cause: regex::Error) -> Self {
        Self(Some(cause))
    }
}

impl Fault for TooLong {
    fn code(&self) -> Code {
        Code::Limit
    }

    fn remedy(&self) -> String {
        "give one path, and the name of one field".to_owned()
    }
}

impl Search {
    /// A search for the callers of `endpoint`, and for reads of `field` near them.
    pub fn new(endpoint: &Endpoint, field: Option<&str>) -> Result<Self, TooLong> {
        if endpoint.path.len() > MAX_NAME || field.is_some_and(|field| field.len() > MAX_NAME) {
            return Err(TooLong(None));
        }
        let template = Template::new(&endpoint.path);
        // An id of one word, such as `list`, would match too many unrelated functions.
        let ids = endpoint
            .operation_ids
            .iter()
            .filter(|id| id.len() <= MAX_NAME && names::words(id).len() > 1);
        let clients: Vec<_> = ids.flat_map(|id| names::cases(id)).collect();
        let mut terms = vec![template.anchor().to_owned(), template.first_word().to_owned()];
        terms.dedup();
        terms.extend_from_slice(&clients);
        let others = endpoint.other_paths.iter().map(|path| Template::new(path));
        let rivals = others.filter(|other| other.precision() > template.precision()).collect();
        let any_term = Regex::new(&names::any_of(&terms))?;
        let client_call =
            if clients.is_empty() { None } else { Some(names::client_call(&clients)?) };
        let field_read = field.map(names::field_read).transpose()?;
        Ok(Self {
            template,
            rivals,
            prefixes: endpoint.prefixes.clone(),
            method: endpoint.method.clone(),
            terms,
            any_term,
            client_call,
            field_read,
        })
    }

    /// A line is looked at only if it holds one of these.
    pub fn terms(&self) -> &[String] {
        &self.terms
    }

    /// Searches the text of one file.
    pub fn scan(&self, source: &str) -> Found {
        if !self.any_term.is_match(source) {
            return Found::default();
        }
        let source = &*with_line_feeds(source);
        // Keyed by the offset of the line's start, so that hits are in order and one to a line.
        let mut hits = BTreeMap::new();
        let mut constants = Vec::new();
        let mut from = 0;
        while let Some(term) = self.any_term.find_at(source, from) {
            let line = line_at(source, term.start());
            from = line.end.max(term.end());
            if let Some(hit) = self.examine(source, line.clone()) {
                hits.insert(line.start, hit);
            } else if line.len() <= MAX_LINE
                && constants.len() < MAX_CONSTANTS
                && let Some(constant) = Constant::defined_on(&source[line.clone()])
            {
                constants.push((constant, line.end));
            }
        }
        for (constant, from) in constants {
            self.follow(&constant, source, from, &mut hits);
        }

        let mut callers = Vec::with_capacity(hits.len());
        let mut line = 1;
        let mut counted_to = 0;
        for (start, hit) in hits {
            line += source[counted_to..start].matches('\n').count();
            counted_to = start;
            callers.push(Caller {
                line,
                text: excerpt(&source[line_at(source, start)]),
                kind: hit.kind,
                method: hit.method.map(String::from),
                confidence: hit.confidence,
            });
        }
        Found { field_reads: self.field_reads(source, &callers), callers }
    }

    /// Adds the lines after the byte `from` that spell the path with the help of `constant`.
    fn follow<'a>(
        &'a self,
        constant: &Constant<'_>,
        source: &str,
        mut from: usize,
        hits: &mut BTreeMap<usize, Hit<'a>>,
    ) {
        let inliner = LazyCell::new(|| constant.inliner());
        while let Some(offset) = source[from..].find(constant.name) {
            let line = line_at(source, from + offset);
            let text = &source[line.clone()];
            from = line.end;
            if let Some(inliner) = &*inliner
                && let Some(inlined) = inliner.inline(text)
            {
                let near = widened(source, line.clone(), |_, _| true);
                let before = &source[near.start..line.start];
                let after = &source[line.end..near.end];
                let rewritten = [before, &inlined, after].concat();
                let rewritten_line = before.len()..before.len() + inlined.len();
                if let Some(mut hit) = self.examine(&rewritten, rewritten_line) {
                    // Scopes are not known, so the name may have meant something else.
                    hit.confidence = hit.confidence.min(Confidence::Medium);
                    hits.entry(line.start).or_insert(hit);
                }
            }
            if constant.is_reassigned_on(text) {
                break;
            }
        }
    }

    /// Sorts callers: the surest first, and of those the ones that state their method.
    pub fn rank(&self, caller: &Caller) -> impl Ord + use<> {
        let is_route = caller.kind == Kind::Route;
        let is_other_method = self.is_other_method(caller.method.as_deref());
        let is_method_unknown = caller.method.is_none() && caller.kind != Kind::Client;
        (is_route, is_other_method, Reverse(caller.confidence), is_method_unknown)
    }

    fn is_other_method(&self, method: Option<&str>) -> bool {
        self.method.as_deref().zip(method).is_some_and(|(wanted, sent)| wanted != sent)
    }

    /// Whether `line` calls the endpoint, by its URL or else through a generated client.
    fn examine(&self, source: &str, line: Range<usize>) -> Option<Hit<'_>> {
        let text = &source[line.clone()];
        if text.len() > MAX_LINE || is_comment_or_import(text) {
            return None;
        }
        self.url_hit(source, line).or_else(|| self.client_hit(text))
    }

    fn url_hit(&self, source: &str, line: Range<usize>) -> Option<Hit<'_>> {
        let UrlMatch { call, confidence } = self.url_on(source, line)?;
        let method = call.as_ref().and_then(Call::method);
        if call.is_some_and(|call| call.is_route()) {
            return Some(Hit { kind: Kind::Route, method, confidence: Confidence::Low });
        }
        let confidence = if self.is_other_method(method) { Confidence::Low } else { confidence };
        Some(Hit { kind: Kind::Url, method, confidence })
    }

    fn client_hit(&self, text: &str) -> Option<Hit<'_>> {
        let mut mentions = self.client_call.as_ref()?.captures_iter(text);
        if !mentions.any(|mention| mention.name("definition").is_none()) {
            return None;
        }
        Some(Hit {
            kind: Kind::Client,
            method: self.method.as_deref(),
            confidence: Confidence::Medium,
        })
    }

    /// The surest spelling of the path that has its anchor on `line`. The last one wins a tie.
    fn url_on<'a>(&self, source: &'a str, line: Range<usize>) -> Option<UrlMatch<'a>> {
        let anchor = self.template.anchor();
        if !source[line.clone()].contains(anchor) {
            return None;
        }
        let statement = widened(source, line.clone(), continues);
        let fits = spellings(&source[statement.clone()]).into_iter().filter_map(|spelling| {
            let span = statement.start + spelling.span.start..statement.start + spelling.span.end;
            let part_on_line = source.get(span.start.max(line.start)..span.end.min(line.end))?;
            if !part_on_line.contains(anchor) {
                return None;
            }
            let fit = |template: &Template| template.fit(&spelling.text, &self.prefixes);
            let confidence = fit(&self.template)?;
            if self.rivals.iter().any(|rival| fit(rival) >= Some(confidence)) {
                return None;
            }
            let near = widened(source, statement.clone(), |_, _| true);
            let call = Call::around(&source[near.start..span.start], &source[span.end..near.end]);
            Some(UrlMatch { call, confidence })
        });
        fits.max_by_key(|url| url.confidence)
    }

    fn field_reads(&self, source: &str, callers: &[Caller]) -> Vec<FieldRead> {
        let Some(read) = &self.field_read else { return Vec::new() };
        let caller_lines: Vec<_> = callers
            .iter()
            .filter(|caller| caller.kind != Kind::Route)
            .map(|caller| caller.line)
            .collect();
        if caller_lines.is_empty() {
            return Vec::new();
        }
        let is_near = |line: usize| {
            // The lines are sorted, so only the first caller that is not too far above matters.
            let first = caller_lines.partition_point(|caller| caller + FIELD_LINES_AFTER < line);
            caller_lines.get(first).is_some_and(|caller| *caller <= line + FIELD_LINES_BEFORE)
        };
        (1..)
            .zip(source.lines())
            .filter(|(line, text)| {
                is_near(*line) && !is_comment_or_import(text) && read.is_match(text)
            })
            .map(|(line, text)| FieldRead { line, text: excerpt(text) })
            .collect()
    }
}
