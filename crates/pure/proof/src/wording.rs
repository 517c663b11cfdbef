//! A proof in words for a reviewer, and its gaps in words for an agent.

use std::collections::BTreeSet;

use qarail_checks::Outcome;
use qarail_policy::ProofStatus;

use crate::{Gap, Proof, Replay};

/// What a pull request or a ticket says in place of a proof.
pub const NOT_VERIFIED: &str =
    "Proof: not verified. No check has shown this to fail and then pass.";

const MAX_LISTED: usize = 10;

/// The finding and the branches that a claim is about.
#[derive(Debug, Clone, Copy, bon::Builder)]
#[non_exhaustive]
pub struct Subject<'a> {
    /// The ticket's key.
    pub ticket: &'a str,
    /// The branch that holds the fix. With none, the target is external.
    pub branch: Option<&'a str>,
    /// The branch on which the checks have to fail.
    pub default_branch: &'a str,
}

impl Subject<'_> {
    /// Puts the result of [`Claim::prove`](crate::Claim::prove) into words, for the policy to use.
    pub fn proof_status(&self, judged: Result<Proof<'_>, Vec<Gap>>) -> ProofStatus {
        let gaps = match judged {
            Ok(proof) => return ProofStatus::Proven(self.markdown(proof)),
            Err(gaps) => gaps,
        };
        let reasons: Vec<_> = gaps.iter().map(|gap| self.reason(gap)).collect();
        ProofStatus::Unproven {
            reason: format!("`{}` is not proven fixed: {}", self.ticket, reasons.join(", and ")),
            missing: gaps.iter().map(|gap| self.next_step(gap)).collect(),
        }
    }

    fn markdown(&self, proof: Proof<'_>) -> String {
        let Proof { red, green } = proof;
        let caveat = if green.is_external { " (deployment not verified)" } else { "" };
        let mut lines = vec![format!("Proof: red, then green{caveat}.\n")];

        let failed = red.checks.iter().filter(|check| check.outcome() != Outcome::Passes);
        for check in failed.take(MAX_LISTED) {
            let title = code_span(&check.title);
            let count = format!("{} of {} runs", check.failures, check.runs);
            let reason = code_span(check.reasons.first().map_or("", String::as_str));
            lines.push(format!("- Red: {title} failed {count} {}: {reason}", where_it_ran(red)));
        }

        let checks = match &green.checks[..] {
            [check] => code_span(&check.title),
            checks => format!("all {} checks", checks.len()),
        };
        let runs = green.runs();
        let place = where_it_ran(green);
        lines.push(format!("- Green: {checks} passed {runs} of {runs} runs {place}"));

        let command = code_span(&format!("qarail replay {}", self.ticket));
        lines.push(format!("- See it again: {command}"));
        lines.join("\n")
    }

    /// Why `gap` keeps the ticket from being proven.
    fn reason(&self, gap: &Gap) -> String {
        match gap {
            Gap::Red if self.branch.is_none() => "no replay has failed".to_owned(),
            Gap::Red => format!(
                "no replay of the same checks has failed on the code of `{}`",
                self.default_branch
            ),
            Gap::Green => format!("this commit has no passing replay {}", self.place_of_fix()),
            Gap::Failed => format!("a replay did not pass {}", self.place_of_fix()),
            Gap::Altered(_) => "what passed is not the check that was cited".to_owned(),
            Gap::NotPassed(_) => {
                "something that failed was skipped or left out, and has not passed".to_owned()
            }
            Gap::Runs(_) => "after what has failed before, so few passes might be luck".to_owned(),
        }
    }

    /// The calls that close `gap`.
    fn next_step(&self, gap: &Gap) -> String {
        let Self { ticket, default_branch, .. } = self;
        let replay = format!("replay(ticket=\"{ticket}\")");
        let place = self.place_of_fix();
        let try_again = match self.branch {
            Some(branch) => format!("commit, then {replay} on `{branch}`"),
            None => format!("have it deployed, then {replay}"),
        };
        match gap {
            Gap::Red if self.branch.is_none() => {
                format!("red: {replay} while the target still has the defect")
            }
            Gap::Red => format!(
                "red: {replay} on `{default_branch}`; if that lacks the check's test, on a new branch \
                 from it with only that test, copied exactly"
            ),
            Gap::Green => {
                format!("green: {replay} {place}, with the fix in place and nothing uncommitted")
            }
            Gap::Failed => format!("green: mend the code, {try_again}"),
            Gap::Altered(files) => {
                format!("green: put {} back as the check had it, {try_again}", code_spans(files))
            }
            Gap::NotPassed(tests) => format!("green: make {} pass, {try_again}", code_spans(tests)),
            Gap::Runs(runs) => format!("green: replay(ticket=\"{ticket}\", runs={runs}) {place}"),
        }
    }

    fn place_of_fix(&self) -> String {
        match self.branch {
            Some(branch) => format!("at the head of `{branch}`"),
            None => "on the target".to_owned(),
        }
    }
}

fn where_it_ran(replay: &Replay) -> String {
    match replay.commit() {
        Some(commit) if !replay.is_external => format!("at {commit}"),
        Some(commit) => format!("on the target at {:.0}, with {commit} checked out", replay.at),
        None => format!("on the target at {:.0}", replay.at),
    }
}

/// The start of `text` as Markdown code, without any character that could end the span.
fn code_span(text: &str) -> String {
    const MAX_CHARS: usize = 200;
    let line = text.lines().next().unwrap_or_default();
    let mut shown: String =
        line.chars().filter(|c| *c != '`' && !c.is_control()).take(MAX_CHARS).collect();
    if shown.trim().is_empty() || line.chars().count() > MAX_CHARS {
        shown.push('…');
    }
    format!("`{shown}`")
}

/// The first few `names` as code, and a count of the rest.
fn code_spans(names: &BTreeSet<String>) -> String {
    let mut shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| code_span(name)).collect();
    if names.len() > MAX_LISTED {
        shown.push(format!("{} more", names.len() - MAX_LISTED));
    }
    shown.join(", ")
}
