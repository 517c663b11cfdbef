//! Shows on a terminal what a long command is doing. A pipe or a log gets only the result.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use qarail_context::Caller;
use qarail_program::terminal;
use qarail_proof::show::printable;

const TICK: Duration = Duration::from_millis(250);
/// A line that wrapped could not be written over.
const MAX_WIDTH: usize = 79;

/// One line on standard error, which it keeps rewriting.
pub(crate) struct Progress {
    step: Mutex<String>,
    started: Instant,
}

impl Progress {
    pub(crate) fn start() -> Self {
        Self { step: Mutex::default(), started: Instant::now() }
    }

    pub(crate) fn set(&self, step: &str) {
        *self.step.lock().unwrap_or_else(PoisonError::into_inner) = printable(step);
    }

    /// A caller whose tool's progress is shown here.
    pub(crate) fn caller(self: &Arc<Self>) -> Caller {
        let progress = Arc::clone(self);
        Caller::default().on_progress(move |step| progress.set(step))
    }

    /// Shows the steps until `work` is done.
    pub(crate) async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        if !terminal::can_rewrite_line() {
            return work.await;
        }
        loop {
            if let Ok(outcome) = tokio::time::timeout(TICK, &mut work).await {
                terminal::rewrite_line("");
                return outcome;
            }
            let step = self.step.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let line = format!("[{:>3}s] {step}", self.started.elapsed().as_secs());
            terminal::rewrite_line(&line.chars().take(MAX_WIDTH).collect::<String>());
        }
    }
}
