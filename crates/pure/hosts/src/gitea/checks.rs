//! The checks on a commit. On Gitea each is a status, whether Actions or another service set it.

use qarail_forge::visible;
use serde::Deserialize;

use super::full_pages;
use super::pulls::Pulls;
use crate::error::Result;
use crate::forge::MAX_WORKFLOWS;
use crate::{Check, CheckState, Listed};

impl Pulls {
    pub(super) async fn checks_on(&self, commit: &str) -> Result<Listed<Check>> {
        let mut checks = Listed::<Check>::new("checks");
        let request = full_pages(self.get(&["commits", commit, "status"]));
        let statuses = self.api.pages(request, |status: Status| Some(status.into()));
        checks.add(statuses.at("/statuses")).await?;
        for url in checks.items.iter_mut().filter_map(|check| check.url.as_mut()) {
            // Actions gives only the path.
            if let Ok(whole) = self.api.site.api.join(url) {
                *url = whole.into();
            }
        }
        if !checks.items.iter().any(is_failed_job) {
            return Ok(checks);
        }
        match self.failed_jobs(commit).await {
            Ok(jobs) => {
                for check in checks.items.iter_mut().filter(|check| is_failed_job(check)) {
                    // The status of a job is named `WORKFLOW / JOB (EVENT)`.
                    let is_its = |job: &&Job| check.name.contains(&format!(" / {} (", job.name));
                    check.job = jobs.iter().find(is_its).map(|job| job.id);
                }
            }
            Err(error) => checks.notes.push(format!("No log could be found: {error}.")),
        }
        Ok(checks)
    }

    async fn failed_jobs(&self, commit: &str) -> Result<Vec<Job>> {
        #[derive(Deserialize)]
        struct Workflow {
            id: u64,
        }
        let request = full_pages(self.get(&["actions", "runs"])).with_query("head_sha", commit);
        let workflows = self.api.pages(request, |workflow: Workflow| Some(workflow.id));
        let mut jobs = Vec::new();
        for id in workflows.at("/workflow_runs").first().await?.into_iter().take(MAX_WORKFLOWS) {
            let request = full_pages(self.get(&["actions", "runs", &id.to_string(), "jobs"]));
            jobs.extend(self.api.pages(request, |job: Job| Some(job)).at("/jobs").all().await?);
        }
        jobs.retain(|job| job.conclusion.as_deref() == Some("failure"));
        Ok(jobs)
    }
}

fn is_failed_job(check: &Check) -> bool {
    let is_job = check.url.as_ref().is_some_and(|url| url.contains("/actions/runs/"));
    is_job && check.state == CheckState::Failed
}

#[derive(Deserialize)]
struct Job {
    id: u64,
    name: String,
    conclusion: Option<String>,
}

#[derive(Deserialize)]
struct Status {
    context: String,
    status: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl From<Status> for Check {
    fn from(status: Status) -> Self {
        let state = match status.status.as_str() {
            "success" => CheckState::Passed,
            "pending" => CheckState::Pending,
            "skipped" => CheckState::Skipped,
            _ => CheckState::Failed,
        };
        Self {
            name: visible(&status.context),
            state,
            summary: status.description.as_deref().map(visible).filter(|text| !text.is_empty()),
            url: status.target_url.filter(|url| !url.is_empty()),
            ..Self::default()
        }
    }
}
