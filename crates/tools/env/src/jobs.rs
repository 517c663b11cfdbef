//! Work that goes on when its caller stops waiting, and that a repeated call joins.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use qarail_context::{Call, Code, ToolError};
use qarail_exec::on_own_thread;
use qarail_policy::AgentName;
use qarail_stack::Job;
use qarail_store::RunName;
use tokio::sync::watch;
use tokio::time::Instant;

/// The longest that a job may be given.
pub(crate) const MAX_JOB_TIME: Duration = Duration::from_secs(3600);
/// How much longer than its job a call may take, so that it can still say what went wrong.
pub(crate) const REPORT_GRACE: Duration = Duration::from_secs(45);
/// Progress is repeated this often, since some clients wait only for as long as they hear of any.
const HEARTBEAT: Duration = Duration::from_secs(10);

/// How long a start, a seed or a reset may take.
pub(crate) fn startup_timeout(call: &Call) -> Duration {
    call.config().target.environment.startup_timeout()
}

/// What a job does. Two that are equal do the same.
pub(crate) trait Work: Clone + PartialEq + Send + 'static {
    /// The name of the tool that asks for it.
    const TOOL: &str;
    type Outcome: Clone + Send + Sync;

    fn perform(
        self,
        call: &Call,
        job: Job,
    ) -> impl Future<Output = Result<Self::Outcome, ToolError>> + Send;
}

/// Work on one version of the code, so that a call after an edit does not join the work on the old code.
#[derive(Clone, PartialEq)]
pub(crate) struct OnCode<W> {
    pub(crate) work: W,
    pub(crate) version: String,
}

impl<W: Work> Work for OnCode<W> {
    const TOOL: &str = W::TOOL;
    type Outcome = W::Outcome;

    async fn perform(self, call: &Call, job: Job) -> Result<W::Outcome, ToolError> {
        self.work.perform(call, job).await
    }
}

/// The jobs of one tool that are under way. One agent's calls for equal work share a job.
///
/// Each tool keeps its own in a `static`, because a job belongs to the process: it outlives the
/// call that began it, and ends with the server.
pub(crate) struct Jobs<W: Work>(Mutex<Vec<RunningJob<W>>>);

struct RunningJob<W: Work> {
    owner: Owner,
    work: W,
    watcher: Watcher<W::Outcome>,
    /// Whether a caller was told to come back, so that the outcome is kept until one has.
    is_awaited: bool,
}

/// Who a job is for. One process may serve several projects, runs and agents.
#[derive(Clone, PartialEq)]
struct Owner {
    root: PathBuf,
    config_file: PathBuf,
    state_dir: PathBuf,
    run: RunName,
    agent: AgentName,
    /// A call that follows a correction of these must not get the outcome of the old ones.
    settings: String,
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
    ) -> Result<Finished<W::Outcome>, ToolError> {
        let owner = Owner::of(call).await?;
        let (watcher, was_joined) = self.start_or_join(call, &owner, &work, timeout);
        Ok(Finished { output: watcher.follow(call).await?, was_joined })
    }

    /// As [`run`](Self::run), but a caller who cannot wait for the end is told that the work is still
    /// running. A repeat then gets the outcome, even if the work has ended in between.
    pub(crate) async fn run_while_caller_waits(
        &self,
        call: &Call,
        work: W,
        timeout: Duration,
    ) -> Result<W::Outcome, ToolError> {
        let owner = Owner::of(call).await?;
        let (watcher, _) = self.start_or_join(call, &owner, &work, timeout);
        self.set_awaited(&owner, &work, true);
        let progress = watcher.progress.clone();
        let patience = call.patience().unwrap_or(Duration::MAX);
        let Ok(outcome) = tokio::time::timeout(patience, watcher.follow(call)).await else {
            let message = format!("`{}` is still running: {}", W::TOOL, *progress.borrow());
            let remedy =
                format!("call `{}` again with the same arguments, which joins it", W::TOOL);
            return Err(ToolError::new(Code::Timeout, message, remedy).with("running", true));
        };
        self.set_awaited(&owner, &work, false);
        outcome
    }

    /// Returns a view of the job, and whether that was there already.
    fn start_or_join(
        &self,
        call: &Call,
        owner: &Owner,
        work: &W,
        timeout: Duration,
    ) -> (Watcher<W::Outcome>, bool) {
        let mut jobs = self.lock();
        jobs.retain(|job| job.is_awaited || job.watcher.is_under_way());
        if let Some(job) = jobs.iter().find(|job| job.owner == *owner && job.work == *work) {
            return (job.watcher.clone(), true);
        }
        let watcher = spawn(call.clone(), work.clone(), timeout);
        jobs.push(RunningJob {
            owner: owner.clone(),
            work: work.clone(),
            watcher: watcher.clone(),
            is_awaited: false,
        });
        (watcher, false)
    }

    fn set_awaited(&self, owner: &Owner, work: &W, is_awaited: bool) {
        for job in self.lock().iter_mut() {
            if job.owner == *owner && job.work == *work {
                job.is_awaited = is_awaited;
            }
        }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<RunningJob<W>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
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
            settings: format!("{:?} {:?}", call.config().target, call.config().thresholds),
        })
    }
}

fn spawn<W: Work>(call: Call, work: W, timeout: Duration) -> Watcher<W::Outcome> {
    let (progress_sender, progress) = watch::channel("starting".to_owned());
    let (outcome_sender, outcome) = watch::channel(None);
    let job = Job { name: W::TOOL, deadline: Instant::now() + timeout, progress: progress_sender };
    // A job reads large reports and removes whole trees, which would hold up every other call.
    tokio::spawn(on_own_thread(async move {
        // Boxed, since some of these futures are very large.
        let performed = Box::pin(work.perform(&call, job));
        let outcome = tokio::select! {
            biased;
            () = call.hurried() => {
                let message = format!("`{}` was interrupted", W::TOOL);
                Err(ToolError::new(Code::Timeout, message, "call it again"))
            }
            outcome = performed => outcome,
        };
        outcome_sender.send_replace(Some(outcome));
    }));
    Watcher { progress, outcome }
}

/// Ends `work` at the deadline of `job`. It is for work that does not watch that deadline itself.
pub(crate) async fn until_deadline<T>(
    job: &Job,
    work: impl Future<Output = Result<T, ToolError>>,
) -> Result<T, ToolError> {
    tokio::time::timeout_at(job.deadline, work).await.unwrap_or_else(|_| {
        let message = format!("`{}` was stopped after an hour", job.name);
        Err(ToolError::new(Code::Timeout, message, "ask the operator to configure a shorter suite"))
    })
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
        outcome.unwrap_or_else(|| Err(ToolError::internal("the job panicked")))
    }
}
