//! `qarail prove` with a runner that takes no time, and `qarail import`.

use anyhow::Result;
use qarail_testkit::{Programs, Scratch};
use serde_json::json;

use super::{Case, Cost};

pub(super) const CASES: &[Case] = &[
    ("`prove`: files", 1_000, files),
    ("`prove`: tests", 5_000, tests),
    ("`prove`: changed test files", 500, changed_tests),
    ("`prove`: changed data files", 500, changed_data),
    ("`prove`: lines of output", 200_000, output),
    ("`import`: tickets", 200, import),
    ("`ledger`: entries", 500, ledger),
];

/// It reports `cases.xml` as passed, and really runs one test.
const RUNNER: &str = r#"{
  echo '<testsuite name="all">'
  cat cases.xml
  [ ! -e tests/rate ] || echo "<testcase classname='tests/rate' name='holds'>$(sh tests/rate || echo '<failure/>')</testcase>"
  echo '</testsuite>'
} > report.xml
"#;

/// A project, and what its fix changes beside one line and one test.
#[derive(Default)]
struct Project {
    unchanged: Vec<String>,
    changed: Vec<String>,
    /// The unit of each test that always passes.
    units: Vec<String>,
    printed_lines: usize,
}

impl Project {
    fn prove(self, programs: &Programs) -> Result<Cost> {
        let scratch = Scratch::empty()?;
        let mut cases = "<testcase classname='all' name='holds'/>\n".to_owned();
        for (test, unit) in self.units.iter().enumerate() {
            cases += &format!("<testcase classname='{unit}' name='holds_{test}'/>\n");
        }
        scratch.write("cases.xml", cases)?;
        scratch.write("run.sh", format!("seq {}\n{RUNNER}", self.printed_lines))?;
        scratch.write("rate", "19")?;
        for path in self.unchanged.iter().chain(&self.changed) {
            scratch.write(path, "a line of text\n".repeat(40))?;
        }
        scratch.publish()?;

        scratch.write("rate", "20")?;
        scratch.write("tests/rate", "grep -q 20 rate")?;
        for path in &self.changed {
            scratch.write(path, "another line\n".repeat(40))?;
        }
        Cost::of_command(
            programs,
            &scratch,
            &["prove", "--junit", "report.xml", "--", "sh", "run.sh"],
        )
    }
}

fn files(programs: &Programs, count: usize) -> Result<Cost> {
    let unchanged = (0..count).map(|file| format!("src/m{}/f{file}.c", file / 25)).collect();
    Project { unchanged, ..Project::default() }.prove(programs)
}

fn tests(programs: &Programs, count: usize) -> Result<Cost> {
    let units = (0..count).map(|test| format!("shop.Module{}Test", test / 100)).collect();
    Project { units, ..Project::default() }.prove(programs)
}

fn changed_tests(programs: &Programs, count: usize) -> Result<Cost> {
    let changed: Vec<_> = (0..count).map(|file| format!("tests/case{file}.sh")).collect();
    Project { units: changed.clone(), changed, ..Project::default() }.prove(programs)
}

fn changed_data(programs: &Programs, count: usize) -> Result<Cost> {
    let changed = (0..count).map(|file| format!("spec/case{file}.json")).collect();
    Project { changed, ..Project::default() }.prove(programs)
}

fn output(programs: &Programs, printed_lines: usize) -> Result<Cost> {
    Project { printed_lines, ..Project::default() }.prove(programs)
}

fn to_import(tickets: usize) -> Result<Scratch> {
    let scratch = Scratch::empty()?;
    scratch.write(".qaas/config/system.yaml", "thresholds: {flake_runs: 3}")?;
    for number in 1..=tickets {
        let key = format!("CORVID-{number}");
        let ticket = json!({"key": key, "project": "CORVID", "title": format!("Defect {number}"), "body": "Steps"});
        scratch.write(format!(".qaas/tickets/{key}.json"), ticket.to_string())?;
    }
    Ok(scratch)
}

fn import(programs: &Programs, tickets: usize) -> Result<Cost> {
    Cost::of_command(programs, &to_import(tickets)?, &["import"])
}

/// Each imported ticket leaves one entry.
fn ledger(programs: &Programs, entries: usize) -> Result<Cost> {
    let scratch = to_import(entries)?;
    Cost::of_command(programs, &scratch, &["import"])?;
    Cost::of_command(programs, &scratch, &["ledger"])
}
