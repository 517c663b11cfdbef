//! The application, as the explorer sees it.

use qarail_checks::{Response, Step};

/// Delivers requests to the application.
pub trait Server: Send {
    /// Sends the request of `step` under its role.
    fn send(&mut self, step: &Step) -> impl Future<Output = Result<Answer, Stop>> + Send;

    /// Is told what the explorer is doing.
    fn progress(&mut self, message: &str);
}

/// What came of one request.
#[derive(Debug)]
pub enum Answer {
    /// A response, or a connection that closed while the application went on serving.
    Response(Response),
    /// The request could not be sent, though the application is serving.
    Unsent,
    /// Nothing came in time.
    Silence,
    /// The application asked for fewer requests, and the server has waited as long as it said.
    Throttled,
    /// The connection closed, and the application has not answered since.
    Died,
}

/// Why an exploration ended before it had tried everything.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say what each is")]
pub enum Stop {
    #[error("the budget of requests ran out")]
    Requests,
    #[error("the time ran out")]
    Time,
    #[error("{0}")]
    Failure(String),
}
