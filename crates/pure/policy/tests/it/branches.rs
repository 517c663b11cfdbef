use qarail_policy::git::{Landmarks, SwitchBranch};
use serde_json::json;

use crate::{agent, path, verdict};

#[test]
fn no_spelling_reaches_a_protected_branch() {
    let anywhere = agent(json!({"branch_patterns": ["*"]}));
    let mut landmarks = Landmarks::default();
    landmarks.default_branches.push("Production".into());
    landmarks.remotes.push("origin".into());
    for (expected, branches) in [
        ("protected_branch", "main MASTER trunk develop release release/1.2 releases production"),
        (
            "protected_branch",
            "heads/main refs/heads/main origin/main refs/remotes/origin/production",
        ),
        ("branch_name", "HEAD FETCH_HEAD @ @{-1} +main fix/a:main -f main. main/ ./main fix//a"),
        ("branch_name", "fix/../main main~0 fix/a.lock tags/v1 origin/fix/a mäin"),
        ("allowed", "fix/main fix/QA-1_total maintenance pre-release"),
    ] {
        for branch in branches.split(' ') {
            assert_eq!(verdict(landmarks.may_work_on(&anywhere, branch)), expected, "{branch}");
        }
    }
}

#[test]
fn patterns_heed_case() {
    let fixer = agent(json!({"branch_patterns": ["fix/*"]}));
    let judge = |branch| verdict(Landmarks::default().may_work_on(&fixer, branch));
    assert_eq!(["fix/a/b", "Fix/a"].map(judge), ["allowed", "branch_patterns"]);
}

#[test]
fn any_branch_may_be_visited_but_work_is_not_carried_there() {
    let fixer = agent(json!({"branch_patterns": ["fix/*"], "scratch_paths": ["qa"]}));
    let landmarks = Landmarks::default();
    let switch = |branch, uncommitted| {
        let mut switch = SwitchBranch::new(&landmarks, branch);
        switch.uncommitted.push(path(uncommitted));
        verdict(fixer.permit(switch))
    };
    assert_eq!(switch("main", "qa/test_a.py"), "allowed");
    assert_eq!(switch("fix/b", "api/a.py"), "allowed");
    assert_eq!(switch("main", "api/a.py"), "branch_patterns");
}
