//! Shows on standard error what a long command is doing.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use qarail_program::terminal;
use qarail_proof::show::printable;

const TICK: Duration = Duration::from_millis(250);
/// A log gets no lines from a command that is done within this time.
const QUIET_START: Duration = Duration::from_secs(5);
/// A log gets a line at least this often, so that a CI system sees that the command is alive.
const LOG_INTERVAL: Duration = Duration::from_secs(60);
/// A line that wrapped could not be written over.
const MAX_WIDTH: usize = 79;

/// On a terminal it keeps rewriting one line. In a log it writes a line for each step.
pub(crate) struct Progress {
    step: Mutex<String>,
    started: Instant,
    is_terminal: bool,
}

impl Progress {
    pub(crate) fn start() -> Self {
        Self {
            step: Mutex::default(),
            started: Instant::now(),
            is_terminal: terminal::can_rewrite_line(),
        }
    }

    pub(crate) fn set(&self, step: &str) {
        *self.step.lock().unwrap_or_else(PoisonError::into_inner) = printable(step);
    }

    /// Shows the steps until `work` is done.
    pub(crate) async fn during<T>(&self, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        let mut logged_step = String::new();
        let mut logged_at = self.started;
        loop {
            if let Ok(outcome) = tokio::time::timeout(TICK, &mut work).await {
                self.clear();
                return outcome;
            }
            let step = self.step.lock().unwrap_or_else(PoisonError::into_inner).clone();
            let line = format!("[{:>3}s] {step}", self.started.elapsed().as_secs());
            if self.is_terminal {
                let line: String = line.chars().take(MAX_WIDTH).collect();
                terminal::rewrite_line(&line);
                continue;
            }
            let is_due = step != logged_step || logged_at.elapsed() > LOG_INTERVAL;
            if is_due && self.started.elapsed() > QUIET_START {
                terminal::print_aside(line);
                logged_step = step;
                logged_at = Instant::now();
            }
        }
    }

    fn clear(&self) {
        if self.is_terminal {
            terminal::rewrite_line("");
        }
    }
}
