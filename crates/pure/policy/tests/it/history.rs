use qarail_policy::git::{CommitId, EntryKind, FileChange, History, Landmarks, PastCommit, Push};
use serde_json::json;

use crate::{agent, path, verdict};

fn commit(made_by: Option<&str>, file: &str, lines: u32) -> PastCommit {
    let mut change = FileChange::new(path(file), None, Some(EntryKind::File));
    change.lines = lines;
    let id = CommitId::from_hex(&"a".repeat(40)).unwrap();
    let mut commit = PastCommit::new(id, "Fix".into(), vec![change]);
    commit.made_by = made_by.map(|name| name.parse().unwrap());
    commit
}

fn push(commits: &[PastCommit]) -> &'static str {
    let fixer = agent(json!({
        "write_paths": ["api", "qa"], "scratch_paths": ["qa"], "forbidden_paths": ["*auth*"],
        "branch_patterns": ["fix/*"], "may_open_pr": true, "max_diff_files": 2, "max_diff_lines": 10,
    }));
    let mut landmarks = Landmarks::default();
    landmarks.tests.push("tests".into());
    let history = History { commits: commits.to_vec(), ..History::default() };
    let head = commits[0].id.clone();
    verdict(fixer.permit(Push::new(&landmarks, "fix/a", head, history, false)))
}

#[test]
fn budgets_add_up_over_commits_and_spare_scratch_files() {
    let own = |file, lines| commit(Some("FIXER"), file, lines);
    assert_eq!(
        push(&[own("api/a", 5), own("api/a", 4), own("api/b", 1), own("qa/c", 99)]),
        "allowed"
    );
    assert_eq!(push(&[own("api/a", 5), own("api/a", 6)]), "max_diff_lines");
    assert_eq!(push(&[own("api/a", 1), own("api/b", 1), own("api/c", 1)]), "max_diff_files");
}

#[test]
fn only_what_another_agent_committed_is_carried() {
    assert_eq!(push(&[commit(Some("REPRODUCER"), "tests/test_auth.py", 99)]), "allowed");
    assert_eq!(push(&[commit(None, "tests/test_a.py", 1)]), "write_paths");
    assert_eq!(push(&[commit(Some("FIXER"), "tests/test_a.py", 1)]), "write_paths");
    assert_eq!(push(&[commit(Some("SOLO"), "api/auth.py", 1)]), "forbidden_paths");
    assert_eq!(push(&[commit(Some("SOLO"), "api/a.py", 99)]), "max_diff_lines");
    assert_eq!(push(&[commit(Some("SOLO"), "tests/.env", 1)]), "never_write");
}
