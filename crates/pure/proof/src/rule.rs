//! Red, then green: whether recorded replays prove a fix.

use std::collections::BTreeSet;

use qarail_policy::git::CommitId;

use crate::{Outcome, Replay};

/// That a commit fixes a finding.
#[derive(Debug, Clone, Copy, bon::Builder)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The commit. With none, the target is external, and the claim is about whatever it runs.
    pub head: Option<&'a CommitId>,
    /// How many runs in a row a check has to pass once it has been flaky.
    pub flake_runs: u32,
}

/// The two replays that show a fix.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Proof<'r> {
    /// The checks failed before it.
    pub red: &'r Replay,
    /// They pass with it.
    pub green: &'r Replay,
}

/// Something that a claim lacks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gap {
    /// The same checks have not failed on the default branch's code.
    Red,
    /// They have not been replayed at the head.
    Green,
    /// They failed at the head, which voids every pass there.
    Failed,
    /// These pinned files were changed, so what passed was another check.
    Altered(BTreeSet<String>),
    /// These failed before and have not passed since, having been skipped or left out.
    NotPassed(BTreeSet<String>),
    /// A check has been flaky, and has not passed this many runs at the head.
    Runs(u32),
}

impl Claim<'_> {
    /// Judges the claim by every replay of the finding, oldest first.
    pub fn prove<'r>(&self, replays: &'r [Replay]) -> Result<Proof<'r>, Vec<Gap>> {
        let replays: Vec<_> =
            replays.iter().filter(|it| it.is_external == self.head.is_none()).collect();
        let green = self.green(&replays);
        let is_red = |replay: &&Replay| {
            replay.is_red() && green.as_ref().ok().is_none_or(|green| green.pinned == replay.pinned)
        };
        let reds: Vec<_> = replays.iter().copied().filter(is_red).collect();
        let (red, green) = match (reds.last(), green) {
            (Some(red), Ok(green)) => (red, green),
            (None, green) => return Err([Gap::Red].into_iter().chain(green.err()).collect()),
            (_, Err(gap)) => return Err(vec![gap]),
        };

        let checks = reds.iter().flat_map(|red| red.checks.iter().zip(&green.checks));
        let not_passed: BTreeSet<_> =
            checks.flat_map(|(red, green)| red.failed.difference(&green.passed)).cloned().collect();
        if not_passed.is_empty() {
            Ok(Proof { red, green })
        } else {
            Err(vec![Gap::NotPassed(not_passed)])
        }
    }

    fn green<'r>(&self, replays: &[&'r Replay]) -> Result<&'r Replay, Gap> {
        let is_at_head = |replay: &&Replay| {
            self.head.is_none() || replay.revision.as_ref().map(|it| &it.commit) == self.head
        };
        let latest = replays.iter().copied().rfind(is_at_head).ok_or(Gap::Green)?;
        // By tree, so that an amended or an empty commit is no new chance.
        let (same, latest_only) = (same_code(replays, latest), [latest]);
        let counted = if latest.is_external { &latest_only[..] } else { &same };
        if counted.iter().any(|replay| replay.outcome() != Outcome::Passes) {
            return Err(Gap::Failed);
        }
        if !latest.altered.is_empty() {
            return Err(Gap::Altered(latest.altered.clone()));
        }
        let runs: u32 = counted.iter().map(|replay| replay.runs()).sum();
        if runs < self.flake_runs && has_been_flaky(replays) {
            return Err(Gap::Runs(self.flake_runs));
        }
        Ok(latest)
    }
}

fn tree(replay: &Replay) -> Option<&str> {
    replay.revision.as_ref().map(|revision| revision.tree.as_str())
}

fn same_code<'r>(replays: &[&'r Replay], one: &Replay) -> Vec<&'r Replay> {
    replays.iter().copied().filter(|other| tree(other) == tree(one)).collect()
}

/// Whether the checks have both failed and passed on one piece of code.
fn has_been_flaky(replays: &[&Replay]) -> bool {
    let trees = |outcome| {
        let known = replays.iter().filter(move |it| !it.is_external && it.outcome() == outcome);
        known.map(|replay| tree(replay)).collect::<BTreeSet<_>>()
    };
    replays.iter().any(|replay| replay.flake_rate() > 0.0)
        || !trees(Outcome::Fails).is_disjoint(&trees(Outcome::Passes))
}
