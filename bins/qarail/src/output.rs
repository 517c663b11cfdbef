//! Writing to the terminal.

use std::fmt::Display;
use std::io;

use qarail_context::{Code, ToolError};
use qarail_program::terminal;

/// Prints a line, in which nothing can steer a terminal.
pub(crate) fn print(line: impl Display) -> Result<(), ToolError> {
    check_written(terminal::print(line))
}

/// Prints a report that has colours of its own, in colour only on a terminal.
pub(crate) fn print_styled(report: impl Display) -> Result<(), ToolError> {
    check_written(terminal::print_styled(report))
}

/// A pipe that `head` has closed is no error.
fn check_written(outcome: io::Result<()>) -> Result<(), ToolError> {
    match outcome {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("could not write the output: {cause}");
            Err(ToolError::new(Code::Unavailable, message, "check where it is sent"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn warn(warning: impl Display) {
    terminal::print_aside(format_args!("warning: {warning}"));
}

pub(crate) fn print_error(error: &ToolError) {
    let mut error = error.clone();
    error.shorten_lines();
    terminal::print_aside(format_args!("error: {error}\n next: {}", error.remedy()));
}
