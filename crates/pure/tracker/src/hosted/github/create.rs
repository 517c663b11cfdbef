//! New issues. GitHub's API takes no files, so evidence that is text goes in the body.

use qarail_forge::{inert, inert_title};
use qarail_markdown::code_block;
use serde_json::{Value, json};

use super::{GitHub, label};
use crate::hosted::reply::{items, text};
use crate::hosted::{Attachment, Created, Creation, footer};
use crate::text::head;
use crate::{Filing, ProjectKey, tags};

/// The characters for all inlined evidence together.
const MAX_EVIDENCE: usize = 24_000;
/// Opens the comment that repeats the tags: as labels they are cut short, or dropped altogether.
const TAGS: &str = "\n\n<!-- qarail: ";

impl GitHub {
    pub(in crate::hosted) fn prepare(&self, filing: &Filing, evidence: &[Attachment]) -> Creation {
        let (draft, tags) = (&filing.draft, tags::of(filing));
        let (mut parts, mut warnings) = (vec![inert(&draft.body)], Vec::new());
        let share = MAX_EVIDENCE / evidence.len().max(1);
        // The whole text would only be cut again.
        let is_whole_text = |file: &Attachment| {
            draft.whole_text.as_ref().is_some_and(|uri| uri.ends_with(&file.name))
        };
        for file in evidence.iter().filter(|file| !is_whole_text(file)) {
            match inlined(file, share) {
                Some(section) => parts.push(section),
                None => warnings.push(format!(
                    "`{}` was left out: it is not text, or there is no room",
                    file.name
                )),
            }
        }
        parts.push(inert(&footer(filing, &draft.body, |text| self.fits(text))));
        let body = format!("{}{TAGS}{} -->", parts.join("\n\n"), tags.join(" "));

        let labels: Vec<_> = draft.labels.iter().chain(&tags).map(|it| label(it)).collect();
        let title = inert_title(&draft.title);
        let issue = json!({"title": head(&title, 256), "body": body, "labels": labels});
        let project = draft.project.clone();
        Creation { request: self.repository(&project, &["issues"]).post(issue), project, warnings }
    }

    pub(in crate::hosted) fn created(
        &self,
        project: &ProjectKey,
        reply: &Value,
    ) -> Option<Created> {
        let dropped = "GitHub dropped the labels, as it does for a token without push access; \
                       servers with another store will not see this ticket as a duplicate";
        Some(Created {
            key: project.ticket(reply["number"].as_u64()?),
            url: text(&reply["html_url"]).to_owned(),
            warnings: items(&reply["labels"])
                .is_empty()
                .then(|| dropped.to_owned())
                .into_iter()
                .collect(),
        })
    }
}

/// A folded section of at most `room` characters that shows `file`.
fn inlined(file: &Attachment, room: usize) -> Option<String> {
    let whole = str::from_utf8(&file.content).ok().filter(|text| !text.contains('\0'))?;
    let shown = head(whole, room.saturating_sub(file.name.len() + 100));
    let notice = if shown == whole { "" } else { " (cut to fit)" };
    let (name, code) = (&file.name, code_block("", shown));
    let section = format!("<details><summary>{name}{notice}</summary>\n\n{code}\n\n</details>");
    (section.chars().count() <= room).then_some(section)
}

/// An issue's `body` without its closing comment, and the tags in that.
pub(super) fn split_tags(body: &str) -> (&str, Vec<String>) {
    let found = body.rsplit_once(TAGS.trim_start()).and_then(|(text, comment)| {
        let tags = comment.trim_end().strip_suffix("-->")?.split_whitespace();
        Some((text.trim_end(), tags.map(str::to_owned).collect()))
    });
    found.unwrap_or((body, Vec::new()))
}
