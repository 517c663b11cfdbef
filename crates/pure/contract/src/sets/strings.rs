//! A short string that meets a case's limits.

use serde_json::Value;

use super::{Answer, Case, Sets};
use crate::model::schema::Limit;

/// No example is made that is longer than this.
const MAX_LENGTH: u64 = 100_000;

/// What building and running automata costs of a search's fuel.
const AUTOMATON_COST: usize = 200;

/// An example of each format that can be checked.
const EXAMPLES: [(&str, &str); 20] = [
    ("byte", "YQ=="),
    ("date", "2030-01-31"),
    ("date-time", "2030-01-31T12:00:00Z"),
    ("duration", "P1D"),
    ("email", "a@example.com"),
    ("hostname", "example.com"),
    ("idn-email", "a@example.com"),
    ("idn-hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("iri", "https://example.com/"),
    ("iri-reference", "/a"),
    ("json-pointer", "/a"),
    ("relative-json-pointer", "0/a"),
    ("time", "12:00:00Z"),
    ("uri", "https://example.com/"),
    ("uri-reference", "/a"),
    ("uri-template", "/{a}"),
    ("url", "https://example.com/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
];

/// Each format with one that allows all that it does.
const SUBFORMATS: [(&str, &str); 7] = [
    ("email", "idn-email"),
    ("hostname", "idn-hostname"),
    ("iri", "iri-reference"),
    ("uri", "iri"),
    ("uri", "iri-reference"),
    ("uri", "uri-reference"),
    ("uri-reference", "iri-reference"),
];

impl Sets<'_> {
    pub(super) fn build_string(&mut self, case: &Case) -> Option<Value> {
        let (min, max) = case.sizes();
        let formats: Vec<_> = case.limits().filter_map(format_of).collect();
        let implies = |wide: &str| {
            formats.iter().any(|format| *format == wide || SUBFORMATS.contains(&(format, wide)))
        };
        if min > max || case.violated_limits().filter_map(format_of).any(implies) {
            return None;
        }
        if min > MAX_LENGTH {
            return self.give_up();
        }

        let padding = |text: &str| "a".repeat((min as usize).saturating_sub(text.len()));
        let examples = EXAMPLES.iter().filter(|(format, _)| formats.contains(format));
        let numbered = format!("a{}", case.exceptions().count());
        let plain = ["a", "", "b", "c", "0", "A", "a b", "(", &numbered];
        let examples = examples.map(|(_, example)| *example).chain(plain);
        let guesses = examples.flat_map(|text| {
            let padding = padding(text);
            let before = if padding.is_empty() { None } else { Some(padding.clone() + text) };
            [text.to_owned() + &padding].into_iter().chain(before)
        });
        if let Some(value) = self.first_plain(case, guesses.map(Value::from)) {
            return Some(value);
        }

        self.spend(AUTOMATON_COST)?;
        let wanted: Vec<_> = case.limits().filter_map(pattern_of).collect();
        let mut refused: Vec<_> =
            case.violated_limits().filter_map(pattern_of).map(String::from).collect();
        let exceptions: Vec<_> =
            case.exceptions().filter_map(Value::as_str).map(regex::escape).collect();
        if !exceptions.is_empty() {
            refused.push(format!("^(?:{})$", exceptions.join("|")));
        }
        let candidates = match self.patterns.shortest(&wanted, &refused, min..=max) {
            Answer::Empty => return None,
            Answer::Found(value) => vec![value],
            Answer::Unknown => {
                let guesses =
                    wanted.iter().filter_map(|pattern| jsonschema_regex::pattern_witness(pattern));
                guesses.map(Value::from).collect()
            }
        };
        self.first_plain(case, candidates.into_iter()).or_else(|| self.give_up())
    }
}

fn format_of(limit: &Limit) -> Option<&str> {
    if let Limit::Format(name) = limit { Some(name) } else { None }
}

fn pattern_of(limit: &Limit) -> Option<&str> {
    if let Limit::Pattern(pattern) = limit { Some(pattern) } else { None }
}
