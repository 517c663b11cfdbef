//! The checks on a commit, which GitHub keeps in several places.

use qarail_forge::visible;
use serde::Deserialize;

use super::full_pages;
use super::pulls::Pulls;
use crate::error::Result;
use crate::forge::MAX_WORKFLOWS;
use crate::{Check, CheckState, HostError, Listed};

impl Pulls {
    pub(super) async fn checks_on(&self, commit: &str) -> Result<Listed<Check>> {
        let mut checks = Listed::new("checks");
        let request = full_pages(self.get(&["commits", commit, "check-runs"]));
        match self.api.pages(request, |run: Run| Some(run.into())).at("/check_runs").all().await {
            Ok(runs) => checks.items = runs,
            // No fine-grained token may read check runs, but one may read the jobs of Actions.
            Err(HostError::Forbidden(_)) => {
                self.add_jobs(&mut checks, commit).await?;
                let note = "The token may not read check runs, so those of other apps than \
                            Actions are missing.";
                checks.notes.push(note.to_owned());
            }
            Err(error) => checks.note(error)?,
        }
        let request = full_pages(self.get(&["commits", commit, "status"]));
        let statuses = self.api.pages(request, |status: Status| Some(status.into()));
        checks.add(statuses.at("/statuses")).await?;
        Ok(checks)
    }

    async fn add_jobs(&self, checks: &mut Listed<Check>, commit: &str) -> Result<()> {
        #[derive(Deserialize)]
        struct Workflow {
            id: u64,
        }
        let request = full_pages(self.get(&["actions", "runs"])).with_query("head_sha", commit);
        let workflows = self.api.pages(request, |workflow: Workflow| Some(workflow.id));
        let workflows = checks.read(workflows.at("/workflow_runs")).await?;
        if workflows.len() > MAX_WORKFLOWS {
            checks.notes.push(format!("Only the newest {MAX_WORKFLOWS} workflows were read."));
        }
        for id in workflows.into_iter().take(MAX_WORKFLOWS) {
            let request = full_pages(self.get(&["actions", "runs", &id.to_string(), "jobs"]));
            checks.add(self.api.pages(request, |job: Run| Some(job.into())).at("/jobs")).await?;
        }
        Ok(())
    }
}

/// A check run, or a job of Actions.
#[derive(Deserialize)]
struct Run {
    id: u64,
    name: String,
    conclusion: Option<String>,
    html_url: Option<String>,
    output: Option<Output>,
    app: Option<App>,
}

#[derive(Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
}

#[derive(Deserialize)]
struct App {
    slug: Option<String>,
}

impl From<Run> for Check {
    fn from(run: Run) -> Self {
        // A check run of Actions has the number of its job. Other apps keep their logs themselves.
        let is_job = run.app.and_then(|app| app.slug).is_none_or(|slug| slug == "github-actions");
        let summary = run.output.and_then(|output| output.summary.or(output.title));
        Self {
            name: visible(&run.name),
            state: state(run.conclusion.as_deref().unwrap_or("pending")),
            summary: summary.as_deref().map(visible),
            url: run.html_url,
            log_tail: None,
            job: if is_job { Some(run.id) } else { None },
        }
    }
}

#[derive(Deserialize)]
struct Status {
    context: String,
    state: String,
    description: Option<String>,
    target_url: Option<String>,
}

impl From<Status> for Check {
    fn from(status: Status) -> Self {
        Self {
            name: visible(&status.context),
            state: state(&status.state),
            summary: status.description.as_deref().map(visible),
            url: status.target_url,
            ..Self::default()
        }
    }
}

fn state(word: &str) -> CheckState {
    match word {
        "success" => CheckState::Passed,
        "pending" => CheckState::Pending,
        "neutral" | "skipped" => CheckState::Skipped,
        _ => CheckState::Failed,
    }
}
