//! The patterns of policy fields. They are fnmatch's, which glob crates do not offer: `*` and `?`
//! also match `/`, `[a-c]` and `[!a-c]` are sets, and there are no braces, escapes or errors.

/// Whether `pattern` has a special character.
pub(super) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '['])
}

/// Whether `pattern` matches all of `text`. A pattern also matches its own spelling, since web
/// frameworks put brackets in file names.
pub(super) fn matches(pattern: &str, text: &str) -> bool {
    if pattern == text {
        return true;
    }
    let mut pattern = pattern;
    let mut text = text.chars();
    // After a mismatch, the latest star takes one more character and matching resumes from there.
    // Earlier stars never need to, so the cost is at most the product of the two lengths.
    let mut star = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            pattern = rest;
            star = Some((rest, text.clone()));
            continue;
        }
        let Some(c) = text.next() else { return pattern.is_empty() };
        if let Some(rest) = step(pattern, c) {
            pattern = rest;
            continue;
        }
        let Some((after_star, resume)) = &mut star else { return false };
        resume.next();
        pattern = *after_star;
        text = resume.clone();
    }
}

/// Whether the segments of `pattern` match a run of whole segments of `path`, at any depth.
pub(super) fn matches_segments(pattern: &str, path: &str) -> bool {
    let starts = std::iter::once(0).chain(path.match_indices('/').map(|(at, _)| at + 1));
    for start in starts {
        let mut segments = path[start..].split('/');
        if pattern.split('/').all(|part| segments.next().is_some_and(|name| matches(part, name))) {
            return true;
        }
    }
    false
}

/// Whether `pattern` matches `path` or a folder above it.
pub(super) fn covers(pattern: &str, path: &str) -> bool {
    pattern.is_empty()
        || matches(pattern, path)
        || matches(&format!("{pattern}/*"), path)
        || path.strip_prefix(pattern).is_some_and(|rest| rest.starts_with('/'))
}

/// What is left of `pattern` once its first element has matched `c`.
fn step(pattern: &str, c: char) -> Option<&str> {
    let mut chars = pattern.chars();
    let first = chars.next()?;
    let (matched, rest) = match first {
        '?' => (true, chars.as_str()),
        // A bracket that is never closed stands for itself.
        '[' => in_set(chars.as_str(), c).unwrap_or((c == '[', chars.as_str())),
        literal => (literal == c, chars.as_str()),
    };
    if matched { Some(rest) } else { None }
}

/// Whether `c` is in the set that opens `pattern`, and what follows the set. `None` if unclosed.
fn in_set(pattern: &str, c: char) -> Option<(bool, &str)> {
    let negated = pattern.starts_with('!');
    let pattern = pattern.strip_prefix('!').unwrap_or(pattern);
    // A `]` in first place is a member of the set, and does not close it.
    let (end, _) = pattern.char_indices().skip(1).find(|&(_, member)| member == ']')?;
    let mut members = pattern[..end].chars();
    let mut found = false;
    while let Some(low) = members.next() {
        let mut ahead = members.clone();
        let mut high = low;
        if let (Some('-'), Some(end_of_range)) = (ahead.next(), ahead.next()) {
            high = end_of_range;
            members = ahead;
        }
        found |= (low..=high).contains(&c);
    }
    Some((found != negated, &pattern[end + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_fnmatch() {
        for (pattern, text, expected) in [
            ("fix/*", "fix/a/b", true),
            ("fix/*", "fix", false),
            ("*.tf", "a/.tf", true),
            ("a/**/b", "a/b", false),
            ("?", "é", true),
            ("*a*b", "aab_ab", true),
            ("[a-c]x", "bx", true),
            ("[!a-c]x", "bx", false),
            ("[_-]", "-", true),
            ("[]]", "]", true),
            ("[a*", "[ab", true),
            ("{a,b}", "a", false),
            ("app/[id].tsx", "app/[id].tsx", true),
        ] {
            assert_eq!(matches(pattern, text), expected, "{pattern} on {text}");
        }
    }
}
