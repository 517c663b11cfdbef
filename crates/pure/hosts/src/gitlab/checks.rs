//! The checks on a merge request: the jobs of its pipeline, and the statuses that other services set.

use qarail_forge::visible;
use serde::Deserialize;

use super::full_pages;
use super::merge_requests::MergeRequests;
use crate::error::Result;
use crate::{Check, CheckState, Listed, PullRequest};

impl MergeRequests {
    pub(super) async fn checks_on(&self, pull: &PullRequest) -> Result<Listed<Check>> {
        let mut checks = Listed::new("checks");
        if let Some(pipeline) = pull.pipeline {
            if pipeline.is_on_merge {
                let note =
                    "The jobs ran on a trial merge. Just after a push, it is of the commit before.";
                checks.notes.push(note.to_owned());
            }
            let list = |name| full_pages(self.get(&["pipelines", &pipeline.id.to_string(), name]));
            let with_log = |job: Job| Some(Check { job: Some(job.id), ..job.into() });
            checks.add(self.api.pages(list("jobs"), with_log)).await?;
            // A bridge starts another pipeline, and has no log of its own.
            checks.add(self.api.pages(list("bridges"), |job: Job| Some(job.into()))).await?;
        }
        // The statuses repeat the jobs that ran on this very commit.
        let request = full_pages(self.get(&["repository", "commits", &pull.head, "statuses"]));
        let statuses = self.api.pages(request, |status: Job| Some(Check::from(status)));
        let mut statuses = checks.read(statuses).await?;
        statuses.retain(|status| checks.items.iter().all(|job| job.name != status.name));
        checks.items.extend(statuses);
        Ok(checks)
    }
}

/// A job, a bridge or a status, which share most fields.
#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    status: String,
    allow_failure: Option<bool>,
    description: Option<String>,
    failure_reason: Option<String>,
    web_url: Option<String>,
    target_url: Option<String>,
}

impl From<Job> for Check {
    fn from(job: Job) -> Self {
        let mut summary = job.description.or(job.failure_reason);
        let state = match job.status.as_str() {
            "success" => CheckState::Passed,
            "failed" if job.allow_failure == Some(true) => {
                summary = Some("It failed, and is allowed to.".to_owned());
                CheckState::Skipped
            }
            "failed" | "canceled" => CheckState::Failed,
            "skipped" => CheckState::Skipped,
            "manual" if job.allow_failure == Some(true) => CheckState::Skipped,
            _ => CheckState::Pending,
        };
        Self {
            name: visible(&job.name),
            state,
            summary: summary.as_deref().map(visible),
            url: job.web_url.or(job.target_url),
            ..Self::default()
        }
    }
}
