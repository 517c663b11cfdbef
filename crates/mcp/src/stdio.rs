//! MCP on standard input and output.

use std::io;
use std::process::ExitCode;
use std::time::Duration;

use rmcp::model::RequestId;
use rmcp::service::ServerInitializeError;
use rmcp::{ErrorData, ServiceExt};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, DuplexStream};

use crate::server::Server;
use crate::surrogates;

/// How much of the input may wait for the protocol to read it.
const PIPE_BYTES: usize = 64 << 10;

/// A longer line is passed on in pieces, so that it is not held twice.
const MAX_HELD_BYTES: u64 = 16 << 20;

/// How long calls in flight get to answer once the input has closed.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(1);

/// How long the runtime gets to drop its tasks: enough to stop a subprocess that resists.
pub(crate) const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(500);

/// Serves until the client goes away.
pub(crate) async fn serve(server: Server) -> ExitCode {
    let (mended_lines, input) = tokio::io::duplex(PIPE_BYTES);
    let reading = tokio::spawn(pass_lines_on(mended_lines));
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
        let _ = reading.await;
        tokio::time::sleep(DRAIN_TIMEOUT).await;
    };
    tokio::select! {
        _ = service.waiting() => {}
        () = overdue => {}
    }
    ExitCode::SUCCESS
}

/// Copies standard input to `protocol` until it ends.
async fn pass_lines_on(mut protocol: DuplexStream) -> io::Result<()> {
    let mut stdin = BufReader::new(tokio::io::stdin());
    loop {
        let mut line = Vec::new();
        if (&mut stdin).take(MAX_HELD_BYTES).read_until(b'\n', &mut line).await? == 0 {
            return Ok(());
        }
        surrogates::mend(&mut line);
        match refusal_of(&line) {
            Some(refusal) => {
                // One write is never mixed with another, so this cannot land inside an answer.
                let mut stdout = tokio::io::stdout();
                stdout.write_all(format!("{refusal}\n").as_bytes()).await?;
                stdout.flush().await?;
            }
            None => protocol.write_all(&line).await?,
        }
    }
}

/// The answer to a request that is JSON, but nests too deep or has too large a number to be read.
/// rmcp would drop it, and its client would wait for ever.
fn refusal_of(line: &[u8]) -> Option<Value> {
    #[derive(Deserialize)]
    struct Request {
        id: RequestId,
    }

    let cause = serde_json::from_slice::<Value>(line).err()?;
    let Request { id } = serde_json::from_slice(line).ok()?;
    let error = ErrorData::invalid_params(format!("the request cannot be read: {cause}"), None);
    Some(json!({"jsonrpc": "2.0", "id": id, "error": error}))
}
