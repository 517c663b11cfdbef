//! `qarail prove` beside one plain run of the same tests, and its own work on large inputs.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use qarail_testkit::{Programs, Python, Scratch};

use super::{median, megabytes, time_command};

const FILES: usize = 50_000;
const REPORTED_TESTS: usize = 100_000;

/// A project with a defect, and how its tests are run by hand.
struct Project {
    name: &'static str,
    files: Vec<(String, String)>,
    /// The file whose `19` should be `20`.
    source: &'static str,
    /// The file that gets `new_test`, which checks that.
    test_file: &'static str,
    new_test: &'static str,
    command: Vec<String>,
}

pub(super) fn run(programs: &Programs, rounds: usize) -> Result<()> {
    println!("median of {rounds} rounds; the goals are 2.5 from cold, and 1.5 for the next commit");
    println!("{:<34}{:>10}{:>18}{:>18}", "", "plain run", "from cold", "next commit");
    for project in [
        python("pytest, 1,000 tests in 20 files", 20)?,
        python("pytest, the same in one file", 1)?,
        rust(),
    ] {
        compare_with_plain_run(programs, &project, rounds)?;
    }
    many_files(programs, rounds)?;
    large_report(programs)
}

fn python(name: &'static str, file_count: usize) -> Result<Project> {
    let mut files = vec![("rate.py".to_owned(), "RATE = 19\n".to_owned())];
    for file in 0..file_count {
        let mut tests = "import rate\n".to_owned();
        for test in 0..1000 / file_count {
            tests += &format!("\ndef test_{test}():\n    assert sum(range(400_000)) > rate.RATE\n");
        }
        files.push((format!("tests/test_{file}.py"), tests));
    }
    let interpreter = Python::shop()?.interpreter().display().to_string();
    Ok(Project {
        name,
        files,
        source: "rate.py",
        test_file: "tests/test_0.py",
        new_test: "\ndef test_rate():\n    assert rate.RATE == 20\n",
        command: vec![interpreter, "-m".to_owned(), "pytest".to_owned()],
    })
}

/// Its dependencies are among qarail's own, so they are on the machine already.
fn rust() -> Project {
    let manifest = "[package]\nname = 'rate'\nversion = '0.1.0'\nedition = '2024'\n\
                    [dependencies]\nregex = '1'\nserde_json = '1'\n";
    let mut files = vec![
        ("Cargo.toml".to_owned(), manifest.to_owned()),
        ("src/lib.rs".to_owned(), "pub const RATE: u32 = 19;\n".to_owned()),
    ];
    for file in 0..4 {
        let mut tests = String::new();
        for test in 0..50 {
            tests += &format!(
                "#[test]\nfn t{test}() {{ assert!(regex::Regex::new(r\"\\w+\").is_ok()); }}\n"
            );
        }
        files.push((format!("tests/t{file}.rs"), tests));
    }
    Project {
        name: "cargo, 200 tests, 2 dependencies",
        files,
        source: "src/lib.rs",
        test_file: "tests/t0.rs",
        new_test: "#[test]\nfn rate() { assert_eq!(rate::RATE, 20); }\n",
        command: ["cargo", "test", "--offline"].map(str::to_owned).into(),
    }
}

fn compare_with_plain_run(programs: &Programs, project: &Project, rounds: usize) -> Result<()> {
    let mut plain = Vec::new();
    let mut cold = Vec::new();
    let mut next = Vec::new();
    for _ in 0..rounds {
        let scratch = Scratch::empty()?;
        for (path, text) in &project.files {
            scratch.write(path, text)?;
        }
        scratch.publish()?;
        scratch.write(project.source, scratch.read(project.source)?.replace("19", "20"))?;
        scratch.write(project.test_file, scratch.read(project.test_file)? + project.new_test)?;
        scratch.git(&["commit", "--quiet", "--all", "--message", "Fix"])?;

        scratch.git(&["clone", "--quiet", ".", "../clone"])?;
        let mut by_hand = with_rust(&scratch, &project.command[0]);
        by_hand.args(&project.command[1..]).current_dir(scratch.root().with_file_name("clone"));
        plain.push(time_command(&mut by_hand)?);

        let mut prove = with_rust(&scratch, programs.qarail());
        prove.args(["prove", "origin/main..HEAD", "--"]).args(&project.command);
        cold.push(time_command(&mut prove)?);
        scratch.write(project.source, scratch.read(project.source)? + "\n")?;
        scratch.git(&["commit", "--quiet", "--all", "--message", "Tidy"])?;
        next.push(time_command(&mut prove)?);
    }
    let plain = median(plain);
    let ratio = |times| {
        let time = median(times);
        format!("{time:.1?} {:.2}x", time.div_duration_f64(plain))
    };
    println!("{:<34}{plain:>10.1?}{:>18}{:>18}", project.name, ratio(cold), ratio(next));
    Ok(())
}

/// A runner that takes no time: it copies a report, and adds one test for each file in `tests`.
const RUNNER: &str = r#"{
  echo '<testsuite name="all">'
  cat cases.xml
  for test in tests/*; do
    echo "<testcase classname='$test' name='holds'>$(sh "$test" || echo '<failure/>')</testcase>"
  done
  echo '</testsuite>'
} > report.xml
"#;

/// Adds the runner to what `scratch` holds, and commits that and then a fix with its test.
fn commit_a_fix(scratch: &Scratch, cases: &str) -> Result<()> {
    scratch.write("run.sh", RUNNER)?;
    scratch.write("cases.xml", cases)?;
    scratch.write("rate", "19")?;
    scratch.write("tests/exists", "test -e rate")?;
    scratch.git(&["init", "--quiet"])?;
    scratch.git(&["add", "--all"])?;
    scratch.git(&["commit", "--quiet", "--message", "Start"])?;
    scratch.write("rate", "20")?;
    scratch.write("tests/rate", "grep -q 20 rate")?;
    scratch.git(&["add", "--all"])?;
    scratch.git(&["commit", "--quiet", "--message", "Fix"])?;
    scratch.git(&["repack", "--quiet", "-ad"])?;
    Ok(())
}

fn prove_the_fix(scratch: &Scratch, programs: &Programs) -> Command {
    let mut prove = with_rust(scratch, programs.qarail());
    prove.args(["prove", "HEAD", "--junit", "report.xml", "--", "sh", "run.sh"]);
    prove
}

fn many_files(programs: &Programs, rounds: usize) -> Result<()> {
    /// The base, the red, the green and the cross.
    const TREES: u32 = 4;
    let scratch = Scratch::empty()?;
    for file in 0..FILES {
        let path = format!("src/p{}/m{}/f{file}.c", file / 2_500, file / 25);
        scratch.write(path, format!("int f{file}(void) {{ return {file}; }}\n").repeat(40))?;
    }
    commit_a_fix(&scratch, "")?;

    let mut checkouts = Vec::new();
    let mut proofs = Vec::new();
    for round in 0..rounds {
        let tree = format!("../tree{round}");
        let mut git = scratch.command("git");
        checkouts.push(time_command(git.args(["worktree", "add", "--quiet", "--detach", &tree]))?);
        proofs.push(time_command(&mut prove_the_fix(&scratch, programs))?);
    }
    let checkout = median(checkouts);
    let proof = median(proofs);
    println!(
        "\n{FILES} files: a whole proof takes {proof:.1?}, \
         and git checks out one tree in {checkout:.1?}"
    );
    println!(
        "that is {:.2} times git's checkout of its {TREES} trees (goal: at most 2)",
        proof.div_duration_f64(checkout * TREES)
    );
    Ok(())
}

fn large_report(programs: &Programs) -> Result<()> {
    let mut cases = String::new();
    for test in 0..REPORTED_TESTS {
        let class = format!("shop.orders.Module{}Test", test / 100);
        cases += &format!(
            "<testcase classname='{class}' name='adds_up_the_total_{test}' time='0.001'/>\n"
        );
    }
    let scratch = Scratch::empty()?;
    commit_a_fix(&scratch, &cases)?;

    let started = Instant::now();
    let mut prove =
        prove_the_fix(&scratch, programs).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    let mut peak = 0.0;
    let status = loop {
        peak = peak_megabytes(prove.id()).unwrap_or(peak);
        if let Some(status) = prove.try_wait()? {
            break status;
        }
        std::thread::sleep(Duration::from_millis(5));
    };
    ensure!(status.success(), "the fix was not proven");
    println!(
        "\n{REPORTED_TESTS} tests in every report: a whole proof takes {:.1?} and {peak:.0} MB \
         (goal: under 100 MB)",
        started.elapsed()
    );
    Ok(())
}

/// The most memory that a running process has had.
pub(super) fn peak_megabytes(process: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(megabytes(line.trim().trim_end_matches(" kB").parse().ok()?))
}

/// `program` in the project, with this machine's Rust.
fn with_rust(scratch: &Scratch, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = scratch.command(program);
    let home = std::env::home_dir().unwrap_or_default();
    for (name, in_home) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        command.env(name, std::env::var_os(name).map_or(home.join(in_home), Into::into));
    }
    command
}
