//! Colour and progress are for a terminal alone.

use anyhow::Result;

use super::Repository;
use super::ci::{FIX, with_wrong_rate};

const GREEN: &str = "\u{1b}[32m";
const CLEAR_LINE: &str = "\r\u{1b}[K";

/// All that a shell's `line` shows on a terminal. `$0` is qarail.
fn on_terminal(repository: &Repository, line: &str) -> Result<String> {
    let mut python = repository.tool("python3");
    python.args(["-c", "import pty, sys; pty.spawn(sys.argv[1:])", "sh", "-c", line]);
    let output = python.arg(env!("CARGO_BIN_EXE_qarail")).env("TERM", "xterm").output()?;
    Ok(String::from_utf8(output.stdout)?)
}

#[test]
fn a_proof_has_colour_and_progress_only_on_a_terminal() -> Result<()> {
    needs!("python3");
    let repository = with_wrong_rate()?;
    for (path, text) in FIX {
        repository.write(path, text)?;
    }
    // The pause lets the line of progress be drawn at least once.
    let prove = r#""$0" prove --setup 'sleep 0.3'"#;

    let shown = on_terminal(&repository, prove)?;
    assert_contains!(shown, GREEN);
    assert_contains!(shown, &format!("{CLEAR_LINE}[  "));

    let piped = on_terminal(&repository, &format!("{prove} 2>&1 | cat"))?;
    assert!(piped.starts_with("Proven"), "{piped:?}");
    assert_lacks!(piped, '\u{1b}');

    let uncoloured = on_terminal(&repository, &format!("NO_COLOR=1 {prove} 2>/dev/null"))?;
    assert_eq!(uncoloured, piped);
    Ok(())
}

#[test]
fn help_has_colour_only_on_a_terminal() -> Result<()> {
    needs!("python3");
    let repository = Repository::new(&[])?;
    assert_contains!(on_terminal(&repository, r#""$0" --help"#)?, "\u{1b}[1mprove");
    let piped = on_terminal(&repository, r#""$0" --help | cat"#)?;
    assert_contains!(piped, "  prove  ");
    assert_lacks!(piped, '\u{1b}');
    Ok(())
}
