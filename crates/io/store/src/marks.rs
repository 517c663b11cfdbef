//! What restricted findings have marked. It is worked out from the findings each time, so it is never
//! out of date, and covers what was stored before a finding was restricted.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use qarail_envelope::Envelope;
use qarail_proof::StoredCheck;
use qarail_tracker::normalised;
use serde_json::Value;

use crate::error::Result;
use crate::{Artifact, ArtifactUri, Reader, Source};

/// Shorter content, such as a status line, may be the same by chance.
const MIN_TELLING_BYTES: usize = 64;
/// And so may a title or a summary of fewer words.
const MIN_TELLING_WORDS: usize = 5;
/// For one text that is shorter than this, the index costs more than it saves.
const MIN_INDEXED_BYTES: usize = 64 << 10;

/// All that would give a restricted finding away.
#[derive(Debug, Default)]
pub struct Marks {
    marks: Vec<Mark>,
    /// Finds all their names at once.
    index: OnceLock<Option<AhoCorasick>>,
}

/// What would give one finding away.
#[derive(Debug)]
struct Mark {
    finder: String,
    /// Its id, the addresses of its evidence, and the [telling forms](telling_form) of its title and summary.
    names: Vec<String>,
    /// The digests of its evidence, and the symptoms of its checks. These outlast a change of name.
    traits: Vec<String>,
}

impl Marks {
    /// The marks of what others than `agent` have found.
    #[must_use]
    pub fn of_others_than(mut self, agent: &str) -> Self {
        self.marks.retain(|mark| mark.finder != agent);
        Self { marks: self.marks, index: OnceLock::new() }
    }

    fn build_index(&self) {
        self.index.get_or_init(|| AhoCorasick::new(self.names()).ok());
    }

    /// The id, address or sentence in `text` that is marked, if there is one.
    pub fn named_in(&self, text: &str) -> Option<String> {
        if self.marks.is_empty() {
            return None;
        }
        if text.len() >= MIN_INDEXED_BYTES {
            self.build_index();
        }
        let words = normalised(text);
        self.find_in(text).or_else(|| self.find_in(&words)).map(str::to_owned)
    }

    fn find_in<'t>(&self, text: &'t str) -> Option<&'t str> {
        if let Some(Some(index)) = self.index.get() {
            return index.find_overlapping_iter(text).find_map(|found| whole(text, found.range()));
        }
        let mut found = self.names().flat_map(|name| text.match_indices(name));
        found.find_map(|(at, name)| whole(text, at..at + name.len()))
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.marks.iter().flat_map(|mark| &mark.names)
    }

    fn cover(&self, uri: &ArtifactUri, artifact: &Artifact) -> bool {
        if self.marks.is_empty() {
            return false;
        }
        let name = uri.to_string();
        let traits = artifact.traits();
        let is_same = self.marks.iter().any(|mark| {
            mark.names.contains(&name) || traits.iter().any(|own| mark.traits.contains(own))
        });
        is_same || self.named_in(&artifact.text()).is_some()
    }
}

/// What to look for to know a title or a summary again, unless it is too short to tell.
fn telling_form(text: &str) -> Option<String> {
    let words = text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric));
    if words.count() >= MIN_TELLING_WORDS {
        return Some(normalised(text).trim().to_owned());
    }
    // Without its signs this one would be too short, so it is known only as it is written.
    (text.split_whitespace().count() >= MIN_TELLING_WORDS).then(|| text.to_owned())
}

/// That `part` of `text`, unless it is only a part of a longer name.
fn whole(text: &str, part: Range<usize>) -> Option<&str> {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    if text.get(..part.start)?.ends_with(goes_on) || text.get(part.end..)?.starts_with(goes_on) {
        return None;
    }
    text.get(part)
}

impl Reader {
    /// The marks of every restricted finding, from whichever run.
    pub async fn marks(&mut self) -> Result<Marks> {
        // This only narrows the search, by an index. Stored JSON has no spaces, and escapes the quotes
        // in its text.
        let query = sqlx::query_as(
            r#"SELECT id, body FROM envelopes WHERE body LIKE '%"security_relevant":true%'
               OR body LIKE '%"class":"vulnerability"%' OR body LIKE '%"domain":"security"%'
               ORDER BY position"#,
        );
        let mut marks = Vec::new();
        for envelope in self.named_bodies::<Envelope>(query).await? {
            if !envelope.is_restricted() {
                continue;
            }
            let mut names = Vec::new();
            let mut traits = Vec::new();
            for uri in cited_artifacts(&envelope) {
                traits.extend(self.artifact(&uri).await?.iter().flat_map(Artifact::traits));
                names.push(uri.to_string());
            }
            for text in [envelope.title.as_str(), envelope.summary.as_str()] {
                names.extend(telling_form(text));
            }
            names.push(envelope.id);
            marks.push(Mark { finder: envelope.discovered_by, names, traits });
        }
        Ok(Marks { marks, index: OnceLock::new() })
    }

    /// Whether the artifact at `uri` is evidence of a restricted finding, or holds, shows or names the same.
    pub async fn is_marked(&mut self, marks: &Marks, uri: &ArtifactUri) -> Result<bool> {
        if marks.marks.is_empty() {
            return Ok(false);
        }
        Ok(self.artifact(uri).await?.is_some_and(|artifact| marks.cover(uri, &artifact)))
    }

    /// Restricts each of `envelopes`, and not what is stored of it, if it cites or names anything that is
    /// marked, or a check that [shows wrong access](StoredCheck::shows_wrong_access). One that has a public
    /// ticket is public already.
    pub async fn pass_marks_on(
        &mut self,
        envelopes: &mut [Envelope],
        usual_role: Option<&str>,
    ) -> Result<()> {
        let marks = self.marks().await?;
        if envelopes.len() > 1 {
            marks.build_index();
        }
        for envelope in envelopes {
            self.pass_marks_to(&marks, envelope, usual_role).await?;
        }
        Ok(())
    }

    async fn pass_marks_to(
        &mut self,
        marks: &Marks,
        envelope: &mut Envelope,
        usual_role: Option<&str>,
    ) -> Result<()> {
        if envelope.is_restricted() || envelope.filing.key.is_some() {
            return Ok(());
        }
        let mut text = String::new();
        write_strings(&serde_json::to_value(&envelope)?, &mut text);
        let mut is_marked = marks.named_in(&text).is_some();
        for uri in cited_artifacts(envelope) {
            let Some(artifact) = self.artifact(&uri).await? else { continue };
            is_marked |= marks.cover(&uri, &artifact)
                || artifact.check().is_some_and(|check| check.shows_wrong_access(usual_role));
        }
        envelope.impact.security_relevant = is_marked;
        Ok(())
    }
}

impl Artifact {
    /// The check that a server stored here, whether or not it can be run again.
    pub fn check(&self) -> Option<StoredCheck> {
        if self.source == Source::Agent { None } else { serde_json::from_slice(&self.content).ok() }
    }

    fn text(&self) -> String {
        let Ok(json) = serde_json::from_slice(&self.content) else {
            return String::from_utf8_lossy(&self.content).into_owned();
        };
        let mut text = String::new();
        write_strings(&json, &mut text);
        text
    }

    fn traits(&self) -> Vec<String> {
        let symptoms = self.check().map(|check| check.symptoms()).unwrap_or_default();
        let mut traits = Vec::from_iter(symptoms);
        if self.content.len() >= MIN_TELLING_BYTES {
            traits.push(qarail_proof::digest(&self.content));
        }
        traits
    }
}

/// Writes each string in `value` on a line of `text`. In JSON, an escape would hide a name.
fn write_strings(value: &Value, text: &mut String) {
    match value {
        Value::String(string) => text.extend([string, "\n"]),
        Value::Array(items) => {
            for item in items {
                write_strings(item, text);
            }
        }
        Value::Object(members) => {
            for (key, member) in members {
                text.extend([key, "\n"]);
                write_strings(member, text);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn cited_artifacts(envelope: &Envelope) -> Vec<ArtifactUri> {
    envelope.evidence.iter().filter_map(|evidence| evidence.uri.as_str().parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_name_is_found_with_or_without_the_index() {
        let names = ["log-1", "log-12", "naïve sum"].map(str::to_owned).into();
        let mark = Mark { finder: "A".to_owned(), names, traits: Vec::new() };
        let marks = Marks { marks: vec![mark], index: OnceLock::new() };
        for _ in 0..2 {
            assert_eq!(marks.named_in("see log-12.").unwrap(), "log-12");
            assert_eq!(marks.named_in("blog-1, then é Naïve\n*sum*").unwrap(), "naïve sum");
            assert_eq!(marks.named_in("log-123 and blog-1"), None);
            marks.build_index();
        }
    }
}
