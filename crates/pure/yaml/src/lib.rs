//! Reads the YAML that people write, at a bounded cost.
//!
//! `serde_yaml` copies what an alias stands for, and takes time by the square of the nesting. So a
//! first pass measures the document, and refuses one that would cost far more than its size.
//!
//! This crate is internal to qarail, and may change in any release.
//!
//! ```
//! let pair: Vec<String> = qarail_yaml::from_str("[&name shop, *name]")?;
//! assert_eq!(pair, ["shop", "shop"]);
//!
//! let error = qarail_yaml::from_str::<Vec<String>>(&"[".repeat(100_000)).unwrap_err();
//! assert_eq!(error.to_string(), "it is nested more than 100 levels deep");
//! # Ok::<(), serde_yaml::Error>(())
//! ```

use std::collections::HashMap;

use granit_parser::{Event, Parser};
use serde::de::{DeserializeOwned, Error as _};
use serde_yaml::Error;

const MAX_DEPTH: usize = 100;
/// How much memory the copies for all aliases may take.
const MAX_ALIASED_BYTES: usize = 32 << 20;
/// About what one value takes, beside its text.
const VALUE_BYTES: usize = 100;

/// Deserialises `text`, unless it is nested too deeply or its aliases stand for too much.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    measure(text)?;
    serde_yaml::from_str(text)
}

/// A list or a map whose end has not been read yet.
struct Open {
    anchor: usize,
    bytes_before: usize,
}

fn measure(text: &str) -> Result<(), Error> {
    let mut open = Vec::new();
    let mut anchored_bytes = HashMap::new();
    let mut bytes = 0;
    let mut aliased_bytes = 0;
    for event in Parser::new_from_str(text) {
        let event = match event {
            Ok((event, _)) => event,
            // `serde_yaml` reads on where this parser stops, and words its errors better. It may
            // have the text if there is little in it that could cost much.
            Err(_) if text.matches(['[', '{', '*']).count() <= MAX_DEPTH => return Ok(()),
            Err(error) if *error.kind() == granit_parser::ErrorKind::RecursionLimitExceeded => {
                return Err(too_deep());
            }
            Err(error) => return Err(Error::custom(error)),
        };
        match event {
            Event::Scalar { value, anchor_id, .. } => {
                bytes += VALUE_BYTES + value.len();
                anchored_bytes.insert(anchor_id, VALUE_BYTES + value.len());
            }
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push(Open { anchor: anchor_id, bytes_before: bytes });
                bytes += VALUE_BYTES;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => {
                if let Some(Open { anchor, bytes_before }) = open.pop() {
                    anchored_bytes.insert(anchor, bytes - bytes_before);
                }
            }
            Event::Alias { anchor_id, .. } => {
                let Some(copied) = anchored_bytes.get(&anchor_id) else {
                    return Err(Error::custom("an alias stands inside the value that it names"));
                };
                bytes += copied;
                aliased_bytes += copied;
            }
            _ => {}
        }
        if open.len() > MAX_DEPTH {
            return Err(too_deep());
        }
        if aliased_bytes > MAX_ALIASED_BYTES {
            let limit = MAX_ALIASED_BYTES >> 20;
            return Err(Error::custom(format!("its aliases stand for more than {limit} MiB")));
        }
    }
    Ok(())
}

fn too_deep() -> Error {
    Error::custom(format!("it is nested more than {MAX_DEPTH} levels deep"))
}

#[cfg(test)]
mod tests {
    use serde_yaml::Value;

    use super::*;

    fn refusal(text: &str) -> String {
        from_str::<Value>(text).unwrap_err().to_string()
    }

    #[test]
    fn aliases_may_not_multiply_a_document() {
        let wide = format!("a: &a [{}]\nb: [{}]", "x, ".repeat(10_000), "*a, ".repeat(10_000));
        let long = format!("a: &a {}\nb: [{}]", "x".repeat(50_000), "*a, ".repeat(10_000));
        for text in [wide, long] {
            assert_eq!(refusal(&text), "its aliases stand for more than 32 MiB");
        }
        assert_eq!(refusal("&a [*a]"), "an alias stands inside the value that it names");
    }

    #[test]
    fn nesting_is_bounded_in_every_style() {
        for opening in ["[", "{a: ", "- ", "? "] {
            assert_eq!(refusal(&opening.repeat(50_000)), "it is nested more than 100 levels deep");
        }
    }

    #[test]
    fn an_ordinary_mistake_keeps_its_message() {
        let text = "a: b: c";
        assert_eq!(refusal(text), serde_yaml::from_str::<Value>(text).unwrap_err().to_string());
    }
}
