//! MCP on streamable HTTP, for agents on other machines: connections, and how they end.

mod gate;
mod rate;
mod response;

use std::convert::Infallible;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use qarail_context::{Clients, Code, Options, Service, ToolError};
use socket2::{SockRef, TcpKeepalive};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use self::gate::Gate;
use crate::server::open_context;

/// Below the 1,024 files that a process may usually have open. Further clients wait to be accepted.
const MAX_CONNECTIONS: usize = 512;
/// How long a client may take over its headers, or over its body, or leave a connection idle.
const IO_TIMEOUT: Duration = Duration::from_secs(10);
/// How long calls in flight get to finish once the server is asked to stop.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(25);

#[derive(clap::Args)]
pub(crate) struct Settings {
    /// Serve at http://ADDR/mcp, to holders of a token from `qarail token new`
    #[arg(long = "http", env = "QARAIL_HTTP", value_name = "ADDR")]
    pub(crate) address: Option<String>,

    /// A name that clients may use in the Host header, beside the loopback ones and ADDR
    #[arg(long, env = "QARAIL_ALLOW_HOST", value_name = "HOST", value_delimiter = ',')]
    allow_host: Vec<String>,

    /// A web origin that may call, such as https://app.example.com:443 [default: none]
    #[arg(long, env = "QARAIL_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    allow_origin: Vec<String>,

    /// The most requests a second for each token
    #[arg(long, env = "QARAIL_MAX_RATE", value_name = "N", default_value = "500")]
    max_rate: NonZeroU32,

    /// The most requests in flight at once; one token gets half of them
    #[arg(long, env = "QARAIL_MAX_IN_FLIGHT", value_name = "N", default_value = "256")]
    max_in_flight: NonZeroU32,
}

/// Serves until `stop` ends, and then until the calls in flight have answered.
pub(crate) async fn serve(
    service: Arc<dyn Service>,
    options: Options,
    address: &str,
    settings: &Settings,
    stop: impl Future,
) -> Result<(), ToolError> {
    let context = open_context(&*service, options, Clients::Many)?;
    let cannot_listen = |cause| {
        let message = format!("cannot listen on `{address}`: {cause}");
        let remedy = "give `--http` a free address, such as 127.0.0.1:8700";
        ToolError::new(Code::Unavailable, message, remedy)
    };
    let listener = TcpListener::bind(address).await.map_err(cannot_listen)?;
    let bound = listener.local_addr().map_err(cannot_listen)?;
    let own_hosts = vec![address.to_owned(), bound.to_string()];
    let gate = Arc::new(Gate::new(service, context, settings, own_hosts));
    tracing::info!("listening on http://{bound}/mcp");
    accept_until(stop, listener, gate).await;
    Ok(())
}

async fn accept_until(stop: impl Future, listener: TcpListener, gate: Arc<Gate>) {
    let stopping = CancellationToken::new();
    let mut connections = JoinSet::new();
    let mut stop = std::pin::pin!(stop);
    loop {
        tokio::select! {
            _ = &mut stop => break,
            Some(_) = connections.join_next() => {}
            accepted = listener.accept(), if connections.len() < MAX_CONNECTIONS => match accepted {
                Ok((stream, _)) => {
                    let gate = Arc::clone(&gate);
                    connections.spawn(serve_connection(stream, gate, stopping.clone()));
                }
                Err(cause) => {
                    // Usually too many open files, which is temporary.
                    tracing::warn!("could not accept a connection: {cause}");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            },
        }
    }
    drop(listener);
    tracing::info!("stopping");
    stopping.cancel();
    if tokio::time::timeout(DRAIN_TIMEOUT, connections.join_all()).await.is_err() {
        tracing::warn!("calls that were still in flight have been cancelled");
    }
}

async fn serve_connection(stream: TcpStream, gate: Arc<Gate>, stopping: CancellationToken) {
    if let Err(cause) = configure_socket(&stream) {
        tracing::debug!("dropped a connection: {cause}");
        return;
    }
    let gate = &gate;
    let service =
        service_fn(|request| async move { Ok::<_, Infallible>(gate.answer(request).await) });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(IO_TIMEOUT)
        .max_buf_size(64 << 10)
        .serve_connection(TokioIo::new(stream), service);
    let mut connection = std::pin::pin!(connection);
    let ended = tokio::select! {
        ended = &mut connection => ended,
        () = stopping.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(cause) = ended {
        tracing::debug!("a connection ended: {cause}");
    }
}

/// Has the system close the connection of a client that has gone, or has stopped reading.
fn configure_socket(stream: &TcpStream) -> std::io::Result<()> {
    let socket = SockRef::from(stream);
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(IO_TIMEOUT * 3))?;
    socket
        .set_tcp_keepalive(&TcpKeepalive::new().with_time(IO_TIMEOUT).with_interval(IO_TIMEOUT))?;
    stream.set_nodelay(true)
}
