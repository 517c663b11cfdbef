//! Work on a stack, which goes on when its caller stops waiting, and which a repeated call joins.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use qarail_context::{Call, Tool, ToolError};
use qarail_policy::{AgentName, ControlEnvironment, Permit};
use qarail_stack::{Job, LockedStack};
use qarail_store::RunName;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::stack;

/// The longest that a job may be given.
pub(crate) const MAX_JOB_TIME: Duration = Duration::from_secs(3600);
/// How much longer than its job a call may take, so that it can still say what went wrong.
pub(crate) const REPORT_GRACE: Duration = Duration::from_secs(45);
const DEFAULT_STARTUP_TIMEOUT_S: u32 = 600;
/// Progress is repeated this often, since some clients wait only for as long as they hear of any.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// How long a start, a seed or a reset may take.
pub(crate) fn startup_timeout(call: &Call) -> Duration {
    let configured = call.config().target.environment.startup_timeout_s;
    Duration::from_secs(configured.unwrap_or(DEFAULT_STARTUP_TIMEOUT_S).into()).min(MAX_JOB_TIME)
}

/// A tool that needs the stack to itself.
pub(crate) trait Work: Tool<Output: Clone + Sync> + Clone + PartialEq {
    /// Does the work, once no other job has the stack.
    fn perform(
        self,
        call: &Call,
        locked: &LockedStack<'_>,
    ) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

/// The jobs of one tool that are under way. One agent's calls with equal arguments share a job.
///
/// Each tool keeps its own in a `static`, because a job belongs to the process: it outlives the
/// call that began it, and ends with the server.
pub(crate) struct Jobs<W: Work>(Mutex<Vec<RunningJob<W>>>);

struct RunningJob<W: Work> {
    owner: Owner,
    arguments: W,
    watcher: Watcher<W::Output>,
}

/// Who a job is for. One process may serve several projects, runs and agents.
#[derive(PartialEq)]
struct Owner {
    root: PathBuf,
    config_file: PathBuf,
    state_dir: PathBuf,
    run: RunName,
    agent: AgentName,
}

/// A job that has succeeded.
pub(crate) struct Finished<T> {
    pub(crate) output: T,
    /// Whether an earlier call had begun it.
    pub(crate) was_joined: bool,
}

impl<W: Work> Jobs<W> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Does `work` within `timeout`, or waits for the same work if it is already under way.
    pub(crate) async fn run(
        &self,
        call: &Call,
        work: W,
        timeout: Duration,
    ) -> Result<Finished<W::Output>, ToolError> {
        let permit = stack::permit(call)?;
        let owner = Owner::of(call).await?;
        let was_joined;
        let watcher = {
            let mut jobs = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            jobs.retain(|job| job.watcher.is_under_way());
            let same = jobs.iter().find(|job| job.owner == owner && job.arguments == work);
            was_joined = same.is_some();
            if let Some(job) = same {
                job.watcher.clone()
            } else {
                let watcher = spawn(call.clone(), work.clone(), permit, timeout);
                jobs.push(RunningJob { owner, arguments: work, watcher: watcher.clone() });
                watcher
            }
        };
        Ok(Finished { output: watcher.follow(call).await?, was_joined })
    }
}

impl Owner {
    async fn of(call: &Call) -> Result<Self, ToolError> {
        let context = call.context();
        Ok(Self {
            root: context.root().to_owned(),
            config_file: context.config_file().to_owned(),
            state_dir: context.state_dir().to_owned(),
            run: call.run().await?.clone(),
            agent: call.agent().name().clone(),
        })
    }
}

fn spawn<W: Work>(
    call: Call,
    work: W,
    permit: Permit<ControlEnvironment>,
    timeout: Duration,
) -> Watcher<W::Output> {
    let (progress_sender, progress) =
        watch::channel("waiting for other work on the stack".to_owned());
    let (outcome_sender, outcome) = watch::channel(None);
    let job = Job { name: W::NAME, deadline: Instant::now() + timeout, progress: progress_sender };
    tokio::spawn(async move {
        let outcome = lock_and_perform(&call, work, permit, job).await;
        outcome_sender.send_replace(Some(outcome));
    });
    Watcher { progress, outcome }
}

async fn lock_and_perform<W: Work>(
    call: &Call,
    work: W,
    permit: Permit<ControlEnvironment>,
    job: Job,
) -> Result<W::Output, ToolError> {
    let locked = LockedStack::acquire(stack::open(call).await?, permit, job).await?;
    // Boxed, since some of these futures are very large.
    let outcome = Box::pin(work.perform(call, &locked)).await;
    locked.release().await?;
    outcome
}

/// A view of a job, for each call that waits for it.
#[derive(Clone)]
struct Watcher<T> {
    progress: watch::Receiver<String>,
    outcome: watch::Receiver<Option<Result<T, ToolError>>>,
}

impl<T: Clone> Watcher<T> {
    fn is_under_way(&self) -> bool {
        // A job that panicked has sent no outcome, but its channel is closed.
        let is_open = self.outcome.has_changed().is_ok();
        is_open && self.outcome.borrow().is_none()
    }

    /// Passes the job's progress on to `call` until the job ends.
    async fn follow(mut self, call: &Call) -> Result<T, ToolError> {
        loop {
            tokio::select! {
                biased;
                _ = self.outcome.changed() => break,
                Ok(()) = self.progress.changed() => {}
                () = tokio::time::sleep(HEARTBEAT) => {}
            }
            let step = self.progress.borrow().clone();
            call.progress(&step);
        }
        let outcome = self.outcome.borrow().clone();
        outcome.unwrap_or_else(|| Err(ToolError::internal("the work on the stack panicked")))
    }
}
