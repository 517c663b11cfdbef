//! Lines of source text, as ranges of bytes.

use std::borrow::Cow;
use std::ops::Range;

/// A longer line was written by a program, and is passed over.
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

/// `lines` with those before and after that are `joined` to them.
pub(crate) fn widened(
    source: &str,
    mut lines: Range<usize>,
    joined: fn(&str, &str) -> bool,
) -> Range<usize> {
    for _ in 0..REACH {
        let previous = lines.start.checked_sub(1).map(|end| line_at(source, end));
        let next = (lines.end < source.len()).then(|| line_at(source, lines.end + 1));
        let [previous, next] = [previous, next].map(|it| it.filter(|line| line.len() <= MAX_LINE));
        let text = &source[lines.clone()];
        let start = previous.filter(|it| joined(&source[it.clone()], text)).map(|it| it.start);
        let end = next.filter(|it| joined(text, &source[it.clone()])).map(|it| it.end);
        if start.or(end).is_none() {
            break;
        }
        lines = start.unwrap_or(lines.start)..end.unwrap_or(lines.end);
    }
    lines
}

/// Whether a line is a comment or an import, and so calls nothing.
pub(crate) fn is_inert(line: &str) -> bool {
    const STARTS: [&str; 9] = ["//", "/*", "* ", "# ", "-- ", "<!--", "import ", "from ", "} from"];
    STARTS.iter().any(|start| line.trim_start().starts_with(start))
}

pub(crate) fn excerpt(line: &str) -> String {
    line.trim().chars().take(200).collect()
}
