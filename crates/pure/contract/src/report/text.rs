//! For a terminal: changes by verdict, then by operation. The counts come last, so that they are
//! still on screen after a long report.

use std::fmt::{Formatter, Result};

use anstyle::{AnsiColor, Style};

use super::{ADDITIVE, Note, Report, Verdict, inline};

pub(super) fn write(f: &mut Formatter<'_>, report: &Report, is_coloured: bool) -> Result {
    let paint = |style: Style| if is_coloured { style } else { Style::new() };
    let bold = paint(Style::new().bold());
    let dim = paint(Style::new().dimmed());
    let tint = |verdict| {
        paint(match verdict {
            Verdict::Breaking => AnsiColor::Red.on_default().bold(),
            Verdict::Additive => AnsiColor::Magenta.on_default(),
            Verdict::Waived => AnsiColor::Yellow.on_default(),
            Verdict::Compatible => AnsiColor::Green.on_default(),
        })
    };
    let groups = report
        .changes
        .chunk_by(|a, b| (a.verdict(), &a.method, &a.path) == (b.verdict(), &b.method, &b.path));
    for changes in groups {
        writeln!(f, "{bold}{} {}{bold:#}", inline(&changes[0].method), inline(&changes[0].path))?;
        for change in changes {
            let verdict = change.verdict().as_str();
            let tint = tint(change.verdict());
            writeln!(f, "  {tint}{verdict:10}{tint:#}  {}", inline(&change.detail))?;
            for Note { heading, text: note, .. } in change.notes() {
                writeln!(f, "{:14}{dim}{heading}:{dim:#} {}", "", inline(&note))?;
            }
            let line = change.line();
            writeln!(f, "{:14}{dim}{}  {}  {}{dim:#}", "", change.kind, change.id, inline(&line))?;
        }
        writeln!(f)?;
    }
    if report.additive_count > 0 {
        writeln!(f, "{ADDITIVE}")?;
    }
    for warning in &report.warnings {
        let tint = tint(Verdict::Waived);
        writeln!(f, "{tint}warning{tint:#}: {}", inline(warning))?;
    }
    let tint =
        tint(if report.breaking_count > 0 { Verdict::Breaking } else { Verdict::Compatible });
    writeln!(
        f,
        "{tint}{}{tint:#} ({} -> {})",
        report.summary(),
        inline(&report.spec_a),
        inline(&report.spec_b)
    )
}
