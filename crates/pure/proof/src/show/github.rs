//! Workflow commands, which GitHub Actions shows as annotations of a job.

use std::fmt::{Formatter, Result};

use super::MAX_LISTED;
use super::escape::workflow_message;
use crate::{Judgement, Verdict};

pub(super) fn write(f: &mut Formatter<'_>, judgement: &Judgement) -> Result {
    let mut summary = format!("{}: {}", judgement.title(), judgement.headline());
    for fixed in judgement.fixed.iter().take(MAX_LISTED) {
        let first_line = fixed.message.lines().next().unwrap_or_default();
        summary += &format!("\n{}: {first_line}", fixed.test);
    }
    summary += &format!("\n{}\n{}", judgement.counts(), judgement.provenance_line());
    for note in &judgement.provenance.notes {
        summary += &format!("\n{note}");
    }
    let level = if judgement.passes() { "notice" } else { "error" };
    writeln!(f, "::{level} title=qarail prove::{}", workflow_message(&summary))?;

    for reason in judgement.grouped_reasons().flat_map(|group| group.iter().take(MAX_LISTED)) {
        let level = if reason.kind.verdict() == Verdict::Review { "warning" } else { "error" };
        let mut text = match &reason.test {
            Some(test) => format!("{test}: {}", reason.detail),
            None => reason.detail.clone(),
        };
        if !reason.message.is_empty() {
            text += &format!("\n{}", reason.message);
        }
        text += &format!("\nNext: {}", reason.next);
        writeln!(f, "::{level} title={}::{}", reason.kind, workflow_message(&text))?;
    }
    Ok(())
}
