//! A server that the test starts on HTTP.

use std::fs;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;
use tokio::process::{Child, Command};

use crate::{Client, Launch};

/// A server on HTTP, which is killed when this is dropped.
#[derive(Debug)]
pub struct HttpServer {
    process: Child,
    address: String,
    log: NamedTempFile,
}

impl Launch {
    /// Starts the server on a free loopback port.
    pub async fn start_http(self) -> Result<HttpServer> {
        let log = NamedTempFile::new()?;
        let mut command = Command::from(self.args(["--http", "127.0.0.1:0"]).0);
        let process =
            command.stdin(Stdio::null()).stderr(log.reopen()?).kill_on_drop(true).spawn()?;
        let mut server = HttpServer { process, address: String::new(), log };
        loop {
            // Asked before the log is read, so that the log of a server that exited is complete.
            let has_exited = server.process.try_wait()?.is_some();
            let log = server.log()?;
            if let Some((_, url)) = log.split_once("listening on http://")
                && let Some((address, _)) = url.split_once("/mcp")
            {
                server.address = address.to_owned();
                return Ok(server);
            }
            ensure!(!has_exited, "the server did not start: {log}");
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}

impl HttpServer {
    /// Its `host:port`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// Its MCP endpoint.
    pub fn url(&self) -> String {
        format!("http://{}/mcp", self.address)
    }

    /// Fails once the server has been stopped.
    pub fn process_id(&self) -> Result<u32> {
        self.process.id().context("the server has exited")
    }

    /// What it has logged.
    pub fn log(&self) -> Result<String> {
        Ok(fs::read_to_string(&self.log)?)
    }

    /// Connects as the holder of `token`.
    pub async fn client(&self, token: &str) -> Result<Client> {
        let settings = StreamableHttpClientTransportConfig::with_uri(self.url()).auth_header(token);
        Client::over(StreamableHttpClientTransport::from_config(settings), self.process_id()?).await
    }

    /// Asks it to stop, and waits until it has.
    pub async fn stop(&mut self) -> Result<ExitStatus> {
        let id =
            Pid::from_raw(self.process_id()?.try_into()?).context("a process id is positive")?;
        kill_process(id, Signal::TERM)?;
        Ok(self.process.wait().await?)
    }
}
