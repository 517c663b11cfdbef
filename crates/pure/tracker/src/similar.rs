//! Which tickets look like the same defect, going by their titles.

use std::collections::BTreeSet;

use crate::Ticket;

const MAX_KEYWORDS: usize = 16;
const MAX_SIMILAR: usize = 5;
const FILLER: [&str; 14] = [
    "and", "are", "but", "does", "for", "from", "has", "have", "not", "that", "the", "this",
    "when", "with",
];

/// The words of `title` that say something, in lower case and without a plural's `s`.
pub fn keywords(title: &str) -> BTreeSet<String> {
    let title = title.to_lowercase();
    (title.split(|c: char| !c.is_alphanumeric()))
        .filter(|word| word.len() > 2 && !FILLER.contains(word))
        .map(|word| word.strip_suffix('s').unwrap_or(word).to_owned())
        .take(MAX_KEYWORDS)
        .collect()
}

/// The few open `candidates` that share at least half of their keywords with `title`, best first.
pub fn most_similar(title: &str, candidates: Vec<Ticket>) -> Vec<Ticket> {
    let own = keywords(title);
    let percent_shared = |ticket: &Ticket| {
        let other = keywords(&ticket.title);
        200 * own.intersection(&other).count() / (own.len() + other.len()).max(1)
    };
    let mut ranked: Vec<_> = (candidates.into_iter())
        .map(|ticket| (percent_shared(&ticket), ticket))
        .filter(|(shared, ticket)| *shared >= 50 && ticket.status.is_open())
        .collect();
    ranked.sort_by_key(|(shared, ticket)| std::cmp::Reverse((*shared, ticket.created_at)));
    ranked.into_iter().take(MAX_SIMILAR).map(|(_, ticket)| ticket).collect()
}
