//! MCP on standard input and output.

use std::io;
use std::pin::Pin;
use std::process::ExitCode;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, ReadBuf, Stdin};
use tokio::sync::oneshot;

use crate::server::Server;

/// How long calls in flight get to answer once the input has closed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// How long the runtime gets to drop its tasks: enough to stop a subprocess that resists.
pub(crate) const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// Serves until the client goes away.
pub(crate) async fn serve(server: Server) -> ExitCode {
    let (closed, on_close) = oneshot::channel();
    let input = Input { stdin: tokio::io::stdin(), closed: Some(closed) };
    let service = match server.serve((input, tokio::io::stdout())).await {
        Ok(service) => service,
        Err(ServerInitializeError::ConnectionClosed(_)) => return ExitCode::SUCCESS,
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            tracing::error!("the client's first message was not a request");
            return ExitCode::FAILURE;
        }
        Err(cause) => {
            tracing::error!("the session did not start: {cause}");
            return ExitCode::FAILURE;
        }
    };
    // Left alone, rmcp would wait five seconds for calls whose answers nobody may read.
    let overdue = async {
        let _ = on_close.await;
        tokio::time::sleep(DRAIN_TIMEOUT).await;
    };
    tokio::select! {
        _ = service.waiting() => {}
        () = overdue => {}
    }
    ExitCode::SUCCESS
}

/// Standard input that tells when it has ended.
struct Input {
    stdin: Stdin,
    closed: Option<oneshot::Sender<()>>,
}

impl AsyncRead for Input {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.stdin).poll_read(context, buffer));
        // Reading nothing into a buffer with room is the end of input. Dropping the sender says so.
        if room > 0 && buffer.remaining() == room {
            self.closed = None;
        }
        Poll::Ready(read)
    }
}
