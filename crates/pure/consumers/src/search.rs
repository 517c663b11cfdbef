use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use qarail_fault::{Code, Fault};
use regex::Regex;

use crate::call::Call;
use crate::constant::Constant;
use crate::lines::{MAX_LINE, excerpt, is_inert, line_at, widened, with_line_feeds};
use crate::spelling::{continues, spellings};
use crate::template::Template;
use crate::{Caller, Confidence, FieldRead, Found, Kind, names};

/// How many lines before and after a caller are searched for reads of the field.
const FIELD_REACH: (usize, usize) = (10, 40);
/// How many of one file's constants are followed.
const MAX_CONSTANTS: usize = 32;

/// How a line names the endpoint, the method that it sends, and how sure that is.
type Hit<'a> = (Kind, Option<&'a str>, Confidence);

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
pub struct TooLong(#[source] regex::Error);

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
        let template = Template::new(&endpoint.path);
        // One word, such as `list`, is the name of too much else.
        let ids = endpoint.operation_ids.iter().filter(|id| names::words(id).len() > 1);
        let clients: Vec<_> = ids.flat_map(|id| names::cases(id)).collect();
        let mut terms = vec![template.anchor().to_owned(), template.first_word().to_owned()];
        terms.dedup();
        terms.extend_from_slice(&clients);
        let others = endpoint.other_paths.iter().map(|path| Template::new(path));
        Ok(Self {
            rivals: others.filter(|other| other.precision() > template.precision()).collect(),
            template,
            prefixes: endpoint.prefixes.clone(),
            method: endpoint.method.clone(),
            any_term: Regex::new(&names::any_of(&terms)).map_err(TooLong)?,
            terms,
            client_call: (!clients.is_empty())
                .then(|| names::client_call(&clients))
                .transpose()
                .map_err(TooLong)?,
            field_read: field.map(names::field_read).transpose().map_err(TooLong)?,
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
        let (mut hits, mut constants, mut from) = (BTreeMap::new(), Vec::new(), 0);
        while let Some(term) = self.any_term.find_at(source, from) {
            let line = line_at(source, term.start());
            from = line.end.max(term.end());
            if let Some(hit) = self.examine(source, line.clone()) {
                hits.insert(line.start, hit);
            } else if line.len() <= MAX_LINE && constants.len() < MAX_CONSTANTS {
                let constant = Constant::defined_on(&source[line.clone()]);
                constants.extend(constant.map(|constant| (constant, line.end)));
            }
        }
        for (constant, from) in constants {
            self.follow(&constant, source, from, &mut hits);
        }

        let (mut line, mut counted) = (1, 0);
        let callers = hits.into_iter().map(|(start, (kind, method, confidence))| {
            line += source[counted..start].matches('\n').count();
            counted = start;
            let text = excerpt(&source[line_at(source, start)]);
            Caller { line, text, kind, method: method.map(String::from), confidence }
        });
        let callers: Vec<_> = callers.collect();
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
            if let Some(inlined) = inliner.as_ref().and_then(|inline| inline(text)) {
                let near = widened(source, line.clone(), |_, _| true);
                let (before, after) =
                    (&source[near.start..line.start], &source[line.end..near.end]);
                let place = before.len()..before.len() + inlined.len();
                if let Some((kind, method, sure)) =
                    self.examine(&[before, &inlined, after].concat(), place)
                {
                    // Scopes are not known, so the name may have meant something else.
                    hits.entry(line.start).or_insert((kind, method, sure.min(Confidence::Medium)));
                }
            }
            if constant.ends_on(text) {
                break;
            }
        }
    }

    /// Sorts callers: the surest first, and of those the ones that state their method.
    pub fn rank(&self, caller: &Caller) -> impl Ord + use<> {
        let is_unsaid = caller.method.is_none() && caller.kind != Kind::Client;
        let is_other = self.is_other(caller.method.as_deref());
        (caller.kind == Kind::Route, is_other, Reverse(caller.confidence), is_unsaid)
    }

    fn is_other(&self, method: Option<&str>) -> bool {
        self.method.as_deref().zip(method).is_some_and(|(wanted, sent)| wanted != sent)
    }

    fn examine(&self, source: &str, line: Range<usize>) -> Option<Hit<'_>> {
        let text = &source[line.clone()];
        if text.len() > MAX_LINE || is_inert(text) {
            return None;
        }
        let by_url = || {
            let (call, confidence) = self.url_on(source, line)?;
            let method = call.as_ref().and_then(Call::method);
            Some(match call {
                Some(call) if call.is_route() => (Kind::Route, method, Confidence::Low),
                _ if self.is_other(method) => (Kind::Url, method, Confidence::Low),
                _ => (Kind::Url, method, confidence),
            })
        };
        let by_name = || {
            let mut calls = self.client_call.as_ref()?.captures_iter(text);
            calls.find(|call| call.name("definition").is_none())?;
            Some((Kind::Client, self.method.as_deref(), Confidence::Medium))
        };
        by_url().or_else(by_name)
    }

    /// The spelling of the path that has its anchor on `line`, and the call that takes it.
    fn url_on<'a>(
        &self,
        source: &'a str,
        line: Range<usize>,
    ) -> Option<(Option<Call<'a>>, Confidence)> {
        let anchor = self.template.anchor();
        if !source[line.clone()].contains(anchor) {
            return None;
        }
        let statement = widened(source, line.clone(), continues);
        let fits = spellings(&source[statement.clone()]).into_iter().filter_map(|spelling| {
            let span = statement.start + spelling.span.start..statement.start + spelling.span.end;
            source.get(span.start.max(line.start)..span.end.min(line.end))?.find(anchor)?;
            let fit = |template: &Template| template.fit(&spelling.text, &self.prefixes);
            let confidence = fit(&self.template)?;
            if self.rivals.iter().any(|rival| fit(rival) >= Some(confidence)) {
                return None;
            }
            let near = widened(source, statement.clone(), |_, _| true);
            let call = Call::around(&source[near.start..span.start], &source[span.end..near.end]);
            Some((call, confidence))
        });
        fits.max_by_key(|(_, confidence)| *confidence)
    }

    fn field_reads(&self, source: &str, callers: &[Caller]) -> Vec<FieldRead> {
        let callers = callers.iter().filter(|caller| caller.kind != Kind::Route);
        let callers: Vec<_> = callers.map(|caller| caller.line).collect();
        let Some(read) = self.field_read.as_ref().filter(|_| !callers.is_empty()) else {
            return Vec::new();
        };
        let (before, after) = FIELD_REACH;
        let is_near = |line: usize| {
            let first = callers.partition_point(|caller| caller + after < line);
            callers.get(first).is_some_and(|caller| *caller <= line + before)
        };
        let lines = (1..).zip(source.lines());
        lines
            .filter(|(line, text)| is_near(*line) && !is_inert(text) && read.is_match(text))
            .map(|(line, text)| FieldRead { line, text: excerpt(text) })
            .collect()
    }
}
