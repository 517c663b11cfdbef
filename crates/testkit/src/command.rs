//! Running programs that have to succeed.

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
