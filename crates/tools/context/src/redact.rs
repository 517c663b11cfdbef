//! Masking credentials in results, errors and whatever is stored.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::{LazyLock, PoisonError, RwLock};

use qarail_config::Variables;
use qarail_policy::find_credentials;
use regex::Regex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ToolError;

const MASK: &str = "[redacted]";

/// No shorter value is known as a credential.
const MIN_BYTES: usize = 6;

/// A variable whose name ends in one of these is taken to hold a credential.
const CREDENTIAL_SUFFIXES: [&str; 6] =
    ["TOKEN", "SECRET", "PASSWORD", "API_KEY", "SECRET_KEY", "ACCESS_KEY"];

/// What templates put where a secret is to go. These words also stand in ordinary text and code.
const PLACEHOLDERS: [&str; 8] = [
    "changethis",
    "change-me",
    "change_me",
    "placeholder",
    "development",
    "production",
    "localhost",
    "password",
];

/// Matches a password in a URL, the value of an `Authorization` header, and a JSON Web Token.
/// Groups 1 and 3 are the text to keep before the credential, and group 2 the text after it.
#[expect(clippy::expect_used, reason = "the pattern is constant, and tests compile it")]
static CREDENTIAL_PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    // A `${NAME}` in the password's place is none.
    let in_url = r#"(://[^\s/:@"]*:)(?:[^\s/@"$]|\$[^\s/@"{])[^\s/@"]*(@)"#;
    let in_header =
        r#"((?i-u:authorization"?: *"?(?:bearer|basic|token) +))[A-Za-z0-9._~+/=-]{8,}"#;
    let web_token = r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*";
    Regex::new(&[in_url, in_header, web_token].join("|")).expect("a valid pattern")
});

/// Matches what is left of a private key in the end of a log, from its first whole line on.
#[expect(clippy::expect_used, reason = "the pattern is constant, and tests compile it")]
static END_OF_KEY: LazyLock<Regex> = LazyLock::new(|| {
    let lines = r"(?:[A-Za-z0-9+/]{60,}[\x00-\x7f]{1,200}?)+";
    Regex::new(&format!("{lines}-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----")).expect("a valid pattern")
});

/// Takes credentials out of text.
///
/// In a tool's result only the values that it knows are masked, so that a file or a patch is shown
/// as it is. In what is stored or sent elsewhere, whatever looks like a credential is masked too.
pub struct Redactor {
    known: RwLock<Known>,
}

/// Credentials, filed so that a search takes no longer for many than for few. An application may
/// give a new cookie with every reply, and each has to stay masked.
#[derive(Default)]
struct Known {
    values: FxHashSet<String>,
    /// The lengths of the values that start with these bytes.
    lengths: FxHashMap<[u8; MIN_BYTES], BTreeSet<usize>>,
    /// Their last bytes, which spare the search from reading the whole of each candidate.
    ends: FxHashSet<[u8; MIN_BYTES]>,
}

impl Known {
    fn insert(&mut self, value: &str) {
        if let Some(start) = value.as_bytes().first_chunk() {
            self.lengths.entry(*start).or_default().insert(value.len());
            self.ends.extend(value.as_bytes().last_chunk::<MIN_BYTES>());
            self.values.insert(value.to_owned());
        }
    }

    fn contains(&self, candidate: &str) -> bool {
        let end = candidate.as_bytes().last_chunk::<MIN_BYTES>();
        end.is_some_and(|end| self.ends.contains(end)) && self.values.contains(candidate)
    }

    /// The longest value that starts at each place in `text`. They may overlap.
    fn find_in(&self, text: &str) -> impl Iterator<Item = Range<usize>> {
        text.as_bytes().array_windows().enumerate().filter_map(|(at, start)| {
            let mut ranges = self.lengths.get(start)?.iter().rev().map(|length| at..at + length);
            ranges.find(|range| text.get(range.clone()).is_some_and(|it| self.contains(it)))
        })
    }
}

impl Redactor {
    /// What stands in place of a credential.
    pub const MASK: &str = MASK;

    /// Knows the variables in `named`, and every variable whose name says that it is a credential.
    pub fn new<'a>(variables: &Variables, named: impl Iterator<Item = &'a str>) -> Self {
        let redactor = Self { known: RwLock::default() };
        for (name, value) in variables.iter() {
            if CREDENTIAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
                redactor.learn(value);
            }
        }
        for name in named {
            if let Some(value) = variables.get(name) {
                redactor.learn(value);
            }
        }
        redactor
    }

    /// Masks `credential` from now on.
    ///
    /// A value under six characters, or a short plain word such as `postgres`, is masked only inside
    /// a URL or a header. Masking it everywhere would garble replies, and give it away by doing so.
    pub fn learn(&self, credential: &str) {
        let credential = credential.trim();
        let is_word = credential.len() <= 8 && credential.bytes().all(|b| b.is_ascii_lowercase());
        let is_placeholder = PLACEHOLDERS.iter().any(|word| credential.eq_ignore_ascii_case(word));
        if credential.len() < MIN_BYTES || is_word || is_placeholder {
            return;
        }
        // An application that echoes it in JSON has escaped its quotes and backslashes.
        let quoted = Value::from(credential).to_string();
        let mut known = self.known.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(credential);
        known.insert(&quoted[1..quoted.len() - 1]);
        for encoded in qarail_checks::encodings(credential) {
            known.insert(&encoded);
        }
    }

    /// Whether `text` holds a known credential.
    pub fn finds_known(&self, text: &str) -> bool {
        let known = self.known.read().unwrap_or_else(PoisonError::into_inner);
        known.find_in(text).next().is_some()
    }

    /// `text` without known credentials, or anything that has the shape of one.
    pub fn text(&self, text: &str) -> String {
        let mut text = text.to_owned();
        self.mask_known(&mut text);
        let mut masked = String::with_capacity(text.len());
        let mut from = 0;
        for credential in find_credentials(&text) {
            masked.push_str(&text[from..credential.range.start]);
            masked.push_str(MASK);
            from = credential.range.end;
        }
        masked.push_str(&text[from..]);
        if masked.contains("PRIVATE KEY") {
            masked = END_OF_KEY.replace_all(&masked, MASK).into_owned();
        }
        match CREDENTIAL_PATTERN.replace_all(&masked, format!("${{1}}${{3}}{MASK}${{2}}")) {
            Cow::Owned(replaced) => replaced,
            Cow::Borrowed(_) => masked,
        }
    }

    /// Does what [`text`](Self::text) does to every string in `value`.
    pub fn value(&self, value: &mut Value) {
        edit_strings(value, &mut |text| *text = self.text(text));
    }

    /// Masks the known credentials only. Returns whether there was any.
    pub fn mask_known(&self, text: &mut String) -> bool {
        let mut masked = String::new();
        let mut from = 0;
        for found in self.known.read().unwrap_or_else(PoisonError::into_inner).find_in(text) {
            // Credentials that overlap get one mask, so that no part of either is left.
            if found.start >= from {
                masked.push_str(&text[from..found.start]);
                masked.push_str(MASK);
            }
            from = from.max(found.end);
        }
        if masked.is_empty() {
            return false;
        }
        *text = masked + &text[from..];
        true
    }

    /// A tool's result, without known credentials.
    pub(crate) fn output<T: Serialize + DeserializeOwned>(
        &self,
        output: T,
    ) -> Result<T, ToolError> {
        let mut value = serde_json::to_value(&output).map_err(ToolError::internal)?;
        let mut was_found = false;
        edit_strings(&mut value, &mut |text| was_found |= self.mask_known(text));
        if was_found {
            serde_json::from_value(value).map_err(ToolError::internal)
        } else {
            Ok(output)
        }
    }
}

/// Edits every string in `value`, the keys of objects included.
fn edit_strings(value: &mut Value, edit: &mut dyn FnMut(&mut String)) {
    match value {
        Value::String(text) => edit(text),
        Value::Array(items) => {
            for item in items {
                edit_strings(item, edit);
            }
        }
        Value::Object(members) => {
            for (mut key, mut member) in std::mem::take(members) {
                edit(&mut key);
                edit_strings(&mut member, edit);
                members.insert(key, member);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Redactor").finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_by_value_by_shape_and_by_place() {
        let variables =
            [("JIRA_API_TOKEN", "tok-12345"), ("SHOP", "hunter2"), ("DB_PASSWORD", "shop")];
        let redactor = Redactor::new(&variables.into_iter().collect(), ["SHOP"].into_iter());
        let line = "MIIEvQIBADANBgkq".repeat(4);
        let end_of_key = format!("log: {line}\nlog: {line}\nlog: Ab==\n-----END PRIVATE KEY-----");
        for (text, expected) in [
            (end_of_key.as_str(), "log: [redacted]"),
            ("tok-12345 and hunter2", "[redacted] and [redacted]"),
            ("postgres://shop:shop@db/shop", "postgres://shop:[redacted]@db/shop"),
            ("Authorization: Bearer abc.def.ghi", "Authorization: Bearer [redacted]"),
            (&format!("use ghp_{}.", "a".repeat(36)), "use [redacted]."),
            ("http://host:8000/a@b, a bearer token", "http://host:8000/a@b, a bearer token"),
        ] {
            assert_eq!(redactor.text(text), expected);
        }
    }

    #[test]
    fn masks_each_of_many_values_and_those_that_overlap() {
        let redactor = Redactor::new(&Variables::default(), std::iter::empty());
        for number in 0..10_000 {
            redactor.learn(&format!("session-{number}"));
        }
        redactor.learn("99-étés");
        let text = "session-0session-12, session-é, session-9999-étés";
        assert_eq!(redactor.text(text), "[redacted][redacted], session-é, [redacted]");
        assert!(!redactor.finds_known("session-"));
    }
}
