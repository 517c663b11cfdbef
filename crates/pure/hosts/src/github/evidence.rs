//! GitHub's API takes no files, so evidence that is text goes in the body.

use qarail_fault::first_chars;
use qarail_markdown::code_block;
use qarail_tracker::Draft;

use crate::Attachment;

/// The room for all inlined evidence together.
const MAX_EVIDENCE_CHARS: usize = 24_000;

#[derive(Default)]
pub(super) struct Inlined {
    pub(super) sections: Vec<String>,
    /// What was left out.
    pub(super) warnings: Vec<String>,
}

pub(super) fn inline(draft: &Draft, evidence: &[Attachment]) -> Inlined {
    let mut inlined = Inlined::default();
    let room_for_each = MAX_EVIDENCE_CHARS / evidence.len().max(1);
    for file in evidence {
        // The whole text of a body that was cut would only be cut again.
        if draft.whole_text.as_ref().is_some_and(|uri| uri.ends_with(&file.name)) {
            continue;
        }
        match folded_section(file, room_for_each) {
            Some(section) => inlined.sections.push(section),
            None => inlined
                .warnings
                .push(format!("`{}` was left out: it is not text, or there is no room", file.name)),
        }
    }
    inlined
}

/// A section of at most `room` characters that shows `file`, if the file is text.
fn folded_section(file: &Attachment, room: usize) -> Option<String> {
    const MARKUP_CHARS: usize = 100;
    let name = &file.name;
    let whole = str::from_utf8(&file.content).ok().filter(|text| !text.contains('\0'))?;
    let shown = first_chars(whole, room.saturating_sub(name.len() + MARKUP_CHARS));
    let notice = if shown == whole { "" } else { " (cut to fit)" };
    let code = code_block("", shown);
    let section = format!("<details><summary>{name}{notice}</summary>\n\n{code}\n\n</details>");
    if section.chars().count() <= room { Some(section) } else { None }
}
