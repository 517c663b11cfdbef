//! The one way by which the programs write for a person.
//!
//! Whatever a terminal would obey is written as `\uXXXX`, whoever wrote it. In JSON such a character
//! can stand only inside a string, where that form means the same, so JSON keeps its value.
#![expect(clippy::disallowed_methods, reason = "all other code writes by way of this file")]

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use qarail_fault::is_unprintable;

/// Plain, bold, dim, underlined, red, green, yellow and magenta. None of them can hide or move any text.
const STYLES: [&str; 8] =
    ["\x1b[0m", "\x1b[1m", "\x1b[2m", "\x1b[4m", "\x1b[31m", "\x1b[32m", "\x1b[33m", "\x1b[35m"];

const CLEAR_LINE: &str = "\r\x1b[K";

/// Writes a line to standard output.
pub fn print(line: impl Display) -> io::Result<()> {
    io::stdout().write_all(harmless(&format!("{line}\n"), &[]).as_bytes())
}

/// Writes a line that has qarail's own colours. They are left out where they are not wanted.
pub fn print_styled(line: impl Display) -> io::Result<()> {
    anstream::stdout().write_all(harmless(&format!("{line}\n"), &STYLES).as_bytes())
}

/// Writes a line to standard error. A failure has nowhere to be reported.
pub fn print_aside(line: impl Display) {
    let _ = Log.write_all(format!("{line}\n").as_bytes());
}

/// Writes `text`, which has the colours of a usage message, to standard error.
pub(crate) fn print_usage(text: impl Display) {
    let _ = anstream::stderr().write_all(harmless(&text.to_string(), &STYLES).as_bytes());
}

/// Whether standard error is a terminal, on which [`rewrite_line`] can be used.
pub fn can_rewrite_line() -> bool {
    io::stderr().is_terminal()
}

/// Puts `line` in the place of the last line on standard error.
pub fn rewrite_line(line: &str) {
    let _ = write!(io::stderr(), "{CLEAR_LINE}{}", harmless(line, &[]));
}

/// Standard error, for a logger that writes each line in one piece.
#[derive(Debug)]
pub struct Log;

impl Write for Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        io::stderr().write_all(harmless(&String::from_utf8_lossy(line), &[]).as_bytes())?;
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stderr().flush()
    }
}

/// `text` with nothing for a terminal to obey but line ends, tabs and `styles`.
fn harmless(text: &str, styles: &[&str]) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let rest = &text[at..];
        if rest.starts_with("\r\n") {
            continue;
        }
        let is_allowed = !is_unprintable(c)
            || matches!(c, '\n' | '\t')
            || styles.iter().any(|style| rest.starts_with(style));
        if is_allowed {
            shown.push(c);
        } else {
            shown += &format!("\\u{:04x}", u32::from(c));
        }
    }
    shown
}
