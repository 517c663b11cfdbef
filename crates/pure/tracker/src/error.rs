//! Why a key, a draft or a change to a ticket is refused.

use qarail_fault::{Code, Fault};
use qarail_policy::Denial;

use crate::{ProjectKey, Status, TicketKey};

const KEEP_TO_PROJECTS: &str = "keep to the projects that `tracker` names in qarail.yaml";
const SEARCH: &str = "find the key with `search`";

/// Text that is not the key that was expected.
#[derive(Debug, Clone, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidKey {
    /// It is no [`ProjectKey`].
    #[error("`{0}` is not a project key, such as `QA` or `owner/name`")]
    Project(String),
    /// It is no [`TicketKey`].
    #[error("`{0}` is not a ticket key, such as `QA-12` or `owner/name#12`")]
    Ticket(String),
}

impl Fault for InvalidKey {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        match self {
            Self::Project(_) => KEEP_TO_PROJECTS,
            Self::Ticket(_) => SEARCH,
        }
        .to_owned()
    }
}

/// A request that the rules for tickets refuse.
#[derive(Debug, Clone, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each field is")]
#[non_exhaustive]
pub enum TicketError {
    #[error("`{0}` is blank")]
    Blank(&'static str),
    #[error("`{field}` has {found} {unit}, and {most} is the most")]
    TooMuch { field: &'static str, unit: &'static str, found: usize, most: usize },
    #[error("a public ticket and its evidence must not name a restricted ticket, as `{0}` does")]
    NamesRestricted(String),
    #[error("`{0}` is both the public and the restricted project")]
    SameProject(ProjectKey),
    #[error("`{0}` is not one of the configured projects")]
    ForeignProject(ProjectKey),
    #[error("this is a security finding, and `{asked}` is not the restricted project")]
    WouldDisclose { asked: ProjectKey, restricted: ProjectKey },
    #[error("this is a security finding, and no restricted project is configured")]
    NoRestrictedProject,
    #[error("`{key}` is `{status}` already")]
    SameStatus { key: TicketKey, status: Status },
    #[error("`{0}` cannot be linked to itself")]
    SelfLink(TicketKey),
}

impl Fault for TicketError {
    fn code(&self) -> Code {
        match self {
            Self::ForeignProject(_)
            | Self::WouldDisclose { .. }
            | Self::NoRestrictedProject
            | Self::NamesRestricted(_) => Code::Denied,
            Self::SameStatus { .. } => Code::Conflict,
            Self::TooMuch { .. } => Code::Limit,
            _ => Code::InvalidArgument,
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::ForeignProject(_) => KEEP_TO_PROJECTS.to_owned(),
            Self::SelfLink(_) => SEARCH.to_owned(),
            Self::Blank(field) => format!("put some text in `{field}`"),
            Self::TooMuch { field, .. } => format!("put less in `{field}`"),
            Self::NamesRestricted(_) => {
                "leave it out, or comment or link on the restricted ticket instead".to_owned()
            }
            Self::SameProject(_) => {
                "set `tracker.security_project` to a project that the public cannot read".to_owned()
            }
            Self::WouldDisclose { restricted, .. } => {
                format!("leave out `project`, and it is filed in `{restricted}`")
            }
            Self::NoRestrictedProject => "file it nowhere: tell a person privately, who can set \
                                          `tracker.security_project`"
                .to_owned(),
            Self::SameStatus { .. } => "nothing is left to do".to_owned(),
        }
    }

    fn rule(&self) -> Option<&'static str> {
        match self {
            Self::ForeignProject(_) => Some("configured_projects"),
            Self::WouldDisclose { .. } | Self::NoRestrictedProject | Self::NamesRestricted(_) => {
                Some(Denial::RESTRICTED_FINDING)
            }
            _ => None,
        }
    }
}
