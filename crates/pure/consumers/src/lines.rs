//! Lines of source text, as ranges of bytes.

use std::borrow::Cow;
use std::ops::Range;

/// A line of more bytes than this is taken to be generated or minified, and is skipped.
pub(crate) const MAX_LINE: usize = 2_000;
/// How many lines before and after a URL may belong to its statement, or to its call.
const REACH: usize = 6;

/// `source` with every line ended by a line feed alone.
pub(crate) fn with_line_feeds(source: &str) -> Cow<'_, str> {
    if source.contains('\r') {
        source.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        source.into()
    }
}

/// The line that holds the byte `at`, without its line feed.
pub(crate) fn line_at(source: &str, at: usize) -> Range<usize> {
    let start = source[..at].rfind('\n').map_or(0, |end| end + 1);
    start..source[at..].find('\n').map_or(source.len(), |end| at + end)
}

/// Extends `lines` by up to [`REACH`] lines in each direction, for as long as `joined` holds for
/// the text on the two sides of a line break.
pub(crate) fn widened(
    source: &str,
    mut lines: Range<usize>,
    joined: fn(&str, &str) -> bool,
) -> Range<usize> {
    for _ in 0..REACH {
        let text = &source[lines.clone()];
        let mut wider = lines.clone();
        if lines.start > 0 {
            let previous = line_at(source, lines.start - 1);
            if previous.len() <= MAX_LINE && joined(&source[previous.clone()], text) {
                wider.start = previous.start;
            }
        }
        if lines.end < source.len() {
            let next = line_at(source, lines.end + 1);
            if next.len() <= MAX_LINE && joined(text, &source[next.clone()]) {
                wider.end = next.end;
            }
        }
        if wider == lines {
            break;
        }
        lines = wider;
    }
    lines
}

/// Such a line may mention a URL or a client function, but calls nothing.
pub(crate) fn is_comment_or_import(line: &str) -> bool {
    const STARTS: [&str; 9] = ["//", "/*", "* ", "# ", "-- ", "<!--", "import ", "from ", "} from"];
    STARTS.iter().any(|start| line.trim_start().starts_with(start))
}

/// `line` without its indentation, and cut only if it seems generated.
pub(crate) fn excerpt(line: &str) -> String {
    line.trim().chars().take(MAX_LINE).collect()
}
