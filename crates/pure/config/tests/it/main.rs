//! The configuration, as people write and save it.
#![cfg(test)]

use qarail_config::{Config, Mode, Variables, VcsBackend};
use qarail_fault::Fault;
use qarail_policy::Policy;

fn policy(file: impl AsRef<[u8]>, agent: &str) -> Policy {
    let config = Config::parse(file.as_ref(), &Variables::default()).unwrap();
    config.agent(agent).unwrap().policy().clone()
}

fn complaint(text: &str) -> String {
    let error = Config::parse(text.as_bytes(), &Variables::default()).unwrap_err();
    format!("{error}; {}", error.remedy())
}

#[test]
fn no_file_gives_the_stock_agents() {
    for empty in ["", "# nothing yet\n", "---\n", "agents:\nvcs:\n"] {
        assert_eq!(policy(empty, "READER"), Policy::default());
        assert_eq!(policy(empty, "triage").max_tickets_per_run, 25);
    }
}

#[test]
fn an_entry_is_laid_over_its_stock_agent_field_by_field() {
    let fixer =
        policy("agents: {fixer: {policy: {write_paths: [api], max_diff_lines: null}}}", "FIXER");
    assert_eq!(fixer.write_paths, ["api"]);
    assert_eq!((fixer.max_diff_files, fixer.max_diff_lines), (Some(5), None));
    assert!(fixer.may_open_pr);
    assert_eq!(
        policy("agents:\n  FIXER:\n    policy:\n      forbidden_paths:\n", "FIXER"),
        policy("", "FIXER")
    );
    assert_eq!(
        policy("agents: {SOLO: {policy: {max_tickets_per_run: }}}", "SOLO").max_tickets_per_run,
        25
    );
    assert_eq!(policy("agents:\n  NEW:\n", "NEW"), Policy::default());
}

#[test]
fn a_blank_key_in_a_list_is_unset_in_a_waiver_and_kept_for_jira() {
    let text = "contract: {waivers: [{id: a1, kind: , expires: , reason: Agreed}]}\n\
                tracker: {fields: {parents: [{key: }]}}";
    let config = Config::parse(text.as_bytes(), &Variables::default()).unwrap();
    assert_eq!(config.contract.waivers[0].expires(), None);
    assert_eq!(config.tracker.fields["parents"], serde_json::json!([{"key": null}]));

    let complaint = complaint("contract: {waivers: [{id: a1, reason: Agreed, expire: }]}");
    assert!(complaint.contains("mean `expires`"), "{complaint}");
}

#[test]
fn target_and_thresholds_limit_the_agents() {
    let text = "target: {diff_budget: {max_diff_files: 9}}\nthresholds: {max_tickets_per_run: 3}";
    assert_eq!(policy(text, "FIXER").max_diff_files, Some(9));
    assert_eq!(policy(text, "SOLO").max_diff_files, Some(9));
    assert_eq!(policy(text, "SOLO").max_tickets_per_run, 3);
    let smaller = format!("{text}\nagents: {{FIXER: {{policy: {{max_diff_files: 2}}}}}}");
    assert_eq!(policy(&smaller, "FIXER").max_diff_files, Some(2));
}

#[test]
fn a_forbidden_path_adds_to_the_stock_ones_which_are_lifted_only_by_name() {
    let fixer =
        |settings| policy(format!("agents: {{fixer: {settings}}}"), "FIXER").forbidden_paths;
    let more = fixer("{policy: {forbidden_paths: [api/tax.py]}}");
    assert!(more.contains(&"api/tax.py".into()) && more.contains(&"*auth".into()));
    let fewer = fixer("{lift_forbidden_paths: [package.json]}");
    assert!(!fewer.contains(&"package.json".into()) && fewer.contains(&"*auth".into()));
}

#[test]
fn a_restriction_that_would_bind_nothing_is_an_error() {
    for (agents, cause) in [
        ("SOLLO: {policy: {may_open_pr: false}}", "is `SOLO` meant"),
        ("SOLLO: {policy: {write_paths: [docs], branch_patterns: [a]}}", "is `SOLO` meant"),
        ("FIXR: {policy: {write_paths: [api]}}", "is `FIXER` meant"),
        ("SOLO: {policy: {forbidden_paths: ['api/{billing,auth}/*']}}", "no alternatives"),
        ("SOLO: {policy: {protected_paths: ['^tests/.*$']}}", "no regular expression"),
        ("SOLO: {policy: {forbidden_paths: [$migrations]}}", "`target.layout.migrations`"),
        ("SOLO: {policy: {write_paths: [., '!api']}}", "`forbidden_paths`"),
        ("FIXER: {lift_forbidden_paths: [pakage.json]}", "to lift"),
    ] {
        let complaint = complaint(&format!("agents: {{{agents}}}"));
        assert!(complaint.contains(cause), "{agents}: {complaint}");
    }
}

#[test]
fn merge_keys_boms_and_line_endings_change_nothing() {
    let text =
        "agents:\n  A: {policy: &base {may_open_pr: true}}\n  B:\n    policy:\n      <<: *base\n";
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [text.as_bytes(), windows.as_bytes(), &utf16] {
        assert!(policy(file, "B").may_open_pr);
    }
}

#[test]
fn a_legacy_encoding_is_refused_only_where_it_changes_a_value() {
    assert!(policy(b"# Caf\xe9\nagents: {A: {policy: {may_open_pr: true}}}", "A").may_open_pr);
    let file = b"agents:\n  A: {policy: {forbidden_paths: [cl\xe9s]}}";
    let error = Config::parse(file, &Variables::default()).unwrap_err();
    assert!(error.to_string().contains("line 2 is not UTF-8"), "{error}");
}

#[test]
fn a_fault_is_named_with_its_line_and_the_nearest_key() {
    for (text, expected) in [
        (
            "version: 1\nagents:\n  A:\n    policy:\n      write_path: [a]\n",
            ["line 5", "mean `write_paths`"],
        ),
        ("version: 1\nthresholdz:\n", ["line 2", "mean `thresholds`"]),
        ("traget: {}\n", ["line 1", "mean `target`"]),
        ("version: 1\nvcs: {backend: GitHub}\n", ["line 2", "mean `github`"]),
        ("agents:\n  A: {policy: {may_open_pr: maybe}}\n", ["line 2", "may_open_pr"]),
        ("vcs: {}\nvcs: {}\n", ["duplicate", "vcs"]),
        ("target:\n\tname: a\n", ["line 2", "indent with spaces"]),
        ("version:\u{a0}1\nvcs: {}", ["line 1 has a no-break space", "ordinary space"]),
        ("agents: {A: {policy: {forbidden_paths: [a,\u{a0}b]}}}", ["line 1", "ordinary space"]),
        ("version: '1'", ["line 1", "without quotes"]),
        ("vcs: {run_hooks: no}", ["vcs.run_hooks", "write `true` or `false`"]),
        ("vcs:\n  remote:origin\n", ["line 2", "a space after each `:`"]),
        ("vcs: {backend:github}", ["`backend:github`", "mean `backend`"]),
        ("target: {layout: {backend: api}}", ["layout.backend", "write a list"]),
        ("target: {test_env: {DEBUG: 1}}", ["test_env.DEBUG", "in quotes"]),
        ("agents: {A: {policy: {forbidden_paths: [*.pem]}}}", ["line 1", "starts with `*`"]),
        ("agents:\n  A: {policy: {forbidden_paths: [“keys”]}}", ["line 2", "curly quotes"]),
        ("target: {auth: {login_endpoint: GET /login}}", ["login_endpoint", "`POST /path`"]),
        ("- a list\n", ["sequence", "mend"]),
        ("agents: {A: {policy: {forbidden_paths: [$backnd]}}}", ["`$backnd`", "`$backend`"]),
        ("version: 2", ["version: 2", "newer qarail"]),
        ("target: {auth: {mode: login}}", ["mode: login", "login_endpoint"]),
        ("target: {environment: {api_url: 'localhost:80'}}", ["api_url", "http://"]),
    ] {
        let complaint = complaint(text);
        assert!(expected.iter().all(|part| complaint.contains(part)), "{text}: {complaint}");
    }
}

#[test]
fn a_fault_has_its_line_whatever_comes_before_it() {
    let merged =
        "agents:\n  A: {policy: &base {may_open_pr: true}}\n  B:\n    policy:\n      <<: *base\n";
    for (text, line) in [
        (format!("{merged}      may_open_pr: maybe\n"), 6),
        (format!("{merged}      write_path:\n"), 6),
        (format!("{merged}thresholdz:\n"), 6),
        ("vcs:\n  backend:\n  # A comment\n  remot:\n".to_owned(), 4),
        ("agents:\n  my-fixer:\n    policy:\n      write_path: [a]\n".to_owned(), 4),
        (
            "contract:\n  waivers:\n  - {id: a1, reason: Agreed}\n  - id: a2\n    why:\n"
                .to_owned(),
            5,
        ),
    ] {
        let complaint = complaint(&text);
        assert!(complaint.contains(&format!("at line {line};")), "{text}: {complaint}");
    }
}

#[test]
fn variables_override_the_file_unless_blank_or_unexpanded() {
    let parse = |variables: [(&str, &str); 2]| Config::parse(b"", &variables.into_iter().collect());
    let set =
        parse([("QAAS_VCS", "GitHub"), ("QAAS_TARGET_BASE_URL", "http://127.0.0.1:1/")]).unwrap();
    assert_eq!(set.vcs.backend, VcsBackend::Github);
    assert_eq!(set.target.environment.mode(false), Mode::External);
    assert_eq!(set.target.environment.mode(true), Mode::Compose);

    let unset =
        parse([("QAAS_VCS", " "), ("QAAS_TARGET_BASE_URL", "${QAAS_TARGET_BASE_URL}")]).unwrap();
    assert_eq!(unset.vcs.backend, VcsBackend::Local);
    assert_eq!(unset.target.environment.mode(false), Mode::None);
}

#[test]
fn qarails_own_name_wins_and_a_message_names_the_one_that_was_set() {
    let both = Variables::from_iter([("QARAIL_VCS", "gitlab"), ("QAAS_VCS", "github")]);
    assert_eq!(Config::parse(b"", &both).unwrap().vcs.backend.as_str(), "gitlab");

    let older = Variables::from_iter([("QARAIL_VCS", "${QARAIL_VCS}"), ("QAAS_VCS", "svn")]);
    let error = Config::parse(b"", &older).unwrap_err().to_string();
    assert!(error.starts_with("the variable `QAAS_VCS` is not valid"), "{error}");
}

#[test]
fn a_vendors_name_stands_in_for_qarails_but_never_the_reverse() {
    let variables = Variables::from_iter([("GH_TOKEN", "theirs"), ("QARAIL_GITEA_TOKEN", "ours")]);
    assert_eq!(variables.get("QARAIL_GITHUB_TOKEN"), Some("theirs"));
    assert_eq!(variables.get(Variables::own_name("FORGEJO_TOKEN")), Some("ours"));
    assert_eq!(variables.get("GITEA_TOKEN"), None);
    assert_eq!(variables.iter().count(), 2);
}
