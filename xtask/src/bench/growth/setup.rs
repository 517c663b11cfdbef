//! `qarail init` and `qarail doctor` on large projects.

use anyhow::Result;
use qarail_testkit::{Programs, Scratch};

use super::explore::description;
use super::{Case, Cost};

pub(super) const CASES: &[Case] = &[
    ("`init` and `doctor`: files", 3_000, |programs, size| set_up(programs, 1, size, 5)),
    ("`init` and `doctor`: packages", 150, |programs, size| set_up(programs, size, 4, 5)),
    ("`init` and `doctor`: operations", 2_000, |programs, size| set_up(programs, 1, 4, size)),
];

/// Each package has `files` of code, and one of tests.
fn set_up(programs: &Programs, packages: usize, files: usize, operations: usize) -> Result<Cost> {
    let scratch = Scratch::empty()?;
    scratch.write("openapi.json", description(operations / 5).to_string())?;
    for package in 0..packages {
        let manifest =
            format!("[project]\nname = 'p{package}'\ndependencies = ['fastapi', 'pytest']\n");
        scratch.write(format!("p{package}/pyproject.toml"), manifest)?;
        scratch.write(format!("p{package}/tests/test_rate.py"), "def test_rate(): pass\n")?;
        for file in 0..files {
            let path = format!("p{package}/src/m{}/f{file}.py", file / 25);
            scratch.write(path, "RATE = 19\n".repeat(40))?;
        }
    }
    scratch.publish()?;
    Cost::of_commands(programs, &scratch, &["init", "doctor"].repeat(2))
}
