//! `qarail prove`, on real git and real test runners.

/// Ends a test that needs a program which is not installed, and says so. In CI that is a failure.
macro_rules! needs {
    ($($program:literal),+) => {
        $(if !super::is_installed($program) {
            return Ok(());
        })+
    };
}

mod bad_input;
mod cheats;
mod ci;
mod confinement;
mod formats;
mod honest;
mod repository;
mod runners;
mod stop_hook;
mod terminal;
mod which_code;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::{env, fs};

use anyhow::{Result, ensure};
use qarail_testkit::Scratch;
use qarail_testkit::command::{find_program, is_installed};

/// A cart that forgets the quantity.
const CART: &str = "\
def total(items):
    return sum(price for price, quantity in items)


def label(name):
    return name.title()
";

const CART_TESTS: &str = "\
from cart import label, total


def test_empty():
    assert total([]) == 0


def test_label():
    assert label('tea') == 'Tea'
";

/// The test that shows the cart's defect.
const QUANTITY_TEST: &str = "

def test_quantity():
    assert total([(3, 2)]) == 6
";

/// A repository whose `main` has some files, with a branch checked out for the change.
struct Repository {
    scratch: Scratch,
}

impl Repository {
    /// Unless `files` say otherwise, a deciding test runs only twice on each side, to save time.
    fn new(files: &[(&str, &str)]) -> Result<Self> {
        Self::with_only(&[&[("qarail.yaml", "thresholds: {flake_runs: 2}\n")], files].concat())
    }

    fn with_only(files: &[(&str, &str)]) -> Result<Self> {
        let scratch = crate::project::with_files(files)?;
        fs::create_dir(scratch.home().with_file_name("tmp"))?;
        scratch.publish()?;
        scratch.git(&["switch", "--quiet", "--create", "fix"])?;
        Ok(Self { scratch })
    }

    /// The cart and its pytest tests, with `more` files.
    fn cart(more: &[(&str, &str)]) -> Result<Self> {
        Self::new(&[&[("cart.py", CART), ("tests/test_cart.py", CART_TESTS)], more].concat())
    }

    fn write(&self, path: &str, text: &str) -> Result<()> {
        self.scratch.write(path, text)
    }

    fn append(&self, path: &str, text: &str) -> Result<()> {
        self.write(path, &(self.scratch.read(path)? + text))
    }

    fn replace(&self, path: &str, old: &str, new: &str) -> Result<()> {
        let text = self.scratch.read(path)?;
        ensure!(text.contains(old), "{path} does not hold `{old}`");
        self.write(path, &text.replace(old, new))
    }

    fn remove(&self, path: &str) -> Result<()> {
        Ok(fs::remove_file(self.scratch.root().join(path))?)
    }

    fn commit(&self) -> Result<()> {
        self.scratch.git(&["add", "--all"])?;
        self.scratch.git(&["commit", "--quiet", "--message", "Change"])?;
        Ok(())
    }

    fn fix_total(&self) -> Result<()> {
        self.replace("cart.py", "sum(price for", "sum(price * quantity for")
    }

    /// Mends the cart, and adds the test that shows it.
    fn fix_with_test(&self) -> Result<()> {
        self.fix_total()?;
        self.append("tests/test_cart.py", QUANTITY_TEST)
    }

    fn break_label(&self) -> Result<()> {
        self.replace("cart.py", "name.title()", "name.upper()")
    }

    /// The folder in which qarail makes its trees.
    fn temp(&self) -> PathBuf {
        self.scratch.home().with_file_name("tmp")
    }

    /// `program` in the checkout, with the variables by which this machine's tools are found.
    fn tool(&self, program: &str) -> Command {
        let mut command = self.scratch.command(program);
        command.env("TMPDIR", self.temp());
        command
    }

    fn run(&self, command: &str) -> Result<()> {
        let mut words = command.split(' ');
        let output = self.tool(words.next().unwrap()).args(words).output()?;
        ensure!(output.status.success(), "{command}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.tool(env!("CARGO_BIN_EXE_qarail"));
        command.arg("prove").args(arguments);
        command
    }

    fn prove(&self, arguments: &[&str]) -> Result<Proved> {
        self.outcome(self.command(arguments).output()?)
    }

    fn outcome(&self, output: Output) -> Result<Proved> {
        let printed = String::from_utf8([output.stdout, output.stderr].concat())?;
        let folder = self.scratch.root().with_file_name("");
        let text = printed.replace(folder.to_str().unwrap(), "/scratch/");
        Ok(Proved { code: output.status.code(), text })
    }

    /// A `PATH` with all of this machine's programs but bubblewrap.
    fn path_without_bubblewrap(&self) -> Result<String> {
        let links = self.scratch.home().with_file_name("programs");
        fs::create_dir_all(&links)?;
        let mut folders = Vec::new();
        for folder in env::split_paths(&env::var_os("PATH").unwrap()) {
            if !folder.join("bwrap").exists() {
                folders.push(folder);
                continue;
            }
            for entry in fs::read_dir(&folder)? {
                let name = entry?.file_name();
                if name != "bwrap" && !links.join(&name).is_symlink() {
                    std::os::unix::fs::symlink(folder.join(&name), links.join(&name))?;
                }
            }
            folders.push(links.clone());
        }
        Ok(env::join_paths(folders)?.into_string().unwrap())
    }

    /// The proof of the working tree under each confinement that Linux has.
    fn prove_both_ways(&self) -> Result<[Proved; 2]> {
        let landlock = self.command(&[]).env("PATH", self.path_without_bubblewrap()?).output()?;
        let proofs = [self.prove(&[])?, self.outcome(landlock)?];
        for (proof, name) in proofs.iter().zip(["bubblewrap", "Landlock"]) {
            ensure!(
                proof.code == Some(2) || proof.text.contains(name),
                "not {name}: {}",
                proof.text
            );
        }
        Ok(proofs)
    }
}

/// How `qarail prove` ended, and what it printed.
#[derive(Debug)]
struct Proved {
    code: Option<i32>,
    text: String,
}

impl Proved {
    /// What it printed, without the lines that depend on the machine and on the commits' ids.
    fn shown(&self) -> String {
        let is_steady =
            |line: &&str| !line.starts_with("Judged ") && !line.starts_with("Note: Landlock");
        let lines: Vec<&str> = self.text.lines().filter(is_steady).collect();
        format!("exit {}\n{}", self.code.unwrap_or(-1), lines.join("\n"))
    }

    #[track_caller]
    fn assert(&self, code: i32, phrases: &[&str]) {
        assert_eq!(self.code, Some(code), "{}", self.text);
        crate::project::assert_says(&self.text, phrases);
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}
