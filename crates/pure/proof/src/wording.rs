//! A proof in words for a reviewer, and its gaps in words for an agent.

use std::collections::BTreeSet;

use qarail_policy::ProofStatus;

use crate::{Gap, Proof, Replay};
use qarail_checks::Outcome;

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
    /// The default branch.
    pub default_branch: &'a str,
}

impl Subject<'_> {
    /// What policy is told of a claim that was so judged.
    pub fn proof_status(&self, judged: Result<Proof<'_>, Vec<Gap>>) -> ProofStatus {
        match judged {
            Ok(proof) => ProofStatus::Proven(self.markdown(proof)),
            Err(gaps) => {
                let (reasons, missing): (Vec<_>, _) =
                    gaps.iter().map(|it| self.explain(it)).unzip();
                let reason =
                    format!("`{}` is not proven fixed: {}", self.ticket, reasons.join(", and "));
                ProofStatus::Unproven { reason, missing }
            }
        }
    }

    fn markdown(&self, Proof { red, green }: Proof<'_>) -> String {
        let caveat = if green.is_external { " (deployment not verified)" } else { "" };
        let mut lines = vec![format!("Proof: red, then green{caveat}.\n")];
        let failed = red.checks.iter().filter(|check| check.outcome() != Outcome::Passes);
        for check in failed.take(MAX_LISTED) {
            let (title, reason) =
                (code(&check.title), code(check.reasons.first().map_or("", |it| it)));
            let count = format!("{} of {} runs", check.failures, check.runs);
            lines.push(format!("- Red: {title} failed {count} {}: {reason}", place(red)));
        }
        let checks = match &green.checks[..] {
            [check] => code(&check.title),
            checks => format!("all {} checks", checks.len()),
        };
        lines.push(format!(
            "- Green: {checks} passed {0} of {0} runs {1}",
            green.runs(),
            place(green)
        ));
        lines.push(format!("- See it again: {}", code(&format!("qarail replay {}", self.ticket))));
        lines.join("\n")
    }

    /// Why `gap` stands, and the calls that close it.
    fn explain(&self, gap: &Gap) -> (String, String) {
        let Self { ticket, default_branch, .. } = self;
        let replay = format!("replay(ticket=\"{ticket}\")");
        let (at_head, again) = match self.branch {
            Some(branch) => (
                format!("at the head of `{branch}`"),
                format!("commit, then {replay} on `{branch}`"),
            ),
            None => ("on the target".to_owned(), format!("have it deployed, then {replay}")),
        };
        match gap {
            Gap::Red if self.branch.is_none() => (
                "no replay has failed".to_owned(),
                format!("red: {replay} while the target still has the defect"),
            ),
            Gap::Red => (
                format!(
                    "no replay of the same checks has failed on the code of `{default_branch}`"
                ),
                format!(
                    "red: {replay} on `{default_branch}`; if that lacks the check's test, on a new branch \
                     from it with only that test, copied exactly"
                ),
            ),
            Gap::Green => (
                format!("this commit has no passing replay {at_head}"),
                format!("green: {replay} {at_head}, with the fix in place and nothing uncommitted"),
            ),
            Gap::Failed => (
                format!("a replay did not pass {at_head}"),
                format!("green: mend the code, {again}"),
            ),
            Gap::Altered(files) => (
                "what passed is not the check that was cited".to_owned(),
                format!("green: put {} back as the check had it, {again}", listed(files)),
            ),
            Gap::NotPassed(tests) => (
                "something that failed was skipped or left out, and has not passed".to_owned(),
                format!("green: make {} pass, {again}", listed(tests)),
            ),
            Gap::Runs(runs) => (
                "after what has failed before, so few passes might be luck".to_owned(),
                format!("green: replay(ticket=\"{ticket}\", runs={runs}) {at_head}"),
            ),
        }
    }
}

fn place(replay: &Replay) -> String {
    let commit = replay.revision.as_ref().map(|revision| &revision.commit);
    match (replay.is_external, commit) {
        (false, Some(commit)) => format!("at {commit}"),
        (_, Some(commit)) => {
            format!("on the target at {:.0}, with {commit} checked out", replay.at)
        }
        (_, None) => format!("on the target at {:.0}", replay.at),
    }
}

/// `text` as one short span of code, whatever it holds.
fn code(text: &str) -> String {
    const LONGEST: usize = 200;
    let line = text.lines().next().unwrap_or_default();
    let mut shown: String =
        line.chars().filter(|c| *c != '`' && !c.is_control()).take(LONGEST).collect();
    if shown.trim().is_empty() || line.chars().count() > LONGEST {
        shown.push('…');
    }
    format!("`{shown}`")
}

fn listed(names: &BTreeSet<String>) -> String {
    let mut shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| code(name)).collect();
    if names.len() > MAX_LISTED {
        shown.push(format!("{} more", names.len() - MAX_LISTED));
    }
    shown.join(", ")
}
