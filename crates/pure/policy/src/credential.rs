use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// Shapes that their vendors made recognisable, so that a match is almost never innocent.
const SHAPES: &[(&str, &str)] = &[
    ("GitHub token", r"\bgh[pousr]_[A-Za-z0-9]{30,}|\bgithub_pat_[A-Za-z0-9_]{40,}"),
    ("GitLab token", r"\bglpat-[A-Za-z0-9_-]{20,}"),
    ("Atlassian token", r"\bATATT[A-Za-z0-9_=-]{40,}"),
    ("AWS access key", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("Google API key", r"\bAIza[A-Za-z0-9_-]{35}"),
    ("Slack token", r"\bxox[abprs]-[A-Za-z0-9-]{20,}"),
    ("Stripe key", r"\b[sr]k_live_[A-Za-z0-9]{20,}"),
    ("Slack webhook", r"hooks\.slack\.com/services/T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,}"),
    ("npm token", r"\bnpm_[A-Za-z0-9]{36}"),
    ("PyPI token", r"\bpypi-AgE[A-Za-z0-9_-]{50,}"),
    ("SendGrid key", r"\bSG\.[A-Za-z0-9_-]{22}\.[A-Za-z0-9_-]{43}"),
    ("Azure storage key", r"\bAccountKey=[A-Za-z0-9+/]{86}=="),
    ("model API key", r"\bsk-(?:ant|proj|svcacct)-[A-Za-z0-9_-]{30,}|\bhf_[A-Za-z]{34}"),
    (
        "private key",
        r"-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?:[A-Za-z0-9+/=\s]*-----END [A-Z ]*PRIVATE KEY(?: BLOCK)?-----)?",
    ),
];

#[expect(clippy::expect_used, reason = "the pattern is constant, and a test compiles it")]
static ANY_SHAPE: LazyLock<Regex> = LazyLock::new(|| {
    let groups: Vec<_> = SHAPES.iter().map(|(_, pattern)| format!("({pattern})")).collect();
    Regex::new(&format!("(?-u){}", groups.join("|"))).expect("a valid pattern")
});

/// Text that has the shape of a credential.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Credential {
    /// What it looks like, such as "GitHub token".
    pub kind: &'static str,
    /// Where it stands in the text, in bytes.
    pub range: Range<usize>,
}

/// Finds the tokens and keys in `text` that can be known by their shape.
pub fn find_credentials(text: &str) -> impl Iterator<Item = Credential> {
    ANY_SHAPE.captures_iter(text).filter_map(|groups| {
        let mut shapes = SHAPES.iter().zip(groups.iter().skip(1));
        shapes.find_map(|((kind, _), found)| Some(Credential { kind, range: found?.range() }))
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
}
