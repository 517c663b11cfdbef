//! A judgement as Markdown, for a pull request or a job's summary.

use std::fmt::{Formatter, Result};

use super::MAX_LISTED;
use super::escape::code_span;
use crate::{Judgement, ListedTest};

/// With these, the longest judgement still fits in a comment on GitHub.
const MAX_SPAN: usize = 150;
const MAX_REQUESTS: usize = 1500;
const MESSAGE_LINES: usize = 3;

pub(super) fn write(f: &mut Formatter<'_>, judgement: &Judgement) -> Result {
    writeln!(f, "**{}:** {}", judgement.title(), judgement.headline())?;
    for group in judgement.grouped_reasons() {
        let reason = &group[0];
        writeln!(f, "\n**`{}`:** {}.", reason.kind, reason.detail)?;
        if reason.test.is_some() || !reason.message.is_empty() {
            writeln!(f)?;
        }
        for reason in group.iter().take(MAX_LISTED) {
            write_entry(f, reason.test.as_deref(), &reason.message)?;
        }
        write_rest(f, group.len())?;
        writeln!(f, "\nNext: {}.", reason.next)?;
    }
    if !judgement.fixed.is_empty() {
        write_list(f, &judgement.fixed_heading(), &judgement.fixed)?;
    }
    for (heading, listed) in judgement.other_lists() {
        write_list(f, heading, listed)?;
    }
    writeln!(f, "\n{}", judgement.counts())?;
    // These hold the names of the project's folders and files.
    for note in &judgement.provenance.notes {
        writeln!(f, "\nNote: {}", code_span(&note.replace('`', "'")))?;
    }
    writeln!(f, "\n{}", code_span(&judgement.provenance_line()))
}

fn write_list(f: &mut Formatter<'_>, heading: &str, listed: &[ListedTest]) -> Result {
    writeln!(f, "\n{heading}:\n")?;
    for entry in listed.iter().take(MAX_LISTED) {
        write_entry(f, Some(&entry.test), &entry.message)?;
        write_requests(f, &entry.requests)?;
    }
    write_rest(f, listed.len())
}

fn write_entry(f: &mut Formatter<'_>, test: Option<&str>, message: &str) -> Result {
    let lines = test.into_iter().chain(message.lines().take(MESSAGE_LINES));
    for (index, line) in lines.enumerate() {
        let bullet = if index == 0 { "-" } else { "  -" };
        let cut = if line.len() > MAX_SPAN { "…" } else { "" };
        let span = code_span(line[..line.floor_char_boundary(MAX_SPAN)].trim());
        writeln!(f, "{bullet} {span}{cut}")?;
    }
    Ok(())
}

fn write_requests(f: &mut Formatter<'_>, requests: &[String]) -> Result {
    let mut room = MAX_REQUESTS;
    for request in requests {
        if request.len() > room {
            return writeln!(f, "  - The rest of its requests are too long to show.");
        }
        room -= request.len();
        writeln!(f, "  - {}", code_span(request))?;
    }
    Ok(())
}

fn write_rest(f: &mut Formatter<'_>, count: usize) -> Result {
    if count > MAX_LISTED {
        writeln!(f, "- and {} more", count - MAX_LISTED)?;
    }
    Ok(())
}
