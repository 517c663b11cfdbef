use pulldown_cmark::{Event, Tag};

use crate::inert::{inert, parse};

/// A pull request's description: an agent's text, made inert and laid into the repository's template.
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

    /// Lays `text` into `template`, and ends it with `footer`.
    ///
    /// A section of `text` replaces the template's section with the same heading. The rest goes
    /// under the template's first heading. What the template says elsewhere stays, boxes unticked.
    pub fn new(text: &str, template: &str, footer: &str) -> Self {
        let text = inert(text.trim());
        let template = template.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let (mut written, wanted) = (sections(&text), sections(&template));
        let answers: Vec<_> = (wanted.iter())
            .map(|wanted| Some(written.remove(written.iter().position(|at| at.answers(wanted))?)))
            .collect();
        let mut rest: Vec<_> = written.iter().flat_map(|at| [at.heading, at.text]).collect();
        rest.retain(|block| !block.is_empty());

        let (mut blocks, mut unfilled) = (Vec::new(), Vec::new());
        let first = usize::from(wanted.len() > 1);
        for (index, (section, answer)) in wanted.iter().zip(answers).enumerate() {
            blocks.push(section.heading);
            blocks.extend(answer.as_ref().map(|answer| answer.text));
            if index == first && !rest.is_empty() {
                blocks.append(&mut rest);
            } else if answer.is_none() && !section.heading.is_empty() {
                unfilled.push(section.title().to_owned());
            }
            blocks.extend(answer.is_none().then_some(section.text));
        }
        blocks.extend(["---", footer]);
        blocks.retain(|block| !block.is_empty());
        Self { body: blocks.join("\n\n"), unfilled }
    }
}

struct Section<'t> {
    heading: &'t str,
    text: &'t str,
}

impl Section<'_> {
    fn title(&self) -> &str {
        self.heading.lines().next().unwrap_or_default().trim_matches(['#', ' '])
    }

    fn answers(&self, wanted: &Self) -> bool {
        let key = |at: &Self| at.title().to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        !key(wanted).is_empty() && key(self) == key(wanted)
    }
}

/// The text before the first heading, then each heading with its text.
fn sections(markdown: &str) -> Vec<Section<'_>> {
    let (mut sections, mut heading, mut depth) = (Vec::new(), 0..0, 0);
    let section = |heading: std::ops::Range<usize>, end| Section {
        text: markdown[heading.end..end].trim_start_matches('\n').trim_end(),
        heading: markdown[heading].trim(),
    };
    for (event, range) in parse(markdown) {
        if depth == 0 && matches!(event, Event::Start(Tag::Heading { .. })) {
            sections.push(section(std::mem::replace(&mut heading, range.clone()), range.start));
        }
        depth += i32::from(matches!(event, Event::Start(_)));
        depth -= i32::from(matches!(event, Event::End(_)));
    }
    sections.push(section(heading, markdown.len()));
    sections
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEMPLATE: &str = "\u{feff}## Summary\r\n<!-- why -->\r\n\r\n## Testing\r\nHow?\r\n## Checklist\r\n- [ ] Docs\r\n";

    #[test]
    fn plain_text_goes_under_the_first_heading() {
        let description = Description::new("Rounds once.", TEMPLATE, "Footer");
        assert_eq!(
            description.body,
            "## Summary\n\nRounds once.\n\n<!-- why -->\n\n## Testing\n\nHow?\n\n## Checklist\n\n\
             - [ ] Docs\n\n---\n\nFooter"
        );
        assert_eq!(description.unfilled, ["Testing", "Checklist"]);
    }

    #[test]
    fn sections_replace_their_namesakes_in_the_templates_order() {
        let text = "# testing:\n```\n## Summary\n```\n## Risk\nLow\n## Summary\nRounds once.";
        let description = Description::new(text, TEMPLATE, "Footer");
        assert_eq!(
            description.body,
            "## Summary\n\nRounds once.\n\n## Risk\n\nLow\n\n## Testing\n\n```\n## Summary\n```\n\n\
             ## Checklist\n\n- [ ] Docs\n\n---\n\nFooter"
        );
        assert_eq!(description.unfilled, ["Checklist"]);
    }

    #[test]
    fn a_template_without_headings_follows_the_text() {
        assert_eq!(Description::new("A", "- [ ] B", "C").body, "A\n\n- [ ] B\n\n---\n\nC");
        assert_eq!(Description::new("A", "", "C").body, "A\n\n---\n\nC");
    }
}
