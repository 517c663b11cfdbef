//! JSON, read by `serde_json` straight into a [`Document`].

use std::fmt;

use qarail_fault::{StopFlag, Stopped};
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::builder::Builder;
use super::{Data, Document, Letters, may_be_rounded, number};
use crate::error::Problem;
use crate::limits::MAX_DEPTH;

pub(super) fn parse(source: &str, stop: &StopFlag) -> Result<Document, (Problem, u32)> {
    let mut reader = Reader {
        builder: Builder::default(),
        source,
        stop,
        line: 1,
        line_end: end_of_line(source, 0),
    };
    let mut parser = serde_json::Deserializer::from_str(source);
    match reader.deserialize(&mut parser).and_then(|()| parser.end()) {
        Ok(()) => {
            restore_digits(&mut reader.builder, source);
            Ok(reader.builder.finish())
        }
        Err(error) if stop.is_raised() => Err((Problem::Stopped, error.line() as u32)),
        Err(error) => Err((problem(&error), error.line() as u32)),
    }
}

/// Serde gives a very large number only as a float, so its text is looked up in the source.
fn restore_digits(builder: &mut Builder, source: &str) {
    if !builder.document.numbers.iter().any(|(number, _)| may_be_rounded(number)) {
        return;
    }
    for (index, text) in numbers_in(source).enumerate() {
        if builder.document.numbers.get(index).is_some_and(|(number, _)| may_be_rounded(number)) {
            builder.document.numbers[index].1 = Some(builder.store_text(text));
        }
    }
}

/// The text of each number in `source`, which is valid JSON.
fn numbers_in(source: &str) -> impl Iterator<Item = &str> {
    let mut rest = source;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find(|c| matches!(c, '"' | '-' | '0'..='9'))?..];
            if !rest.starts_with('"') {
                let number;
                (number, rest) = rest.split_at(rest.find([',', ']', '}'])?);
                return Some(number.trim_end());
            }
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
            strings.next()?.ok()?;
            rest = &rest[strings.byte_offset()..];
        }
    })
}

fn problem(error: &serde_json::Error) -> Problem {
    let message = error.to_string();
    let cause = match message.split(" at line ").next().unwrap_or_default() {
        "recursion limit exceeded" => {
            return Problem::Limit { limit: MAX_DEPTH, what: "levels of nesting" };
        }
        _ if error.is_eof() => "the file is cut off",
        cause => cause,
    };
    Problem::Syntax { format: "JSON", cause: cause.into() }
}

struct Reader<'a> {
    builder: Builder,
    source: &'a str,
    stop: &'a StopFlag,
    /// The line of the last string seen, and the offset at which that line ends.
    line: u32,
    line_end: usize,
}

fn end_of_line(source: &str, start: usize) -> usize {
    memchr::memchr(b'\n', &source.as_bytes()[start..]).map_or(source.len(), |length| start + length)
}

impl<'de> DeserializeSeed<'de> for &mut Reader<'de> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.stop.is_raised() {
            return Err(Error::custom(Stopped));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Reader<'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.builder.push(Data::Null, self.line);
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.builder.push(Data::Bool(value, Letters::Lower), self.line);
        Ok(())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.builder.number(value.into(), None, self.line);
        Ok(())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.builder.number(value.into(), None, self.line);
        Ok(())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        let number = number(value).ok_or_else(|| E::custom("number out of range"))?;
        // Unlike the number, this keeps the fraction of `1.0`.
        self.builder.number(number, Some(&format!("{value:?}")), self.line);
        Ok(())
    }

    /// Serde reports no positions, but a borrowed string points into the source, so its address
    /// gives its offset and from that its line.
    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<(), E> {
        let offset = text.as_ptr().addr().wrapping_sub(self.source.as_ptr().addr());
        while self.line_end < offset.min(self.source.len()) {
            self.line += 1;
            self.line_end = end_of_line(self.source, self.line_end + 1);
        }
        self.visit_str(text)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.builder.text(text, self.line);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let start = self.builder.pending.len();
        let line = self.line;
        while items.next_element_seed(&mut *self)?.is_some() {}
        self.builder.close_list(start, line);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let start = self.builder.pending.len();
        while entries.next_key_seed(&mut *self)?.is_some() {
            entries.next_value_seed(&mut *self)?;
        }
        let line = self.builder.pending.get(start).map_or(self.line, |key| key.line);
        self.builder.close_map(start, line);
        Ok(())
    }
}
