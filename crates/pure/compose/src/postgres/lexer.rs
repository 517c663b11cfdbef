//! Splits SQL the way that psql does, far enough to tell code from strings and comments.

use std::ops::Range;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Token {
    /// A keyword or an unquoted name.
    Word,
    /// A backslash and the rest of its line, which psql runs as a command of its own.
    Command,
    /// One byte of punctuation.
    Mark(u8),
    /// A string or a quoted name.
    Quoted,
    /// A string, quoted name or comment that the text ends inside.
    Unclosed,
}

pub(super) struct Lexer<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { text, at: 0 }
    }

    /// Skips the rows that follow `COPY … FROM stdin;`. Returns false unless they start on the next
    /// line and end in the line `\.`.
    pub(super) fn skip_copy_data(&mut self) -> bool {
        let mut lines = self.text[self.at..].split_inclusive(|byte| *byte == b'\n');
        let Some(rest) = lines.next() else { return false };
        self.at += rest.len();
        let is_alone = rest.trim_ascii().is_empty() || rest.trim_ascii().starts_with(b"--");
        if !is_alone {
            return false;
        }
        for line in lines {
            self.at += line.len();
            if matches!(line, b"\\.\n" | b"\\.\r\n" | b"\\.") {
                return true;
            }
        }
        false
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|byte| wanted(**byte)).count();
    }

    fn eat(&mut self, expected: &[u8]) -> bool {
        let found = self.text[self.at..].starts_with(expected);
        if found {
            self.at += expected.len();
        }
        found
    }

    fn bump(&mut self) -> Option<u8> {
        let byte = *self.text.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    /// Skips to the end of a block comment, which may nest. `None` if the text ends first.
    fn close_comment(&mut self) -> Option<()> {
        let mut depth = 1_usize;
        while depth > 0 {
            if self.eat(b"/*") {
                depth += 1;
            } else if self.eat(b"*/") {
                depth -= 1;
            } else {
                self.bump()?;
            }
        }
        Some(())
    }

    /// Skips past the closing `quote`. A doubled one closes nothing. `None` if the text ends first.
    fn close_quote(&mut self, quote: u8, has_escapes: bool) -> Option<()> {
        loop {
            let byte = self.bump()?;
            if byte == b'\\' && has_escapes {
                self.bump()?;
            } else if byte == quote && !self.eat(&[quote]) {
                return Some(());
            }
        }
    }

    /// After a `$`: the string that it opens, or just the mark, as in `$1`.
    fn dollar(&mut self) -> Option<Token> {
        let start = self.at - 1;
        if self.text.get(self.at).copied().is_some_and(starts_word) {
            self.skip_while(|byte| starts_word(byte) || byte.is_ascii_digit());
        }
        if !self.eat(b"$") {
            self.at = start + 1;
            return Some(Token::Mark(b'$'));
        }
        let tag = &self.text[start..self.at];
        while !self.eat(tag) {
            self.bump()?;
        }
        Some(Token::Quoted)
    }

    /// The token that starts with `first`, or nothing if the text ends inside it.
    fn token(&mut self, first: u8) -> Option<Token> {
        match first {
            b'e' | b'E' if self.eat(b"'") => self.close_quote(b'\'', true).map(|()| Token::Quoted),
            b'\'' | b'"' => self.close_quote(first, false).map(|()| Token::Quoted),
            b'$' => self.dollar(),
            b'\\' => {
                self.skip_while(|byte| byte != b'\n');
                Some(Token::Command)
            }
            _ if starts_word(first) => {
                self.skip_while(|byte| starts_word(byte) || byte.is_ascii_digit() || byte == b'$');
                Some(Token::Word)
            }
            _ => Some(Token::Mark(first)),
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = (Token, Range<usize>);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let start = self.at;
            if self.eat(b"--") {
                self.skip_while(|byte| byte != b'\n' && byte != b'\r');
            } else if self.eat(b"/*") {
                if self.close_comment().is_none() {
                    return Some((Token::Unclosed, start..self.at));
                }
            } else {
                let first = self.bump()?;
                let token = self.token(first).unwrap_or(Token::Unclosed);
                return Some((token, start..self.at));
            }
        }
    }
}

fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii()
}
