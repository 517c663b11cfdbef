//! A judgement for a terminal: the verdict, then the evidence, then how it was got.

use std::fmt::{Formatter, Result};

use anstyle::{AnsiColor, Style};

use super::{MAX_LISTED, printable, quoted};
use crate::{Judgement, ListedTest, Verdict};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const MESSAGE_LINES: usize = 6;

pub(super) fn write(f: &mut Formatter<'_>, judgement: &Judgement) -> Result {
    let style = style_of(judgement.verdict);
    writeln!(f, "{style}{}:{style:#} {}", judgement.title(), judgement.headline())?;

    for group in judgement.grouped_reasons() {
        let reason = &group[0];
        let style = style_of(reason.kind.verdict());
        writeln!(f, "\n{style}{}:{style:#} {}", reason.kind, reason.detail)?;
        let entries = group
            .iter()
            .map(|reason| Entry { test: reason.test.as_deref(), message: &reason.message });
        write_entries(f, entries.collect(), MESSAGE_LINES)?;
        writeln!(f, "  {BOLD}next:{BOLD:#} {}", reason.next)?;
    }
    if !judgement.fixed.is_empty() {
        write_list(f, &judgement.fixed_heading(), &judgement.fixed, MESSAGE_LINES)?;
    }
    for (heading, listed) in judgement.other_lists() {
        write_list(f, heading, listed, 1)?;
    }

    writeln!(f, "\n{}", judgement.counts())?;
    for note in &judgement.provenance.notes {
        writeln!(f, "{BOLD}Note:{BOLD:#} {}", printable(note))?;
    }
    writeln!(f, "{DIM}{}{DIM:#}", printable(&judgement.provenance_line()))
}

fn style_of(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Proven => AnsiColor::Green,
        Verdict::Review => AnsiColor::Yellow,
        Verdict::NotProven => AnsiColor::Red,
    };
    colour.on_default().bold()
}

fn write_list(f: &mut Formatter<'_>, heading: &str, listed: &[ListedTest], lines: usize) -> Result {
    writeln!(f, "\n{BOLD}{heading}:{BOLD:#}")?;
    let entries =
        listed.iter().map(|entry| Entry { test: Some(&entry.test), message: &entry.message });
    write_entries(f, entries.collect(), lines)
}

struct Entry<'a> {
    test: Option<&'a str>,
    message: &'a str,
}

/// Writes up to `lines` of each message, and only once for tests in a row that share it.
fn write_entries(f: &mut Formatter<'_>, entries: Vec<Entry<'_>>, lines: usize) -> Result {
    let shown = &entries[..entries.len().min(MAX_LISTED)];
    for alike in shown.chunk_by(|one, other| one.message == other.message) {
        for test in alike.iter().filter_map(|entry| entry.test) {
            writeln!(f, "  - {}", printable(test))?;
        }
        for line in quoted(alike[0].message, "    ", lines).lines().skip(1) {
            writeln!(f, "{DIM}{line}{DIM:#}")?;
        }
    }
    if entries.len() > MAX_LISTED {
        writeln!(f, "  and {} more, which `--format json` lists", entries.len() - MAX_LISTED)?;
    }
    Ok(())
}
