//! Running programs that have to succeed.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// Runs `command` with this process's standard streams.
pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| could_not_start(command))?;
    ensure!(status.success(), "`{}` failed: {status}", command_line(command));
    Ok(())
}

/// Runs `command`, and returns its standard output. Its standard error is shown only if it fails.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| could_not_start(command))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{}` failed: {stderr}", command_line(command));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// As [`output`], without the whitespace at the end.
pub fn trimmed_output(command: &mut Command) -> Result<String> {
    Ok(output(command)?.trim_end().to_owned())
}

/// The program `name` on the `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH")?;
    env::split_paths(&path).map(|folder| folder.join(name)).find(|program| program.is_file())
}

/// Whether the program `name` is there. If not, this says so, and in CI fails the test.
pub fn is_installed(name: &str) -> bool {
    if find_program(name).is_some() {
        return true;
    }
    assert!(env::var_os("CI").is_none(), "this test needs `{name}`");
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    // The harness hides what `eprintln!` prints from a test that passes.
    qarail_program::terminal::print_aside(format_args!("NOT RUN: {test} needs `{name}`"));
    false
}

fn could_not_start(command: &Command) -> String {
    format!("could not start `{}`", command.get_program().display())
}

fn command_line(command: &Command) -> String {
    let mut line = command.get_program().display().to_string();
    for argument in command.get_args() {
        line.push(' ');
        line.push_str(&argument.to_string_lossy());
    }
    line
}
