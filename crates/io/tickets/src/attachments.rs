//! The files that go with a ticket: its evidence, and the whole of a text that had to be cut.

use std::collections::HashSet;

use qarail_hosts::Attachment;
use qarail_store::event::{ArtifactEvent, Event};
use qarail_store::{ArtifactUri, Origin, Source};
use qarail_tracker::{Draft, Overflow};

use crate::Tickets;
use crate::error::Result;

const MAX_ATTACHMENTS: usize = 10;

/// A comment that is short enough for the tracker.
pub(crate) struct FittedComment {
    pub(crate) text: String,
    /// The text before it was cut, if it was.
    pub(crate) whole_text: Option<Attachment>,
}

impl Tickets<'_> {
    /// Reads the artifacts that `draft` cites.
    pub(crate) async fn attachments(&self, draft: &Draft) -> Result<Vec<Attachment>> {
        let mut attachments = Vec::new();
        for uri in cited_artifacts(draft) {
            let Some(artifact) = self.store.read().await?.artifact(&uri).await? else { continue };
            if !draft.restricted {
                self.projects.check_public(&String::from_utf8_lossy(&artifact.content))?;
            }
            attachments.push(Attachment::new(uri.name(), artifact.content));
        }
        Ok(attachments)
    }

    /// Cuts the draft's text if it is too long for the tracker, and stores the whole.
    pub(crate) async fn fit_draft(&self, origin: &Origin, draft: &mut Draft) -> Result<()> {
        if let Some(overflow) = Overflow::of(&draft.title, &draft.body, |text| self.fits(text)) {
            let uri = self.store_whole_text(origin, &overflow).await?;
            draft.cut(&overflow, uri);
        }
        Ok(())
    }

    /// Cuts a comment if it is too long for the tracker, and stores the whole.
    pub(crate) async fn fit_comment(&self, origin: &Origin, text: &str) -> Result<FittedComment> {
        let Some(overflow) = Overflow::of("", text, |text| self.fits(text)) else {
            return Ok(FittedComment { text: text.to_owned(), whole_text: None });
        };
        let uri = self.store_whole_text(origin, &overflow).await?;
        let whole_text = Attachment::new(&overflow.file_name(), overflow.whole().into());
        Ok(FittedComment { text: overflow.body(&uri), whole_text: Some(whole_text) })
    }

    fn fits(&self, text: &str) -> bool {
        self.hosted.as_ref().is_none_or(|hosted| hosted.fits(text))
    }

    /// Returns the address of the new artifact. A dry run gets the address, and stores nothing.
    async fn store_whole_text(&self, origin: &Origin, overflow: &Overflow) -> Result<String> {
        let name = overflow.file_name();
        let content = overflow.whole().as_bytes();
        let mut transaction = self.store.write().await?;
        let uri = transaction.put_artifact(&origin.run, &name, content, Source::Agent).await?;
        if !self.is_dry_run {
            let event = ArtifactEvent::Text { uri: uri.to_string(), bytes: content.len() };
            transaction.append(origin, &Event::Artifact(event)).await?;
            transaction.commit().await?;
        }
        Ok(uri.to_string())
    }
}

/// The first few artifacts that `draft` cites, each once. No other kind of address is followed,
/// since an agent wrote it.
fn cited_artifacts(draft: &Draft) -> Vec<ArtifactUri> {
    let evidence = draft.evidence.iter().map(|evidence| evidence.uri.as_str());
    let mut uris = Vec::new();
    let mut seen = HashSet::new();
    for address in draft.whole_text.as_deref().into_iter().chain(evidence) {
        if let Ok(uri) = address.parse::<ArtifactUri>()
            && seen.insert(uri.to_string())
        {
            uris.push(uri);
        }
    }
    uris.truncate(MAX_ATTACHMENTS);
    uris
}
