//! Carries the connections of one port into or out of a job that has a network of its own.
//!
//! One half runs here, and the other inside the sandbox, as the parent of the job's command. They
//! meet at a Unix socket. The inner half always makes the connection, whichever way the port leads:
//! if this half connected to a socket of the job's, a link could lead it to any other on the machine.

use std::convert::Infallible;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::Path;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, copy_bidirectional};
use tokio::net::{TcpListener, TcpStream, UnixListener, UnixStream};
use tokio::process::Command;

use crate::helper::{self, HELPER_COMMAND, REACH, SERVE};
use crate::{Job, Mount};

const SOCKET: &str = "socket";
const FOLDER_INSIDE: &str = "/qarail/relay";
const PROGRAM_INSIDE: &str = "/qarail/qarail";

/// A TCP port of the loopback address, which has the same number for the job and for this machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Port {
    /// The job listens on it, and this machine may connect.
    Serves(u16),
    /// A server of this machine listens on it, and the job may connect.
    Reaches(u16),
}

/// The outer half.
pub(crate) struct Relay {
    /// It is in the temporary folder, since the path of a socket has to be short.
    folder: TempDir,
    socket: UnixListener,
    direction: Direction,
}

enum Direction {
    In(TcpListener),
    Out(u16),
}

impl Relay {
    pub(crate) async fn open(port: Port) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("qarail-port-").tempdir()?;
        let socket = UnixListener::bind(folder.path().join(SOCKET))?;
        let direction = match port {
            Port::Serves(port) => Direction::In(listen(port).await?),
            Port::Reaches(port) => Direction::Out(port),
        };
        Ok(Self { folder, socket, direction })
    }

    /// `job`, started by the inner half.
    pub(crate) fn wrap(&self, job: &Job) -> io::Result<Job> {
        let (task, port) = match &self.direction {
            Direction::In(listener) => (SERVE, listener.local_addr()?.port()),
            Direction::Out(port) => (REACH, *port),
        };
        let inner_half = [PROGRAM_INSIDE, HELPER_COMMAND, "--", task, &port.to_string()];
        let mut job = job.clone();
        job.command.splice(..0, inner_half.map(str::to_owned));
        job.mounts.push(Mount::ReadOnly { real: helper::program()?, at: PROGRAM_INSIDE.into() });
        job.mounts
            .push(Mount::ReadOnly { real: self.folder.path().into(), at: FOLDER_INSIDE.into() });
        Ok(job)
    }

    /// Carries connections until it is dropped.
    pub(crate) async fn carry(&self) -> io::Result<Infallible> {
        loop {
            let (mut inner, _) = self.socket.accept().await?;
            match &self.direction {
                Direction::In(listener) => {
                    let (client, _) = listener.accept().await?;
                    // This byte tells the inner half that its waiting connection has a client now.
                    if inner.write_u8(0).await.is_ok() {
                        tokio::spawn(join(client, inner));
                    }
                }
                Direction::Out(port) => {
                    tokio::spawn(connect_and_join(*port, inner));
                }
            }
        }
    }
}

/// The inner half. It runs `command`, and ends as that does.
pub(crate) async fn run_inside(port: Port, command: &[String]) -> io::Result<ExitCode> {
    match port {
        Port::Serves(port) => tokio::spawn(carry_in(port)),
        // The port is open before the command starts, since that may connect at once.
        Port::Reaches(port) => tokio::spawn(carry_out(listen(port).await?)),
    };
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let status = Command::new(program).args(arguments).status().await;
    let status = status.map_err(|cause| io::Error::other(format!("`{program}`: {cause}")))?;
    match status.code().map(u8::try_from) {
        Some(Ok(code)) => Ok(code.into()),
        _ => Ok(ExitCode::FAILURE),
    }
}

async fn carry_in(port: u16) -> io::Result<Infallible> {
    loop {
        let mut outer = connect_to_outer_half().await?;
        outer.read_u8().await?;
        tokio::spawn(connect_and_join(port, outer));
    }
}

async fn carry_out(listener: TcpListener) -> io::Result<Infallible> {
    loop {
        let (client, _) = listener.accept().await?;
        tokio::spawn(join(client, connect_to_outer_half().await?));
    }
}

async fn connect_to_outer_half() -> io::Result<UnixStream> {
    UnixStream::connect(Path::new(FOLDER_INSIDE).join(SOCKET)).await
}

async fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await
}

/// If nothing listens on `port`, `other_half` is closed, and so is its client's connection.
async fn connect_and_join(port: u16, other_half: UnixStream) -> io::Result<()> {
    // A server that is told to listen on `localhost` may choose either address.
    let addresses: [SocketAddr; 2] =
        [(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()];
    join(TcpStream::connect(&addresses[..]).await?, other_half).await
}

async fn join(mut peer: TcpStream, mut other_half: UnixStream) -> io::Result<()> {
    peer.set_nodelay(true)?;
    copy_bidirectional(&mut peer, &mut other_half).await?;
    Ok(())
}
