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
        // A key may be split by hidden characters or Markdown's marks, or sit in a hidden comment.
        let as_shown = visible(text).replace(['\\', '*', '`'], "");
        match find_ticket_of(project, &format!("{as_shown}\n{text}")) {
            Some(named) => Err(TicketError::NamesRestricted(named)),
            None => Ok(()),
        }
    }

    /// The project for an ordinary finding: the one that was `asked` for, or else the public one.
    pub(crate) fn route_ordinary(
        &self,
        asked: Option<ProjectKey>,
    ) -> Result<ProjectKey, TicketError> {
        let project = asked.unwrap_or_else(|| self.public.clone());
        self.admit(&project)?;
        Ok(project)
    }

    /// The project for a security finding, which can only be the restricted one.
    pub(crate) fn route_restricted(
        &self,
        asked: Option<ProjectKey>,
    ) -> Result<ProjectKey, TicketError> {
        let restricted = self.restricted.clone().ok_or(TicketError::NoRestrictedProject)?;
        match asked {
            Some(asked) if asked != restricted => {
                Err(TicketError::WouldDisclose { asked, restricted })
            }
            _ => Ok(restricted),
        }
    }
}

/// The first mention in `text` of a ticket of `project`, in lower case, such as `sec-4` or
/// `shop/vault/issues/4`.
fn find_ticket_of(project: &ProjectKey, text: &str) -> Option<String> {
    const MAX_DIGITS: usize = 20;
    let name = project.as_str().to_ascii_lowercase();
    let text = text.to_ascii_lowercase();
    let separators: &[&str] = if project.is_repository() {
        &["#", "/issues/", "/-/issues/", "/-/work_items/"]
    } else {
        &["-", "#", "/issues/"]
    };
    for (start, _) in text.match_indices(&name) {
        let is_within_a_word = text[..start].ends_with(|c: char| c.is_ascii_alphanumeric());
        if is_within_a_word {
            continue;
        }
        for separator in separators {
            let Some(rest) = text[start + name.len()..].strip_prefix(separator) else { continue };
            let number: String =
                rest.chars().take_while(char::is_ascii_digit).take(MAX_DIGITS).collect();
            if !number.is_empty() {
                return Some(format!("{name}{separator}{number}"));
            }
        }
    }
    None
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
        for text in
            ["Shop/Vault#1", "https://github.com/shop/vault/issues/1", "/shop/vault/-/issues/1"]
        {
            assert!(!allows("shop/vault", text), "{text}");
        }
        assert!(allows("SEC", "QA-4, msec-4, SEC-x, the SEC project"));
    }
}
