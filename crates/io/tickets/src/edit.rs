//! Making a change on a hosted tracker.

use qarail_hosts::{Attachment, Tracker};
use qarail_store::Origin;
use qarail_tracker::Ticket;

use crate::change::{Change, Written};
use crate::error::Result;

/// A change on its way to a hosted tracker.
pub(crate) struct Edit<'a> {
    pub(crate) change: Change<'a>,
    pub(crate) text: String,
    /// The text before it was cut, if it was.
    pub(crate) whole_text: Option<Attachment>,
    /// The ticket that a link leads to.
    pub(crate) link_target: Option<Ticket>,
}

impl Edit<'_> {
    pub(crate) async fn send(self, hosted: &dyn Tracker, mut ticket: Ticket) -> Result<Written> {
        let mut warnings = Vec::new();
        if !self.change.is_needed(&ticket, &hosted.as_read_back(&self.text), None)? {
            return Ok(Written { ticket, warnings });
        }
        match self.change {
            Change::Link(link) if let Some(target) = &self.link_target => {
                hosted.link(&ticket, link.kind, target).await?;
                ticket.links.push(link.clone());
            }
            Change::Move(status) => {
                ticket = hosted.transition(&ticket, status).await?;
                if !self.text.is_empty()
                    && let Err(error) = hosted.comment(&ticket.key, &self.text).await
                {
                    warnings.push(format!("the ticket moved, and its comment failed: {error}"));
                }
            }
            _ => hosted.comment(&ticket.key, &self.text).await?,
        }
        if let Some(whole_text) = self.whole_text
            && let Err(error) = hosted.attach(&ticket.key, whole_text).await
        {
            warnings.push(format!("attaching the whole text failed: {error}"));
        }
        Ok(Written { ticket, warnings })
    }
}

/// On a hosted tracker all agents write as the token's owner, so the text says who it is from.
pub(crate) fn signed(origin: &Origin, text: &str) -> String {
    match text.trim() {
        "" => String::new(),
        text if text.starts_with(char::is_alphabetic) => format!("{}: {text}", origin.agent),
        // Markdown such as a heading or a fence has to start its own line.
        text => format!("{}:\n\n{text}", origin.agent),
    }
}
