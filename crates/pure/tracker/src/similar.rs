//! Which tickets look like the same defect, going by their titles.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use crate::Ticket;

const MAX_KEYWORDS: usize = 16;
const MAX_SIMILAR: usize = 5;
const MIN_PERCENT_SHARED: usize = 50;
const STOP_WORDS: [&str; 14] = [
    "and", "are", "but", "does", "for", "from", "has", "have", "not", "that", "the", "this",
    "when", "with",
];

/// The words of `title` that say something, in lower case and without a plural's `s`.
pub fn keywords(title: &str) -> BTreeSet<String> {
    let title = title.to_lowercase();
    title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 2 && !STOP_WORDS.contains(word))
        .map(|word| word.strip_suffix('s').unwrap_or(word).to_owned())
        .take(MAX_KEYWORDS)
        .collect()
}

/// The few open `candidates` that share at least half of their keywords with `title`, best first.
pub fn most_similar(title: &str, candidates: Vec<Ticket>) -> Vec<Ticket> {
    let wanted = keywords(title);
    let mut similar = Vec::new();
    for ticket in candidates {
        let shared = percent_shared(&wanted, &keywords(&ticket.title));
        if shared >= MIN_PERCENT_SHARED && ticket.status.is_open() {
            similar.push((shared, ticket));
        }
    }
    similar.sort_by_key(|(shared, ticket)| Reverse((*shared, ticket.created_at)));
    similar.into_iter().take(MAX_SIMILAR).map(|(_, ticket)| ticket).collect()
}

/// The share of all the words in both sets that are in the other set too.
fn percent_shared(one: &BTreeSet<String>, other: &BTreeSet<String>) -> usize {
    let shared = 2 * one.intersection(other).count();
    let total = one.len() + other.len();
    100 * shared / total.max(1)
}
