//! Telling tests from code.

use qarail_runners::{Project, Role, Roles, mix, runner_settings};

/// The file with the code of `code` and the tests of `tests`, without its layout.
fn mixed(file: &str, code: &str, tests: &str) -> String {
    let mixed = mix(file, Some(code.as_bytes()), Some(tests.as_bytes())).unwrap();
    String::from_utf8(mixed).unwrap().split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn each_file_has_its_role() {
    let expected = [
        ("tests/data/a.toml", Role::Test),
        ("web/a.spec.ts", Role::Test),
        ("pkg/testdata/a.golden", Role::Test),
        ("src/test/resources/a.json", Role::Test),
        ("src/snapshots/a.snap", Role::Test),
        ("conftest.py", Role::Test),
        ("checks/a.txt", Role::Test),
        ("test_cases/a.txt", Role::Test),
        ("data/a.expected", Role::Test),
        ("src/spec/parse.test.js", Role::Test),
        ("src/spec/parse.js", Role::Code),
        ("src/commands/test.rs", Role::Mixed),
        ("src/lib.rs", Role::Mixed),
        ("pyproject.toml", Role::Mixed),
        ("shop/__init__.py", Role::Mixed),
        ("shop/test/client.py", Role::Mixed),
        ("src/main/java/shop/test/LoadTest.java", Role::Code),
        ("spec/openapi.yaml", Role::Code),
        ("contest.go", Role::Code),
    ];
    let project = Project::new(expected.map(|(file, _)| file.to_owned()));
    let configured = ["./checks/".to_owned()];
    let roles = Roles::new([&project, &project], &configured);
    for (file, role) in expected {
        assert_eq!(roles.of(file), role, "{file}");
    }
}

#[test]
fn rust_tests_move_wherever_they_stand() {
    let old = "use a::{b, c}; fn f() -> &'static str { \"old }\" } #[test] fn gone() {} \
               impl T { fn g() { 1 } } mod m { #[cfg(test)] mod tests { old } }";
    let new = "#[cfg(test)] use d::e; use a::{b, c}; fn f() -> &'static str { \"new\" } fn h() {} \
               impl T { fn g() { 2 } #[cfg(all(test, unix))] fn helper() {} } \
               mod m { #[cfg(test)] mod tests { new } } #[tokio::test] async fn added() {}";
    assert_eq!(
        mixed("lib.rs", old, new),
        "#[cfg(test)] use d::e; use a::{b, c}; fn f() -> &'static str { \"old }\" } \
         impl T { fn g() { 1 } #[cfg(all(test, unix))] fn helper() {} } \
         mod m { #[cfg(test)] mod tests { new } } #[tokio::test] async fn added() {}"
    );
}

#[test]
fn rust_code_for_when_there_are_no_tests_is_code() {
    let old = "#[cfg(not(test))] fn f() { 1 } #[cfg(any(test, unix))] fn g() { 1 }";
    assert_eq!(mixed("lib.rs", old, &old.replace('1', "2")), old);
}

#[test]
fn rust_doc_comments_move_only_with_an_example() {
    let old = "//! Old.\n/// Old.\n#[inline]\npub fn f() { 1 }\nimpl T {\n/// Old.\nfn g() {}\n}";
    let new = "//! ```\n//! é\n/// ```\n/// f();\n#[inline]\npub fn f() { 2 }\nimpl T {\n/// New.\nfn g() {}\n}";
    let expected =
        "//! ``` //! é /// ``` /// f(); #[inline] pub fn f() { 1 } impl T { /// Old. fn g() {} }";
    assert_eq!(mixed("lib.rs", old, new), expected);
    assert_eq!(mixed("lib.rs", &format!("\u{feff}{old}").replace('\n', "\r\n"), new), expected);
}

#[test]
fn python_docstrings_move_only_with_an_example() {
    let old = "class A:\n    def f(self,\n          x):  # why\n        return 1\n\ndef f():\n    '''Old.'''\n    return 1\n";
    let new = old
        .replace("why\n", "why\n        r\"\"\">>> 2\n        2\"\"\"\n")
        .replace("Old", "New")
        .replace("return 1", "return 2");
    assert_eq!(
        mixed("a.py", old, &new),
        "class A: def f(self, x): # why r\"\"\">>> 2 2\"\"\" return 1 def f(): '''Old.''' return 1"
    );
}

#[test]
fn no_part_of_a_file_makes_the_mixing_fail() {
    let rust = "//! ```\n#![a]\n/// ```é\n#[cfg(test)]\nmod t { fn a() { 'x'; r#\"}\"# } }\nimpl<T> A for B {}";
    let python = "'''>>> é'''\nclass A:\n  def f(a='\\'', b=\\\n 1):\n    \"\"\">>> \\é\"\"\"\n";
    for (file, source) in [("a.rs", rust), ("a.py", python)] {
        let whole = source.as_bytes();
        for cut in 0..whole.len() {
            for part in [&whole[..cut], &whole[cut..]] {
                assert_eq!(mix(file, Some(part), Some(part)).as_deref(), Some(part));
                assert!(mix(file, Some(whole), Some(part)).is_some());
                assert!(mix(file, Some(part), Some(whole)).is_some());
            }
        }
    }
}

#[test]
fn a_manifest_gives_up_only_its_parts_for_tests() {
    let old = "[package]\nversion = '1'\n[dev-dependencies]\na = '1'\n";
    let new = "[package]\nversion = '2'\n[dev-dependencies]\nb = '1'\n";
    assert_eq!(mixed("Cargo.toml", old, new), "[package] version = '1' [dev-dependencies] b = '1'");
    let new = "[package]\nversion = '2'\n[tool.pytest]\naddopts = ['-x']\n";
    assert_eq!(
        mixed("pyproject.toml", "[package]\nversion = '1'\n", new),
        "[package] version = '1' [tool.pytest] addopts = ['-x']"
    );
    assert_eq!(
        mixed("package.json", r#"{"version": 1}"#, r#"{"version": 2, "jest": {}}"#),
        r#"{ "version": 1, "jest": {} }"#
    );
}

#[test]
fn runner_settings_are_the_same_however_a_file_is_saved() {
    let settings = |text: &str| runner_settings("pyproject.toml", text.as_bytes());
    let plain = "[tool.pytest.ini_options]\naddopts = '-q'\n";
    let saved = format!("\u{feff}[project]\ndependencies = ['pytest']\n\n# Tests\n{plain}")
        .replace('\n', "\r\n");
    assert_eq!(settings(&saved), settings(plain));
    assert_ne!(settings(&plain.replace("-q", "--co")), settings(plain));
}
