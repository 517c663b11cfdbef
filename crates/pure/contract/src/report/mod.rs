//! The result of a diff, and its formats.

mod github;
mod html;
mod junit;
mod markdown;
mod text;

use std::fmt;

use qarail_rules::{Kind, Ruleset};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::Location;
use crate::model::Spec;
use crate::sets::Side;

/// What a report that has additive changes says of them.
const ADDITIVE: &str = "An additive change breaks only clients that refuse a value or field that they do not \
                        know. `contract.accept_additive: true` accepts them all.";

/// What changed between two descriptions.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Report {
    /// The old document.
    pub spec_a: String,
    /// The new document.
    pub spec_b: String,
    /// What was counted as breaking.
    pub ruleset: Ruleset,
    /// How many changes there are, listed or not.
    pub total: usize,
    /// How many of them are breaking and not waived.
    pub breaking_count: usize,
    /// How many of those are additive.
    #[serde(default)]
    pub additive_count: usize,
    /// How many are breaking but waived.
    pub waived_count: usize,
    /// Breaking changes first, with the additive ones last among them, then waived ones, then the rest.
    pub changes: Vec<Change>,
    /// Flaws in the documents, and waivers that have expired or match nothing.
    pub warnings: Vec<String>,
}

/// One cause, listed under the operation that reaches it most directly.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Change {
    /// Names the change in a waiver. It stays the same while lines move.
    pub id: String,
    /// The rule that it falls under.
    pub kind: Kind,
    /// The verdict of the ruleset on that kind.
    pub breaking: bool,
    /// Whether it breaks only by a new value in a response's enum, or a new field in a closed response.
    #[serde(default)]
    pub additive: bool,
    /// The operation's method.
    pub method: String,
    /// The operation's path, or the webhook's name.
    pub path: String,
    /// The parameter, header or field, such as `items[].total`.
    pub field: Option<String>,
    /// What changed, in a sentence.
    pub detail: String,
    /// Where to look in each document.
    pub location: Locations,
    /// A value that shows the change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// The reason of the waiver that accepts it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
    /// How many operations it reaches.
    pub affected_count: usize,
    /// The first 50 of them, as `GET /path`.
    pub affects: Vec<String>,
}

/// A place in each document.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Locations {
    /// Missing for a new operation.
    pub old: Option<Location>,
    /// Missing for a removed operation.
    pub new: Option<Location>,
}

/// A whole body or parameter value that one document allows and the other refuses.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Witness {
    /// The value.
    pub value: Value,
    /// The document that allows it.
    pub valid_in: Side,
}

/// A way to print a [`Report`]. For JSON, serialise it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Plain text.
    Text,
    /// Text with a terminal's colours.
    Coloured,
    /// A comment for a pull request.
    Markdown,
    /// Annotations for GitHub Actions.
    Github,
    /// A JUnit report, with a failure for each breaking change.
    Junit,
    /// A page that needs no other file, and can be filtered.
    Html,
}

impl Report {
    pub(crate) fn new(
        specs: [&Spec; 2],
        ruleset: Ruleset,
        mut changes: Vec<Change>,
        stale: Vec<String>,
    ) -> Self {
        changes.sort_by_key(Change::verdict);
        let count = |verdict| changes.iter().filter(|change| change.verdict() == verdict).count();
        let [old, new] = specs;
        let mut warnings = old.warnings.clone();
        for warning in &new.warnings {
            if !old.warnings.contains(warning) {
                warnings.push(warning.clone());
            }
        }
        warnings.extend(stale);
        Self {
            spec_a: old.name.clone(),
            spec_b: new.name.clone(),
            ruleset,
            total: changes.len(),
            breaking_count: count(Verdict::Breaking) + count(Verdict::Additive),
            additive_count: count(Verdict::Additive),
            waived_count: count(Verdict::Waived),
            changes,
            warnings,
        }
    }

    /// The report in one of its formats.
    pub fn display(&self, format: Format) -> impl fmt::Display {
        fmt::from_fn(move |f| match format {
            Format::Text => text::write(f, self, false),
            Format::Coloured => text::write(f, self, true),
            Format::Markdown => markdown::write(f, self),
            Format::Github => github::write(f, self),
            Format::Junit => junit::write(f, self),
            Format::Html => html::write(f, self),
        })
    }

    /// The counts in a sentence, such as "3 changes under the wire ruleset: 1 breaking, 2 compatible".
    pub fn summary(&self) -> String {
        let Self { total, breaking_count, waived_count, ruleset, .. } = self;
        if *total == 0 {
            return format!("No changes under the {ruleset} ruleset");
        }
        let compatible = total.saturating_sub(breaking_count + waived_count);
        let waived =
            if *waived_count > 0 { format!("{waived_count} waived, ") } else { String::new() };
        let additive = match self.additive_count {
            0 => String::new(),
            count => format!(" ({count} additive)"),
        };
        format!(
            "{} under the {ruleset} ruleset: {breaking_count} breaking{additive}, {waived}{compatible} compatible",
            counted(*total, "change"),
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    Breaking,
    /// Breaking too, and shown apart.
    Additive,
    Waived,
    Compatible,
}

impl Verdict {
    fn as_str(self) -> &'static str {
        match self {
            Self::Breaking => "breaking",
            Self::Additive => "additive",
            Self::Waived => "waived",
            Self::Compatible => "compatible",
        }
    }
}

/// A line below a change's detail.
struct Note {
    heading: &'static str,
    text: String,
    /// Whether `text` is a JSON value rather than a sentence.
    is_value: bool,
}

impl Change {
    fn verdict(&self) -> Verdict {
        if !self.breaking {
            Verdict::Compatible
        } else if self.waived.is_some() {
            Verdict::Waived
        } else if self.additive {
            Verdict::Additive
        } else {
            Verdict::Breaking
        }
    }

    /// An order that does not depend on the order of the documents.
    pub(crate) fn sort_key(&self) -> impl Ord {
        (&self.path, &self.method, &self.detail, self.kind, &self.affects)
    }

    /// The line to open: in the new document, if the change left one there.
    fn line(&self) -> String {
        match (&self.location.new, &self.location.old) {
            (Some(new), _) => new.to_string(),
            (None, Some(old)) => format!("{old} (old)"),
            (None, None) => String::new(),
        }
    }

    /// What the plain formats print below the detail.
    fn notes(&self) -> Vec<Note> {
        let mut notes = Vec::new();
        if let Some(witness) = &self.witness {
            notes.push(Note {
                heading: witness.heading(),
                text: witness.excerpt(),
                is_value: true,
            });
        }
        if self.affected_count > 1 {
            let text = counted(self.affected_count - 1, "other operation");
            notes.push(Note { heading: "also reaches", text, is_value: false });
        }
        if let Some(reason) = &self.waived {
            notes.push(Note { heading: "waived", text: reason.clone(), is_value: false });
        }
        notes
    }
}

/// One line: the verdict, the operation, the kind and the detail.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let method = inline(&self.method);
        let path = inline(&self.path);
        let (verdict, remark) = match self.verdict() {
            Verdict::Additive => (Verdict::Breaking, " (additive)"),
            verdict => (verdict, ""),
        };
        let detail = inline(&self.detail);
        write!(f, "{} {method} {path} [{}] {detail}{remark}", verdict.as_str(), self.kind)
    }
}

impl Witness {
    fn heading(&self) -> &'static str {
        match self.valid_in {
            Side::Old => "valid before, not now",
            Side::New => "valid now, not before",
        }
    }

    /// The value on one line. JSON and HTML show it whole, however long.
    fn excerpt(&self) -> String {
        const SHOWN: usize = 240;
        let text = self.value.to_string();
        match text.char_indices().nth(SHOWN) {
            Some((end, _)) => format!("{}… ({} bytes in all)", &text[..end], text.len()),
            None => text,
        }
    }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Escapes control characters, so that a document's text cannot start a new line or send an escape
/// sequence to a terminal.
fn inline(text: &str) -> impl fmt::Display {
    escaped(text, |_| None)
}

/// Like [`inline`], and also safe in the content and attributes of XML and HTML.
fn markup(text: &str) -> impl fmt::Display {
    escaped(text, |c| match c {
        '&' => Some("&amp;"),
        '<' => Some("&lt;"),
        '>' => Some("&gt;"),
        '"' => Some("&quot;"),
        '\'' => Some("&#39;"),
        _ => None,
    })
}

fn escaped(text: &str, escape: fn(char) -> Option<&'static str>) -> impl fmt::Display {
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    fmt::from_fn(move |f| {
        let mut start = 0;
        for (at, c) in text.char_indices() {
            if escape(c).is_none() && !is_unprintable(c) {
                continue;
            }
            f.write_str(&text[start..at])?;
            match escape(c) {
                Some(escape) => f.write_str(escape)?,
                None => write!(f, "{}", c.escape_default())?,
            }
            start = at + c.len_utf8();
        }
        f.write_str(&text[start..])
    })
}
