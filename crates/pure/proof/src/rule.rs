//! Red, then green: whether recorded replays prove a fix.

use std::collections::BTreeSet;

use qarail_checks::Outcome;
use qarail_policy::git::CommitId;

use crate::Replay;

/// The claim that a finding is fixed.
#[derive(Debug, Clone, Copy)]
pub struct Claim<'a> {
    /// Where the fix is said to be.
    pub fix: Fix<'a>,
    /// How many runs a check has to pass where one pass might be luck.
    pub flake_runs: u32,
}

/// Where a fix is said to be.
#[derive(Debug, Clone, Copy)]
pub enum Fix<'a> {
    /// In this commit, which qarail built and ran itself.
    InCommit(&'a CommitId),
    /// In whatever an external target is running.
    OnTarget {
        /// If set, the latest replay counts only if this commit was checked out for it.
        checked_out: Option<&'a CommitId>,
    },
}

/// The two replays that show a fix.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Proof<'r> {
    /// The replay that failed before the fix.
    pub red: &'r Replay,
    /// The replay that passed with the fix.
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
    /// A check has been flaky, or has failed an earlier fix, and has not passed this many runs.
    Runs(u32),
}

impl Claim<'_> {
    /// Judges the claim by every replay of the finding, oldest first.
    pub fn prove<'r>(&self, replays: &'r [Replay]) -> Result<Proof<'r>, Vec<Gap>> {
        let is_external = matches!(self.fix, Fix::OnTarget { .. });
        let replays: Vec<_> =
            replays.iter().filter(|replay| replay.is_external == is_external).collect();

        let green = match self.find_green(&replays) {
            Ok(green) => green,
            Err(gap) if replays.iter().any(|replay| replay.is_red()) => return Err(vec![gap]),
            Err(gap) => return Err(vec![Gap::Red, gap]),
        };
        let gap = match pair_with_red(&replays, green) {
            Ok(proof) => return Ok(proof),
            Err(gap) => gap,
        };
        // After a merge, people go on changing fixtures and helpers, and the defect is no longer
        // there to fail with the new ones. So a proof from before the merge stands, for as long
        // as the default branch passes.
        if is_on_default_branch(green)
            && let Some(earlier) = self.proof_before_merge(&replays)
        {
            return Ok(Proof { red: earlier.red, green });
        }
        Err(vec![gap])
    }

    /// The latest replay of the fix, if the fix has passed, and often enough.
    fn find_green<'r>(&self, replays: &[&'r Replay]) -> Result<&'r Replay, Gap> {
        let latest = self.latest_replay(replays).ok_or(Gap::Green)?;
        if !latest.altered.is_empty() {
            return Err(Gap::Altered(latest.altered.clone()));
        }
        let counted = match self.fix {
            // Every replay of the same files counts, so that amending a commit or adding an empty
            // one does not erase a failure.
            Fix::InCommit(_) => {
                replays.iter().copied().filter(|replay| replay.tree() == latest.tree()).collect()
            }
            Fix::OnTarget { .. } => vec![latest],
        };
        if counted.iter().any(|replay| replay.outcome() != Outcome::Passes) {
            return Err(Gap::Failed);
        }
        let runs: u32 = counted.iter().map(|replay| replay.runs()).sum();
        if runs < self.flake_runs && may_be_luck(replays) {
            return Err(Gap::Runs(self.flake_runs));
        }
        Ok(latest)
    }

    fn latest_replay<'r>(&self, replays: &[&'r Replay]) -> Option<&'r Replay> {
        let mut newest_first = replays.iter().rev().copied();
        match self.fix {
            Fix::InCommit(commit) => newest_first.find(|replay| replay.commit() == Some(commit)),
            Fix::OnTarget { checked_out: None } => newest_first.next(),
            Fix::OnTarget { checked_out: Some(commit) } => {
                newest_first.next().filter(|replay| replay.commit() == Some(commit))
            }
        }
    }

    /// The proof of the most recently replayed commit that has one.
    fn proof_before_merge<'r>(&self, replays: &[&'r Replay]) -> Option<Proof<'r>> {
        for commit in replays.iter().rev().filter_map(|replay| replay.commit()) {
            let claim = Claim { fix: Fix::InCommit(commit), flake_runs: self.flake_runs };
            if let Ok(green) = claim.find_green(replays)
                && let Ok(proof) = pair_with_red(replays, green)
            {
                return Some(proof);
            }
        }
        None
    }
}

/// Pairs `green` with the latest red of the same checks. Whatever failed in any such red has to
/// have passed in `green`.
fn pair_with_red<'r>(replays: &[&'r Replay], green: &'r Replay) -> Result<Proof<'r>, Gap> {
    let mut latest_red = None;
    let mut not_passed = BTreeSet::new();
    for &red in replays {
        if !red.is_red() || !ran_same_checks(red, green) {
            continue;
        }
        for (red_check, green_check) in red.checks.iter().zip(&green.checks) {
            not_passed.extend(red_check.failed.difference(&green_check.passed).cloned());
        }
        latest_red = Some(red);
    }
    let red = latest_red.ok_or(Gap::Red)?;
    if !not_passed.is_empty() {
        return Err(Gap::NotPassed(not_passed));
    }
    Ok(Proof { red, green })
}

fn ran_same_checks(red: &Replay, green: &Replay) -> bool {
    // The application may load a file that is named like a test, and break for that reason alone.
    // So the green must have each test file that the red changed, with the same content.
    red.pinned == green.pinned && changed_tests(red).is_subset(&changed_tests(green))
}

/// The path and digest of each changed test file that the application was built with.
fn changed_tests(replay: &Replay) -> BTreeSet<(&String, &String)> {
    match &replay.revision {
        Some(revision) if !replay.is_external => revision.tests.iter().collect(),
        _ => BTreeSet::new(),
    }
}

/// Whether `replay` ran the default branch's own code, with not even a test changed.
fn is_on_default_branch(replay: &Replay) -> bool {
    match &replay.revision {
        Some(revision) if !replay.is_external => revision.is_baseline && revision.tests.is_empty(),
        _ => false,
    }
}

/// Whether a single pass might be luck. It might if a check has been flaky, or if an earlier fix
/// has failed, since an agent could otherwise commit again and again until a flaky check passes.
fn may_be_luck(replays: &[&Replay]) -> bool {
    if replays.iter().any(|replay| replay.flake_rate() > 0.0) {
        return true;
    }
    let mut failed_trees = BTreeSet::new();
    let mut passed_trees = BTreeSet::new();
    // Nobody knows which code an external target ran.
    for replay in replays.iter().filter(|replay| !replay.is_external) {
        match replay.outcome() {
            // A failure that is not a red is that of an attempted fix.
            Outcome::Fails if !replay.is_red() => return true,
            Outcome::Fails => {
                failed_trees.insert(replay.tree());
            }
            Outcome::Passes => {
                passed_trees.insert(replay.tree());
            }
            Outcome::Flaky => {}
        }
    }
    !failed_trees.is_disjoint(&passed_trees)
}
