//! Checking an SQL fixture before psql is given it.
//!
//! psql's own commands are refused because they reach beyond the database: `\!` runs a shell.

use std::fmt;
use std::ops::Range;

use qarail_fault::{Code, Fault};

use super::lexer::{Lexer, Token};

/// An SQL file that psql can run as one transaction, with none of psql's own commands in it.
pub struct SqlFixture {
    script: Vec<u8>,
    is_whole_dump: bool,
    has_exact_counts: bool,
}

impl fmt::Debug for SqlFixture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SqlFixture").field("bytes", &self.script.len()).finish_non_exhaustive()
    }
}

impl SqlFixture {
    /// Checks `text`, and blanks what would get in the way: its own `BEGIN` and `COMMIT`, and the
    /// `\restrict` lines of `pg_dump`. Every line keeps its number.
    pub fn parse(text: &str) -> Result<Self, FixtureError> {
        // Line ends stay as they are, since one inside a string is data.
        let text = text.as_bytes().to_vec();
        let fail = |at: usize, flaw| FixtureError {
            line: text[..at].iter().filter(|byte| **byte == b'\n').count() + 1,
            flaw,
        };
        let has_dump_header = text.starts_with(b"--\n-- PostgreSQL database dump\n")
            || text.starts_with(b"--\r\n-- PostgreSQL database dump\r\n");
        let mut fixture =
            Self { script: text.clone(), is_whole_dump: false, has_exact_counts: true };
        let mut statement = Statement::default();
        let mut lexer = Lexer::new(&text);
        loop {
            let next = lexer.next();
            let is_at_end = next.is_none();
            // The end of the text ends the last statement, as a `;` would.
            let (token, span) = next.unwrap_or((Token::Mark(b';'), text.len()..text.len()));
            let source = &text[span.clone()];
            match token {
                Token::Unclosed => return Err(fail(span.start, Flaw::Unclosed)),
                Token::Command if is_harmless(source) => fixture.blank(span),
                Token::Command => {
                    return Err(fail(span.start, Flaw::Command(command_name(source))));
                }
                Token::Mark(b';') if statement.depth == 0 || is_at_end => {
                    let ended = std::mem::take(&mut statement);
                    let start = ended.start.unwrap_or(span.start);
                    let effect = ended.effect();
                    // More SQL is sent after the fixture, so its last statement has to be closed.
                    // The `;` goes on a new line, in case the text ends in a `--` comment.
                    if is_at_end && effect != Effect::Needless {
                        fixture.script.extend(b"\n;");
                    }
                    match effect {
                        Effect::Plain => {}
                        Effect::CreatesTable => fixture.is_whole_dump = has_dump_header,
                        Effect::SkewsCounts => fixture.has_exact_counts = false,
                        Effect::Needless => fixture.blank(start..span.end),
                        Effect::EndsTransaction => return Err(fail(start, Flaw::EndsTransaction)),
                        Effect::ReadsRows => {
                            if !lexer.skip_copy_data() {
                                return Err(fail(start, Flaw::UnendedCopy));
                            }
                        }
                    }
                }
                _ => statement.push(token, span.start, source),
            }
            if is_at_end {
                return Ok(fixture);
            }
        }
    }

    /// Whether it is a `pg_dump` with tables as well as rows, and so needs an empty database.
    pub fn is_whole_dump(&self) -> bool {
        self.is_whole_dump
    }

    /// Whether PostgreSQL's row counts will match what the fixture loads. They are too high after a
    /// rollback to a savepoint, since PostgreSQL also counts the rows that were undone.
    pub fn has_exact_counts(&self) -> bool {
        self.has_exact_counts
    }

    /// The text to give to psql, with the unwanted statements blanked out.
    pub fn script(&self) -> &[u8] {
        &self.script
    }

    fn blank(&mut self, span: Range<usize>) {
        for byte in &mut self.script[span] {
            if *byte != b'\n' {
                *byte = b' ';
            }
        }
    }
}

/// The commands that can be left out with no change to what is loaded.
fn is_harmless(command: &[u8]) -> bool {
    let words: Vec<_> =
        command.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).collect();
    matches!(
        words[..],
        [br"\restrict" | br"\unrestrict", _] | [br"\set", b"ON_ERROR_STOP", ..] | [br"\echo", ..]
    )
}

fn is_keyword(word: &[u8], keyword: &str) -> bool {
    word.eq_ignore_ascii_case(keyword.as_bytes())
}

fn command_name(command: &[u8]) -> String {
    String::from_utf8_lossy(command).chars().take_while(|c| !c.is_whitespace()).take(20).collect()
}

/// What a statement means for the loading of its fixture.
#[derive(PartialEq)]
enum Effect {
    Plain,
    CreatesTable,
    /// It may roll back to a savepoint, after which the server's row counts are too high.
    SkewsCounts,
    /// It is empty, or begins or commits a transaction, and is blanked out.
    Needless,
    /// It would roll back or prepare the transaction that the whole fixture runs in.
    EndsTransaction,
    /// It is a `COPY … FROM stdin`, so the lines that follow are rows and not SQL.
    ReadsRows,
}

/// As much of a statement as decides its [`Effect`].
#[derive(Default)]
struct Statement<'a> {
    start: Option<usize>,
    /// Its first three words, in upper case. `ROLLBACK WORK TO` needs that many.
    opening: Vec<String>,
    previous_token: &'a [u8],
    /// Open brackets and function bodies, inside which a `;` ends nothing.
    depth: usize,
    is_from_stdin: bool,
    /// Whether `BEGIN ATOMIC` has been seen. From then on, `CASE` and `END` nest like brackets.
    has_body: bool,
}

impl<'a> Statement<'a> {
    fn push(&mut self, token: Token, at: usize, source: &'a [u8]) {
        self.start.get_or_insert(at);
        let previous = self.previous_token;
        // Inside brackets, `FROM stdin` is part of a query and names a table.
        if self.depth == 0 && is_keyword(previous, "FROM") && is_keyword(source, "STDIN") {
            self.is_from_stdin = true;
        }
        if is_keyword(previous, "BEGIN") && is_keyword(source, "ATOMIC") {
            self.has_body = true;
            self.depth += 1;
        } else if token == Token::Mark(b'(') || (self.has_body && is_keyword(source, "CASE")) {
            self.depth += 1;
        } else if token == Token::Mark(b')') || (self.has_body && is_keyword(source, "END")) {
            self.depth = self.depth.saturating_sub(1);
        }
        if token == Token::Word && self.opening.len() < 3 {
            self.opening.push(String::from_utf8_lossy(source).to_ascii_uppercase());
        }
        self.previous_token = source;
    }

    fn effect(&self) -> Effect {
        // An empty statement is blanked out. After a COPY, psql would take it for another COPY, and
        // drop the lines that follow it.
        if self.start.is_none() {
            return Effect::Needless;
        }
        let opening: Vec<_> = self.opening.iter().map(String::as_str).collect();
        match opening[..] {
            ["BEGIN" | "COMMIT" | "END", ..] | ["START", "TRANSACTION", ..] => Effect::Needless,
            ["ROLLBACK", "TO", ..] | ["ROLLBACK", _, "TO"] => Effect::SkewsCounts,
            ["ROLLBACK" | "ABORT", ..] | ["PREPARE", "TRANSACTION", ..] => Effect::EndsTransaction,
            ["COPY", ..] if self.is_from_stdin => Effect::ReadsRows,
            ["CREATE", "TABLE", ..] | ["CREATE", "UNLOGGED", "TABLE", ..] => Effect::CreatesTable,
            // Its exception handlers roll back to savepoints.
            ["DO", ..] => Effect::SkewsCounts,
            _ => Effect::Plain,
        }
    }
}

/// An SQL file that cannot be loaded safely.
#[derive(Debug, thiserror::Error)]
#[error("line {line} {flaw}")]
pub struct FixtureError {
    line: usize,
    flaw: Flaw,
}

#[derive(Debug, thiserror::Error)]
enum Flaw {
    #[error("holds the psql command `{0}`, and a fixture may hold only SQL")]
    Command(String),
    #[error("opens a quote or comment that is never closed")]
    Unclosed,
    #[error("ends the transaction that the whole fixture runs in")]
    EndsTransaction,
    #[error(r"starts a COPY whose rows do not run from the next line to a line `\.`")]
    UnendedCopy,
}

impl Fault for FixtureError {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        "mend that line of the fixture; nothing was loaded".to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn script(text: &str) -> String {
        String::from_utf8(SqlFixture::parse(text).unwrap().script).unwrap()
    }

    fn refusal(text: &str) -> String {
        SqlFixture::parse(text).unwrap_err().to_string()
    }

    #[test]
    fn backslashes_in_data_are_left_alone() {
        let texts = [
            r"INSERT INTO t VALUES ('C:\', 'it''s \! fine', E'it\'s \! fine');",
            "SELECT $a$ $$ \\! $a$, \"\\!\", $1; -- \\!\n/* /* \\! */ \\! */",
            "COPY t (a) FROM stdin;\n\\N\tit's\n\\! row\n\\.\nSELECT 1;",
            "CREATE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; END;",
        ];
        for text in texts {
            assert_eq!(script(text), text);
        }
    }

    #[test]
    fn psql_commands_are_refused_wherever_they_stand() {
        let texts = [
            "\n\\! id",
            "\nSELECT 'a\\' \\! id --'",
            "\nSELECT type'a\\' \\! id --'",
            "\nSELECT a$b$ \\! id $b$",
            "\nSELECT 1; -- x\r\\! id",
            "COPY (SELECT 1 FROM stdin) TO stdout;\n\\! id\n\\.\n",
        ];
        for text in texts {
            assert!(refusal(text).starts_with(r"line 2 holds the psql command `\!`"), "{text}");
        }
        assert!(refusal("COPY t FROM stdin; \\! id\n\\.\n").contains("starts a COPY"));
        assert_eq!(script(r"\restrict a\!id").trim(), "");
    }

    #[test]
    fn its_own_transaction_gives_way_to_the_whole() {
        let text = "begin;\r\nINSERT INTO t VALUES (1);\r\nCOMMIT\r\nWORK; SELECT 2; END";
        assert_eq!(
            script(text),
            "      \r\nINSERT INTO t VALUES (1);\r\n       \n      SELECT 2;    "
        );
        assert!(script("INSERT INTO t VALUES ('a\r\nb');").contains("'a\r\nb'"));
        assert!(script("COPY t FROM stdin;\r\nit's\r\n\\.\r\n").contains("it's"));
        assert!(refusal("SELECT 1;\n\nROLLBACK;").starts_with("line 3 ends the transaction"));
        assert!(!SqlFixture::parse("SAVEPOINT a; ROLLBACK TO a;").unwrap().has_exact_counts());
    }

    #[test]
    fn each_statement_ends_exactly_once() {
        assert_eq!(script("SELECT 1;; SELECT 2 -- end"), "SELECT 1;  SELECT 2 -- end\n;");
    }

    #[test]
    fn a_cut_off_file_is_refused() {
        assert!(refusal("SELECT 1;\nINSERT INTO t VALUES ('a").starts_with("line 2 opens a quote"));
        assert!(refusal("COPY t FROM stdin;\n1\n2").starts_with("line 1 starts a COPY"));
    }

    #[test]
    fn a_dump_is_whole_if_it_makes_tables() {
        let is_whole = |body| {
            let dump = format!(
                "--\n-- PostgreSQL database dump\n--\n\\restrict k\n{body}\\unrestrict k\n"
            );
            SqlFixture::parse(&dump).unwrap().is_whole_dump()
        };
        assert!(is_whole("CREATE TABLE t (a int);\n"));
        assert!(!is_whole("COPY t FROM stdin;\nCREATE TABLE\n\\.\n"));
    }
}
