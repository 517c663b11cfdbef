//! Making a change on a hosted tracker.

use qarail_store::Origin;
use qarail_tracker::Ticket;
use qarail_tracker::hosted::Attachment;

use crate::change::{Change, Written};
use crate::client::Client;
use crate::error::Result;

/// A change on its way to a hosted tracker.
pub(crate) struct Edit<'a> {
    pub(crate) change: Change<'a>,
    pub(crate) text: String,
    /// The text before it was cut, if it was.
    pub(crate) whole: Option<Attachment>,
    /// The far end of a link.
    pub(crate) other: Option<Ticket>,
}

impl Edit<'_> {
    pub(crate) async fn send(self, client: &Client<'_>, mut ticket: Ticket) -> Result<Written> {
        let (Self { change, text, whole, other }, hosted) = (self, &client.hosted);
        let mut warnings = Vec::new();
        if !change.is_needed(&ticket, &hosted.echo(&text), None)? {
            return Ok(Written { ticket, warnings });
        }
        if ticket.restricted {
            hosted.check_private(client, ticket.key.project()).await?;
        }
        match (change, other) {
            (Change::Link(link), Some(other)) => {
                hosted.link(client, &ticket, link.kind, &other).await?;
                ticket.links.push(link.clone());
            }
            (Change::Move(status), _) => {
                ticket = hosted.transition(client, &ticket, status).await?;
                if !text.is_empty()
                    && let Err(error) = hosted.comment(client, &ticket.key, &text).await
                {
                    warnings.push(format!("the ticket moved, and its comment failed: {error}"));
                }
            }
            _ => hosted.comment(client, &ticket.key, &text).await?,
        }
        if let Some(whole) = whole
            && let Err(error) = hosted.attach(client, &ticket.key, whole).await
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
        text => format!("{}:\n\n{text}", origin.agent),
    }
}
