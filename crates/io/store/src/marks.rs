//! What restricted findings have marked. It is worked out from the findings each time, so it is never
//! out of date, and covers what was stored before a finding was restricted.

use qarail_envelope::Envelope;
use qarail_proof::StoredCheck;

use crate::error::Result;
use crate::{Artifact, ArtifactUri, Reader, Source};

/// Shorter content, such as a status line, may be the same by chance.
const MIN_TELLING_BYTES: usize = 64;
/// And so may a title or a summary of fewer words.
const MIN_TELLING_WORDS: usize = 5;

/// All that would give a restricted finding away.
#[derive(Debug, Default)]
pub struct Marks(Vec<Mark>);

/// What would give one finding away.
#[derive(Debug)]
struct Mark {
    finder: String,
    /// Its id, title and summary, and the addresses of its evidence.
    names: Vec<String>,
    /// The digests of its evidence, and the symptoms of its checks. These outlast a change of name.
    traits: Vec<String>,
}

impl Marks {
    /// The marks of what others than `agent` have found.
    #[must_use]
    pub fn of_others_than(mut self, agent: &str) -> Self {
        self.0.retain(|mark| mark.finder != agent);
        self
    }

    /// The id, address or sentence in `text` that is marked, if there is one.
    pub fn named_in(&self, text: &str) -> Option<&str> {
        let mut names = self.0.iter().flat_map(|mark| &mark.names);
        names.find(|name| has_whole(text, name)).map(String::as_str)
    }

    fn cover(&self, uri: &ArtifactUri, artifact: &Artifact) -> bool {
        let name = uri.to_string();
        let traits = artifact.traits();
        self.0.iter().any(|mark| {
            mark.names.contains(&name) || traits.iter().any(|own| mark.traits.contains(own))
        })
    }
}

/// Whether `text` has `name`, and not only as a part of a longer one.
fn has_whole(text: &str, name: &str) -> bool {
    let goes_on = |c: char| c.is_ascii_alphanumeric() || c == '-' || c == '_';
    text.match_indices(name).any(|(at, _)| {
        !text[..at].ends_with(goes_on) && !text[at + name.len()..].starts_with(goes_on)
    })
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
        let mut marks = Marks::default();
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
                if text.split_whitespace().count() >= MIN_TELLING_WORDS {
                    names.push(text.to_owned());
                }
            }
            names.push(envelope.id);
            marks.0.push(Mark { finder: envelope.discovered_by, names, traits });
        }
        Ok(marks)
    }

    /// Whether the artifact at `uri` is evidence of a restricted finding, or holds or shows the same.
    pub async fn is_marked(&mut self, marks: &Marks, uri: &ArtifactUri) -> Result<bool> {
        if marks.0.is_empty() {
            return Ok(false);
        }
        Ok(self.artifact(uri).await?.is_some_and(|artifact| marks.cover(uri, &artifact)))
    }

    /// Restricts `envelope`, and not what is stored of it, if it cites or names anything that is marked,
    /// or a check that [shows wrong access](StoredCheck::shows_wrong_access). One that has a public
    /// ticket is public already.
    pub async fn pass_marks_on(
        &mut self,
        marks: &Marks,
        envelope: &mut Envelope,
        usual_role: Option<&str>,
    ) -> Result<()> {
        if envelope.is_restricted() || envelope.filing.key.is_some() {
            return Ok(());
        }
        let mut is_marked = marks.named_in(&serde_json::to_string(envelope)?).is_some();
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

    fn traits(&self) -> Vec<String> {
        let symptoms = self.check().map(|check| check.symptoms()).unwrap_or_default();
        let mut traits = Vec::from_iter(symptoms);
        if self.content.len() >= MIN_TELLING_BYTES {
            traits.push(qarail_proof::digest(&self.content));
        }
        traits
    }
}

fn cited_artifacts(envelope: &Envelope) -> Vec<ArtifactUri> {
    envelope.evidence.iter().filter_map(|evidence| evidence.uri.as_str().parse().ok()).collect()
}
