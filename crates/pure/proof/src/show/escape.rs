//! Keeps other people's text from acting as anything but text.

use qarail_fault::is_unprintable;

/// `text` on one line, with nothing that steers a terminal or a CI system's log.
pub fn printable(text: &str) -> String {
    let mut printable = String::new();
    for c in text.chars() {
        if c == '\t' {
            printable.push_str("    ");
        } else if is_unprintable(c) {
            printable.extend(c.escape_default());
        } else {
            printable.push(c);
        }
    }
    // GitHub Actions and Azure Pipelines obey these anywhere in a line.
    printable.replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

/// Up to `max_lines` of `text` for a terminal, each on a new line behind `indentation` and a bar.
/// The bar keeps a line from being read as a workflow command, or as qarail's own.
pub fn quoted(text: &str, indentation: &str, max_lines: usize) -> String {
    const MAX_LINE: usize = 300;
    let mut quoted = String::new();
    for (index, line) in text.lines().enumerate() {
        if index == max_lines {
            return format!("{quoted}\n{indentation}| …");
        }
        let cut = if line.len() > MAX_LINE { "…" } else { "" };
        let line = printable(&line[..line.floor_char_boundary(MAX_LINE)]);
        quoted += format!("\n{indentation}| {line}{cut}").trim_end();
    }
    quoted
}

/// `text` as a code span of Markdown, in which nothing is a link, a mention or a tag.
pub fn code_span(text: &str) -> String {
    qarail_markdown::code_span(&printable(text))
}

/// `text` for the content or an attribute of XML.
pub fn xml(text: &str) -> String {
    let lines: Vec<String> = text.lines().map(printable).collect();
    let escaped = lines.join("\n").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    escaped.replace('"', "&quot;").replace('\n', "&#10;")
}

/// `text` as the message of a workflow command. People copy those into comments, so it is inert.
pub(super) fn workflow_message(text: &str) -> String {
    let text = qarail_markdown::inert(text);
    let lines: Vec<String> = text.lines().map(|line| printable(line).replace('%', "%25")).collect();
    lines.join("%0A")
}
