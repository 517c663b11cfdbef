//! New issues. GitHub's API takes no files, so evidence that is text goes in the body.

use qarail_fault::first_chars;
use qarail_forge::{inert, inert_title};
use qarail_markdown::code_block;
use serde_json::{Value, json};

use super::{GitHub, github_label};
use crate::hosted::footer::footer;
use crate::hosted::reply::{items, text};
use crate::hosted::{Attachment, Created, Creation};
use crate::{Filing, ProjectKey, tags};

const MAX_TITLE_CHARS: usize = 256;
/// The room for all inlined evidence together.
const MAX_EVIDENCE_CHARS: usize = 24_000;
/// Opens the hidden comment that repeats the tags, since GitHub shortens labels and may drop them.
const TAGS_OPENING: &str = "<!-- qarail: ";

const LABELS_DROPPED: &str = "GitHub dropped the labels, as it does for a token without push access; \
    servers with another store will not see this ticket as a duplicate";

impl GitHub {
    pub(in crate::hosted) fn prepare(&self, filing: &Filing, evidence: &[Attachment]) -> Creation {
        let draft = &filing.draft;
        let tags = tags::for_filing(filing);

        let mut sections = vec![inert(&draft.body)];
        let mut warnings = Vec::new();
        let room_for_each = MAX_EVIDENCE_CHARS / evidence.len().max(1);
        for file in evidence {
            // The whole text of a body that was cut would only be cut again.
            if draft.whole_text.as_ref().is_some_and(|uri| uri.ends_with(&file.name)) {
                continue;
            }
            match folded_section(file, room_for_each) {
                Some(section) => sections.push(section),
                None => warnings.push(format!(
                    "`{}` was left out: it is not text, or there is no room",
                    file.name
                )),
            }
        }
        sections.push(inert(&footer(filing, |text| self.fits(text))));
        sections.push(format!("{TAGS_OPENING}{} -->", tags.join(" ")));

        let title = inert_title(&draft.title);
        let labels: Vec<_> =
            draft.labels.iter().chain(&tags).map(|name| github_label(name)).collect();
        let issue = json!({
            "title": first_chars(&title, MAX_TITLE_CHARS),
            "body": sections.join("\n\n"),
            "labels": labels,
        });
        let request = self.in_repository(&draft.project, &["issues"]).post(issue);
        Creation { request, project: draft.project.clone(), warnings }
    }

    pub(in crate::hosted) fn created(
        &self,
        project: &ProjectKey,
        reply: &Value,
    ) -> Option<Created> {
        let key = project.ticket(reply["number"].as_u64()?);
        let mut warnings = Vec::new();
        if items(&reply["labels"]).is_empty() {
            warnings.push(LABELS_DROPPED.to_owned());
        }
        Some(Created { key, url: text(&reply["html_url"]).to_owned(), warnings })
    }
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

/// Splits an issue's `body` into its text and the tags in the hidden comment at its end.
pub(super) fn split_tags(body: &str) -> (&str, Vec<String>) {
    if let Some((text, comment)) = body.rsplit_once(TAGS_OPENING)
        && let Some(tags) = comment.trim_end().strip_suffix("-->")
    {
        return (text.trim_end(), tags.split_whitespace().map(str::to_owned).collect());
    }
    (body, Vec::new())
}
