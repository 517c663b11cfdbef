use qarail_fault::{Code, Fault};
use qarail_policy::Denial;
use qarail_store::StoreError;
use qarail_tracker::{TicketError, TicketKey};

/// A call to the tracker that failed.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
#[non_exhaustive]
pub enum TrackerError {
    #[error("there is no ticket `{0}`")]
    NotFound(TicketKey),
    #[error(transparent)]
    Denied(#[from] Denial),
    #[error(transparent)]
    Ticket(#[from] TicketError),
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl TrackerError {
    fn inner(&self) -> Option<&dyn Fault> {
        match self {
            Self::NotFound(_) => None,
            Self::Denied(inner) => Some(inner),
            Self::Ticket(inner) => Some(inner),
            Self::Store(inner) => Some(inner),
        }
    }
}

impl Fault for TrackerError {
    fn code(&self) -> Code {
        self.inner().map_or(Code::NotFound, Fault::code)
    }

    fn remedy(&self) -> String {
        self.inner()
            .map_or_else(|| "find the key with the tracker's `search`".to_owned(), Fault::remedy)
    }

    fn missing(&self) -> Vec<String> {
        self.inner().map(Fault::missing).unwrap_or_default()
    }

    fn rule(&self) -> Option<&'static str> {
        self.inner()?.rule()
    }
}
