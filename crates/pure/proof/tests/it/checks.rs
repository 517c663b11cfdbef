use jiff::Timestamp;
use qarail_proof::ReasonKind::{self, Flaky, NoRed, OldTestFails, Regression, StillFails};
use qarail_proof::experiment::CheckRole::{self, Cited, Former, New, Unchanged};
use qarail_proof::experiment::{ComparedCheck, Findings, Rules};
use qarail_proof::{
    ChangedManifests, ExternalRuns, Judgement, Proof, Provenance, Replay, Tally, TicketProofs,
    Verdict,
};

const RULES: Rules = Rules { runs: 5, needs_red: true };

/// The runs that `results` spell: `x` for a failure, and `.` for a pass.
fn tally(results: &str) -> Tally {
    let mut tally = Tally::new("uri", "check");
    tally.runs = results.len() as u32;
    tally.failures = results.matches('x').count() as u32;
    if tally.failures > 0 {
        tally.failed.insert("request".into());
    } else {
        tally.passed.insert("request".into());
    }
    tally
}

fn compared(name: &str, role: CheckRole, old: Tally, new: Tally) -> ComparedCheck {
    ComparedCheck { name: name.into(), role, requests: Vec::new(), old, new }
}

fn judge(checks: &[ComparedCheck]) -> Judgement {
    let findings = Findings::of_checks(checks, RULES);
    Judgement::new(Provenance::default(), findings, &ChangedManifests::default(), RULES).unwrap()
}

fn kinds(judgement: &Judgement) -> Vec<ReasonKind> {
    judgement.reasons.iter().map(|reason| reason.kind).collect()
}

fn cited(old: &str, new: &str) -> Judgement {
    judge(&[compared("check", Cited, tally(old), tally(new))])
}

#[test]
fn a_cited_check_has_to_fail_every_time_and_then_pass_every_time() {
    assert_eq!(cited("xxxxx", ".....").verdict, Verdict::Proven);
    for (old, new, kind) in [
        (".....", ".....", NoRed),
        ("x....", ".....", Flaky),
        ("x", ".....", Flaky),
        ("xxxxx", ".", Flaky),
        ("xxxxx", "....x", Flaky),
        ("xxxxx", "xx", StillFails),
        (".....", "xxxxx", Regression),
    ] {
        assert_eq!(kinds(&cited(old, new)), [kind], "{old} then {new}");
    }
}

#[test]
fn other_checks_count_against_a_fix_only_where_it_is_to_blame() {
    for (role, old, new, expected) in [
        (Unchanged, ".", "xxxxx", &[Regression][..]),
        (Unchanged, "xxxxx", "xxxxx", &[]),
        (Unchanged, "x.x..", "x....", &[]),
        (New, "xxxxx", "xxxxx", &[StillFails]),
        (New, ".", ".", &[]),
        (Former, ".", "xxxxx", &[OldTestFails]),
        (Former, "xxxxx", "xxxxx", &[]),
    ] {
        let fix = compared("fix", Cited, tally("xxxxx"), tally("....."));
        let other = compared("other", role, tally(old), tally(new));
        assert_eq!(kinds(&judge(&[fix, other])), expected, "{role:?}: {old} then {new}");
    }
}

#[test]
fn another_red_does_not_stand_in_for_the_cited_one() {
    let ticket = compared("cited", Cited, tally("....."), tally("....."));
    let other = compared("other", New, tally("xxxxx"), tally("....."));
    assert_eq!(kinds(&judge(&[ticket, other])), [NoRed]);
}

#[test]
fn what_failed_has_to_be_put_to_the_test_again() {
    let mut old = tally("xxxxx");
    old.failed.insert("the items of request".into());
    assert_eq!(kinds(&judge(&[compared("check", Cited, old, tally("....."))])), [StillFails]);
}

#[test]
fn an_external_target_needs_a_run_of_failures_and_then_a_run_of_passes() {
    for (history, expected) in [
        (&["xxxxx", "....."][..], &[][..]),
        (&["xx", "xxx", "x..", "..", "..."], &[]),
        (&["x", "."], &[Flaky]),
        (&["xxx", ".", "xx", "....."], &[Flaky]),
        (&["xxxxx", ".....", "xx"], &[StillFails]),
        (&["xxxxx", ".....", "x", "."], &[Flaky]),
        (&["....."], &[NoRed]),
    ] {
        let mut replays = Vec::new();
        for results in history {
            let replay = Replay::builder().at(Timestamp::UNIX_EPOCH).agent("A").is_external(true);
            replays.push(replay.checks(vec![tally(results)]).build());
        }
        let ExternalRuns { old, new } = ExternalRuns::of("uri", &replays, RULES.runs);
        assert_eq!(kinds(&judge(&[compared("check", Cited, old, new)])), expected, "{history:?}");
    }
}

#[test]
fn a_failure_voids_a_later_pass_of_the_same_files() {
    let proof = |tree: &str, judgement| Proof {
        at: Timestamp::UNIX_EPOCH,
        agent: "FIXER".into(),
        branch: None,
        tree: Some(tree.into()),
        checks: Vec::new(),
        is_after_merge: false,
        passes_after_merge: false,
        judgement,
    };
    let mut proofs = TicketProofs::default();
    proofs.add(proof("first", cited("xxxxx", "..x..")));
    assert_eq!(kinds(&proofs.add(proof("first", cited("xxxxx", ".....")))), [Flaky]);
    assert_eq!(proofs.add(proof("second", cited("xxxxx", "....."))).verdict, Verdict::Proven);
}
