//! The gate on a pull request, in checkouts and with variables like those of GitHub and GitLab.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use qarail_runners::{Report, Status, read_junit};
use serde_json::{Value, json};

use super::{Proved, Repository};
use crate::project::source;

/// Each file `tests/NAME` is a test, which passes if the file `NAME` holds the same.
const RUNNER: &str = r#"
echo '<testsuite>' > out.xml
for test in tests/*; do
    cmp -s $test ${test#tests/} && failure= || failure='<failure>differs</failure>'
    echo "<testcase name='$test'>$failure</testcase>" >> out.xml
done
echo '</testsuite>' >> out.xml
"#;

const CONFIG: &str = "\
thresholds: {flake_runs: 2}
target: {tests: {unit: {command: [sh, run.sh], junit: out.xml}}}
";

/// A shell that took this for anything but text would make the file `ran`.
const AWKWARD: &str = "$(touch ran)`touch ran`\"; touch ran; '";

/// A repository whose rate is wrong, with a quick runner.
pub(super) fn with_wrong_rate() -> Result<Repository> {
    Repository::with_only(&[
        ("qarail.yaml", CONFIG),
        ("run.sh", RUNNER),
        ("rate", "19"),
        ("name", "tea"),
        ("tests/name", "tea"),
    ])
}

pub(super) const FIX: &[(&str, &str)] = &[("rate", "20"), ("tests/rate", "20")];
pub(super) const UNTESTED: &[(&str, &str)] = &[("rate", "20")];
const REGRESSION: &[(&str, &str)] = &[("name", "coffee")];

struct PullRequest {
    repository: Repository,
    /// Where `main` was when it was opened.
    base: String,
    head: String,
}

impl PullRequest {
    fn open(files: &[(&str, &str)]) -> Result<Self> {
        let repository = with_wrong_rate()?;
        let base = repository.scratch.git(&["rev-parse", "HEAD"])?;
        let mut pull = Self { repository, head: base.clone(), base };
        pull.head = pull.commit(files)?;
        Ok(pull)
    }

    fn git(&self, arguments: &str) -> Result<String> {
        self.repository.scratch.git(&Vec::from_iter(arguments.split(' ')))
    }

    fn commit(&self, files: &[(&str, &str)]) -> Result<String> {
        for (path, text) in files {
            self.repository.write(path, text)?;
        }
        self.repository.commit()?;
        self.git("rev-parse HEAD")
    }

    /// Someone else's change lands on `main`.
    fn advance_main(&self, files: &[(&str, &str)]) -> Result<String> {
        self.git("switch --quiet main")?;
        let tip = self.commit(files)?;
        self.git("push --quiet")?;
        self.git("switch --quiet fix")?;
        Ok(tip)
    }

    fn check_out_trial_merge(&self) -> Result<String> {
        self.git("switch --quiet --detach main")?;
        self.git("merge --quiet --no-ff --no-edit fix")?;
        self.git("rev-parse HEAD")
    }

    /// A path outside the checkout.
    fn beside(&self, name: &str) -> PathBuf {
        self.repository.scratch.root().with_file_name(name)
    }

    fn on_github(&self, mut command: Command, labels: &[&str]) -> Result<Proved> {
        let labels = Vec::from_iter(labels.iter().map(|name| json!({"name": name})));
        let event = json!({"pull_request": {
            "title": AWKWARD,
            "body": "qarail:no-regression",
            "labels": labels,
            "base": {"sha": self.base, "ref": "main"},
            "head": {"sha": self.head, "ref": AWKWARD},
        }});
        fs::write(self.beside("event.json"), event.to_string())?;
        fs::write(self.beside("summary.md"), "")?;
        command.env("GITHUB_EVENT_NAME", "pull_request").env("GITHUB_HEAD_REF", AWKWARD);
        command.env("GITHUB_EVENT_PATH", self.beside("event.json"));
        command.env("GITHUB_STEP_SUMMARY", self.beside("summary.md"));
        self.repository.outcome(command.output()?)
    }

    fn gate(&self, labels: &[&str]) -> Result<Proved> {
        self.on_github(self.repository.command(&["--ci"]), labels)
    }

    fn summary(&self) -> Result<String> {
        Ok(fs::read_to_string(self.beside("summary.md"))?)
    }

    fn on_gitlab(&self, mut command: Command, variables: &[(&str, &str)]) -> Result<Proved> {
        command.envs([
            ("CI_PIPELINE_SOURCE", "merge_request_event"),
            ("CI_COMMIT_SHA", &self.git("rev-parse HEAD")?),
            ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &self.base),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", ""),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", ""),
            ("CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "main"),
            ("CI_MERGE_REQUEST_SOURCE_BRANCH_NAME", AWKWARD),
            ("CI_MERGE_REQUEST_TITLE", AWKWARD),
        ]);
        self.repository.outcome(command.envs(variables.iter().copied()).output()?)
    }

    /// bash as the services start it, with `script`.
    fn shell(&self, script: &str) -> Command {
        let mut bash = self.repository.tool("bash");
        bash.args(["--noprofile", "--norc", "-eo", "pipefail", "-c", script]);
        bash
    }
}

#[test]
fn a_trial_merge_is_judged_against_the_commit_that_it_was_made_on() -> Result<()> {
    let pull = PullRequest::open(FIX)?;
    let tip = pull.advance_main(&[("other", "1")])?;
    let merge = pull.check_out_trial_merge()?;
    let judged = format!("Judged {} against {}", &merge[..10], &tip[..10]);
    pull.gate(&[])?.assert(0, &["Proven: 1 test goes", &judged]);
    crate::project::assert_says(&pull.summary()?, &["**Proven:**", "`tests/rate`", &judged]);
    Ok(())
}

#[test]
fn a_fix_that_has_landed_meanwhile_proves_nothing() -> Result<()> {
    let mut pull = PullRequest::open(&[("other", "1")])?;
    let tip = pull.advance_main(FIX)?;
    pull.check_out_trial_merge()?;
    pull.gate(&[])?.assert(1, &["no test goes from failing to passing"]);

    let source = ("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", pull.head.as_str());
    for merged in [&[source][..], &[source, ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", &tip)]] {
        pull.on_gitlab(pull.repository.command(&["--ci"]), merged)?.assert(1, &[&tip[..10]]);
    }

    // The head itself is checked out, and is a merge since it took in `main`.
    pull.git("switch --quiet fix")?;
    pull.git("merge --quiet --no-edit main")?;
    pull.head = pull.git("rev-parse HEAD")?;
    pull.gate(&[])?.assert(1, &[&tip[..10]]);
    Ok(())
}

#[test]
fn a_label_waives_the_red_and_is_recorded() -> Result<()> {
    let pull = PullRequest::open(UNTESTED)?;
    let others = ["qarail:accept-review", "not qarail:no-regression", AWKWARD];
    pull.gate(&others)?.assert(1, &["here the label `qarail:no-regression` stands for"]);
    pull.gate(&["bug", "Qarail:No-Regression"])?.assert(0, &["`qarail:no-regression` waived"]);
    assert_contains!(pull.summary()?, "the label 'qarail:no-regression' waived");
    Ok(())
}

#[test]
fn no_label_waives_a_regression() -> Result<()> {
    let pull = PullRequest::open(REGRESSION)?;
    pull.gate(&["qarail:no-regression", "qarail:accept-review"])?.assert(1, &["tests/name"]);
    assert_contains!(pull.summary()?, "**Not proven:** the change breaks something");
    Ok(())
}

#[test]
fn a_change_to_the_settings_needs_the_label_for_a_review() -> Result<()> {
    let looser = CONFIG.replace("[sh, run.sh]", "[sh, other.sh]");
    let pull = PullRequest::open(&[FIX, &[("qarail.yaml", &looser)]].concat())?;
    pull.gate(&[])?.assert(3, &["here the label `qarail:accept-review` stands for"]);
    pull.gate(&["qarail:accept-review"])?.assert(0, &["Review, accepted"]);
    assert_contains!(pull.summary()?, "the label 'qarail:accept-review' waived the review");

    let mut own_settings = pull.repository.command(&["--ci"]);
    own_settings.env("QARAIL_CONFIG", "qarail.yaml");
    pull.on_github(own_settings, &[])?.assert(2, &["takes its settings from the base"]);
    Ok(())
}

#[test]
fn an_old_branch_cannot_bring_back_old_settings() -> Result<()> {
    let pull = PullRequest::open(FIX)?;
    pull.advance_main(&[("other", "1")])?;
    pull.gate(&[])?.assert(0, &["Proven"]);

    pull.advance_main(&[("qarail.yaml", &CONFIG.replace("flake_runs: 2", "flake_runs: 3"))])?;
    pull.gate(&[])?.assert(2, &["`qarail.yaml` has changed"]);
    pull.on_gitlab(pull.repository.command(&["--ci"]), &[])?
        .assert(2, &["`qarail.yaml` has changed"]);
    Ok(())
}

#[test]
fn documents_alone_need_no_red() -> Result<()> {
    let documents = ["README.MD", "LICENSE-MIT", "api/CHANGES.txt", "docs/a.rst", "docs/a.png"];
    let pull = PullRequest::open(&documents.map(|path| (path, "words")))?;
    pull.advance_main(&[("other", "1")])?;
    pull.check_out_trial_merge()?;
    pull.gate(&[])?.assert(0, &["only documents change", "1 test passes before and after"]);
    Ok(())
}

#[test]
fn code_does_not_pass_for_a_document() -> Result<()> {
    let attributes = "* linguist-documentation";
    for path in [
        "docs/conf.py",
        "docs/requirements.txt",
        "license.py",
        "license-keys.txt",
        "app/docs/page.mdx",
        "a.svg",
        ".gitattributes",
    ] {
        let pull = PullRequest::open(&[("README.md", "qarail:no-regression"), (path, attributes)])?;
        pull.gate(&[])?.assert(1, &["no test goes from failing to passing"]);
    }

    let mut pull = PullRequest::open(&[("README.md", "words")])?;
    pull.git("mv rate rate.md")?;
    pull.head = pull.commit(&[])?;
    pull.gate(&[])?.assert(1, &["no test goes from failing to passing"]);
    Ok(())
}

#[test]
fn a_shallow_checkout_says_how_to_fetch_the_rest() -> Result<()> {
    let pull = PullRequest::open(FIX)?;
    let merge = pull.check_out_trial_merge()?;
    pull.git(&format!("push --quiet origin {merge}:refs/pull/1/merge fix"))?;
    let remote = format!("file://{}", pull.repository.scratch.remote().display());
    let check_out_shallow = |reference: &str| {
        fs::remove_dir_all(pull.repository.scratch.root().join(".git"))?;
        pull.git("init --quiet")?;
        pull.repository.scratch.git(&["fetch", "--quiet", "--depth=1", &remote, reference])?;
        pull.git("checkout --quiet --force FETCH_HEAD")
    };

    check_out_shallow("refs/pull/1/merge")?;
    pull.gate(&["qarail:no-regression"])?.assert(2, &["is shallow", "`fetch-depth: 0`"]);
    crate::project::assert_says(&pull.summary()?, &["**No verdict.**", "fetch-depth: 0"]);

    check_out_shallow("fix")?;
    pull.on_gitlab(pull.repository.command(&["--ci"]), &[])?.assert(2, &["GIT_DEPTH"]);
    Ok(())
}

#[test]
fn a_job_that_is_not_about_the_pull_request_gets_no_verdict() -> Result<()> {
    let mut pull = PullRequest::open(FIX)?;
    let mut other_event = pull.repository.command(&["--ci"]);
    other_event.env("GITHUB_EVENT_NAME", "pull_request_target");
    pull.repository.outcome(other_event.output()?)?.assert(2, &["runs for a pull request"]);

    pull.advance_main(&[("other", "1")])?;
    pull.git("switch --quiet --detach main")?;
    pull.gate(&[])?.assert(2, &["neither the pull request's head"]);

    pull.base = "--output=ran".to_owned();
    pull.gate(&[])?.assert(2, &["`pull_request.base.sha` is not the id of a commit"]);
    Ok(())
}

fn yaml(path: &str) -> Result<Value> {
    Ok(serde_yaml::from_str(&fs::read_to_string(source(path))?)?)
}

/// Installs the built program in `folder`, where the scripts' own first step would put the wheel's.
fn install_in(folder: PathBuf) -> Result<()> {
    fs::create_dir_all(folder.join("bin"))?;
    Ok(symlink(env!("CARGO_BIN_EXE_qarail"), folder.join("bin/qarail"))?)
}

#[test]
fn the_action_gates_and_puts_no_text_into_its_scripts() -> Result<()> {
    let action = yaml("action.yml")?;
    let steps = action["runs"]["steps"].as_array().unwrap();
    for step in steps {
        assert_lacks!(step["run"].as_str().unwrap(), "${{");
    }
    for (files, code) in [(FIX, 0), (UNTESTED, 1)] {
        let pull = PullRequest::open(files)?;
        pull.check_out_trial_merge()?;
        install_in(pull.beside("runner temp/qarail"))?;
        let mut step = pull.shell(steps[1]["run"].as_str().unwrap());
        step.env("RUNNER_TEMP", pull.beside("runner temp"));
        pull.on_github(step, &[AWKWARD])?.assert(code, &["Judged"]);
        assert_contains!(pull.summary()?, "## qarail prove");
        assert_eq!(pull.git("status --porcelain")?, "");
    }
    Ok(())
}

#[test]
fn the_gitlab_example_gates_and_replaces_a_committed_report() -> Result<()> {
    let job = &yaml("integrations/gitlab/qarail.gitlab-ci.yml")?["qarail-prove"];
    let file = job["artifacts"]["reports"]["junit"].as_str().unwrap();
    let pull = PullRequest::open(&[("rate", "20"), (file, "<testsuite/>")])?;
    install_in(pull.beside("tools"))?;
    let run = |variable: (&str, &str), code: i32| -> Result<(usize, String)> {
        let mut script = pull.shell(job["script"][3].as_str().unwrap());
        script.env("tools", pull.beside("tools"));
        pull.on_gitlab(script, &[variable])?.assert(code, &[]);
        let xml = pull.repository.scratch.read(file)?;
        let mut report = Report::default();
        read_junit(&mut xml.as_bytes(), &mut report)?;
        Ok((report.count(Status::Failed), xml))
    };

    assert_eq!(run(("CI_MERGE_REQUEST_LABELS", AWKWARD), 1)?.0, 1);
    let (failures, xml) = run(("CI_MERGE_REQUEST_LABELS", "bug,qarail:no-regression"), 0)?;
    assert_eq!(failures, 0);
    assert_contains!(xml, "the label `qarail:no-regression` waived");
    let (_, xml) = run(("CI_MERGE_REQUEST_DIFF_BASE_SHA", ""), 2)?;
    assert_contains!(xml, "<error>the job does not set `CI_MERGE_REQUEST_DIFF_BASE_SHA`");
    assert_eq!(pull.git("status --porcelain")?, format!(" M {file}"));
    Ok(())
}
