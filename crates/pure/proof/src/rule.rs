//! Red, then green: whether recorded replays prove a fix.

use std::collections::BTreeSet;

use qarail_policy::git::CommitId;

use crate::Replay;
use qarail_checks::Outcome;

/// That a commit fixes a finding.
#[derive(Debug, Clone, Copy, bon::Builder)]
#[non_exhaustive]
pub struct Claim<'a> {
    /// The commit. With none, the target is external, and the claim is about whatever it runs.
    pub head: Option<&'a CommitId>,
    /// On an external target, the commit that must have been checked out for the latest replay.
    pub checked_out: Option<&'a CommitId>,
    /// How many runs a check has to pass where one pass might be luck.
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
    /// A check has been flaky, or has failed an earlier fix, and has not passed this many runs.
    Runs(u32),
}

impl Claim<'_> {
    /// Judges the claim by every replay of the finding, oldest first.
    pub fn prove<'r>(&self, replays: &'r [Replay]) -> Result<Proof<'r>, Vec<Gap>> {
        let replays: Vec<_> =
            replays.iter().filter(|it| it.is_external == self.head.is_none()).collect();
        let green = self.green(&replays).map_err(|gap| {
            let lacks_red = !replays.iter().any(|replay| replay.is_red());
            lacks_red.then_some(Gap::Red).into_iter().chain([gap]).collect::<Vec<_>>()
        })?;
        let proof = pair(&replays, green);
        // After a merge, people go on changing fixtures and helpers, and no red can be had with
        // theirs. The proof from before then stands, for as long as the default branch passes.
        let is_merged =
            green.revision.as_ref().is_some_and(|it| it.is_baseline && it.tests.is_empty());
        let earlier = replays.iter().rev().filter(|_| is_merged && !green.is_external);
        let mut earlier = earlier.filter_map(|replay| {
            let claim = Claim { head: commit(replay), ..*self };
            pair(&replays, claim.green(&replays).ok()?).ok()
        });
        proof.or_else(|gap| earlier.next().map(|it| Proof { green, ..it }).ok_or(vec![gap]))
    }

    fn green<'r>(&self, replays: &[&'r Replay]) -> Result<&'r Replay, Gap> {
        let is_at_head = |replay: &&Replay| self.head.is_none() || commit(replay) == self.head;
        let latest = replays.iter().copied().rfind(is_at_head).ok_or(Gap::Green)?;
        if self.checked_out.is_some() && commit(latest) != self.checked_out {
            return Err(Gap::Green);
        }
        if !latest.altered.is_empty() {
            return Err(Gap::Altered(latest.altered.clone()));
        }
        // By tree, so that an amended or an empty commit is no new chance.
        let (same, latest_only) = (same_code(replays, latest), [latest]);
        let counted = if latest.is_external { &latest_only[..] } else { &same };
        if counted.iter().any(|replay| replay.outcome() != Outcome::Passes) {
            return Err(Gap::Failed);
        }
        let runs: u32 = counted.iter().map(|replay| replay.runs()).sum();
        if runs < self.flake_runs && may_be_luck(replays) {
            return Err(Gap::Runs(self.flake_runs));
        }
        Ok(latest)
    }
}

/// The proof that `green` makes with the latest red of the same checks.
fn pair<'r>(replays: &[&'r Replay], green: &'r Replay) -> Result<Proof<'r>, Gap> {
    let tests = |replay: &'r Replay| {
        let revision = replay.revision.iter().filter(|_| !replay.is_external);
        revision.flat_map(|revision| &revision.tests).collect::<BTreeSet<_>>()
    };
    // The application may load a file that is named like a test, and break for that alone.
    let is_alike =
        |red: &&'r Replay| red.pinned == green.pinned && tests(red).is_subset(&tests(green));
    let reds: Vec<_> = replays.iter().copied().filter(|it| it.is_red()).filter(is_alike).collect();
    let red = reds.last().ok_or(Gap::Red)?;

    let checks = reds.iter().flat_map(|red| red.checks.iter().zip(&green.checks));
    let not_passed: BTreeSet<_> =
        checks.flat_map(|(red, green)| red.failed.difference(&green.passed)).cloned().collect();
    if not_passed.is_empty() { Ok(Proof { red, green }) } else { Err(Gap::NotPassed(not_passed)) }
}

fn commit(replay: &Replay) -> Option<&CommitId> {
    replay.revision.as_ref().map(|revision| &revision.commit)
}

fn tree(replay: &Replay) -> Option<&str> {
    replay.revision.as_ref().map(|revision| revision.tree.as_str())
}

fn same_code<'r>(replays: &[&'r Replay], one: &Replay) -> Vec<&'r Replay> {
    replays.iter().copied().filter(|other| tree(other) == tree(one)).collect()
}

/// Whether the checks have both failed and passed on one piece of code, or have failed one fix
/// already: each new commit is another throw of the dice.
fn may_be_luck(replays: &[&Replay]) -> bool {
    let trees = |outcome| {
        let known = replays.iter().filter(move |it| !it.is_external && it.outcome() == outcome);
        known.map(|replay| tree(replay)).collect::<BTreeSet<_>>()
    };
    let is_failed_fix =
        |it: &Replay| !it.is_external && it.outcome() == Outcome::Fails && !it.is_red();
    replays.iter().any(|replay| replay.flake_rate() > 0.0 || is_failed_fix(replay))
        || !trees(Outcome::Fails).is_disjoint(&trees(Outcome::Passes))
}
