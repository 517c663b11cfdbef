use std::io;

use qarail_fault::{Code, Fault, quoted_list};
use qarail_proof::UnjudgedTests;

/// Why a check could not run. None of these counts as failing or as passing.
#[derive(Debug, thiserror::Error)]
pub(super) enum CheckError {
    #[error("no test command is configured")]
    NoCommands,
    #[error("there is no test command `{}`; there are {}", name.escape_debug(), quoted_list(known))]
    NoCommand { name: String, known: Vec<String> },
    #[error("the test command `{0}` needs a selector")]
    NoSelector(String),
    #[error("the test command `{0}` names no service, so only `qarail prove` runs it")]
    NoService(String),
    #[error(
        "the test command `{0}` writes no report, and an exit status does not show which tests ran"
    )]
    NoReport(String),
    #[error("tests run in a service's container, and this target has no stack")]
    NoStack,
    #[error("`{0}` is not a test that `generate_contract_test` wrote")]
    NotGenerated(String),
    #[error("{cause}. The runner last printed:\n{output}")]
    Unjudged { cause: UnjudgedTests, output: String },
    #[error("the tests were stopped after {seconds} seconds")]
    Slow { seconds: u64 },
    #[error("the test file `{0}` is not in this checkout")]
    TestGone(String),
    #[error("cannot read `{path}`, which the tests depend on: {cause}")]
    Unreadable { path: String, cause: io::Error },
    #[error("the tests and their support files hold more than {mebibytes} MiB")]
    LargeTests { mebibytes: u64 },
    #[error("give exactly one of `ticket` and `envelope_id`")]
    WhichFinding,
    #[error("there is no envelope `{}` in this store", .0.escape_debug())]
    NoEnvelope(String),
    #[error("{0} cites no check, so there is nothing to replay")]
    NoCheck(String),
    #[error("the working tree is dirty, so no commit would be tested: {} not committed", with_verb(.0))]
    Dirty(Vec<String>),
    #[error("the checkout changed during the replay, so it does not count")]
    CheckoutChanged,
    #[error("a flag or the clock changed during the replay, so it does not count")]
    SwitchesChanged,
}

/// The first few `paths` as the subject of a sentence, with its verb.
fn with_verb(paths: &[String]) -> String {
    const SHOWN: usize = 10;
    match paths {
        [one] => format!("`{one}` is"),
        _ if paths.len() <= SHOWN => format!("{} are", quoted_list(paths)),
        _ => format!("{} and {} more are", quoted_list(&paths[..SHOWN]), paths.len() - SHOWN),
    }
}

impl Fault for CheckError {
    fn code(&self) -> Code {
        match self {
            Self::Unjudged { cause, .. } => cause.code(),
            Self::NoService(_)
            | Self::NoReport(_)
            | Self::NoCommands
            | Self::NoStack
            | Self::Unreadable { .. } => Code::Unavailable,
            Self::NoCommand { .. } | Self::TestGone(_) | Self::NoEnvelope(_) => Code::NotFound,
            Self::NoSelector(_) | Self::NotGenerated(_) | Self::WhichFinding | Self::NoCheck(_) => {
                Code::InvalidArgument
            }
            Self::Slow { .. } => Code::Timeout,
            Self::LargeTests { .. } => Code::Limit,
            Self::Dirty(_) | Self::CheckoutChanged | Self::SwitchesChanged => Code::Conflict,
        }
    }

    fn remedy(&self) -> String {
        let remedy = match self {
            Self::Unjudged { cause, .. } => return cause.remedy(),
            Self::NoCommands => "ask the operator to add one under `target.tests` in qarail.yaml",
            Self::NoCommand { .. } => "name one of those",
            Self::NoSelector(_) => "give `selector`, a test file or id",
            Self::NoService(_) => "ask the operator to give it a `service` under `target.tests`",
            Self::NoReport(_) => {
                "ask the operator to start the runner directly, or to have the command write JUnit \
                 XML and set `junit` under `target.tests`"
            }
            Self::NoStack => "use `check_contract`, or `http_request` with `expect`",
            Self::NotGenerated(_) => "give its `path` or `uri` exactly as that tool returned it",
            Self::Slow { .. } => {
                "select fewer, or ask the operator to raise the command's `timeout_s`"
            }
            Self::TestGone(_) => {
                "replay on a branch that has it; for a red, copy it exactly to a new branch from the \
                 default branch, and commit"
            }
            Self::Unreadable { .. } => "make it readable for the server's user",
            Self::LargeTests { .. } => {
                "ask the operator to keep large data out of the tests' folders"
            }
            Self::WhichFinding => "name the ticket, or before it is filed the envelope",
            Self::NoEnvelope(_) => "replay with the store that recorded the finding",
            Self::NoCheck(_) => {
                "make one with `check_contract`, `run_test` or `http_request` with `expect`, and \
                 cite its `uri` in a new envelope"
            }
            Self::Dirty(_) => "commit or undo those changes, or have git ignore what is generated",
            Self::CheckoutChanged | Self::SwitchesChanged => {
                "leave it alone until the replay has ended, and replay again"
            }
        };
        remedy.to_owned()
    }
}
