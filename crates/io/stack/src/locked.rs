//! A stack that one job has to itself.

use std::time::Duration;

use qarail_compose::plan::Plan;
use qarail_exec::{FileLock, Output};
use qarail_policy::{ControlEnvironment, Permit};
use qarail_store::Stage;

use crate::compose::{self, ComposeProject};
use crate::record::{self, Records};
use crate::{Change, Job, Result, RunningStack, Source, Stack, StartAttempt, Started};

/// The sole right to change a stack, until a deadline.
#[derive(Debug)]
pub struct LockedStack<'a> {
    stack: Stack<'a>,
    job: Job,
    permit: Permit<ControlEnvironment>,
    _lock: FileLock,
}

impl<'a> LockedStack<'a> {
    /// Waits until no other job has `stack`, in any process, and gives it to `job`.
    pub async fn acquire(
        stack: Stack<'a>,
        permit: Permit<ControlEnvironment>,
        job: Job,
    ) -> Result<Self> {
        let lock = job.begin(&stack.folder, &stack.records).await?;
        Ok(Self { stack, job, permit, _lock: lock })
    }

    /// Ends the job. One that is dropped instead is reported as interrupted.
    pub async fn release(self) -> Result<()> {
        self.records().update(|_, record| record.working = None).await
    }

    /// Moves the job's deadline to `time` from now, for a job that has several long steps.
    pub fn allow(&mut self, time: Duration) {
        self.job.deadline = tokio::time::Instant::now() + time;
    }

    /// The stack, for all that needs no lock.
    pub fn stack(&self) -> &Stack<'a> {
        &self.stack
    }

    /// How long it is until the job's deadline.
    pub fn time_left(&self) -> Duration {
        self.job.time_left()
    }

    /// Tells whoever waits for the job what is happening now.
    pub fn report(&self, step: impl Into<String>) {
        self.job.report(step);
    }

    /// Builds and starts `services`, or the configured ones, migrates, and waits until all are ready.
    ///
    /// Unless the start is refused beforehand, it is added to `attempts`, even if it fails.
    pub async fn spin_up(
        &self,
        services: &[String],
        source: &Source,
        attempts: &mut Vec<StartAttempt>,
    ) -> Result<Started> {
        // Boxed, since the future is too large to be moved about on the stack.
        Box::pin(compose::spin_up(self, services, source, attempts)).await
    }

    /// The stack as it is, which must be up.
    pub async fn running(&self) -> Result<RunningStack<'_>> {
        RunningStack::inspect(self).await
    }

    /// The stack, up and built from `source`. It is [spun up](Self::spin_up) only if it is not.
    pub async fn refresh(
        &self,
        source: &Source,
        attempts: &mut Vec<StartAttempt>,
    ) -> Result<RunningStack<'_>> {
        let mut services = Vec::new();
        if let Ok(running) = self.running().await {
            if running.is_complete() && compose::is_built_from(self, source, &running.model).await?
            {
                self.records().update(|stage, _| source.note_built(stage)).await?;
                return Ok(running);
            }
            services = running.services_to_rebuild();
        }
        self.spin_up(&services, source, attempts).await?;
        self.running().await
    }

    /// Removes the stack with its data, and returns the kind and name of each thing that went.
    pub async fn tear_down(&self) -> Result<Vec<String>> {
        self.report("removing the stack");
        let removed = self.compose().remove().await;
        // Once the containers are gone the stack is of no use, even if a volume or a network is left.
        if self.compose().containers().await.is_ok_and(|containers| containers.is_empty()) {
            self.records().update(record::note_removed).await?;
        }
        removed
    }

    pub(crate) fn compose(&self) -> &ComposeProject<'a> {
        &self.stack.compose
    }

    pub(crate) fn records(&self) -> &Records<'a> {
        &self.stack.records
    }

    /// Changes the flags and the clock, and returns the stage that results.
    pub async fn switch(&self, change: Change) -> Result<Stage> {
        self.stack.switches().begin(change, &self.permit).await?.commit().await
    }

    /// Runs `plan` in the time that is left, whatever its exit status.
    pub(crate) async fn attempt(&self, plan: Plan) -> Result<Output> {
        self.compose().engine.attempt(plan, self.time_left()).await
    }

    /// Runs `plan`, which must succeed in the time that is left.
    pub(crate) async fn run(&self, plan: Plan) -> Result<Output> {
        self.compose().engine.run(plan, self.time_left()).await
    }
}
