//! Logs, on standard error.

use qarail_program::terminal;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

#[derive(clap::Args)]
pub(crate) struct Logging {
    /// How much to log; `info` logs every call [default: warn, and info with --http]
    #[arg(long, global = true, env = "QARAIL_LOG", value_name = "LEVEL")]
    log: Option<Level>,

    /// The form of a log line
    #[arg(
        long,
        global = true,
        env = "QARAIL_LOG_FORMAT",
        value_name = "FORMAT",
        default_value = "text"
    )]
    log_format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
}

impl Logging {
    pub(crate) fn start(&self, default: Level) {
        let lines =
            tracing_subscriber::fmt::layer().with_writer(|| terminal::Log).with_target(false);
        let lines = match self.log_format {
            Format::Text => lines.boxed(),
            Format::Json => lines.json().flatten_event(true).boxed(),
        };
        // Only qarail's own events: the protocol library's would show arguments, unredacted.
        let ours = Targets::new().with_target("qarail", self.log.unwrap_or(default));
        tracing_subscriber::registry().with(lines).with(ours).init();
    }
}
