//! Workflow commands, which GitHub Actions shows on the lines of a pull request.

use std::fmt::{Display, Formatter, Result};

use super::{Note, Report, Verdict, escaped};

pub(super) fn write(f: &mut Formatter<'_>, report: &Report) -> Result {
    for change in &report.changes {
        let level = match change.verdict() {
            Verdict::Breaking | Verdict::Additive => "error",
            Verdict::Waived => "warning",
            Verdict::Compatible => "notice",
        };
        write!(f, "::{level} ")?;
        // A line of the old document would point at something else in the checkout.
        if let Some(at) = change.location.new.as_ref().filter(|at| !at.file.contains("://")) {
            write!(f, "file={},line={},", property(&at.file), at.line)?;
        }
        let mut text = format!("{} {}: {}", change.method, change.path, change.detail);
        if change.verdict() == Verdict::Additive {
            text += " (additive)";
        }
        for Note { heading, text: note, .. } in change.notes() {
            text += &format!("\n{heading}: {note}");
        }
        writeln!(f, "title={} ({})::{}", change.kind, change.id, message(&text))?;
    }
    for warning in &report.warnings {
        writeln!(f, "::warning::{}", message(warning))?;
    }
    writeln!(f, "{}", report.summary())
}

/// People copy annotations into comments, so a message is inert.
fn message(text: &str) -> String {
    escaped(&qarail_markdown::inert(text), in_message).to_string()
}

fn property(text: &str) -> impl Display {
    escaped(text, |c| match c {
        ':' => Some("%3A"),
        ',' => Some("%2C"),
        _ => in_message(c),
    })
}

fn in_message(c: char) -> Option<&'static str> {
    match c {
        '%' => Some("%25"),
        '\r' => Some("%0D"),
        '\n' => Some("%0A"),
        _ => None,
    }
}
