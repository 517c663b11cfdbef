use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qarail_policy::git::{Landmarks, ReadFile, RepoPath, Reserved};
use serde_json::json;

use crate::{agent, path, verdict};

#[test]
fn the_first_rule_that_applies_decides() {
    let fixer = agent(json!({
        "write_paths": ["./api/", "web/*.ts", "app/[id]"],
        "protected_paths": ["api/tests", "conftest.py", "api/*/golden"],
        "forbidden_paths": ["Dockerfile*", "db/migrate", "*.tf"],
    }));
    for (file, expected) in [
        ("api/orders.py", "allowed"),
        ("web/src/cart.ts", "allowed"),
        ("app/[id]/page.tsx", "allowed"),
        ("api/tests_old/a.py", "allowed"),
        ("api/../README.md", "write_paths"),
        ("api2/orders.py", "write_paths"),
        ("API/orders.py", "write_paths"),
        ("api/TESTS/deep/test_a.py", "protected_paths"),
        ("api/app/conftest.py", "protected_paths"),
        ("api/app/golden/a.json", "protected_paths"),
        ("api/tests/dockerfile.dev", "forbidden_paths"),
        ("api/DB/Migrate/1.rb", "forbidden_paths"),
        ("api/tests/.env", "never_write"),
    ] {
        assert_eq!(
            verdict(Landmarks::default().may_write(&fixer, &path(file))),
            expected,
            "{file}"
        );
    }
}

#[test]
fn no_policy_opens_the_reserved_files() {
    let solo = agent(json!({"write_paths": ["."]}));
    let mut landmarks = Landmarks::default();
    landmarks.reserved.push((path("ops/stack.yml"), Reserved::Compose));
    landmarks.links.push((path("CLAUDE.md"), path("docs/guide.md")));
    let refused = ".git/config sub/.GIT/hooks/x .git./x .g\u{200c}it/x GIT~1/x a\\.git\\x .gitmodules \
        qarail.yaml .qarail/store.db .env api/.Env.local prod.env .envrc .mcp.json .cursor/mcp.json \
        .vscode/mcp.json .codex/config.toml .claude/settings.json api/AGENTS.md docs/CODEOWNERS \
        .husky/pre-commit .pre-commit-config.yaml .github/workflows/ci.yml .gitlab-ci.yml \
        Jenkinsfile compose.yaml compose.override.yml docker-compose.dev.yml OPS/stack.yml \
        docs/guide.md api/.gitattributes .lfsconfig .env-prod .env_local .env~";
    for file in refused.split(' ') {
        assert_eq!(verdict(landmarks.may_write(&solo, &path(file))), "never_write", "{file}");
    }
    let allowed = ".env.example .gitignore environment.py web/hooks/useCart.ts src/compose.rs \
        .github/ISSUE_TEMPLATE/bug.md api/workflows/refund.py .env-example";
    for file in allowed.split(' ') {
        assert_eq!(verdict(landmarks.may_write(&solo, &path(file))), "allowed", "{file}");
    }
}

#[test]
fn only_secrets_are_hidden_from_readers() {
    let reader = agent(json!({}));
    let landmarks = Landmarks::default();
    let read = |file| verdict(reader.permit(ReadFile::new(&landmarks, path(file))));
    assert_eq!([".claude/.env", ".qarail/x", ".git/config"].map(read), ["never_read"; 3]);
    assert_eq!(["qarail.yaml", ".env.sample", "AGENTS.md"].map(read), ["allowed"; 3]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_name_survives_being_shown(
        bytes in prop::collection::vec(prop::sample::select(b"a7./\"\\\n \xc3\xa9\xff".to_vec()), 0..12)
    ) {
        if let Ok(name) = RepoPath::from_bytes(&bytes) {
            prop_assert_eq!(path(&name.to_string()), name);
        }
    }
}
