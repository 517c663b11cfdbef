//! `qarail init --try`, on applications that are processes.

use anyhow::Result;
use qarail_config::{AuthMode, Mode};
use qarail_testkit::Scratch;

use super::{init, parse};
use crate::project::{assert_says, contents, qarail, with_files};

const PASSWORD: &str = "correct-horse-42";
const TEST: &str = "import unittest\n\nclass A(unittest.TestCase):\n    def test_a(self):\n        self.assertTrue(1)\n";

fn project() -> Result<Scratch> {
    let scratch = with_files(&[
        ("backend/requirements.txt", ""),
        ("backend/app.py", include_str!("app.py")),
        ("backend/scripts/prestart.sh", &format!("echo ada@shop.test {PASSWORD} > accounts")),
        ("backend/test_a.py", TEST),
        (".gitignore", ".env\n"),
        (
            ".env",
            &format!(
                "DB_USER=db\nDB_PASSWORD=x\nADMIN_EMAIL=ada@shop.test\nADMIN_PASSWORD={PASSWORD}"
            ),
        ),
    ])?;
    scratch.publish()?;
    Ok(scratch)
}

#[test]
fn what_works_is_written_and_only_the_password_is_left() -> Result<()> {
    let scratch = project()?;
    let before = contents(&scratch.root())?;
    let printed = init(&scratch, "init --try")?;
    let written = scratch.read("qarail.yaml")?;
    let shown = printed.split("Start Claude Code").next().unwrap();
    insta::assert_snapshot!(format!("{shown}{written}"));
    assert_lacks!((printed + &written), PASSWORD);

    let mut after = contents(&scratch.root())?;
    for name in ["qarail.yaml", "qarail.schema.json", ".mcp.json"] {
        after.remove(name);
    }
    assert!(after == before, "the trial changed the checkout or the repository");

    // Reading the files again does not undo what was tried.
    init(&scratch, "init")?;
    assert_eq!(scratch.read("qarail.yaml")?, written);
    Ok(())
}

#[test]
fn a_second_trial_follows_the_application_and_keeps_what_the_person_set() -> Result<()> {
    let scratch = project()?;
    qarail(&scratch, "init --try")?;
    scratch.replace("qarail.yaml", "health_path: /v7/healthz", "health_path: /docs  # Ours.")?;
    scratch.write("backend/app.py", include_str!("app.py").replace("/v7/", "/v8/"))?;
    assert_says(
        &qarail(&scratch, "init --try")?.1,
        &["`/docs` answers", "+ live_spec: /v8/openapi.json"],
    );
    let written = scratch.read("qarail.yaml")?;
    assert_says(&written, &["health_path: /docs  # Ours.", "POST /v8/enter"]);

    // What fails today is reported, and its settings stay.
    scratch.write("backend/scripts/prestart.sh", "echo no database; exit 3")?;
    let (code, printed) = qarail(&scratch, "init --try")?;
    assert_eq!(code, 1, "{printed}");
    assert_says(&printed, &["fail  migrate", "no database", "kept    qarail.yaml"]);
    Ok(())
}

#[test]
fn what_fails_is_not_written() -> Result<()> {
    let scratch = project()?;
    scratch.write("backend/scripts/prestart.sh", "echo no database; exit 3")?;
    scratch.write("backend/test_a.py", "import absent")?;
    let (code, printed) = qarail(&scratch, "init --try")?;
    assert_eq!(code, 1, "{printed}");
    assert_says(
        &printed,
        &["ok    start", "fail  migrate", "fail  login", "fail  tests", "Left to do"],
    );
    assert_lacks!(printed, "\\n");
    let target = parse(&scratch.read("qarail.yaml")?)?.target;
    assert_eq!((target.environment.mode(false), target.auth.mode), (Mode::Process, AuthMode::None));
    assert!(target.environment.migrate.is_none() && target.tests.is_empty());
    Ok(())
}

#[test]
fn a_file_that_the_person_wrote_only_gains_lines() -> Result<()> {
    let scratch = project()?;
    let own = "target:\n    # Ours.\n    auth: {token_header: X-Key}\n\n    environment:\n        faketime: []\n\n# The end.";
    scratch.write("qarail.yaml", own)?;
    let printed = init(&scratch, "init --try")?;
    assert_says(&printed, &["ok    login", "add `target.auth.mode: login` to the configuration"]);
    let written = scratch.read("qarail.yaml")?;
    assert_contains!(written, "        faketime: []\n        start: [python3, -m, app]\n");
    let mut lines = written.lines();
    assert!(own.lines().all(|kept| lines.any(|line| line == kept)), "{written}");
    Ok(())
}

#[test]
fn with_nothing_to_run_it_says_so() -> Result<()> {
    let outside = with_files(&[("app.py", include_str!("app.py"))])?;
    let empty = Scratch::empty()?;
    empty.git(&["init", "--quiet"])?;
    for (scratch, words) in [(outside, "git"), (empty, "there are no files here yet")] {
        let before = contents(&scratch.root())?;
        let (_, printed) = qarail(&scratch, "init --try")?;
        assert_says(&printed, &[words, "Left to do", "created qarail.yaml"]);
        assert_lacks!(printed, "ok    ");
        assert_eq!(
            parse(&scratch.read("qarail.yaml")?)?.target.environment.mode(false),
            Mode::None
        );
        assert_eq!(contents(&scratch.root())?.len(), before.len() + 3);
    }
    Ok(())
}

#[test]
fn in_a_monorepo_the_person_chooses_the_application() -> Result<()> {
    let scratch = project()?;
    scratch.write("admin/requirements.txt", "")?;
    scratch.write("admin/main.py", include_str!("app.py"))?;
    assert_says(&init(&scratch, "init")?, &["2 folders hold an application", "`admin`, `backend`"]);

    scratch.replace("qarail.yaml", "  environment:\n", "  environment:\n    folder: backend\n")?;
    assert_says(
        &qarail(&scratch, "init --try")?.1,
        &["ok    start      `python3 -m app` in `backend`"],
    );
    Ok(())
}

#[test]
fn the_usual_frameworks_are_recognised_without_running_them() -> Result<()> {
    let factory = "def create_app():\n    return Flask(__name__)";
    for (path, text, start) in [
        ("src/shop/main.py", "\u{feff}api: FastAPI = FastAPI(\r\n)", "uvicorn shop.main:api"),
        ("shop/__init__.py", factory, "flask --app shop run"),
        ("manage.py", "import django", "manage.py runserver"),
        ("package.json", r#"{"scripts": {"start": "node ."}}"#, "npm start"),
        ("cmd/shop/main.go", "import \"net/http\"", "go run ./cmd/shop"),
        ("Procfile", "web: serve --bind :$PORT", "serve --bind :{port}"),
        ("package.json", r#"{"scripts": {"start": "vite"}}"#, "set `start`"),
        ("package.json", "{", "`package.json` cannot be read"),
    ] {
        assert_contains!(init(&with_files(&[(path, text)])?, "init")?, start);
    }
    Ok(())
}
