//! Recognising tokens and keys by their shape.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Each kind of credential, with its pattern. Only formats with a distinctive marker are listed, so
/// that false positives are rare.
const SHAPES: &[(&str, &str)] = &[
    ("GitHub token", r"gh[pousr]_[A-Za-z0-9]{30,}|github_pat_[A-Za-z0-9_]{40,}"),
    ("qarail token", r"qarail_[0-9a-f]{64}"),
    ("GitLab token", r"glpat-[A-Za-z0-9_-]{20,}"),
    ("Atlassian token", r"ATATT[A-Za-z0-9_=-]{40,}"),
    ("AWS access key", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("Google API key", r"AIza[A-Za-z0-9_-]{35}"),
    ("Slack token", r"xox[abprs]-[A-Za-z0-9-]{20,}"),
    ("Stripe key", r"[sr]k_live_[A-Za-z0-9]{20,}"),
    ("Slack webhook", r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}"),
    ("npm token", r"npm_[A-Za-z0-9]{36}"),
    ("PyPI token", r"pypi-AgE[A-Za-z0-9_-]{50,}"),
    ("SendGrid key", r"SG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}"),
    ("Azure storage key", r"AccountKey=[A-Za-z0-9+/]{86}=="),
    ("model API key", r"sk-(?:ant|proj|svcacct)-[A-Za-z0-9_-]{30,}|hf_[A-Za-z]{34}"),
    ("private key", PRIVATE_KEY),
];

/// A first line alone is no key, and may stand in any error message. So the key's text has to follow,
/// and it ends where that does. What lies between its lines may be headers, or a log's prefixes.
const PRIVATE_KEY: &str = concat!(
    r"BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----",
    // Its first line, after any headers. In Base64, DER starts with `M` and OpenSSH's format with `b3Bl`.
    r"(?:[\x00-\x7f]{0,240}?(?:\b|\\n)(?:M[A-Z][A-Za-z0-9+/]{14,}|b3Bl[A-Za-z0-9+/]+|[A-Za-z0-9+/]{60,})=*)",
    // Its other whole lines, which have 64 characters or more.
    r"(?:[\x00-\x7f]{1,100}?[A-Za-z0-9+/]{60,}=*)*",
    // Its short last line, up to the closing one or to where the text was cut.
    r"(?:[\x00-\x7f]{0,240}?-----END [A-Z ]*-----|(?:\s|\\n)+[A-Za-z0-9+/]+=*$)?",
);

#[expect(clippy::expect_used, reason = "the pattern is constant, and a test compiles it")]
static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let groups: Vec<_> = SHAPES.iter().map(|(_, pattern)| format!("({pattern})")).collect();
    // A credential must start at a word boundary, or after an escape such as JSON's `\n`.
    Regex::new(&format!(r"(?-u)(?:\b|\\[nrt])(?:{})", groups.join("|"))).expect("a valid pattern")
});

/// Text that has the shape of a credential.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Credential {
    /// What it looks like, such as "GitHub token".
    pub kind: &'static str,
    /// Where it stands in the text, in bytes.
    pub range: Range<usize>,
}

/// Finds the tokens and keys in `text` that can be known by their shape.
pub fn find_credentials(text: &str) -> impl Iterator<Item = Credential> {
    ANY_SHAPE.captures_iter(text).filter_map(|groups| {
        // Group 0 is the whole match. After it comes one group for each shape.
        for ((kind, _), group) in SHAPES.iter().zip(groups.iter().skip(1)) {
            if let Some(found) = group {
                return Some(Credential { kind, range: found.range() });
            }
        }
        None
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_tokens_and_leaves_look_alikes() {
        let text = format!("ghp_short AKIA{} é ghp_{}", "A".repeat(16), "a1".repeat(18));
        let found: Vec<_> = find_credentials(&text).map(|c| (c.kind, c.range.len())).collect();
        assert_eq!(found, [("AWS access key", 20), ("GitHub token", 40)]);
    }

    #[test]
    fn a_private_key_is_found_whole_however_its_lines_are_written() {
        let begin = "BEGIN RSA PRIVATE KEY-----";
        let end = "-----END RSA PRIVATE KEY-----";
        let line = "MIIEvQIBADANBgkq".repeat(4);
        for rest in [
            format!(r"\n{line}\nAb==\n{end}"),
            format!("\nlog: Proc-Type: 4,ENCRYPTED\nlog: {line}\nlog: {line}\nlog: Ab\n{end}"),
            format!(r"\n{line}\nMIIE"),
        ] {
            let text = format!("-----{begin}{rest}");
            assert_eq!(find_credentials(&text).next().unwrap().range, 5..text.len(), "{text}");
        }
        let quoted = format!("expected \"-----{begin}\" and then \"{end}\"\nGET /orders 500");
        assert_eq!(find_credentials(&quoted).next(), None);
        let cut_short = format!("-----{begin}\n{line}\nGET /orders gave 500, and so on.");
        assert!(
            cut_short[find_credentials(&cut_short).next().unwrap().range.end..].contains("GET")
        );
        let escaped = format!(r"a\nqarail_{}", "0".repeat(64));
        assert_eq!(find_credentials(&escaped).next().unwrap().range.start, 3);
    }
}
