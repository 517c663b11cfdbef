//! Red, then green.

use qarail_policy::ProofStatus;
use qarail_policy::git::CommitId;
use qarail_proof::{Claim, Fix, Gap, Replay, Revision, Subject, Tally};

fn commit(digit: char) -> CommitId {
    CommitId::from_hex(&digit.to_string().repeat(40)).unwrap()
}

/// A replay at a commit, with `F` for each run that fails and `P` for each that passes. Commit `0`
/// is the default branch's.
fn replay(digit: char, runs: &str) -> Replay {
    let mut tally = Tally::new("artifact://a/b", "the `check`\n@all");
    tally.runs = runs.len() as u32;
    tally.failures = runs.matches('F').count() as u32;
    if tally.failures > 0 {
        tally.failed.insert("test".into());
    } else {
        tally.passed.insert("test".into());
    }
    let revision = Revision::builder().commit(commit(digit)).tree(digit).is_baseline(digit == '0');
    let replay = Replay::builder().at(Default::default()).agent("FIXER").checks(vec![tally]);
    replay.revision(revision.build()).build()
}

fn changed(mut replay: Replay, change: impl FnOnce(&mut Replay)) -> Replay {
    change(&mut replay);
    replay
}

/// What the claim that commit `1` is the fix lacks.
fn gaps(replays: &[Replay]) -> Vec<Gap> {
    let claim = Claim { fix: Fix::InCommit(&commit('1')), flake_runs: 3 };
    claim.prove(replays).err().unwrap_or_default()
}

#[test]
fn a_proof_is_a_red_and_a_green_in_either_order() {
    assert_eq!(gaps(&[replay('0', "F"), replay('1', "P")]), []);
    assert_eq!(gaps(&[replay('1', "P"), replay('0', "F")]), []);
    assert_eq!(gaps(&[]), [Gap::Red, Gap::Green]);
    assert_eq!(gaps(&[replay('0', "P"), replay('1', "P")]), [Gap::Red]);
    assert_eq!(gaps(&[replay('2', "F"), replay('1', "PPP")]), [Gap::Red]);
    assert_eq!(gaps(&[replay('0', "F"), replay('2', "P")]), [Gap::Green]);
}

#[test]
fn a_failure_voids_every_pass_of_the_same_files() {
    assert_eq!(gaps(&[replay('0', "F"), replay('1', "F"), replay('1', "PPP")]), [Gap::Failed]);
    assert_eq!(gaps(&[replay('0', "F"), replay('1', "PPP"), replay('1', "PF")]), [Gap::Failed]);
    let amended =
        changed(replay('2', "F"), |replay| replay.revision.as_mut().unwrap().tree = "1".into());
    assert_eq!(gaps(&[replay('0', "F"), amended, replay('1', "PPP")]), [Gap::Failed]);
}

#[test]
fn what_has_been_flaky_has_to_pass_more_often() {
    assert_eq!(gaps(&[replay('0', "PF"), replay('1', "PP")]), [Gap::Runs(3)]);
    assert_eq!(gaps(&[replay('0', "P"), replay('0', "F"), replay('1', "P")]), [Gap::Runs(3)]);
    assert_eq!(gaps(&[replay('0', "PF"), replay('1', "PP"), replay('1', "P")]), []);
}

#[test]
fn a_new_commit_is_no_cheap_new_chance() {
    assert_eq!(gaps(&[replay('0', "F"), replay('2', "F"), replay('1', "P")]), [Gap::Runs(3)]);
    assert_eq!(gaps(&[replay('0', "F"), replay('2', "F"), replay('1', "PPP")]), []);
}

#[test]
fn a_test_file_that_only_the_red_had_may_be_its_cause() {
    let with_test = |replay| {
        changed(replay, |replay| {
            replay.revision.as_mut().unwrap().tests = [("api/test_a.py".into(), "1".into())].into()
        })
    };
    assert_eq!(gaps(&[with_test(replay('0', "F")), replay('1', "P")]), [Gap::Red]);
    assert_eq!(gaps(&[with_test(replay('0', "F")), with_test(replay('1', "P"))]), []);
}

#[test]
fn a_merged_proof_outlasts_changes_to_its_fixture() {
    let later = changed(replay('1', "P"), |replay| {
        replay.pinned = "other".into();
        replay.revision.as_mut().unwrap().is_baseline = true;
    });
    assert_eq!(gaps(&[replay('0', "F"), later.clone()]), [Gap::Red]);
    assert_eq!(gaps(&[replay('0', "F"), replay('2', "P"), later]), []);
}

#[test]
fn red_and_green_are_of_the_same_check() {
    let altered = |replay| changed(replay, |replay| replay.altered = ["conftest.py".into()].into());
    assert_eq!(
        gaps(&[replay('0', "F"), altered(replay('1', "P"))]),
        [Gap::Altered(["conftest.py".into()].into())]
    );
    assert_eq!(gaps(&[altered(replay('0', "F")), replay('1', "PPP")]), [Gap::Red]);
    assert_eq!(
        gaps(&[
            replay('0', "F"),
            changed(replay('1', "P"), |replay| replay.pinned = "other".into())
        ]),
        [Gap::Red]
    );
    let skipped = changed(replay('1', "P"), |replay| replay.checks[0].passed.clear());
    assert_eq!(gaps(&[replay('0', "F"), skipped]), [Gap::NotPassed(["test".into()].into())]);
}

#[test]
fn on_an_external_target_the_latest_replay_counts() {
    let proof_status = |runs: &[&str]| {
        let replays: Vec<_> = runs
            .iter()
            .map(|runs| changed(replay('2', runs), |replay| replay.is_external = true))
            .collect();
        assert_eq!(gaps(&replays), [Gap::Red, Gap::Green], "they prove nothing of a commit");
        let subject = Subject::builder().ticket("QA-1").default_branch("main").build();
        let claim = Claim { fix: Fix::OnTarget { checked_out: None }, flake_runs: 3 };
        subject.proof_status(claim.prove(&replays))
    };
    let ProofStatus::Proven(proof) = proof_status(&["F", "P"]) else { panic!("not proven") };
    assert!(proof.contains("deployment not verified") && proof.contains("`qarail replay QA-1`"));
    assert!(proof.contains("`the check`") && !proof.contains("@all"), "{proof}");
    for runs in [&["P"][..], &["F", "P", "F"]] {
        assert!(matches!(proof_status(runs), ProofStatus::Unproven { .. }));
    }
}
