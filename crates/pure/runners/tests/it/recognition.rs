//! Which command a project's files lead to.

use qarail_runners::{
    Configured, Exit, Folders, NoMachine, Project, Report, Request, Selection, Status, Suite, Test,
    Units,
};

fn project(files: &[(&str, &str)]) -> Project {
    let mut project = Project::new(files.iter().map(|(path, _)| (*path).to_owned()));
    let wanted = project.files_to_read();
    for (path, text) in files.iter().filter(|(path, _)| wanted.iter().any(|file| file == path)) {
        project.supply((*path).to_owned(), text.as_bytes());
    }
    project
}

fn commands(base: &[(&str, &str)], head: &[(&str, &str)]) -> Vec<String> {
    let suites = Suite::recognise(&project(base), &project(head), &NoMachine);
    suites.iter().map(|suite| format!("{}: {}", suite.name, suite.command.join(" "))).collect()
}

#[test]
fn a_script_is_followed_to_its_runner_and_its_build() {
    let manifest = r#"{"scripts": {"pretest": "npm run build", "build": "tsc", "lint": "eslint .",
        "test": "npm run lint && npm run unit -- --silent", "unit": "TZ=UTC nyc -r text jest 'a b'"}}"#;
    let project = project(&[("package.json", &format!("\u{feff}{manifest}"))]);
    let suites = Suite::recognise(&project, &project, &NoMachine);
    assert_eq!(suites[0].command, ["jest", "a b", "--silent"]);
    assert_eq!(suites[0].setup, [["npm", "run", "build"]]);
    assert_eq!(suites[0].variables["TZ"], "UTC");
}

#[test]
fn scripts_that_call_each_other_start_nothing() {
    let files = [("package.json", r#"{"scripts": {"test": "npm test && npm test"}}"#)];
    assert_eq!(commands(&files, &files), [""; 0]);
}

#[test]
fn the_base_decides_the_command() {
    let base = [("package.json", r#"{"scripts": {"test": "mocha"}}"#)];
    let head = [
        ("package.json", r#"{"scripts": {"test": "mocha safe"}}"#),
        ("go.mod", ""),
        ("a_test.go", ""),
    ];
    assert_eq!(commands(&base, &head), ["mocha: mocha", "go test: go test ./..."]);
}

#[test]
fn a_workspace_is_one_suite_and_fixtures_are_none() {
    let files = [
        ("Cargo.toml", "[workspace]"),
        ("crates/a/Cargo.toml", "[package]"),
        ("crates/a/tests/cases/b/Cargo.toml", "[workspace]"),
        ("testdata/shop/tests/test_a.py", "def test_a(): ..."),
    ];
    assert_eq!(commands(&files, &files), ["cargo test: cargo test --workspace"]);
}

#[test]
fn unittest_starts_in_a_folder_that_is_no_package() {
    let files = [("tests/test_a.py", "import unittest\nclass TestA(unittest.TestCase): ...")];
    assert_eq!(
        commands(&files, &files),
        ["unittest: python3 -m unittest discover -s tests -p test*.py"]
    );
}

/// The report is written after vitest's documentation, since the runner itself is not at hand.
#[test]
fn vitest_is_run_once_and_its_report_is_read() {
    let project =
        project(&[("web/package.json", r#"{"scripts": {"test": "vitest watch --retry 3"}}"#)]);
    let suite = Suite::recognise(&project, &project, &NoMachine).remove(0);
    let folders = Folders {
        tree: "/t".into(),
        project: "web".into(),
        exchange: "/x".into(),
        ..Folders::default()
    };
    let selection = Selection::Units(["web/a.test.ts".to_owned()].into());
    let plan = suite.runner.plan(&Request {
        selection: &selection,
        project: &project,
        folders: &folders,
        is_serial: false,
    });
    assert_eq!(
        plan.commands[0].join(" "),
        "vitest run --reporter=dot --reporter=json --retry=0 --bail=0 --coverage.enabled=false \
         --passWithNoTests --outputFile.json=/x/report.json a.test.ts"
    );

    let json = r#"{"testResults": [
        {"name": "/t/web/a.test.ts", "status": "passed", "message": "", "assertionResults": [
            {"fullName": " cart adds", "status": "passed", "failureMessages": ["at first"]},
            {"fullName": "later", "status": "todo", "failureMessages": null}]},
        {"name": "/t/web/b.test.ts", "status": "failed", "message": "no export", "assertionResults": []}]}"#;
    let mut report = Report::default();
    suite.runner.read(&mut json.as_bytes(), &folders, &mut report).unwrap();
    suite.runner.finish(&Exit { code: Some(1), output: "" }, &mut report);
    assert_eq!(report.get("web/a.test.ts::cart adds").unwrap().status, Status::Retried);
    assert_eq!(report.count(Status::Skipped), 1);
    assert_eq!(report.load_error("web/b.test.ts").unwrap().message, "no export");
}

#[test]
fn a_changed_test_file_reaches_the_units_that_are_built_from_it() {
    let targets = ["src/lib.rs", "doc src/a.rs", "tests/one.rs", "tests/two.rs"];
    let classes = ["shop.CartTest", "shop.CartTest$Empty", "shop.TaxTest"];
    let project = project(&[("go.mod", "module shop")]);
    for (command, all, file, expected) in [
        ("cargo test", &targets[..], "tests/one.rs", &["tests/one.rs"][..]),
        ("cargo test", &targets, "src/a.rs", &["doc src/a.rs", "src/lib.rs"]),
        ("cargo test", &targets, "tests/data.json", &[]),
        ("go test", &["shop", "shop/cart"], "cart/a_test.go", &["shop/cart"]),
        ("mvn test", &classes, "src/test/java/shop/CartTest.java", &classes[..2]),
    ] {
        let mut report = Report::default();
        for unit in all {
            report.add(Test::new(unit, "a", Status::Passed)).unwrap();
        }
        let mut units = Units::default();
        units.add(&report);
        let command: Vec<_> = command.split(' ').map(str::to_owned).collect();
        let configured = Configured { command: &command, folder: "", junit: None };
        let suite = Suite::configured(configured, &project, &NoMachine).unwrap().remove(0);
        assert_eq!(suite.runner.reached_by(file, &units), expected, "{file}");
    }
}
