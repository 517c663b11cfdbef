//! Writes up what qarail's agents did, as Markdown or as one HTML page.
//!
//! ```
//! use qarail_context::{Context, Options};
//! use qarail_report::{Report, Scope};
//!
//! # tokio::runtime::Runtime::new()?.block_on(async {
//! # let root = tempfile::tempdir()?;
//! let context = Context::open(Options::builder().root(root.path()).build())?;
//! let report = Report::read(&context, &Scope::default()).await?;
//! assert!(report.to_markdown().contains("Nothing has been recorded."));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A report is made in four steps:
//!
//! 1. `activity` reads the store.
//! 2. `restricted` takes out security findings, and the work on them.
//! 3. `sections` turns what is left into a `page` of plain blocks.
//! 4. `markdown` or `html` writes the page. Only these two escape text.

mod activity;
mod describe;
mod entry;
mod evidence;
mod explorations;
mod findings;
mod html;
mod line;
mod markdown;
mod page;
mod proof;
mod pull_requests;
mod restricted;
mod sections;
mod tickets;
mod timelines;
mod verdicts;
mod words;

use qarail_context::{Context, ToolError};
use qarail_store::RunName;

use crate::activity::Activity;
use crate::page::Page;

/// What a report covers. The default is every run, without restricted findings.
#[derive(Debug, Clone, Default, bon::Builder)]
#[non_exhaustive]
pub struct Scope {
    /// Only this run, with the findings and tickets that it worked on.
    pub run: Option<RunName>,
    /// Whether to show security findings, and the work on them. Do not publish such a report.
    #[builder(default)]
    pub include_restricted: bool,
}

/// Findings with their evidence and proof, tickets, pull requests, escalations, denials, and a
/// timeline for each agent.
#[derive(Debug)]
pub struct Report {
    page: Page,
}

impl Report {
    /// Reads the report from the project's store and its checkout. No tracker or forge is asked.
    ///
    /// This is not a tool call: the context's agent and run play no part, and `scope` alone decides
    /// what is shown. It fails with `Code::NotFound` if `scope` names a run that does not exist.
    pub async fn read(context: &Context, scope: &Scope) -> Result<Self, ToolError> {
        let config = context.config();
        let mut reader = context.store().read().await?;
        let usual_role = config.target.auth.default_role();
        let mut activity = Activity::read(&mut reader, scope.run.as_ref(), usual_role).await?;
        let secrets = if scope.include_restricted {
            None
        } else {
            Some(restricted::take_out(&mut activity, &config.tracker)?)
        };
        activity.narrow();

        let standings = verdicts::read(context, &activity).await?;
        let mut page = Page {
            title: sections::title(config),
            subtitle: sections::subtitle(&activity),
            notice: sections::notice(scope),
            sections: sections::all(&activity, &standings, &mut reader, &config.thresholds).await?,
        };
        if let Some(secrets) = secrets {
            restricted::strike(&mut page, &secrets);
        }
        Ok(Self { page })
    }

    /// The report as CommonMark, in which no agent's text becomes markup, a link or a mention.
    pub fn to_markdown(&self) -> String {
        markdown::Markdown(&self.page).to_string()
    }

    /// The report as one HTML page, which has no script and loads nothing.
    pub fn to_html(&self) -> String {
        html::Html(&self.page).to_string()
    }
}
