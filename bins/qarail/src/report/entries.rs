//! A ledger entry in words.

use std::collections::HashMap;

use qarail_store::Entry;
use serde_json::Value;

use super::activity::field;
use super::page::{Line, Style, Tone};
use super::words::{outcome_tone, short};

/// What an entry of this kind and action says. `{name}` stands for that detail, and a part in square
/// brackets is left out where its detail is missing.
fn template(kind: &str, action: &str) -> Option<(Tone, &'static str)> {
    use Tone::{Bad, Busy, Good, Plain, Warning};
    Some(match (kind, action) {
        ("denial", _) => (Bad, "Was denied `{tool}`: {reason}[ (rule `{rule}`)]"),
        ("escalation", _) => (Warning, "Escalated[ {task}]: {reason}"),
        ("tool_error", _) => (Warning, "`{tool}` failed: {reason}"),
        ("dry_run", _) => (Plain, "Rehearsed `{tool}`[ on `{branch}`][: {title}]"),
        ("envelope", "imported") => (Plain, "Imported the finding"),
        ("envelope", _) => (Busy, "Recorded the finding"),
        ("artifact", _) => (Plain, "Stored `{uri}`"),
        ("contract_test", _) => (Plain, "Generated a test for `{endpoint}`"),
        ("check", _) => (Plain, "Ran the check `{title}`[ at `{commit}`], which {outcome}"),
        ("replay", _) => (
            Plain,
            "Replayed[ at `{commit}`][ on `{branch}`], with the outcome `{outcome}`,[ for{envelope_id}]",
        ),
        ("ticket", "created") => {
            (Busy, "Filed {key}[, a regression of {regression_of},][ for{envelope_id}]")
        }
        ("ticket", "imported") => (Plain, "Imported {key}[, filed for{envelope_id}]"),
        ("ticket", "transitioned") => (Busy, "Moved {key} to `{status}`[: {comment}]"),
        ("ticket", "linked") => (Plain, "Linked {key}: {type} {to}"),
        ("ticket", "commented" | "noted") => (Plain, "Commented on {key}: {comment}"),
        ("filing", "duplicate") => (Plain, "Met {key} again[, in{envelope_id}]"),
        ("filing", "sending") => (Plain, "Sent a ticket to {project}"),
        ("filing", "in_doubt") => (Warning, "Got no answer about the filing `{filing}`"),
        ("filing", "void") => (Plain, "The filing `{filing}` made no ticket"),
        ("vcs", "create_branch") => (Plain, "Made the branch `{branch}`[ for {ticket}]"),
        ("vcs", "switch_branch") => (Plain, "Switched to `{branch}`"),
        ("vcs", "write_file") => (Plain, "Wrote `{path}`"),
        ("vcs", "edit_file") => (Plain, "Edited `{path}`"),
        ("vcs", "delete_file") => (Plain, "Deleted `{path}`"),
        ("vcs", "commit") => (Busy, "Committed `{sha}` to `{branch}`[: {files}]"),
        ("vcs", "push") => (Busy, "Pushed `{branch}` at `{sha}` to `{remote}`"),
        ("vcs", "open_pr") => {
            (Good, "Proposed `{branch}` for {ticket}[, as pull request {number}]")
        }
        ("env", "spin_up") => (Plain, "Started {services}[, and met a problem: {problem}]"),
        ("env", "seed") => (Plain, "Loaded the fixture `{fixture}`"),
        ("env", "reset") => (Plain, "Reset the data[ to the fixture `{fixture}`]"),
        ("env", "set_flag") => (Plain, "Set the flag `{key}` to `{value}`"),
        ("env", "set_clock") => (Plain, "Set the clock to `{clock}`"),
        ("env", "impersonate") => (Plain, "Logged in as `{role}`"),
        ("env", "http_request") => {
            (Plain, "Sent `{method} {path}`[ as `{role}`][, and got {status}]")
        }
        ("env", "tear_down") => (Plain, "Removed the environment"),
        ("task", _) => (Plain, "`{action}` on {task}, which is now `{status}`"),
        _ => return None,
    })
}

/// `titles` has the findings' titles, by id.
pub(super) fn describe(entry: &Entry, titles: &HashMap<&str, &str>) -> (Tone, Line) {
    let Some((tone, template)) = template(&entry.kind, field(entry, "action")) else {
        // An entry from a later release.
        return (Tone::Plain, Line::default().code(&entry.tool).code(&entry.detail));
    };
    let mut sentence = String::new();
    for (index, part) in template.split(['[', ']']).enumerate() {
        let (filled, is_whole) = fill(part, entry);
        if is_whole || index % 2 == 0 {
            sentence += &filled;
        }
    }
    let (mut line, id) = (Line::prose(&sentence), field(entry, "envelope_id"));
    if let Some(title) = titles.get(id).filter(|_| entry.kind != "dry_run") {
        line = line.then(Style::Jump(id.to_owned()), format_args!("“{title}”"));
    }
    let outcome = serde_json::from_value(entry.detail["outcome"].clone());
    (outcome.map_or(tone, outcome_tone), line)
}

/// `part` with the entry's details in it, and whether there was one for each place.
fn fill(part: &str, entry: &Entry) -> (String, bool) {
    let (mut filled, mut is_whole) = (String::new(), true);
    for (index, piece) in part.split(['{', '}']).enumerate() {
        match piece {
            _ if index % 2 == 0 => filled += piece,
            "tool" => filled += &entry.tool,
            name => {
                let value = in_words(&entry.detail[name]);
                is_whole &= !value.is_empty();
                filled += match name {
                    "sha" | "commit" => short(&value),
                    // The ticket's history has the rest.
                    "comment" => value.lines().next().unwrap_or_default(),
                    // The finding's title follows the sentence.
                    "envelope_id" => "",
                    _ => &value,
                };
            }
        }
    }
    (filled, is_whole)
}

fn in_words(value: &Value) -> String {
    const MOST: usize = 600;
    let words = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(in_words).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    };
    let head = qarail_context::page::head(&words, MOST);
    if head.len() < words.len() { format!("{head}…") } else { words }
}
