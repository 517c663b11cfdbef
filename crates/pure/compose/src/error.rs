//! The error for output of Docker that cannot be read.

use qarail_fault::{Code, Fault};

/// Output of Compose or Docker that is not what the command promises.
#[derive(Debug, thiserror::Error)]
#[error("could not read the output of `{command}`, at line {line}, column {column}")]
pub struct OutputError {
    command: &'static str,
    line: usize,
    column: usize,
}

impl OutputError {
    // Serde's own message quotes the value that it refused, which may be a password.
    pub(crate) fn of(command: &'static str) -> impl Fn(serde_json::Error) -> Self {
        move |error| Self { command, line: error.line(), column: error.column() }
    }
}

impl Fault for OutputError {
    fn code(&self) -> Code {
        Code::Unavailable
    }

    fn remedy(&self) -> String {
        format!("run `{}` by hand, and upgrade Docker and Compose if they are old", self.command)
    }
}
