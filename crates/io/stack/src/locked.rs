//! A stack that one job has to itself.

use std::time::Duration;

use qarail_compose::plan::Plan;
use qarail_exec::{FileLock, Output};
use qarail_policy::{ControlEnvironment, Permit};
use qarail_store::Stage;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::compose::{self, ComposeProject};
use crate::folder::Lock;
use crate::record::{self, Records};
use crate::{Change, Result, RunningStack, Source, Stack, StartAttempt, Started};

/// One piece of work on a stack.
#[derive(Debug)]
pub struct Job {
    /// What the stack's [`Activity`](crate::Activity) calls it.
    pub name: &'static str,
    /// When it has to be over. Waiting for the stack counts too.
    pub deadline: Instant,
    /// Is sent what is happening, each time that changes.
    pub progress: watch::Sender<String>,
}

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
        let timeout = job.deadline.saturating_duration_since(Instant::now());
        let lock = stack.folder.lock(Lock::Job, timeout).await?;
        stack.records.update(|_, record| record.working = Some(job.name.to_owned())).await?;
        Ok(Self { stack, job, permit, _lock: lock })
    }

    /// Ends the job. One that is dropped instead is reported as interrupted.
    pub async fn release(self) -> Result<()> {
        self.records().update(|_, record| record.working = None).await
    }

    /// The stack, for all that needs no lock.
    pub fn stack(&self) -> &Stack<'a> {
        &self.stack
    }

    /// How long it is until the job's deadline.
    pub fn time_left(&self) -> Duration {
        self.job.deadline.saturating_duration_since(Instant::now())
    }

    /// Tells whoever waits for the job what is happening now.
    pub fn report(&self, step: impl Into<String>) {
        let step = step.into();
        if *self.job.progress.borrow() != step {
            self.job.progress.send_replace(step);
        }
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
                self.records().update(|stage, _| stage.branch = source.branch.clone()).await?;
                return Ok(running);
            }
            services = running.services_to_rebuild();
        }
        self.spin_up(&services, source, attempts).await?;
        self.running().await
    }

    /// As [`refresh`](Self::refresh), but a stack that will not start is removed with its data and
    /// started once more. Older code often cannot run on the database that newer code has left.
    pub async fn refresh_or_remake(
        &self,
        source: &Source,
        attempts: &mut Vec<StartAttempt>,
    ) -> Result<RunningStack<'_>> {
        let was_up = self.records().stage().await?.api_url.is_some();
        match self.refresh(source, attempts).await {
            Err(error) if was_up && error.is_failed_start() => {
                self.compose().remove().await?;
                self.refresh(source, attempts).await
            }
            outcome => outcome,
        }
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
    pub(crate) async fn switch(&self, change: Change) -> Result<Stage> {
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

#[cfg(test)]
mod tests {
    use std::fs;
    use std::sync::Arc;

    use qarail_config::{Environment, Variables};
    use qarail_exec::HttpClient;
    use qarail_policy::Agent;
    use qarail_store::Store;

    use super::*;
    use crate::{Host, Redact, Settings, StackError};

    #[derive(Debug)]
    struct NoSecrets;

    impl Redact for NoSecrets {
        fn learn(&self, _secret: &str) {}

        fn redact(&self, text: &str) -> String {
            text.to_owned()
        }
    }

    struct FailedRefresh {
        error: StackError,
        was_removed: bool,
    }

    /// Refreshes a stack that was up, with a Compose whose command `failing` fails.
    async fn refresh_or_remake(failing: &str) -> FailedRefresh {
        // `sh` stands in for `docker`, so each subcommand is the script of that name in the root.
        let variables = Variables::from_iter([("QAAS_DOCKER_BIN", "sh")]);
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        let model = r#"{"services": {"api": {}}}"#;
        let compose =
            format!("case $* in *' config '*) echo '{model}';; *' {failing} '*) exit 1;; esac");
        fs::write(root.join("compose"), compose).unwrap();
        // Only a removal lists networks.
        fs::write(root.join("network"), ": > removed").unwrap();
        for subcommand in ["container", "volume", "image"] {
            fs::write(root.join(subcommand), "").unwrap();
        }

        let host = Host {
            variables: &variables,
            store: &Store::in_folder(root.join("state")),
            http: &HttpClient::default(),
            redactor: Arc::new(NoSecrets),
        };
        let settings = Settings {
            root,
            run: "run",
            environment: &Environment::default(),
            backend_folders: &[],
        };
        let stack = Stack::open(host, settings).await.unwrap();
        let url = Some("http://127.0.0.1:9".to_owned());
        stack.records.update(|stage, _| stage.api_url = url).await.unwrap();
        let job = Job {
            name: "test",
            deadline: Instant::now() + Duration::from_secs(60),
            progress: watch::Sender::default(),
        };
        let permit = Agent::operator().permit(ControlEnvironment).unwrap();
        let locked = LockedStack::acquire(stack, permit, job).await.unwrap();

        let error =
            locked.refresh_or_remake(&Source::default(), &mut Vec::new()).await.unwrap_err();
        FailedRefresh { error, was_removed: root.join("removed").exists() }
    }

    #[tokio::test]
    async fn a_stack_that_will_not_start_is_remade() {
        let FailedRefresh { error, was_removed } = refresh_or_remake("up").await;
        assert!(matches!(error, StackError::UpFailed(_)), "{error}");
        assert!(was_removed);
    }

    #[tokio::test]
    async fn a_stack_is_kept_when_docker_only_fails_to_list_it() {
        let FailedRefresh { error, was_removed } = refresh_or_remake("ps").await;
        assert!(matches!(error, StackError::Docker(_)), "{error}");
        assert!(!was_removed);
    }
}
