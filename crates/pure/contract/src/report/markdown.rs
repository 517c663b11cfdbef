//! For a comment on a pull request.

use std::fmt::{Formatter, Result, Write};

use qarail_markdown::{code_span, escape};

use super::{Change, Note, Report, Verdict, counted, inline};

/// GitHub refuses a comment of more than 65,536 characters.
const BUDGET: usize = 60_000;

pub(super) fn write(f: &mut Formatter<'_>, report: &Report) -> Result {
    let mut page = format!(
        "## API changes\n\n**{}**, from {} to {}.\n",
        report.summary(),
        code(&report.spec_a),
        code(&report.spec_b)
    );
    for warning in report.warnings.iter().take(20) {
        write!(page, "\n> Warning: {}\n", prose(warning))?;
    }
    let mut left_out = 0;
    for changes in report.changes.chunk_by(|a, b| a.verdict() == b.verdict()) {
        let verdict = changes[0].verdict();
        let open = if verdict == Verdict::Compatible { "" } else { " open" };
        write!(
            page,
            "\n<details{open}><summary>{} {}</summary>\n\n",
            changes.len(),
            verdict.as_str()
        )?;
        for change in changes {
            // Once one change is left out, so are all that follow, even if they would fit.
            if left_out > 0 {
                left_out += 1;
                continue;
            }
            let item = item(change);
            if page.len() + item.len() > BUDGET {
                left_out += 1;
            } else {
                page += &item;
            }
        }
        page += "\n</details>\n";
    }
    if left_out > 0 {
        let more = counted(left_out, "more change");
        write!(page, "\n{more} did not fit in a comment; the other formats list them all.\n")?;
    }
    f.write_str(&page)
}

fn item(change: &Change) -> String {
    let operation = code(&format!("{} {}", change.method, change.path));
    let mut item = format!(
        "- {operation}: {} <sub>{} {}</sub>\n",
        prose(&change.detail),
        code(change.kind.as_str()),
        code(&change.id)
    );
    for Note { heading, text, is_value } in change.notes() {
        let note = if is_value { code(&text) } else { prose(&text) };
        item += &format!("  - {heading}: {note}\n");
    }
    item
}

/// A sentence whose quoted parts become code. A backtick in a document's own text can move those
/// parts about, but cannot get anything past the escaping.
fn prose(text: &str) -> String {
    let mut sentence = String::new();
    for (index, part) in text.split('`').enumerate() {
        let is_quoted = index % 2 == 1;
        if is_quoted {
            sentence += &code(part);
        } else if part.is_empty() {
            // Two code spans that touched would run their fences together.
            sentence.push(' ');
        } else {
            sentence += &escape(&inline(part).to_string());
        }
    }
    sentence.trim().into()
}

fn code(text: &str) -> String {
    code_span(&inline(text).to_string())
}
