//! How far a change to the flags or the clock has reached.

use qarail_config::Mode;
use qarail_context::{Call, ToolError};
use qarail_fault::quoted_list;
use qarail_stack::{ProcessStack, RunningServices};

use crate::stack;

/// Who can read the flags and the clock now.
#[derive(Debug)]
pub(super) enum Reach<'a> {
    /// These services, which may be none.
    Services(Box<RunningServices<'a>>),
    /// The application's process, if it is running.
    Process { is_running: bool },
    /// No stack could be looked at, for this reason. The change is stored all the same.
    Unknown(ToolError),
}

impl<'a> Reach<'a> {
    pub(super) async fn find(call: &'a Call) -> Self {
        if call.context().mode() == Mode::Process {
            return match is_process_running(call).await {
                Ok(is_running) => Self::Process { is_running },
                Err(cause) => Self::Unknown(cause),
            };
        }
        match running_services(call).await {
            Ok(services) => Self::Services(Box::new(services)),
            Err(cause) => Self::Unknown(cause),
        }
    }

    pub(super) fn service_names(&self) -> Vec<String> {
        match self {
            Self::Services(services) => services.names(),
            Self::Process { is_running: true } => vec![ProcessStack::SERVICE.to_owned()],
            Self::Process { is_running: false } | Self::Unknown(_) => Vec::new(),
        }
    }

    pub(super) fn describe(&self) -> String {
        if let Self::Unknown(cause) = self {
            return format!("It is only recorded, and is not known to reach the app: {cause}.");
        }
        let names = self.service_names();
        if names.is_empty() {
            return "No service is running; those that `spin_up` starts will be given it."
                .to_owned();
        }
        format!(
            "It is now in $QARAIL_FLAGS_FILE in {}, and affects only code that reads it.",
            quoted_list(names)
        )
    }
}

async fn running_services(call: &Call) -> Result<RunningServices<'_>, ToolError> {
    Ok(stack::open(call).await?.running_services().await?)
}

async fn is_process_running(call: &Call) -> Result<bool, ToolError> {
    Ok(stack::process(call).await?.status().await?.api_url.is_some())
}
