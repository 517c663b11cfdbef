//! What `init` remembers of the lines that it wrote in `qarail.yaml`.
//!
//! The record is a comment at the end of that file, so it holds in every clone.

use std::collections::BTreeMap;

const HEADING: &str =
    "# By these marks, `qarail init` tells its own lines from those that you wrote or changed.";
const PREFIX: &str = "# marks: ";
const MARKS_PER_LINE: usize = 6;

const KEY_DIGITS: usize = 4;
const LINE_DIGITS: usize = 6;

/// How a setting is known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Basis {
    /// From reading the project's files.
    Read,
    /// From running the project, which a later reading does not overrule.
    Tried,
}

/// What `init` last did about one key.
#[derive(Clone)]
pub(super) struct Mark {
    pub(super) basis: Basis,
    /// Whether it wrote a setting, and not a comment or nothing.
    pub(super) is_live: bool,
    /// Empty where it wrote nothing.
    line_digest: String,
}

impl Mark {
    pub(super) fn new(basis: Basis, line: Option<&str>) -> Self {
        Self {
            basis,
            is_live: line.is_some_and(|line| !line.starts_with('#')),
            line_digest: line.map(|line| digest(line, LINE_DIGITS)).unwrap_or_default(),
        }
    }

    pub(super) fn is_of(&self, line: &str) -> bool {
        self.line_digest == digest(line, LINE_DIGITS)
    }

    fn parse(text: &str) -> Option<Self> {
        let (kind, line_digest) = text.split_at_checked(1)?;
        let (basis, is_live) = match kind {
            "r" => (Basis::Read, false),
            "R" => (Basis::Read, true),
            "t" => (Basis::Tried, false),
            "T" => (Basis::Tried, true),
            _ => return None,
        };
        Some(Self { basis, is_live, line_digest: line_digest.to_owned() })
    }

    fn kind(&self) -> char {
        match (self.basis, self.is_live) {
            (Basis::Read, false) => 'r',
            (Basis::Read, true) => 'R',
            (Basis::Tried, false) => 't',
            (Basis::Tried, true) => 'T',
        }
    }
}

/// The marks, by the digest of their keys.
#[derive(Clone, Default)]
pub(super) struct Record(BTreeMap<String, Mark>);

impl Record {
    /// Reads the record in `text`. A damaged mark is left out, which makes its line the person's.
    pub(super) fn read(text: &str) -> Self {
        let lines = text.lines().filter_map(|line| line.strip_prefix(PREFIX));
        let marks = lines.flat_map(str::split_whitespace).filter_map(|word| {
            let (key, mark) = word.split_at_checked(KEY_DIGITS)?;
            Some((key.to_owned(), Mark::parse(mark)?))
        });
        Self(marks.collect())
    }

    pub(super) fn is_own_line(line: &str) -> bool {
        line.starts_with(PREFIX) || line.trim_end() == HEADING
    }

    /// Whether any line came from reading the project, which means that `init` made the file.
    pub(super) fn has_readings(&self) -> bool {
        self.0.values().any(|mark| mark.basis == Basis::Read)
    }

    pub(super) fn get(&self, key: &str) -> Option<&Mark> {
        self.0.get(&digest(key, KEY_DIGITS))
    }

    pub(super) fn set(&mut self, key: &str, mark: Option<Mark>) {
        match mark {
            Some(mark) => self.0.insert(digest(key, KEY_DIGITS), mark),
            None => self.0.remove(&digest(key, KEY_DIGITS)),
        };
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let word = |(key, mark): (_, &Mark)| format!("{key}{}{}", mark.kind(), mark.line_digest);
        let words: Vec<_> = self.0.iter().map(word).collect();
        let mut lines = vec![HEADING.to_owned()];
        for words in words.chunks(MARKS_PER_LINE) {
            lines.push(format!("{PREFIX}{}", words.join(" ")));
        }
        lines
    }
}

fn digest(text: &str, digits: usize) -> String {
    qarail_proof::digest(text.as_bytes()).chars().take(digits).collect()
}
