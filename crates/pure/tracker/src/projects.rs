//! Which project a ticket belongs in, and what a public one may say.

use qarail_forge::visible;

use crate::{ProjectKey, Ticket, TicketError};

/// The only projects that tools may touch.
#[derive(Debug, Clone)]
pub struct Projects {
    public: ProjectKey,
    restricted: Option<ProjectKey>,
}

impl Projects {
    /// With no `restricted` project, security findings are filed nowhere.
    pub fn new(public: ProjectKey, restricted: Option<ProjectKey>) -> Result<Self, TicketError> {
        if restricted.as_ref() == Some(&public) {
            return Err(TicketError::SameProject(public));
        }
        Ok(Self { public, restricted })
    }

    /// The public project, and the restricted one where there is one.
    pub fn iter(&self) -> impl Iterator<Item = &ProjectKey> {
        [&self.public].into_iter().chain(&self.restricted)
    }

    /// Refuses any project but these.
    pub fn admit(&self, project: &ProjectKey) -> Result<(), TicketError> {
        if self.iter().any(|known| known == project) {
            Ok(())
        } else {
            Err(TicketError::ForeignProject(project.clone()))
        }
    }

    /// Whether `project` is the restricted one.
    pub fn is_restricted(&self, project: &ProjectKey) -> bool {
        self.restricted.as_ref() == Some(project)
    }

    /// `ticket` as tools may show it: marked if it is restricted, and with no link that leads out of
    /// these projects or from a public ticket to a restricted one. People can make such links.
    pub fn confine(&self, mut ticket: Ticket) -> Result<Ticket, TicketError> {
        self.admit(ticket.key.project())?;
        ticket.restricted |= self.is_restricted(ticket.key.project());
        ticket.links.retain(|link| {
            let project = link.to.project();
            *project == self.public || (ticket.restricted && self.is_restricted(project))
        });
        Ok(ticket)
    }

    /// Refuses text for a public ticket if it names a restricted one, by key or by address.
    pub fn check_public(&self, text: &str) -> Result<(), TicketError> {
        let Some(project) = &self.restricted else { return Ok(()) };
        // Markdown's escapes and emphasis do not show either.
        let (as_shown, as_sent) = (visible(text).replace(['\\', '*', '`'], ""), text);
        let text = format!("{as_shown}\n{as_sent}").to_ascii_lowercase();
        let name = project.as_str().to_ascii_lowercase();
        let ticket_at = |(at, _)| {
            let (before, after) = (&text[..at], &text[at + name.len()..]);
            let number = ["-", "#", "/issues/"].iter().find_map(|mark| after.strip_prefix(mark))?;
            let digits = number.bytes().take(20).take_while(u8::is_ascii_digit).count();
            let is_word = !before.ends_with(|c: char| c.is_ascii_alphanumeric());
            (is_word && digits > 0).then(|| text[at..text.len() - number.len() + digits].to_owned())
        };
        let named = text.match_indices(&name).find_map(ticket_at);
        named.map_or(Ok(()), |named| Err(TicketError::NamesRestricted(named)))
    }

    pub(crate) fn route(
        &self,
        asked: Option<ProjectKey>,
        secret: bool,
    ) -> Result<ProjectKey, TicketError> {
        if !secret {
            let project = asked.unwrap_or_else(|| self.public.clone());
            return self.admit(&project).map(|()| project);
        }
        let restricted = self.restricted.clone().ok_or(TicketError::NoRestrictedProject)?;
        match asked {
            Some(asked) if asked != restricted => {
                Err(TicketError::WouldDisclose { asked, restricted })
            }
            _ => Ok(restricted),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_restricted_ticket_is_known_however_it_is_named() {
        let allows = |restricted: &str, text| {
            let projects = Projects::new("QA".parse().unwrap(), restricted.parse().ok());
            projects.unwrap().check_public(text).is_ok()
        };
        for text in ["see SEC-4", "(sec-4)", "/browse/SEC-4", "S\u{200b}EC-4", "<!-- SEC-4 -->"] {
            assert!(!allows("SEC", text), "{text}");
        }
        for text in [r"SEC\-4", "**SEC**-4"] {
            assert!(!allows("SEC", text), "{text}");
        }
        for text in ["Shop/Vault#1", "https://github.com/shop/vault/issues/1"] {
            assert!(!allows("shop/vault", text), "{text}");
        }
        assert!(allows("SEC", "QA-4, msec-4, SEC-x, the SEC project"));
    }
}
