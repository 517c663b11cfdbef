//! Delivering the explorer's requests, within its time.

use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822;
use qarail_checks::{Response, Step};
use qarail_context::Call;
use qarail_exec::HttpError;
use qarail_explore::{Answer, Server, Stop};
use qarail_target::{Target, TargetError};
use tokio::time::{Instant, sleep, timeout_at};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY: usize = 1 << 20;
/// How long an application that has stopped answering is given to come back.
const RESTART_TIME: Duration = Duration::from_secs(3);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

pub(super) struct Live<'a> {
    call: &'a Call,
    target: Target<'a>,
    deadline: Instant,
    /// The pause after the next 429 that names none. It doubles until a request gets through.
    pause: Duration,
    last_progress: Option<Instant>,
}

impl<'a> Live<'a> {
    const FIRST_PAUSE: Duration = Duration::from_secs(1);

    pub(super) fn new(call: &'a Call, target: Target<'a>, time: Duration) -> Self {
        // One request that hangs must not take all of a short exploration.
        let timeout = REQUEST_TIMEOUT.min(time / 4).max(Duration::from_secs(1));
        let target = target.within(timeout).reading_at_most(MAX_BODY);
        Self {
            call,
            target,
            deadline: Instant::now() + time,
            pause: Self::FIRST_PAUSE,
            last_progress: None,
        }
    }

    async fn deliver(&mut self, step: &Step) -> Result<Answer, Stop> {
        let error = match self.target.send_with_control(step).await {
            Ok(response) if response.status == 429 => return self.wait_as_asked(&response).await,
            Ok(response) if is_from_gateway(&response) && !self.comes_back().await => {
                return Err(Stop::Failure(format!(
                    "the application is not serving: its gateway answers {}",
                    response.status
                )));
            }
            Ok(response) => {
                self.pause = Self::FIRST_PAUSE;
                return Ok(Answer::Response(response));
            }
            Err(error) => error,
        };
        match &error {
            TargetError::Unwritable(_) | TargetError::Invalid(_) => Ok(Answer::Unsent),
            TargetError::Http(_) | TargetError::Unanswered(_) if self.comes_back().await => {
                match error {
                    TargetError::Http(HttpError::Unreachable { .. }) => Ok(Answer::Unsent),
                    _ if error.is_dropped() => {
                        Ok(Answer::Response(Response::new(Response::DROPPED, Vec::new())))
                    }
                    _ => Ok(Answer::Silence),
                }
            }
            _ if error.is_dropped() => Ok(Answer::Died),
            _ => Err(Stop::Failure(error.to_string())),
        }
    }

    async fn comes_back(&self) -> bool {
        let given_up = Instant::now() + RESTART_TIME;
        while !self.target.is_serving().await {
            if Instant::now() >= given_up {
                return false;
            }
            sleep(RESTART_TIME / 10).await;
        }
        true
    }

    async fn wait_as_asked(&mut self, response: &Response) -> Result<Answer, Stop> {
        let pause =
            response.header("retry-after").and_then(parse_retry_after).unwrap_or(self.pause);
        self.pause = self.pause.saturating_mul(2);
        if pause > self.deadline.saturating_duration_since(Instant::now()) {
            let seconds = pause.as_secs();
            return Err(Stop::Failure(format!(
                "the application asked for a pause of {seconds} seconds, which is more than was left"
            )));
        }
        sleep(pause).await;
        Ok(Answer::Throttled)
    }
}

impl Server for Live<'_> {
    async fn send(&mut self, step: &Step) -> Result<Answer, Stop> {
        if Instant::now() >= self.deadline {
            return Err(Stop::Time);
        }
        let call = self.call;
        tokio::select! {
            biased;
            () = call.hurried() => Err(Stop::Failure("it was interrupted".to_owned())),
            answer = timeout_at(self.deadline, self.deliver(step)) => answer.unwrap_or(Err(Stop::Time)),
        }
    }

    fn progress(&mut self, message: &str) {
        if self.last_progress.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            self.last_progress = Some(Instant::now());
            self.call.progress(message);
        }
    }
}

fn is_from_gateway(response: &Response) -> bool {
    (502..=504).contains(&response.status) && !response.is_failure_of_its_own
}

/// `Retry-After` is a number of seconds, or a date.
fn parse_retry_after(text: &str) -> Option<Duration> {
    if let Ok(seconds) = text.trim().parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let then = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
    Timestamp::now().duration_until(then).try_into().ok()
}
