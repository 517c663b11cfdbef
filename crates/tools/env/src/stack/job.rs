//! Work that changes a stack: one piece at a time, and not given up when its caller is.

use std::collections::HashMap;
use std::ops::Deref;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use qarail_compose::plan::Plan;
use qarail_config::Mode;
use qarail_context::{Call, Tool, ToolError};
use qarail_exec::{FileLock, Output};
use qarail_policy::{ControlEnvironment, Denial, Permit};
use tokio::sync::watch;
use tokio::time::Instant;

use super::error::StackError;
use super::site::{self, Site};

/// How much longer than its job a call may take, so that it can still say what went wrong.
pub(crate) const AFTERMATH: Duration = Duration::from_secs(45);

/// A tool that changes the stack. One agent's calls with equal arguments share one piece of work.
pub(crate) trait Work: Tool<Output: Clone + Sync> + std::fmt::Debug {
    /// Does the work.
    fn perform(self, job: &Job) -> impl Future<Output = Result<Self::Output, ToolError>> + Send;
}

/// The sole right to change a stack, until a deadline.
#[derive(Debug)]
pub(crate) struct Job {
    site: Site,
    deadline: Instant,
    step: watch::Sender<String>,
    _permit: Permit<ControlEnvironment>,
    _lock: FileLock,
}

impl Deref for Job {
    type Target = Site;

    fn deref(&self) -> &Site {
        &self.site
    }
}

impl Job {
    pub(crate) fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    /// Tells whoever waits what is happening now.
    pub(crate) fn step(&self, step: String) {
        self.step.send_if_modified(|last| std::mem::replace(last, step) != *last);
    }

    /// Runs `plan` in the time that is left. A failure is an [`Output`].
    pub(crate) async fn attempt(&self, plan: Plan) -> Result<Output, ToolError> {
        self.engine.attempt(plan, self.time_left()).await
    }

    /// Runs `plan`, which must succeed in the time that is left.
    pub(crate) async fn run(&self, plan: Plan) -> Result<Output, ToolError> {
        self.engine.run(plan, self.time_left()).await
    }
}

/// The result of some work, and whether an earlier call had begun it.
pub(crate) struct Done<T> {
    pub(crate) output: T,
    pub(super) was_joined: bool,
}

/// Does `work` within `time`, or waits for the same work if it is already under way.
pub(crate) async fn run<W: Work>(
    call: &Call,
    work: W,
    time: Duration,
) -> Result<Done<W::Output>, ToolError> {
    let permit = permit(call)?;
    let site = Site::open(call).await?;
    let key = format!("{} {} {work:?}", site.project.name(), call.agent().name());

    let (watcher, was_joined) = {
        let watchers = call.context().shared::<Mutex<HashMap<String, Watcher<W::Output>>>>();
        let mut watchers = watchers.lock().unwrap_or_else(PoisonError::into_inner);
        watchers.retain(|_, watcher| watcher.is_under_way());
        let was_joined = watchers.contains_key(&key);
        (watchers.entry(key).or_insert_with(|| spawn(site, permit, work, time)).clone(), was_joined)
    };
    Ok(Done { output: watcher.follow(call).await?, was_joined })
}

/// Permission to change a stack, which only a target that qarail runs has.
pub(super) fn permit(call: &Call) -> Result<Permit<ControlEnvironment>, Denial> {
    if call.context().mode() == Mode::External {
        return Err(Denial::new(
            "environment.mode",
            "the target is external, so qarail never starts, seeds, resets or tears it down",
            "call it as it is, with `http_request`",
        ));
    }
    call.permit(ControlEnvironment)
}

/// Takes the lock `name` in `folder`, which it makes. `None` means that another still holds it.
pub(super) async fn lock(
    folder: &Path,
    name: &str,
    patience: Duration,
) -> Result<Option<FileLock>, StackError> {
    std::fs::create_dir_all(folder).map_err(StackError::file(folder))?;
    FileLock::acquire(&folder.join(name), patience).await.map_err(StackError::file(folder))
}

/// The lock that a job holds.
pub(super) const LOCK: &str = "stack.lock";

fn spawn<W: Work>(
    site: Site,
    permit: Permit<ControlEnvironment>,
    work: W,
    time: Duration,
) -> Watcher<W::Output> {
    let (step, steps) = watch::channel("waiting for other work on the stack".to_owned());
    let (finish, outcome) = watch::channel(None);
    let deadline = Instant::now() + time;
    let performed = async move {
        let folder = site::folder(site.call.context(), &site.project);
        let lock = lock(&folder, LOCK, time).await?.ok_or(StackError::Busy)?;
        let job = Job { site, deadline, step, _permit: permit, _lock: lock };
        job.update(|_, memo| memo.working = Some(W::NAME.to_owned())).await?;
        let outcome = Box::pin(work.perform(&job)).await;
        job.update(|_, memo| memo.working = None).await?;
        outcome
    };
    tokio::spawn(async move { finish.send_replace(Some(performed.await)) });
    Watcher { steps, outcome }
}

#[derive(Clone)]
struct Watcher<T> {
    steps: watch::Receiver<String>,
    outcome: watch::Receiver<Option<Result<T, ToolError>>>,
}

impl<T: Clone> Watcher<T> {
    fn is_under_way(&self) -> bool {
        self.outcome.has_changed().is_ok() && self.outcome.borrow().is_none()
    }

    async fn follow(mut self, call: &Call) -> Result<T, ToolError> {
        // Some clients wait for as long as they hear of progress.
        const HEARTBEAT: Duration = Duration::from_secs(10);
        loop {
            tokio::select! {
                biased;
                _ = self.outcome.changed() => break,
                Ok(()) = self.steps.changed() => {}
                () = tokio::time::sleep(HEARTBEAT) => {}
            }
            call.progress(&self.steps.borrow().clone());
        }
        let outcome = self.outcome.borrow().clone();
        outcome.unwrap_or_else(|| Err(ToolError::internal("the work on the stack panicked")))
    }
}
