//! Finds phrases in text, as whole words, in any case and with any separators.

use aho_corasick::AhoCorasick;
use qarail_context::ToolError;
use qarail_tracker::normalised;
use serde_json::Value;

pub(crate) struct Phrases(AhoCorasick);

impl Phrases {
    pub(super) fn new(phrases: &[String]) -> Result<Self, ToolError> {
        let mut patterns: Vec<_> = phrases.iter().map(|phrase| normalised(phrase)).collect();
        // A phrase with no words would be found in every text.
        patterns.retain(|pattern| !pattern.trim().is_empty());
        AhoCorasick::new(patterns).map(Self).map_err(ToolError::internal)
    }

    pub(super) fn found_in(&self, text: &str) -> bool {
        self.0.patterns_len() > 0 && self.0.is_match(&normalised(text))
    }

    pub(super) fn found_in_json(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.found_in(text),
            Value::Array(items) => items.iter().any(|item| self.found_in_json(item)),
            Value::Object(members) => members.values().any(|member| self.found_in_json(member)),
            Value::Null | Value::Bool(_) | Value::Number(_) => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_known_however_it_is_spelt_but_only_as_whole_words() {
        let phrases = Phrases::new(&["SEC-12".to_owned(), "?!".to_owned()]).unwrap();
        for text in ["SEC-12", "fix/leak-sec_12-a", "(sec12)", "**Sec**\n12."] {
            assert!(phrases.found_in(text), "{text}");
        }
        for text in ["parsec-12", "SEC-123", "SEC-1 2", ""] {
            assert!(!phrases.found_in(text), "{text}");
        }
    }
}
