//! Arguments that name no check that can run.

use qarail_fault::{Code, Fault};

#[derive(Debug, thiserror::Error)]
pub(super) enum CheckError {
    #[error("`{0}` is not a test that `generate_contract_test` wrote")]
    NotGenerated(String),
    #[error("these tests call the application, and tests never reach an external target")]
    CallsExternalTarget,
    #[error("give exactly one of `ticket` and `envelope_id`")]
    WhichFinding,
    #[error("{0} cites no check, so there is nothing to replay")]
    NoCheck(String),
}

impl Fault for CheckError {
    fn code(&self) -> Code {
        Code::InvalidArgument
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::NotGenerated(_) => "give its `path` or `uri` exactly as that tool returned it",
            Self::CallsExternalTarget => "use `check_contract`, or `http_request` with `expect`",
            Self::WhichFinding => "name the ticket, or before it is filed the envelope",
            Self::NoCheck(_) => {
                "commit a test with the fix and call `prove`; or make a check with `check_contract`, \
                 `run_test` or `http_request` with `expect`, and cite its `uri` in a new envelope"
            }
        };
        remedy.to_owned()
    }
}
