//! Writing to the terminal.

use std::fmt::Display;
use std::io::{self, Write};

use qarail_context::{Code, ToolError};

/// Prints a line, in colour only on a terminal. A pipe that `head` has closed is no error.
pub(crate) fn print(line: impl Display) -> Result<(), ToolError> {
    match writeln!(anstream::stdout(), "{line}") {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            let message = format!("could not write the output: {cause}");
            Err(ToolError::new(Code::Unavailable, message, "check where it is sent"))
        }
        _ => Ok(()),
    }
}

pub(crate) fn warn(warning: impl Display) {
    let _ = writeln!(io::stderr(), "warning: {warning}");
}

pub(crate) fn print_error(error: &ToolError) {
    let _ = writeln!(io::stderr(), "error: {error}\n next: {}", error.remedy());
}
