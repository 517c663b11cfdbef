//! For a terminal: the verdict, then the evidence, then how it was got.

use std::fmt::{Formatter, Result};

use anstyle::{AnsiColor, Style};

use super::{MAX_LISTED, printable, quoted};
use crate::{Judgement, Mention, Verdict};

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
        for reason in group.iter().take(MAX_LISTED) {
            write_entry(f, reason.test.as_deref(), &reason.message, MESSAGE_LINES)?;
        }
        write_rest(f, group.len())?;
        writeln!(f, "  {BOLD}next:{BOLD:#} {}", reason.next)?;
    }
    if !judgement.fixed.is_empty() {
        write_list(f, &judgement.fixed_heading(), &judgement.fixed, MESSAGE_LINES)?;
    }
    for (heading, mentions) in judgement.asides() {
        write_list(f, heading, mentions, 1)?;
    }

    writeln!(f, "\n{}", judgement.counts())?;
    for note in &judgement.setting.notes {
        writeln!(f, "{BOLD}Note:{BOLD:#} {}", printable(note))?;
    }
    writeln!(f, "{DIM}{}{DIM:#}", printable(&judgement.provenance()))
}

fn style_of(verdict: Verdict) -> Style {
    let colour = match verdict {
        Verdict::Proven => AnsiColor::Green,
        Verdict::Review => AnsiColor::Yellow,
        Verdict::NotProven => AnsiColor::Red,
    };
    colour.on_default().bold()
}

fn write_list(f: &mut Formatter<'_>, heading: &str, mentions: &[Mention], lines: usize) -> Result {
    writeln!(f, "\n{BOLD}{heading}:{BOLD:#}")?;
    for mention in mentions.iter().take(MAX_LISTED) {
        write_entry(f, Some(&mention.test), &mention.message, lines)?;
    }
    write_rest(f, mentions.len())
}

fn write_entry(f: &mut Formatter<'_>, test: Option<&str>, message: &str, lines: usize) -> Result {
    if let Some(test) = test {
        writeln!(f, "  - {}", printable(test))?;
    }
    for line in quoted(message, "    ", lines).lines().skip(1) {
        writeln!(f, "{DIM}{line}{DIM:#}")?;
    }
    Ok(())
}

fn write_rest(f: &mut Formatter<'_>, count: usize) -> Result {
    if count > MAX_LISTED {
        writeln!(f, "  and {} more, which `--format json` lists", count - MAX_LISTED)?;
    }
    Ok(())
}
