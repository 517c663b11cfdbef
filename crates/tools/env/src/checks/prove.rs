//! The `prove` tool.

use std::fmt;
use std::time::Duration;

use bon::Builder;
use qarail_context::{Call, Effect, Tool, ToolError};
use qarail_policy::{Agent, ControlEnvironment, Denial};
use qarail_proof::Judgement;
use qarail_proof::show::Format;
use qarail_prover::ticket::Claim;
use qarail_stack::Job;
use qarail_store::ArtifactUri;
use qarail_tracker::TicketKey;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jobs::{Jobs, MAX_JOB_TIME, REPORT_GRACE, Work, until_deadline};

/// Judge whether a branch's commits fix a ticket: runs the tests and the ticket's checks on the old and
/// on the new code. Commit first, with a test that fails without the fix. `proven` or `review` allows
/// `open_pr`. If it says that it is still running, call it again.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema, Builder)]
#[serde(default, deny_unknown_fields)]
#[builder(on(String, into))]
#[non_exhaustive]
pub struct Prove {
    /// The ticket, such as `QA-12`; by default the branch's.
    pub ticket: Option<TicketKey>,
    /// By default the ticket's branch, else the one that is checked out.
    pub branch: Option<String>,
    /// The `uri`s of checks that replace the ticket's own from now on. Dropping one of those makes the
    /// verdict `review`.
    #[builder(default)]
    pub checks: Vec<ArtifactUri>,
}

/// The result of [`Prove`].
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Proved {
    /// The verdict, with its evidence.
    #[serde(flatten)]
    pub judgement: Judgement,
}

static JOBS: Jobs<Claim> = Jobs::new();

impl Tool for Prove {
    const NAME: &str = "prove";
    const EFFECT: Effect = Effect::Adds;
    const OPEN_WORLD: bool = true;
    const UNTRUSTED: &[&str] = &["reasons", "fixed"];
    type Output = Proved;

    fn notices(proved: &Proved) -> Vec<String> {
        vec![format!("The verdict: {}", proved.judgement.headline())]
    }

    fn admit(agent: &Agent) -> Result<(), Denial> {
        agent.permit(ControlEnvironment).map(drop)
    }

    fn deadline(&self) -> Duration {
        MAX_JOB_TIME + REPORT_GRACE
    }

    async fn run(self, call: &Call) -> Result<Proved, ToolError> {
        // The claim names its commits, so a repeat after a new commit does not join the old proof.
        let branch = self.branch.as_deref().map(str::trim).filter(|branch| !branch.is_empty());
        let claim = Claim::find(call.context(), self.ticket.as_ref(), branch, &self.checks).await?;
        Ok(Proved { judgement: JOBS.run_while_caller_waits(call, claim, MAX_JOB_TIME).await? })
    }
}

impl Work for Claim {
    const TOOL: &str = Prove::NAME;
    type Outcome = Judgement;

    async fn perform(self, call: &Call, job: Job) -> Result<Judgement, ToolError> {
        until_deadline(&job, self.prove(call, &|step| job.report(step))).await
    }
}

impl fmt::Display for Proved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.judgement.display(Format::Markdown).to_string().trim_end())
    }
}
