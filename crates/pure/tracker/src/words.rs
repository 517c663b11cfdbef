//! The words of a text, by which it is known however it is spelt or wrapped.

use qarail_markdown::WORD_JOINER;

#[derive(Clone, Copy, PartialEq)]
enum CharClass {
    Letter,
    Digit,
    Separator,
}

impl CharClass {
    fn of(c: char) -> Self {
        if c.is_numeric() {
            Self::Digit
        } else if c.is_alphabetic() {
            Self::Letter
        } else {
            Self::Separator
        }
    }
}

/// The runs of letters and of digits in `text`, in lower case, each between single spaces.
pub fn normalised(text: &str) -> String {
    let mut words = String::with_capacity(text.len() + 2);
    let mut previous = CharClass::Separator;
    // qarail itself puts a word joiner inside words that a forge would act on.
    for c in text.chars().filter(|c| *c != WORD_JOINER) {
        let class = CharClass::of(c);
        if class != CharClass::Separator {
            if class != previous {
                words.push(' ');
            }
            words.extend(c.to_lowercase());
        }
        previous = class;
    }
    words.push(' ');
    words
}
