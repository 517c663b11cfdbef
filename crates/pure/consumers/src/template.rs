//! A spelled string compared with an endpoint's path, segment by segment.

use crate::Confidence::{self, High, Low, Medium};
use crate::spelling::HOLE;

/// A path whose placeholders are holes.
#[derive(Debug, Clone)]
pub(crate) struct Template(Vec<String>);

impl Template {
    /// Reads `{id}`, `:id` and `<id>` as placeholders.
    pub(crate) fn new(path: &str) -> Self {
        Self(segments(path).map(with_hole).collect())
    }

    /// The longest text that every spelling of this path must hold.
    pub(crate) fn anchor(&self) -> &str {
        self.words().max_by_key(|word| word.len()).unwrap_or("/")
    }

    /// The first text that every spelling must hold, and so any constant that starts one.
    pub(crate) fn first_word(&self) -> &str {
        self.words().next().unwrap_or("/")
    }

    fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.0[self.base_length()..].iter().flat_map(|segment| segment.split(HOLE));
        words.filter(|word| !word.is_empty())
    }

    /// How many of its segments are written out. Of two paths that fit, the one with more is meant.
    pub(crate) fn precision(&self) -> usize {
        self.0.iter().filter(|segment| !segment.contains(HOLE)).count()
    }

    /// How sure it is that `spelling` is this path, if it may be. The API is served under `prefixes`.
    pub(crate) fn fit(&self, spelling: &str, prefixes: &[String]) -> Option<Confidence> {
        let url = spelling.split(['?', '#']).next()?;
        if !url.contains('/') || url.contains(char::is_whitespace) {
            return None;
        }
        let (has_host, path) = match url.split_once("://") {
            Some((_, rest)) => (true, &rest[rest.find('/')?..]),
            None => (false, url),
        };
        let has_base = path.starts_with(HOLE);
        let path = path.trim_start_matches(HOLE);
        let spelled: Vec<_> = segments(path).collect();

        // The first segments of a path, such as `/api/v1`, often live in the client's base address.
        let fits = (0..=self.base_length()).filter_map(|left_out| {
            let wanted = &self.0[left_out..];
            // `tail` lines up with `wanted`, and `lead` is whatever is spelled before it.
            let (lead, tail) = spelled.split_at(spelled.len().checked_sub(wanted.len())?);
            let mut confidence = match lead {
                [] if left_out > 0 && has_host => return None,
                [] if left_out > 0 => Medium,
                [] if has_base || path.starts_with('/') => High,
                [] => Medium,
                _ if left_out > 0 && lead.iter().all(|segment| is_hole(segment)) => Medium,
                // `/v2/orders` is not `/v1/orders`.
                _ if left_out > 0 => return None,
                _ if prefixes.iter().any(|prefix| segments(prefix).eq(lead.iter().copied())) => {
                    High
                }
                _ if lead.iter().all(|segment| is_base(segment) || is_hole(segment)) => Medium,
                _ if has_host && !lead.iter().any(|segment| segment.contains(HOLE)) => Low,
                _ => return None,
            };
            // The whole is only as sure as its least sure part.
            for (index, (wanted, spelled)) in wanted.iter().zip(tail).enumerate() {
                let is_last = index + 1 == tail.len();
                confidence = confidence.min(segment_fit(wanted, spelled, is_last)?);
            }
            Some(confidence)
        });
        fits.max()
    }

    /// How many leading segments, such as `api` and `v1`, only say where the API is mounted.
    fn base_length(&self) -> usize {
        let all_but_last = &self.0[..self.0.len().saturating_sub(1)];
        all_but_last.iter().take_while(|segment| is_base(segment)).count()
    }
}

/// `segment` with a hole in place of its placeholder, if it has one.
fn with_hole(segment: &str) -> String {
    if let Some((head, _)) = segment.split_once('{')
        && let Some((_, tail)) = segment.rsplit_once('}')
    {
        format!("{}{HOLE}{tail}", head.trim_end_matches('$'))
    } else if segment.starts_with([':', '<']) {
        HOLE.to_string()
    } else {
        segment.to_owned()
    }
}

fn segment_fit(wanted: &str, spelled: &str, is_last: bool) -> Option<Confidence> {
    let Some((head, tail)) = wanted.split_once(HOLE) else {
        if spelled == wanted {
            return Some(High);
        }
        // A value straight after the last segment is commonly the query.
        let has_query = is_last && spelled.trim_end_matches(HOLE) == wanted;
        return if has_query { Some(Medium) } else { None };
    };
    match spelled.strip_prefix(head)?.strip_suffix(tail)? {
        "" => None,
        value if is_hole(value) => Some(High),
        value if value.contains(|c: char| c == HOLE || c.is_ascii_digit()) => Some(Medium),
        _ => Some(Low),
    }
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn is_hole(segment: &str) -> bool {
    segment.chars().all(|c| c == HOLE)
}

/// Whether a segment says where an API is mounted, rather than what is asked of it.
fn is_base(segment: &str) -> bool {
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit() || c == HOLE);
    matches!(segment, "api" | "rest" | "backend" | "proxy")
        || segment.strip_prefix('v').is_some_and(is_number)
}
