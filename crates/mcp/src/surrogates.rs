//! Mends JSON that holds half a character.
//!
//! JavaScript writes an emoji that was cut in two as an escape such as `\ud83d`. `serde_json` refuses
//! the whole message for that, and without its id no answer can be given.

/// The length of an escape such as `\ud83d`.
const ESCAPE_BYTES: usize = 6;

/// Replaces each escape of half a surrogate pair with that of U+FFFD, which is as long.
pub(crate) fn mend(json: &mut [u8]) {
    let mut at = 0;
    while at < json.len() {
        if json[at] != b'\\' {
            at += 1;
            continue;
        }
        match (escaped_unit(json, at), escaped_unit(json, at + ESCAPE_BYTES)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => json[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        // What follows a backslash starts no escape of its own.
        at += 2;
    }
}

fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_halves_are_replaced() {
        let mut json = br#""\ud83d \ud83d\ude00 \uDE00\ud83d\ud83d\ude00 \\ud83d \u00e9""#.to_vec();
        mend(&mut json);
        let text: String = serde_json::from_slice(&json).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \u{fffd}\u{fffd}😀 \\ud83d é");
    }
}
