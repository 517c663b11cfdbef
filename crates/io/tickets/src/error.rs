//! Why a call to the configured tracker failed.

use qarail_fault::{Code, Fault};
use qarail_hosts::HostError;
use qarail_policy::Denial;
use qarail_store::StoreError;
use qarail_tracker::{Status, TicketError, TicketKey};

pub(crate) type Result<T, E = TrackerError> = std::result::Result<T, E>;

/// A call to the tracker that failed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
#[non_exhaustive]
pub enum TrackerError {
    #[error("there is no ticket `{0}`")]
    NotFound(TicketKey),
    #[error("this defect is `{key}` already, which {}", describe_status(*status))]
    Duplicate { key: TicketKey, status: Option<Status>, occurrences: u32 },
    #[error("this defect may or may not have been filed: {cause}")]
    InDoubt { filing: String, cause: String },
    #[error("no filing `{0}` is pending")]
    NotPending(String),
    #[error("a server may still be sending this filing")]
    StillSending,
    #[error("this filing did make a ticket: `{0}`")]
    WasFiled(TicketKey),
    #[error("`{0}` can still be read, so it was not deleted")]
    StillThere(TicketKey),
    #[error("the tracker cannot be used without {}", .0.join(", "))]
    Unset(Vec<&'static str>),
    #[error("`tracker.{key}` {problem}")]
    Setting { key: &'static str, problem: &'static str },
    #[error("`{0}` must be 1, true, yes or on, or else 0, false, no or off")]
    Switch(&'static str),
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Ticket(#[from] TicketError),
    #[error(transparent)]
    Hosted(#[from] HostError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

fn describe_status(status: Option<Status>) -> String {
    match status {
        Some(status) => format!("is `{status}`"),
        None => "can no longer be read".to_owned(),
    }
}

impl TrackerError {
    fn inner(&self) -> Option<&dyn Fault> {
        match self {
            Self::Denied(inner) => Some(inner),
            Self::Ticket(inner) => Some(inner),
            Self::Hosted(inner) => Some(inner),
            Self::Store(inner) => Some(inner),
            _ => None,
        }
    }
}

impl Fault for TrackerError {
    fn code(&self) -> Code {
        match self {
            Self::NotFound(_) | Self::NotPending(_) => Code::NotFound,
            Self::Duplicate { .. } => Code::Duplicate,
            Self::InDoubt { .. } => Code::OutcomeUnknown,
            Self::StillSending | Self::WasFiled(_) | Self::StillThere(_) => Code::Conflict,
            _ => self.inner().map_or(Code::Unavailable, Fault::code),
        }
    }

    fn remedy(&self) -> String {
        match self {
            Self::NotFound(_) => {
                "find the key with the tracker's `search`, or `qarail ticket list`".to_owned()
            }
            Self::Duplicate { key, status: None, .. } => format!(
                "leave it, since it may have been hidden or moved; if it was deleted, an operator \
                 says so with `qarail ticket forget '{key}'`"
            ),
            Self::StillThere(_) => "resolve it, and its defect can be filed again".to_owned(),
            Self::Duplicate { .. } => "work with that ticket; for another defect in the same \
                                       place, file its own envelope with `distinct` and a `reason`"
                .to_owned(),
            Self::InDoubt { filing, .. } => format!(
                "repeat this very call in a minute, which is safe, and do not reword it; if the \
                 answer stays the same, an operator decides with `qarail ticket settle {filing}`"
            ),
            Self::NotPending(_) => "see `qarail ticket pending`".to_owned(),
            Self::StillSending => "try again in a minute".to_owned(),
            Self::WasFiled(_) => "nothing is left to do: it is settled as that ticket".to_owned(),
            Self::Unset(_) | Self::Setting { .. } | Self::Switch(_) => {
                "ask the operator to set that, in qarail.yaml or the server's environment"
                    .to_owned()
            }
            Self::Denied(inner) => inner.remedy(),
            Self::Ticket(inner) => inner.remedy(),
            Self::Hosted(inner) => inner.remedy(),
            Self::Store(inner) => inner.remedy(),
        }
    }

    fn missing(&self) -> Vec<String> {
        match self {
            Self::Unset(names) => names.iter().map(ToString::to_string).collect(),
            _ => self.inner().map(Fault::missing).unwrap_or_default(),
        }
    }

    fn rule(&self) -> Option<&'static str> {
        self.inner()?.rule()
    }
}
