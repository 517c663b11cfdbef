//! `qarail.yaml` as `init` is about to leave it.
//!
//! Each setting that `init` writes is one line. It changes or removes such a line only while that is
//! exactly as it wrote it. Every other line is the person's.

use std::collections::BTreeMap;

use qarail_config::{Config, Variables};
use qarail_context::ToolError;
use serde_yaml::Value;

use super::lines::Lines;
use super::record::{Basis, Mark, Record};

/// What to write for one key. The text is a YAML value on one line, and may end in a remark.
#[derive(Clone)]
pub(super) enum Entry {
    Setting(String),
    /// A comment that works once its `# ` is removed.
    Suggestion(String),
    Nothing,
}

impl From<Option<String>> for Entry {
    fn from(value: Option<String>) -> Self {
        value.map_or(Self::Nothing, Self::Setting)
    }
}

#[derive(Clone)]
pub(super) struct Draft {
    original: String,
    lines: Lines,
    /// What the lines mean.
    document: Value,
    record: Record,
    is_writable: bool,
    /// The settings that could not be put in the file, by their dotted keys.
    unwritten: BTreeMap<&'static str, String>,
}

impl Draft {
    pub(super) fn new(text: &str, is_writable: bool) -> Self {
        let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
        let lines = text.split_inclusive('\n').filter(|line| !Record::is_own_line(line));
        Self {
            original: text.to_owned(),
            lines: Lines::new(lines, newline),
            document: parse(text).unwrap_or_default(),
            record: Record::read(text),
            is_writable,
            unwritten: BTreeMap::new(),
        }
    }

    pub(super) fn was_made_by_init(&self) -> bool {
        self.record.has_readings()
    }

    /// Whether the person has set `key`, or has changed or removed what `init` set.
    pub(super) fn is_persons(&self, key: &str) -> bool {
        match self.record.get(key) {
            Some(mark) if mark.is_live => self.own_line(key).is_none(),
            _ => self.is_set(key),
        }
    }

    pub(super) fn is_set(&self, key: &str) -> bool {
        !key.split('.').fold(&self.document, |value, name| &value[name]).is_null()
    }

    /// Whether `key` is set as an earlier trial found it.
    pub(super) fn was_tried(&self, key: &str) -> bool {
        let mark = self.record.get(key).filter(|_| !self.is_persons(key));
        mark.is_some_and(|mark| mark.is_live && mark.basis == Basis::Tried)
    }

    /// Writes `entry` for the dotted `key`, unless the person has the say there.
    pub(super) fn put(&mut self, key: &'static str, entry: impl Into<Entry>, basis: Basis) {
        let (entry, mark) = (entry.into(), self.record.get(key));
        let own_line = self.own_line(key);
        let is_overruled = basis == Basis::Read && mark.is_some_and(|it| it.basis == Basis::Tried);
        let is_unwanted = matches!(entry, Entry::Suggestion(_))
            && (self.was_tried(key) || (mark.is_some() && own_line.is_none()));
        if self.is_persons(key) || is_overruled || is_unwanted {
            return;
        }

        let (section, name) = split(key);
        let (line, value) = match &entry {
            Entry::Setting(text) => (Some(format!("{name}: {text}")), parse(text)),
            Entry::Suggestion(text) => (Some(format!("# {name}: {text}")), None),
            Entry::Nothing => (None, None),
        };
        let mut lines = self.lines.clone();
        match (own_line, &line) {
            (Some(number), Some(line)) => lines.replace(number, line),
            (Some(number), None) => lines.remove(number),
            (None, Some(line)) => lines.append(&section, line),
            (None, None) => {}
        }

        // A section in braces, or one that an alias shares, cannot be edited by its lines.
        let mut intended = self.document.clone();
        set(&mut intended, key, value.unwrap_or_default());
        let intended = without_blanks(intended);
        if !self.is_writable || parse(&lines.to_string()).as_ref() != Some(&intended) {
            if let Entry::Setting(text) = entry {
                self.unwritten.insert(key, text);
            }
            return;
        }
        (self.lines, self.document) = (lines, intended);
        let is_remembered = line.is_some() || basis == Basis::Tried;
        self.record.set(key, is_remembered.then(|| Mark::new(basis, line.as_deref())));
    }

    /// Sets `key` for a trial, whoever has the say there. The text of the file does not change.
    pub(super) fn insist(&mut self, key: &'static str, value: String) {
        self.unwritten.insert(key, value);
    }

    /// The number of the line that `init` wrote for `key`, if that is still as it was.
    fn own_line(&self, key: &str) -> Option<usize> {
        let mark = self.record.get(key)?;
        self.lines.find(&split(key).0, |line| mark.is_of(line))
    }

    /// The text of the file.
    pub(super) fn text(&self) -> String {
        let mut text = self.lines.to_string();
        let before = Self::new(&self.original, false);
        let has_same_marks =
            !before.record.has_readings() || before.record.lines() == self.record.lines();
        if text == before.lines.to_string() && has_same_marks {
            return self.original.clone();
        }
        for line in self.record.lines() {
            text += &line;
            text += self.lines.newline();
        }
        text
    }

    /// The lines that go, and those that come, with `-` or `+` in front.
    pub(super) fn changes(&self) -> Vec<String> {
        let (old, new) =
            (Self::new(&self.original, false).lines.to_string(), self.lines.to_string());
        let mut changes = Vec::new();
        for (sign, text, other) in [('-', &old, &new), ('+', &new, &old)] {
            for line in text.lines().filter(|line| other.lines().all(|kept| kept != *line)) {
                changes.push(format!("{sign} {}", line.trim()));
            }
        }
        changes
    }

    /// The settings that the person has to add, as `key: value`.
    pub(super) fn unwritten(&self) -> Vec<String> {
        self.unwritten.iter().map(|(key, value)| format!("{key}: {value}")).collect()
    }

    /// All the settings as YAML, with those that could not be written.
    pub(super) fn settings(&self) -> Result<String, ToolError> {
        let mut document = self.document.clone();
        for (key, text) in &self.unwritten {
            set(&mut document, key, parse(text).unwrap_or_default());
        }
        serde_yaml::to_string(&document).map_err(ToolError::internal)
    }

    pub(super) fn config(&self, variables: &Variables) -> Result<Config, ToolError> {
        Ok(Config::parse(self.settings()?.as_bytes(), variables)?)
    }
}

/// The sections that lead to a dotted `key`, and its own name.
fn split(key: &str) -> (Vec<&str>, &str) {
    let mut names: Vec<_> = key.split('.').collect();
    let name = names.pop().unwrap_or(key);
    (names, name)
}

fn parse(text: &str) -> Option<Value> {
    let mut value: Value = qarail_yaml::from_str(text).ok()?;
    value.apply_merge().ok()?;
    Some(without_blanks(value))
}

fn set(document: &mut Value, key: &str, value: Value) {
    let mut place = document;
    for name in key.split('.') {
        if !place.is_mapping() {
            *place = Value::Mapping(Default::default());
        }
        place = &mut place[name];
    }
    *place = value;
}

/// `value` without the keys that have none, which a configuration treats as absent. Only the
/// sections that `init` writes in count as blank when they are empty, since `agents: {A: {}}` is not.
fn without_blanks(mut value: Value) -> Value {
    fn prune(section: &mut Value) {
        if let Value::Mapping(keys) = section {
            keys.retain(|_, value| !value.is_null());
            if keys.is_empty() {
                *section = Value::Null;
            }
        }
    }
    if let Some(target) = value.get_mut("target") {
        for name in ["layout", "environment", "auth"] {
            target.get_mut(name).into_iter().for_each(prune);
        }
    }
    for name in ["target", "contract", "vcs", "tracker"] {
        value.get_mut(name).into_iter().for_each(prune);
    }
    prune(&mut value);
    value
}
