//! The text of a pull request.

use pulldown_cmark::{Event, Tag};

use crate::inert::{inert, parse, without_verdicts};

/// The line that ends qarail's own part. An agent's text can hold no comment, so it cannot fake this.
const END_OF_VERDICT: &str = "<!-- end of qarail's verdict -->";

/// A pull request's description: qarail's verdict, and then an agent's text, made inert and laid into
/// the repository's template.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Description {
    /// The text, in Markdown.
    pub body: String,
    /// The template's headings under which the agent wrote nothing.
    pub unfilled: Vec<String>,
}

impl Description {
    /// Where forges look for a template, in order and ignoring case.
    pub const TEMPLATES: &[&str] = &[
        ".github/pull_request_template.md",
        ".github/pull_request_template.txt",
        "pull_request_template.md",
        "pull_request_template.txt",
        "docs/pull_request_template.md",
        "docs/pull_request_template.txt",
    ];

    /// Opens with `verdict`, and lays `text` into `template` below it.
    ///
    /// A section of `text` replaces the template's section with the same heading. The rest goes
    /// under the template's first heading. What the template says elsewhere stays, boxes unticked.
    pub fn new(verdict: &str, text: &str, template: &str) -> Self {
        let text = without_verdicts(&inert(text.trim()));
        let template = template.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let template_sections = sections(&template);

        let mut written = sections(&text);
        let mut answers = Vec::new();
        for section in &template_sections {
            let index = written.iter().position(|written| written.has_title_of(section));
            answers.push(index.map(|index| written.remove(index)));
        }
        let mut rest = Vec::new();
        for section in written {
            rest.extend([section.heading, section.text]);
        }
        rest.retain(|block| !block.is_empty());

        // Section 0 is what stands before any heading, and is all there is if the template has none.
        let index_for_rest = if template_sections.len() > 1 { 1 } else { 0 };
        let mut blocks = vec![verdict, END_OF_VERDICT, "---"];
        let mut unfilled = Vec::new();
        for (index, (section, answer)) in template_sections.iter().zip(answers).enumerate() {
            let takes_rest = index == index_for_rest && !rest.is_empty();
            blocks.push(section.heading);
            if let Some(answer) = &answer {
                blocks.push(answer.text);
            }
            if takes_rest {
                blocks.append(&mut rest);
            }
            if answer.is_none() {
                blocks.push(section.text);
                if !takes_rest && !section.heading.is_empty() {
                    unfilled.push(section.title().to_owned());
                }
            }
        }
        blocks.retain(|block| !block.is_empty());
        Self { body: blocks.join("\n\n"), unfilled }
    }

    /// What `body` says below the verdict, without the spacing, which a forge may change.
    pub fn substance(body: &str) -> String {
        let below = body.split_once(END_OF_VERDICT).map_or(body, |(_, below)| below);
        below.replace(char::is_whitespace, "")
    }

    /// `body`, which a pull request has now, with `verdict` in place of the one that it opens with.
    /// Whatever people have written below that stays.
    pub fn with_verdict(body: &str, verdict: &str) -> String {
        let body = body.replace("\r\n", "\n");
        match body.split_once(&format!("\n{END_OF_VERDICT}\n")) {
            Some((_, rest)) => format!("{verdict}\n\n{END_OF_VERDICT}\n{rest}"),
            None => format!("{verdict}\n\n{END_OF_VERDICT}\n\n---\n\n{body}"),
        }
    }
}

struct Section<'t> {
    heading: &'t str,
    text: &'t str,
}

impl<'t> Section<'t> {
    fn new(heading: &'t str, text: &'t str) -> Self {
        Self { heading: heading.trim(), text: text.trim_start_matches('\n').trim_end() }
    }

    fn title(&self) -> &str {
        self.heading.lines().next().unwrap_or_default().trim_matches(['#', ' '])
    }

    /// Whether both have a title, and the same one but for case and punctuation.
    fn has_title_of(&self, other: &Self) -> bool {
        let letters =
            |title: &str| title.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let own = letters(self.title());
        !own.is_empty() && own == letters(other.title())
    }
}

/// The text before the first heading, then each heading with its text. A heading inside a list or a
/// quotation does not start a section.
fn sections(markdown: &str) -> Vec<Section<'_>> {
    let mut sections = Vec::new();
    let mut heading = "";
    let mut text_start = 0;
    let mut depth = 0;
    for (event, range) in parse(markdown) {
        match event {
            Event::Start(tag) => {
                if depth == 0 && matches!(tag, Tag::Heading { .. }) {
                    sections.push(Section::new(heading, &markdown[text_start..range.start]));
                    text_start = range.end;
                    heading = &markdown[range];
                }
                depth += 1;
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    sections.push(Section::new(heading, &markdown[text_start..]));
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = "\u{feff}## Summary\r\n<!-- why -->\r\n\r\n## Testing\r\nHow?\r\n## Checklist\r\n- [ ] Docs\r\n";

    /// What stands below the verdict.
    fn below(description: &Description) -> &str {
        description.body.split_once("\n---\n\n").unwrap().1
    }

    #[test]
    fn plain_text_goes_under_the_first_heading() {
        let description = Description::new("Verdict", "Rounds once.", TEMPLATE);
        assert!(description.body.starts_with("Verdict\n\n"));
        assert_eq!(
            below(&description),
            "## Summary\n\nRounds once.\n\n<!-- why -->\n\n## Testing\n\nHow?\n\n## Checklist\n\n\
             - [ ] Docs"
        );
        assert_eq!(description.unfilled, ["Testing", "Checklist"]);
    }

    #[test]
    fn sections_replace_their_namesakes_in_the_templates_order() {
        let text = "# testing:\n```\n## Summary\n```\n## Risk\nLow\n## Summary\nRounds once.";
        let description = Description::new("Verdict", text, TEMPLATE);
        assert_eq!(
            below(&description),
            "## Summary\n\nRounds once.\n\n## Risk\n\nLow\n\n## Testing\n\n```\n## Summary\n```\n\n\
             ## Checklist\n\n- [ ] Docs"
        );
        assert_eq!(description.unfilled, ["Checklist"]);
    }

    #[test]
    fn a_template_without_headings_follows_the_text() {
        assert_eq!(below(&Description::new("Verdict", "A", "- [ ] B")), "A\n\n- [ ] B");
        assert_eq!(below(&Description::new("Verdict", "A", "")), "A");
    }

    #[test]
    fn a_new_verdict_replaces_only_the_old_one() {
        let text = format!("```\n{END_OF_VERDICT}\n```");
        let edited = Description::new("Old", &text, "").body.replace('\n', "\r\n") + "\r\nBy Ada";
        let expected = Description::new("New", &text, "").body + "\nBy Ada";
        assert_eq!(Description::with_verdict(&edited, "New"), expected);
        assert_eq!(Description::with_verdict("A", "New"), Description::new("New", "A", "").body);
    }
}
